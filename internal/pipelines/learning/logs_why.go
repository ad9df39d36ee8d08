package learning

import (
	"fmt"
	"math"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/report"
	"credence/internal/tabular"
)

// edgeKey selects an edge in the query, and whyID is the section that explains it.
const edgeKey, whyID = "edge", "why"

func pickOf(edge learnedEdge) report.Pick {
	return report.Pick{Key: edgeKey, Value: fmt.Sprintf("%d-%d", edge.From, edge.To), Show: whyID}
}

func (f finding) selectedEdge(value string) (learnedEdge, bool) {
	at := slices.IndexFunc(f.Edges, func(e learnedEdge) bool { return pickOf(e).Value == value })
	if at < 0 {
		return learnedEdge{}, false
	}
	return f.Edges[at], true
}

// why shows how often an edge was seen, its delays, and examples.
func (f finding) why(edge learnedEdge) report.Section {
	why := edge.Why
	section := report.Section{ID: whyID, Title: fmt.Sprintf("Why “%s” leads to “%s”", f.Names[edge.From], f.Names[edge.To])}
	section.Note = fmt.Sprintf("The cause is in %s. The effect follows it in %s, and comes first in %s.",
		report.Count(f.Log.Nodes[edge.From].Episodes, "episode"), report.Thousands(why.CauseFirst), report.Thousands(why.EffectFirst))
	if why.Together > 0 {
		section.Note += fmt.Sprintf(" In %s more, both come at the same instant.", report.Thousands(why.Together))
	}
	if q := why.Quartiles; q != nil {
		section.Note += fmt.Sprintf(" The usual delay is %s, and half lie between %s and %s.", report.Seconds(q[1]), report.Seconds(q[0]), report.Seconds(q[2]))
		section.Charts = []report.Chart{why.chart()}
	}
	if edge.Exploit != nil {
		section.Note += " Allowing for other causes and for false and missed alerts, the step succeeds with a chance of " + report.Percent(*edge.Exploit)
		if f.Gates[edge.To].Gate == bayes.AND {
			section.Note += ", and the effect needs its other causes too"
		}
		section.Note += "."
	}
	if edge.Confidence != nil {
		section.Note += fmt.Sprintf(" The confidence in the edge is %.2f.", *edge.Confidence)
	}
	if why.Examples != nil {
		section.Tables = []report.Table{{ID: "examples", Title: "Example alerts", Table: f.examples(edge)}}
	}
	return section
}

func (e *evidence) chart() report.Chart {
	series := report.Series{Name: "Episodes", Mark: report.Bars, Colour: 2}
	last := len(e.Delays) - 1
	for e.Delays[last] == 0 {
		last--
	}
	for bin := slices.IndexFunc(e.Delays, func(count int) bool { return count > 0 }); bin <= last; bin++ {
		label := "≤ " + report.Seconds(delayBounds[bin])
		if math.IsInf(delayBounds[bin], 1) {
			label = "longer"
		}
		series.Points = append(series.Points, report.Point{X: tabular.Text(label), Y: tabular.Number(e.Delays[bin])})
	}
	return report.Chart{
		Title: "Delay from cause to effect", Short: true, Series: []report.Series{series},
		X: report.Axis{Scale: report.Category}, Y: report.Axis{Label: "Episodes"},
	}
}

func (f finding) examples(edge learnedEdge) tabular.Table {
	type line struct {
		Example int    `json:"example" label:"Example"`
		Time    string `json:"time" label:"Time"`
		Delay   string `json:"delay" label:"Delay"`
		Node    string `json:"node" label:"Alert"`
		Source  string `json:"source" label:"Source"`
		Target  string `json:"target" label:"Target"`
		Alerts  int    `json:"alerts" label:"Alerts in the episode"`
		Network string `json:"network" label:"Log"`
	}
	var lines []line
	for i, e := range edge.Why.Examples {
		cause, effect, network := e.Cause, e.Effect, f.Log.Networks[e.Network]
		lines = append(lines,
			line{i + 1, cause.time(), "", f.Names[edge.From], cause.Source, cause.Target, cause.Alerts, network},
			line{i + 1, effect.time(), report.Seconds(effect.At - cause.At), f.Names[edge.To], effect.Source, effect.Target, effect.Alerts, network})
	}
	return tabular.Of(lines)
}

func (s sighting) time() string {
	return time.UnixMicro(int64(math.Round(s.At * 1e6))).UTC().Format("2006-01-02T15:04:05.000Z")
}
