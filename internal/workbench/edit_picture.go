package workbench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
)

var (
	entryCondition = report.NodeStyle{Meaning: "entry point", Shape: "ellipse", Fill: report.GateStyles[bayes.Entry].Fill}
	plainCondition = report.NodeStyle{Meaning: "condition", Shape: "ellipse", Fill: report.GateStyles[bayes.OR].Fill}
	scoredStep     = report.NodeStyle{Meaning: "exploit", Shape: "box", Fill: "#8891a433"}
	assumedStep    = report.NodeStyle{Meaning: "exploit, score assumed", Shape: "box", Fill: "#cc79a744"}
	closedStep     = report.NodeStyle{Meaning: "exploit, closed", Shape: "box", Fill: "#009e7333"}
	assumedEdge    = report.EdgeStyle{Meaning: "score assumed", Colour: "#cc79a7", Line: "dashed", Head: "normal"}
)

// Painter gives the paint of a model's node, and of the steps that lead to it.
type Painter func(name string) report.Paint

// BayesianPicture draws a model with the chance of each step on its edge.
func BayesianPicture(model *bayes.Model, paint Painter) report.Graph {
	graph, next := report.GraphOf("Bayesian graph", model), 0
	for i := range model.Nodes {
		node := &model.Nodes[i]
		graph.Nodes[i].Paint = paint(node.Name)
		chances, assumed := node.Chances(), assumedParents(node)
		for k, parent := range node.ParentNames() {
			edge := &graph.Edges[next]
			if next++; node.Gate != bayes.Table {
				edge.Label = fmt.Sprintf("%.2f", chances[k])
			}
			if edge.Style == report.ClosedEdge {
				edge.Label = "closed"
			} else if assumed[parent] {
				edge.Style, edge.Label = assumedEdge, edge.Label+"*"
			}
		}
	}
	if slices.ContainsFunc(graph.Edges, func(edge report.Edge) bool { return edge.Style == assumedEdge }) {
		graph.Caption = strings.TrimSpace(graph.Caption + "\n* assumed")
	}
	return graph
}

func assumedParents(node *bayes.ModelNode) map[string]bool {
	assumed := map[string]bool{}
	for _, exploit := range node.Exploits {
		if exploit.Assumed && !exploit.Closed() {
			assumed[exploit.From] = true
		}
	}
	return assumed
}

// LogicalPicture draws a model as a logical attack graph: conditions lead to
// exploits, and those to conditions. An AND node's premises meet in one step.
func LogicalPicture(model *bayes.Model, paint Painter) report.Graph {
	graph, positions := report.GraphOf("Logical attack graph", model), model.Positions()
	graph.Edges = nil
	join := func(from, to int, style report.EdgeStyle) {
		graph.Edges = append(graph.Edges, report.Edge{From: from, To: to, Style: style})
	}
	for i := range model.Nodes {
		node := &model.Nodes[i]
		painted := paint(node.Name)
		graph.Nodes[i].Style, graph.Nodes[i].Paint = plainCondition, painted
		if node.Gate == bayes.Entry {
			graph.Nodes[i].Style = entryCondition
		}
		for _, parent := range node.Parents {
			join(positions[parent], i, report.PlainEdge)
		}
		together := 1
		if node.Gate == bayes.AND {
			together = max(1, len(node.Exploits))
		}
		for exploits := range slices.Chunk(node.Exploits, together) {
			step, box := bayes.ModelNode{Exploits: exploits}, stepOf(exploits)
			box.Cluster, box.Link = node.Substation, painted.Link
			style := report.PlainEdge
			if slices.ContainsFunc(exploits, bayes.Exploit.Closed) {
				box.Style, style = closedStep, report.ClosedEdge
			}
			for _, premise := range step.ParentNames() {
				join(positions[premise], len(graph.Nodes), style)
			}
			join(len(graph.Nodes), i, style)
			graph.Nodes = append(graph.Nodes, box)
		}
	}
	return graph
}

func stepOf(exploits []bayes.Exploit) report.Node {
	box := report.Node{Style: scoredStep}
	var lines []string
	for _, exploit := range exploits {
		// A nameless premise that cannot fail is told by its edge alone.
		if exploit.Closed() {
			lines = append(lines, cmp.Or(exploit.Name, "exploit"), string(exploit.Status))
		} else if exploit.Name != "" || exploit.Probability < 1 || exploit.Assumed {
			lines = append(lines, cmp.Or(exploit.Name, "exploit"), view.ScoreText(exploit))
		}
		if exploit.Assumed {
			box.Style = assumedStep
		}
	}
	box.Label = cmp.Or(strings.Join(lines, "\n"), "certain")
	return box
}

// A page lists a table of at most this many rows: that of 12 binary parents.
const maxListedRows = 1 << 12

// TableOf returns a node's conditional probability table, which for a gate is
// the paper's Eq. 2. It has no rows if it is too large to list.
func TableOf(model *bayes.Model, node *bayes.ModelNode) report.Table {
	table := report.Table{ID: view.NodeTableID, Title: "Probabilities of " + node.Name}
	assumed := assumedParents(node)
	if len(assumed) > 0 {
		table.Title += ", from assumed scores"
	}
	rows := 1
	var parents [][]string
	for _, name := range node.ParentNames() {
		states := model.Node(name).StateNames()
		if rows *= len(states); rows > maxListedRows {
			return table
		}
		parents = append(parents, states)
		table.Columns = append(table.Columns, tabular.Column{Name: name, Label: name, Parameter: true})
	}
	states := node.StateNames()
	for _, state := range states {
		heading := "P(" + state + ")"
		if len(assumed) > 0 {
			heading += ", assumed"
		}
		table.Columns = append(table.Columns, tabular.Column{Name: heading, Label: heading, Chance: true})
	}
	chances := node.Chances()
	for row := range rows {
		cells, configuration := make([]tabular.Cell, len(parents)), make([]int, len(parents))
		for k, rest := len(parents)-1, row; k >= 0; k-- {
			configuration[k], rest = rest%len(parents[k]), rest/len(parents[k])
			cells[k] = tabular.Text(parents[k][configuration[k]])
		}
		if node.Gate == bayes.Table {
			for _, p := range node.Probabilities[row*len(states):][:len(states)] {
				cells = append(cells, tabular.Number(p))
			}
		} else {
			safe := staysSafe(node, chances, configuration)
			cells = append(cells, tabular.Number(safe), tabular.Number(1-safe))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

// staysSafe is Eq. 2 for a gate whose parents are 1 where compromised.
func staysSafe(node *bayes.ModelNode, chances []float64, parents []int) float64 {
	allSucceed, allFail := 1.0, 1.0
	for k, chance := range chances {
		chance *= float64(parents[k])
		allSucceed, allFail = allSucceed*chance, allFail*(1-chance)
	}
	if node.Gate == bayes.AND && len(chances) > 0 {
		return (1 - node.Leak) * (1 - allSucceed)
	}
	return (1 - node.Leak) * allFail
}
