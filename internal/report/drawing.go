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
			Label: node.Name, Tooltip: node.Description, Cluster: node.Substation, Style: GateStyles[node.Gate], Critical: node.Value > 0,
		})
		chances := node.Chances()
		for k, parent := range node.ParentNames() {
			edge := Edge{From: positions[parent], To: i, Style: PlainEdge, Tooltip: parent + " → " + node.Name}
			if node.Gate != bayes.Table {
				edge.Tooltip += fmt.Sprintf(": %.2f", chances[k])
			}
			graph.Edges = append(graph.Edges, edge)
		}
	}
	return graph
}
