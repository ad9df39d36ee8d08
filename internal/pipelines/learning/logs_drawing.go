package learning

import (
	"fmt"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
)

// maxDrawn is how many edges are drawn until the reader asks for all.
const maxDrawn = 45

func (e learnedEdge) support() int { return e.Why.CauseFirst + e.Why.Together }

// backbone returns the edges of the chains, the selected one, and then for the
// commonest nodes the edge into each that was seen most. The edges come commonest first.
func (f finding) backbone(edges []learnedEdge, selected learnedEdge) map[bayes.Edge]learnedEdge {
	kept, reached := map[bayes.Edge]learnedEdge{}, map[int]bool{}
	keep := func(ends bayes.Edge) {
		if f.shows(ends) {
			kept[ends], reached[ends.To] = f.shown[ends], true
		}
	}
	for _, chain := range f.Log.Chains {
		for i, to := range chain.Nodes[1:] {
			keep(bayes.Edge{From: chain.Nodes[i], To: to})
		}
	}
	for _, edge := range edges {
		needsAll := f.Gates != nil && f.Gates[edge.To].Gate == bayes.AND
		if len(kept) < maxDrawn && (needsAll || !reached[edge.To]) && edge.Why.CauseFirst >= edge.Why.EffectFirst {
			keep(edge.ends())
		}
	}
	keep(selected.ends())
	return kept
}

// drawLogs draws the nodes that have an edge. Of a large graph it draws the
// backbone, and adds to the section a control for the rest.
func (f finding) drawLogs(view samplesView, section *report.Section, selected learnedEdge) report.Graph {
	edges := f.listed()
	slices.SortStableFunc(edges, func(a, b learnedEdge) int { return b.support() - a.support() })
	if len(edges) > maxDrawn {
		options := menu.Options{{Value: "main", Label: "The main ones"}, {Value: "all", Label: "All " + report.Thousands(len(edges))}}
		drawn, control := report.Choose(view.Query, "draw", "Edges", options, 0, func(o menu.Option) menu.Option { return o })
		if section.Controls = append(section.Controls, control); drawn == options[0] {
			f.shown = f.backbone(edges, selected)
			section.Note = fmt.Sprintf("These are %d of the %s: the chains, and the commonest way into each of the commonest nodes. %s",
				len(f.shown), report.Count(len(edges), "edge"), section.Note)
		}
	}
	picture := f.draw()
	for i := range picture.Edges {
		drawn := &picture.Edges[i]
		ends := bayes.Edge{From: drawn.From, To: drawn.To}
		if drawn.Backward {
			ends = reversed(ends)
		}
		if edge, shown := f.shown[ends]; shown {
			drawn.Pick, drawn.Selected = pickOf(edge), ends == selected.ends()
			drawn.Weight = 0.7 * float64(edge.support()) / float64(edges[0].support()+1)
			if edge.Chosen && edge.Confidence != nil {
				if drawn.Style = sureEdge; *edge.Confidence < sureConfidence {
					drawn.Style = likelyEdge
				}
			}
		}
	}
	picture.Edges = lists.Where(picture.Edges, func(e report.Edge) bool { return e.Style != report.Hidden })
	if picture.Title = "Learned by " + learnerTitle(f.learner); view.Spec.Simulated {
		picture.Caption += " from a simulated log"
	}
	return picture.Joined()
}

var (
	sureEdge   = report.EdgeStyle{Meaning: "confidence 0.9 or more", Colour: "#009e73", Line: "solid", Head: "normal"}
	likelyEdge = report.EdgeStyle{Meaning: "less sure", Colour: "#d98a00", Line: "dashed", Head: "normal"}
)
