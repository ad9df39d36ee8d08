package learning

import (
	"fmt"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/report"
)

// edgeList is a graph's edges as compact JSON.
type edgeList [][2]int

func edgesOf(graph *bayes.Graph) edgeList {
	return lists.Map(graph.Edges(), func(e bayes.Edge) [2]int { return [2]int{e.From, e.To} })
}

func (edges edgeList) over(names []string) *bayes.Graph {
	return bayes.NewGraph(names, lists.Map(edges, func(e [2]int) bayes.Edge { return bayes.Edge{From: e[0], To: e[1]} })...)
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
	for i, name := range d.Names {
		style, cluster := routineNode, ""
		if i < len(d.Gates) {
			if style = report.GateStyles[d.Gates[i]]; clustered {
				cluster = d.Substations[i]
			}
		}
		picture.Nodes = append(picture.Nodes, report.Node{Label: name, Style: style, Tooltip: style.Meaning, Cluster: cluster})
	}
	for _, diff := range bayes.Diff(d.True.over(d.Names), d.Learned.over(d.Names)) {
		picture.Edges = append(picture.Edges, report.Edge{
			From: diff.From, To: diff.To, Style: statusStyles[diff.Status], Backward: diff.Status == bayes.Reversed,
			Tooltip: fmt.Sprintf("%s → %s: %s", d.Names[diff.From], d.Names[diff.To], diff.Status),
		})
	}
	return picture
}

func drawOverlays(details []sweepDetail) []report.Graph {
	pictures := lists.Map(details, sweepDetail.overlay)
	report.ShareLayout(pictures)
	return pictures
}

var (
	foundEdge    = report.EdgeStyle{Meaning: "learned", Colour: "#009e73", Line: "solid", Head: "normal"}
	agreedEdge   = report.EdgeStyle{Meaning: "found by all", Colour: "#009e73", Line: "solid", Head: "normal"}
	ownEdge      = report.EdgeStyle{Meaning: "not by all", Colour: "#d98a00", Line: "dashed", Head: "normal"}
	disputedEdge = report.EdgeStyle{Meaning: "direction disputed", Colour: "#e0483d", Line: "bold", Head: "normal"}
	possibleEdge = report.EdgeStyle{Meaning: "possible", Colour: "#8891a4", Line: "dotted", Head: "empty"}
)

func (f finding) draw() report.Graph {
	picture := report.Graph{Title: learnerTitle(f.learner), Caption: "Learned by " + learnerTitle(f.learner)}
	for i, name := range f.Names {
		node := report.Node{Label: name, Style: report.GateStyles[bayes.Table]}
		if f.Gates != nil && f.Gates[i].Gate != "" {
			node.Style = report.GateStyles[f.Gates[i].Gate]
		}
		if f.Substations != nil {
			node.Cluster = f.Substations[i]
		}
		picture.Nodes = append(picture.Nodes, node)
	}
	for _, pair := range f.pairs() {
		forward, hasForward := f.shown[pair]
		backward, hasBackward := f.shown[reversed(pair)]
		drawn := report.Edge{From: pair.From, To: pair.To, Style: report.Hidden, Backward: hasBackward && !forward.Chosen && (backward.Chosen || !hasForward)}
		edge := forward
		if drawn.Backward {
			edge = backward
		}
		switch {
		case !hasForward && !hasBackward:
		case !edge.Chosen:
			drawn.Style = possibleEdge
		case forward.Chosen && backward.Chosen:
			drawn.Style = undirected(foundEdge)
		default:
			drawn.Style = foundEdge
		}
		if drawn.Style != report.Hidden {
			drawn.Tooltip = f.Names[edge.From] + " → " + f.Names[edge.To] + remark("confidence", edge.Confidence) + remark("exploit probability", edge.Exploit)
		}
		picture.Edges = append(picture.Edges, drawn)
	}
	return picture
}

func remark(what string, value *float64) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf("\n%s %.2f", what, *value)
}

func drawLearned(details []learnedGraph) []report.Graph {
	pictures, _ := drawFindings(lists.Map(details, func(detail learnedGraph) finding { return findingOf("", detail, asLearned) }))
	if details[0].Log != nil { // most nodes of a log have no edge
		return lists.Map(pictures, report.Graph.Joined)
	}
	return pictures
}

// pairCounts counts the pairs of nodes that some of several learners join, by the style that they are drawn in.
type pairCounts map[report.EdgeStyle]int

// drawFindings draws graphs in one layout, and marks the edges that all found, and
// those that they point in opposite directions.
func drawFindings(findings []finding) ([]report.Graph, pairCounts) {
	pictures, pairs := lists.Map(findings, finding.draw), pairCounts{}
	report.ShareLayout(pictures)
	if len(pictures) == 1 {
		return pictures, nil
	}
	for at := range pictures[0].Edges {
		style := agreedEdge
		if slices.ContainsFunc(pictures, func(g report.Graph) bool {
			return g.Edges[at].Style == report.Hidden || g.Edges[at].Style == possibleEdge
		}) {
			style = ownEdge
		}
		points := func(backward bool) bool {
			return slices.ContainsFunc(pictures, func(g report.Graph) bool { return g.Edges[at].Style == foundEdge && g.Edges[at].Backward == backward })
		}
		if points(true) && points(false) {
			style = disputedEdge
		}
		pairs[style]++
		for _, picture := range pictures {
			switch edge := &picture.Edges[at]; edge.Style {
			case foundEdge:
				edge.Style = style
			case undirected(foundEdge):
				edge.Style = undirected(style)
			}
		}
	}
	return pictures, pairs
}

func undirected(style report.EdgeStyle) report.EdgeStyle {
	style.Meaning, style.Head = style.Meaning+", undirected", "none"
	return style
}
