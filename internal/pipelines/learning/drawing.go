package learning

import (
	"fmt"

	"credence/internal/bayes"
	"credence/internal/report"
)

// edgeList is a graph's edges as compact JSON.
type edgeList [][2]int

func edgesOf(graph *bayes.Graph) edgeList {
	edges := edgeList{}
	for _, edge := range graph.Edges() {
		edges = append(edges, [2]int{edge.From, edge.To})
	}
	return edges
}

func (edges edgeList) over(names []string) *bayes.Graph {
	graph := bayes.NewGraph(names)
	for _, edge := range edges {
		graph.AddEdge(edge[0], edge[1])
	}
	return graph
}

// Statuses differ in line style as well as colour.
var statusStyles = map[bayes.EdgeStatus]report.EdgeStyle{
	bayes.Right:      {Meaning: "right", Colour: "#009e73", Line: "solid", Head: "normal"},
	bayes.Missing:    {Meaning: "missing", Colour: "#8891a4", Line: "dotted", Head: "empty"},
	bayes.Extra:      {Meaning: "extra", Colour: "#e0483d", Line: "dashed", Head: "normal"},
	bayes.Reversed:   {Meaning: "reversed", Colour: "#d98a00", Line: "bold", Head: "normal"},
	bayes.Undirected: {Meaning: "undirected", Colour: "#3d8fd9", Line: "bold", Head: "none"},
}

var routineNode = report.NodeStyle{Meaning: "routine signature", Shape: "ellipse", Fill: "#8891a422"}

// overlay draws the learned graph over the true one.
func (d sweepDetail) overlay() report.Graph {
	var picture report.Graph
	clustered := partsOf(d.Substations) != nil
	for i, name := range d.Names[:len(d.Gates)] {
		node := report.Node{Label: name, Style: report.GateStyles[d.Gates[i]], Tooltip: report.GateStyles[d.Gates[i]].Meaning}
		if clustered {
			node.Cluster = d.Substations[i]
		}
		picture.Nodes = append(picture.Nodes, node)
	}
	for _, name := range d.Names[len(d.Gates):] {
		picture.Nodes = append(picture.Nodes, report.Node{Label: name, Style: routineNode, Tooltip: routineNode.Meaning})
	}
	for _, diff := range bayes.Diff(d.True.over(d.Names), d.Learned.over(d.Names)) {
		picture.Edges = append(picture.Edges, report.Edge{
			From: diff.From, To: diff.To, Style: statusStyles[diff.Status], Backward: diff.Status == bayes.Reversed,
			Tooltip: fmt.Sprintf("%s → %s: %s", d.Names[diff.From], d.Names[diff.To], diff.Status),
		})
	}
	return picture
}
