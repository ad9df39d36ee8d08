package learning

import (
	"slices"

	"credence/internal/experiment"
	"credence/internal/report"
)

var (
	lowerIsBetter  = []string{"shd", "cpdag_shd", "seconds"}
	higherIsBetter = []string{"precision", "recall", "f1", "adjacency_accuracy"}
	learnerLabels  = report.ValueLabels{"learner": learnerChoices()}

	sweepDesign = experiment.Design{
		Unit: "graph", Units: []string{"clusters", "nodes", "max_parents", "repeat"}, Method: "learner", Advantages: []string{"given"},
		Headline: "shd", Lower: lowerIsBetter, Higher: higherIsBetter, Labels: learnerLabels,
		Data: []string{"truth", "or_share", "data", "shortest_delay", "longest_delay", "routine"},
	}
	scoreDesign   = experiment.Design{Headline: "shd", Lower: lowerIsBetter, Higher: higherIsBetter, Data: []string{"truth"}, Fixed: []string{"truth"}}
	samplesDesign = experiment.Design{
		Method: "learner", Headline: "edges", Lower: lowerIsBetter, Fixed: []string{"samples", "logs"}, Labels: learnerLabels,
		Data: []string{"samples", "logs", "simulated", "networks", "node", "names", "links", "columns", "year", "zone", "compromised", "numbers"},
	}
)

func drawOverlays(details []sweepDetail) (pictures []report.Graph) {
	for _, detail := range details {
		pictures = append(pictures, detail.overlay())
	}
	report.ShareLayout(pictures)
	return pictures
}

func drawLearned(details []learnedGraph) []report.Graph {
	findings := make([]finding, len(details))
	for i, detail := range details {
		findings[i] = findingOf("", detail, asLearned)
	}
	if details[0].Log == nil {
		return drawFindings(findings)
	}
	// Most nodes of a log have no edge.
	pictures := drawFindings(findings)
	for i := range pictures {
		pictures[i] = pictures[i].Joined()
	}
	return pictures
}

// drawFindings draws graphs in one layout, and marks the edges that all found, and
// those that they point in opposite directions.
func drawFindings(findings []finding) (pictures []report.Graph) {
	for _, f := range findings {
		pictures = append(pictures, f.draw())
	}
	report.ShareLayout(pictures)
	if len(pictures) == 1 {
		return pictures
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
		for _, picture := range pictures {
			switch edge := &picture.Edges[at]; edge.Style {
			case foundEdge:
				edge.Style = style
			case undirected(foundEdge):
				edge.Style = undirected(style)
			}
		}
	}
	return pictures
}

func undirected(style report.EdgeStyle) report.EdgeStyle {
	style.Meaning, style.Head = style.Meaning+", undirected", "none"
	return style
}
