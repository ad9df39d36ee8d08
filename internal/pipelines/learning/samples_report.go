package learning

import (
	"fmt"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/experiment"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

type samplesView = experiment.View[samplesSpec, samplesTrial, samplesResult, learnedGraph]

// asLearned is the threshold at which each learner's own graph is shown.
const asLearned = 0.5

// finding is one learner's graph, with the edges that pass the threshold.
type finding struct {
	learner string
	learnedGraph
	shown map[bayes.Edge]learnedEdge
}

func findingOf(learner string, graph learnedGraph, threshold float64) finding {
	f := finding{learner, graph, map[bayes.Edge]learnedEdge{}}
	// A pair shows its chosen edges, or else the likelier of its possible ones, which comes first.
	for _, chosen := range []bool{true, false} {
		for _, edge := range graph.Edges {
			if edge.Chosen == chosen && edge.passes(threshold) && (chosen || !f.joins(edge.ends())) {
				f.shown[edge.ends()] = edge
			}
		}
	}
	return f
}

func (e learnedEdge) passes(threshold float64) bool {
	if e.Confidence == nil {
		return true
	}
	// As a table shows it, or 1.000 would not pass 1.
	reaches := math.Round(1000**e.Confidence) >= math.Round(1000*threshold)
	if e.Chosen {
		return threshold <= asLearned || reaches
	}
	return threshold < asLearned && reaches
}

func (e learnedEdge) ends() bayes.Edge { return bayes.Edge{From: e.From, To: e.To} }

func reversed(e bayes.Edge) bayes.Edge { return bayes.Edge{From: e.To, To: e.From} }

func (f finding) shows(e bayes.Edge) bool {
	_, shown := f.shown[e]
	return shown
}

func (f finding) joins(e bayes.Edge) bool { return f.shows(e) || f.shows(reversed(e)) }

// rated reports whether the learner gives confidences.
func (f finding) rated() bool {
	return slices.ContainsFunc(f.Edges, func(e learnedEdge) bool { return e.Confidence != nil })
}

func chooseFinding(view samplesView, findings []finding) (finding, report.Control) {
	return report.Choose(view.Query, "learner", "Learner", findings, 0, func(f finding) menu.Option {
		return menu.Option{Value: f.learner, Label: learnerTitle(f.learner)}
	})
}

// findingsOf returns each learner's graph at the threshold that the query selects.
func findingsOf(view samplesView) (findings []finding, _ report.Control, _ error) {
	threshold, slider := report.Slide(view.Query, "confidence", "Confidence threshold (0.5 is as learned):", asLearned)
	for _, row := range view.Rows {
		detail, err := view.Detail(row.Number)
		if err != nil {
			return nil, slider, err
		}
		findings = append(findings, findingOf(row.Trial.Learner, detail, threshold))
	}
	return findings, slider, nil
}

func reportSamples(view samplesView) (report.Page, error) {
	findings, slider, err := findingsOf(view)
	if err != nil {
		return report.Page{}, err
	}
	if findings[0].Log != nil {
		return reportLogs(view, findings, slider), nil
	}
	page := answerSamples(view.Rows[0].Result, findings)
	graphs := report.Section{ID: report.InspectID, Title: "Learned graphs", Graphs: drawFindings(findings)}
	graphs.Note = "All are drawn in one layout. Hover over an edge for its confidence and exploit probability."
	if slices.ContainsFunc(findings, finding.rated) {
		graphs.Controls = []report.Control{slider}
	}
	chosen, picker := chooseFinding(view, findings)
	tables := report.Section{ID: "edges", Title: "Edges", Controls: report.Varying(picker), Tables: chosen.tables()}
	tables.Note = "The edges drawn above. An undirected edge stands in both directions."
	graphs.Keepsakes = chosen.offer()
	page.Sections = []report.Section{graphs, tables}
	return page, nil
}

const sureConfidence = 0.9

// sureSentence counts the confident edges, if the learner gives confidences.
func (f finding) sureSentence() string {
	chosen := report.Where(f.Edges, func(e learnedEdge) bool { return e.Chosen })
	if !f.rated() || chosen == nil {
		return ""
	}
	sure := report.Where(chosen, func(e learnedEdge) bool { return e.Confidence != nil && e.passes(sureConfidence) })
	return fmt.Sprintf(" The confidence is %v or more in %s.", sureConfidence, report.Count(len(sure), "edge"))
}

func answerSamples(result samplesResult, findings []finding) (page report.Page) {
	first := findings[0]
	page.Answer = fmt.Sprintf("%s finds %s among %s.%s",
		learnerTitle(first.learner), report.Count(result.Edges, "edge"), report.Count(len(first.Names), "node"), first.sureSentence())
	if !math.IsNaN(result.FalseAlerts) {
		noise := fmt.Sprintf("It estimates %.1f%% false alerts and %.1f%% missed ones, and learned through them.", 100*result.FalseAlerts, 100*result.Misses)
		page.Support = append(page.Support, noise)
	}
	if pairs := joinedPairs(findings...); len(findings) > 1 && pairs != nil {
		page.Support = append(page.Support, agreement(findings, pairs))
	}
	for _, f := range findings {
		for _, note := range f.Notes {
			page.Support = append(page.Support, learnerTitle(f.learner)+": "+note)
		}
	}
	return page
}

func agreement(findings []finding, pairs []bayes.Edge) string {
	agreed, disputed, all := 0, 0, "both learners"
	points := func(e bayes.Edge) bool {
		return slices.ContainsFunc(findings, func(f finding) bool { return f.shown[e].Chosen && !f.shown[reversed(e)].Chosen })
	}
	for _, e := range pairs {
		if points(e) && points(reversed(e)) {
			disputed++
		} else if !slices.ContainsFunc(findings, func(f finding) bool { return !f.shown[e].Chosen && !f.shown[reversed(e)].Chosen }) {
			agreed++
		}
	}
	if len(findings) > 2 {
		all = fmt.Sprintf("all %d learners", len(findings))
	}
	sentence := fmt.Sprintf("Of %s of nodes that some learner joins, %s agree on %d", report.Count(len(pairs), "pair"), all, agreed)
	if disputed > 0 {
		sentence += fmt.Sprintf(", and the direction is disputed in %d", disputed)
	}
	return sentence + ". Without a true graph, agreement is the check."
}

// joinedPairs lists once each pair of nodes that a learner chose or the threshold shows.
func joinedPairs(findings ...finding) (pairs []bayes.Edge) {
	seen := map[bayes.Edge]bool{}
	for _, f := range findings {
		for _, edge := range f.Edges {
			if ends := edge.ends(); (edge.Chosen || f.joins(ends)) && !seen[ends] {
				seen[ends], seen[reversed(ends)] = true, true
				pairs = append(pairs, ends)
			}
		}
	}
	return pairs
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
	for _, pair := range joinedPairs(f) {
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

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

// tables lists the edges, and the gates if there are any.
func (f finding) tables() []report.Table {
	edges := report.Table{ID: "edges", Title: "Edges learned by " + learnerTitle(f.learner), Table: f.edgeTable()}
	if f.Gates == nil {
		return []report.Table{edges}
	}
	return []report.Table{edges, {ID: "gates", Title: "Each node's gate", Table: f.gateTable()}}
}

func (f finding) edgeTable() tabular.Table {
	type Line struct {
		From       string     `json:"from" label:"From"`
		To         string     `json:"to" label:"To"`
		Confidence float64    `json:"confidence" label:"Confidence"`
		Exploit    float64    `json:"exploit_probability" label:"Exploit probability"`
		Gate       bayes.Gate `json:"gate" label:"Gate at its head"`
	}
	type timedLine struct {
		Line
		CauseFirst  int     `json:"cause_first" label:"Cause first"`
		EffectFirst int     `json:"effect_first" label:"Effect first"`
		Delay       float64 `json:"median_delay_seconds" label:"Median delay (s)"`
	}
	var lines []Line
	var timedLines []timedLine
	for _, edge := range f.Edges {
		if !f.shows(edge.ends()) {
			continue
		}
		line := Line{From: f.Names[edge.From], To: f.Names[edge.To], Confidence: orNaN(edge.Confidence), Exploit: orNaN(edge.Exploit)}
		if f.Gates != nil {
			line.Gate = f.Gates[edge.To].Gate
		}
		if lines = append(lines, line); edge.Why != nil {
			timedLines = append(timedLines, timedLine{line, edge.Why.CauseFirst, edge.Why.EffectFirst, math.Round(1e3*edge.Why.median()) / 1e3})
		}
	}
	table := tabular.Of(lines)
	if f.Log != nil {
		table = tabular.Of(timedLines)
	}
	// By name, so that the order of the columns does not show.
	return table.Sorted(1, false).Sorted(0, false)
}

func (f finding) gateTable() tabular.Table {
	type Line struct {
		Node string     `json:"node" label:"Node"`
		Gate bayes.Gate `json:"gate" label:"Gate"`
		Leak float64    `json:"leak" label:"Chance of compromise without a parent"`
	}
	type timedLine struct {
		Line
		False float64 `json:"false_share" label:"Share that is false"`
		Miss  float64 `json:"miss_rate" label:"Miss rate"`
	}
	var lines []Line
	var timedLines []timedLine
	joined, _ := findingOf(f.learner, f.learnedGraph, asLearned).joined()
	for i, gate := range f.Gates {
		line := Line{f.Names[i], gate.Gate, gate.Leak}
		if gate.Gate == "" {
			line.Gate, line.Leak = "full table", math.NaN()
		}
		if lines = append(lines, line); joined[i] {
			timedLines = append(timedLines, timedLine{line, orNaN(gate.False), orNaN(gate.Miss)})
		}
	}
	if f.Log != nil {
		return tabular.Of(timedLines)
	}
	return tabular.Of(lines)
}
