package report

import (
	"fmt"

	"credence/internal/bayes"
)

// GateStyles gives each kind of node its look. Fills are translucent, so that
// they suit a light page, a dark one and paper.
var GateStyles = map[bayes.Gate]NodeStyle{
	bayes.Entry: {Meaning: "entry point", Shape: "hexagon", Fill: "#e69f0055"},
	bayes.AND:   {Meaning: "AND", Shape: "box", Fill: "#8f7ee644"},
	bayes.OR:    {Meaning: "OR", Shape: "ellipse", Fill: "#56b4e933"},
	bayes.Table: {Shape: "ellipse", Fill: "#8891a422"},
}

// PlainEdge is an edge that needs no legend.
var PlainEdge = EdgeStyle{Colour: "#8891a4", Line: "solid", Head: "normal"}

// ClosedEdge is a way that no longer works.
var ClosedEdge = EdgeStyle{Meaning: "patched or isolated", Colour: "#8891a4", Line: "dotted", Head: "empty"}

// GraphOf draws a model as its Bayesian graph. Nodes keep their positions, and
// edges come node by node, in the order of ParentNames.
func GraphOf(title string, model *bayes.Model) Graph {
	graph, positions := Graph{Title: title}, model.Positions()
	if model.Simulated {
		graph.Caption = "Simulated"
	}
	for i := range model.Nodes {
		node := &model.Nodes[i]
		graph.Nodes = append(graph.Nodes, Node{
			Name: node.Name, Label: node.Name, Tooltip: node.Description, Cluster: node.Substation, Style: GateStyles[node.Gate], Critical: node.Value > 0,
		})
		chances, closed := node.Chances(), closedParents(node)
		for k, parent := range node.ParentNames() {
			edge := Edge{From: positions[parent], To: i, Style: PlainEdge, Tooltip: parent + " → " + node.Name}
			if node.Gate != bayes.Table {
				edge.Tooltip += fmt.Sprintf(": %.2f", chances[k])
			}
			if closed[parent] {
				edge.Style = ClosedEdge
			}
			graph.Edges = append(graph.Edges, edge)
		}
	}
	return graph
}

// closedParents tells the parents from which all exploits are closed, or at an AND gate any.
func closedParents(node *bayes.ModelNode) map[string]bool {
	closed := map[string]bool{}
	for _, exploit := range node.Exploits {
		if _, seen := closed[exploit.From]; !seen || exploit.Closed() == (node.Gate == bayes.AND) {
			closed[exploit.From] = exploit.Closed()
		}
	}
	return closed
}
