package learning

import (
	"fmt"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/experiment"
	"credence/internal/lists"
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

// unfiltered returns the finding as it was learned, whatever the reader's threshold.
func (f finding) unfiltered() finding { return findingOf(f.learner, f.learnedGraph, asLearned) }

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

func (e learnedEdge) isChosen() bool { return e.Chosen }

func reversed(e bayes.Edge) bayes.Edge { return bayes.Edge{From: e.To, To: e.From} }

func (f finding) shows(e bayes.Edge) bool {
	_, shown := f.shown[e]
	return shown
}

func (f finding) joins(e bayes.Edge) bool { return f.shows(e) || f.shows(reversed(e)) }

// listed returns the shown edges, in the learner's order.
func (f finding) listed() []learnedEdge {
	return lists.Where(f.Edges, func(e learnedEdge) bool { return f.shows(e.ends()) })
}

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
		findings = append(findings, findingOf(row.Trial.key(), detail, threshold))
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
	pictures, pairs := drawFindings(findings)
	page := answerSamples(view, findings, pairs)
	graphs := report.Section{ID: report.InspectID, Title: "Learned graphs", Graphs: pictures}
	graphs.Note = "All are drawn in one layout. Hover over an edge for its confidence and exploit probability."
	if slices.ContainsFunc(findings, finding.rated) {
		graphs.Controls = []report.Control{slider}
	}
	chosen, picker := chooseFinding(view, findings)
	tables := report.Section{ID: "edges", Title: "Edges", Controls: report.Varying(picker), Tables: chosen.tables()}
	tables.Note = "The edges drawn above. An undirected edge stands in both directions."
	graphs.Keepsakes = chosen.offer()
	page.Sections = slices.Concat([]report.Section{graphs, tables}, edgesBySetting(view))
	if at := slices.IndexFunc(findings, finding.ratesSensors); at >= 0 {
		page.Sections = append(page.Sections, findings[at].sensorSection())
	}
	return page, nil
}

// An edge is sure from sureConfidence on, and samples tell a graph if a tellingShare of its edges are.
const sureConfidence, tellingShare = 0.9, 0.25

func (f finding) sureEdges() int {
	return len(lists.Where(f.Edges, func(e learnedEdge) bool { return e.Chosen && e.Confidence != nil && e.passes(sureConfidence) }))
}

// sureSentence counts the confident edges, if the learner gives confidences.
func (f finding) sureSentence() string {
	if !f.rated() || !slices.ContainsFunc(f.Edges, learnedEdge.isChosen) {
		return ""
	}
	return fmt.Sprintf(" The confidence is %v or more in %s.", sureConfidence, report.Count(f.sureEdges(), "edge"))
}

// headline says how far the graph can be believed, by its own confidences.
func (f finding) headline(result samplesResult) string {
	learner, edges, nodes := learnerTitle(f.learner), report.Count(result.Edges, "edge"), report.Count(len(f.Names), "node")
	switch {
	case result.Edges == 0:
		return fmt.Sprintf("%s finds no edge among %s: the samples cannot tell that any leads to another.", learner, nodes)
	case !f.rated():
		return fmt.Sprintf("%s finds %s among %s, and does not say how sure it is.", learner, edges, nodes)
	}
	// An undirected edge has a confidence for each direction, and is right if either is.
	sure, wrong := f.sureEdges(), float64(result.Edges)
	for _, edge := range f.Edges {
		if edge.Chosen && edge.Confidence != nil {
			wrong -= *edge.Confidence
		}
	}
	confident, expected := report.Thousands(sure), "less than one"
	if sure == 0 {
		confident = "none"
	}
	if wrong >= 0.5 {
		expected = "about " + report.Thousands(int(math.Round(wrong)))
	}
	found := fmt.Sprintf("%s finds %s among %s, %s with a confidence of %v or more, and expects %s to be wrong.",
		learner, edges, nodes, confident, sureConfidence, expected)
	if float64(sure) < tellingShare*float64(result.Edges) {
		return "The samples cannot tell the graph. " + found
	}
	return found
}

func answerSamples(view samplesView, findings []finding, pairs pairCounts) (page report.Page) {
	result := view.Rows[0].Result
	page.Answer = findings[0].headline(result)
	if result.Undirected > 0 {
		page.Support = append(page.Support, "It leaves the direction of "+report.Count(result.Undirected, "edge")+" open.")
	}
	for i, f := range findings {
		page.Support = append(page.Support, f.noiseSentences(view.Rows[i].Result.noise)...)
	}
	if len(pairs) > 0 {
		page.Support = append(page.Support, pairs.agreement(len(findings)))
	}
	for _, f := range findings {
		for _, note := range f.Notes {
			page.Support = append(page.Support, learnerTitle(f.learner)+": "+note)
		}
	}
	return page
}

func (p pairCounts) agreement(learners int) string {
	all, pairs := "both learners", report.Count(p[agreedEdge]+p[ownEdge]+p[disputedEdge], "pair")
	if learners > 2 {
		all = fmt.Sprintf("all %d learners", learners)
	}
	sentence := fmt.Sprintf("Of %s of nodes that some learner joins, %s agree on %d", pairs, all, p[agreedEdge])
	if p[disputedEdge] > 0 {
		sentence += fmt.Sprintf(", and the direction is disputed in %d", p[disputedEdge])
	}
	return sentence + ". Without a true graph, agreement is the check."
}

// pairs lists once each pair of nodes that the learner chose or the threshold shows.
func (f finding) pairs() (pairs []bayes.Edge) {
	seen := map[bayes.Edge]bool{}
	for _, edge := range f.Edges {
		if ends := edge.ends(); (edge.Chosen || f.joins(ends)) && !seen[ends] {
			seen[ends], seen[reversed(ends)] = true, true
			pairs = append(pairs, ends)
		}
	}
	return pairs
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
	type line struct {
		From        string     `json:"from" label:"From"`
		To          string     `json:"to" label:"To"`
		Confidence  float64    `json:"confidence" label:"Confidence"`
		Exploit     float64    `json:"exploit_probability" label:"Exploit probability"`
		Gate        bayes.Gate `json:"gate" label:"Gate at its head"`
		CauseFirst  int        `json:"cause_first" label:"Cause first"`
		EffectFirst int        `json:"effect_first" label:"Effect first"`
		Delay       float64    `json:"median_delay_seconds" label:"Median delay (s)"`
	}
	lines := lists.Map(f.listed(), func(edge learnedEdge) line {
		l := line{From: f.Names[edge.From], To: f.Names[edge.To], Confidence: orNaN(edge.Confidence), Exploit: orNaN(edge.Exploit)}
		if f.Gates != nil {
			l.Gate = f.Gates[edge.To].Gate
		}
		if why := edge.Why; why != nil {
			l.CauseFirst, l.EffectFirst, l.Delay = why.CauseFirst, why.EffectFirst, math.Round(1e3*why.median())/1e3
		}
		return l
	})
	// By name, so that the order of the columns does not show.
	return f.timedFrom("cause_first", tabular.Of(lines)).Sorted(1, false).Sorted(0, false)
}

// timedFrom drops the columns from the named one on, unless there are logs to fill them.
func (f finding) timedFrom(column string, table tabular.Table) tabular.Table {
	if at := table.Index(column); f.Log == nil {
		table.Columns, table.Rows = table.Columns[:at], lists.Map(table.Rows, func(row []tabular.Cell) []tabular.Cell { return row[:at] })
	}
	return table
}

func (f finding) gateTable() tabular.Table {
	type line struct {
		Node  string     `json:"node" label:"Node"`
		Gate  bayes.Gate `json:"gate" label:"Gate"`
		Leak  float64    `json:"leak" label:"Chance of compromise without a parent"`
		False float64    `json:"false_share" label:"Share that is false"`
		Miss  float64    `json:"miss_rate" label:"Miss rate"`
	}
	var lines []line
	joined := f.joined()
	for i, gate := range f.Gates {
		if gate.Gate == "" {
			gate.Gate, gate.Leak = "full table", math.NaN()
		}
		if f.Log == nil || joined[i] {
			lines = append(lines, line{f.Names[i], gate.Gate, gate.Leak, orNaN(gate.False), orNaN(gate.Miss)})
		}
	}
	return f.timedFrom("false_share", tabular.Of(lines))
}
