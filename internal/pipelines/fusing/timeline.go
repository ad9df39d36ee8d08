package fusing

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/testbed"
)

const windowKey, partKey = "at", "from"

func (a axis) part(p part) menu.Option { return a.option(time.Unix(0, p.Start).UTC()) }

// timeline is the part of a replay that is on screen.
type timeline struct {
	replay
	caption   string
	windows   []fusion.Window
	explained fusion.Window
	// shaded holds the true attacks, or else the incidents.
	shaded []testbed.Interval
}

func (r replay) timeline(ctx context.Context, from part, caption string) timeline {
	t := timeline{replay: r, caption: caption, shaded: r.Attacks}
	for w := range r.windows(ctx, from) {
		if t.windows = append(t.windows, w); len(t.windows) == partWindows {
			break
		}
	}
	if len(t.windows) == 0 {
		halt.Raise(errDamaged)
	}
	return t
}

// sections returns the timeline, and the explanation of one of its windows: the
// one that the query names, or else the one with the most conflict.
func (r replay) sections(ctx context.Context, o outline, query url.Values, caption string) []report.Section {
	if len(o.Parts) == 0 {
		halt.Raise(errDamaged)
	}
	from, parts := report.Choose(query, partKey, "From", o.Parts, 0, r.axis().part)
	if caption != r.Scenario {
		caption += ", " + r.Scenario
	}
	t := r.timeline(ctx, from, caption)
	if r.unlabelled {
		t.shaded = lists.Map(o.Incidents, func(i detect.Incident) testbed.Interval {
			return testbed.Interval{Start: i.Start.UnixNano(), End: i.End.UnixNano()}
		})
	}
	contested := floats.MaxIdx(lists.Map(t.windows, func(w fusion.Window) float64 { return w.Conflict }))
	var picker report.Control
	title, unit, note := "Timeline of ", "Window", "Click a window to have it explained below. Gaps are windows in which no sensor saw anything."
	if r.Untimed {
		title, unit, note = "Rows of ", "Row", "Click a row to have it explained below. Gaps are rows of other scenarios."
	}
	t.explained, picker = report.Choose(query, windowKey, unit, t.windows, contested, func(w fusion.Window) menu.Option { return r.axis().option(w.Start) })
	return []report.Section{{
		ID: report.InspectID, Title: title + r.Scenario, Wide: true, Controls: report.Varying(parts),
		Note: note, Charts: []report.Chart{t.fused(), t.sources()},
	}, t.explain(picker)}
}

// step returns a point that spans a window at a score, which may be NaN for none.
func (t timeline) step(w fusion.Window, score float64) report.Point {
	start, end := t.axis().x(w.Start.UnixNano()), t.axis().x(w.Start.Add(t.settings.Window).UnixNano())
	return report.Point{X: start, End: end, Y: tabular.Number(score), Pick: t.axis().value(w.Start)}
}

// steps draws the fused score.
func (t timeline) steps(name string, colour report.Colour) report.Series {
	points := lists.Map(t.windows, func(w fusion.Window) report.Point { return t.step(w, w.Score) })
	return report.Series{Name: name, Mark: report.Steps, Colour: colour, Points: points}
}

// frame returns a chart that shows the true attacks alone.
func (t timeline) frame(title, y string) report.Chart {
	first, last := t.windows[0].Start.UnixNano(), t.windows[len(t.windows)-1].Start.Add(t.settings.Window).UnixNano()
	truth := report.Series{Name: "True attack", Mark: report.Spans, Colour: report.Danger}
	if t.unlabelled {
		truth.Name = "Incident"
	}
	for _, attack := range t.shaded {
		if attack.End >= first && attack.Start <= last {
			truth.Points = append(truth.Points, report.Point{X: t.axis().x(max(attack.Start, first)), End: t.axis().x(min(attack.End, last))})
		}
	}
	chart := report.Chart{
		Title: title, Caption: t.caption, Short: true, Series: []report.Series{truth},
		X: t.axis().scale(), Y: report.Axis{Label: y, Domain: unitAxis},
	}
	chart.X.Domain = []float64{t.axis().x(first).Float(), t.axis().x(last).Float()}
	if !t.explained.Start.IsZero() {
		chart.Picks = windowKey
		explained := []report.Point{t.step(t.explained, math.NaN())}
		chart.Series = append(chart.Series, report.Series{Name: "Explained", Mark: report.Spans, Colour: 5, Points: explained})
	}
	return chart
}

func (t timeline) fused() report.Chart {
	score := t.steps("Fused score, belief to plausibility", report.Ink)
	wrong := report.Series{Name: "Wrong decision", Mark: report.Dots, Colour: report.Danger}
	undecided := report.Series{Name: "Undecided", Mark: report.Dots, Colour: 1}
	for i, w := range t.windows {
		point := &score.Points[i]
		point.Low, point.High = tabular.Number(w.Belief), tabular.Number(w.Plausibility)
		point.Note = fmt.Sprintf("decided %s; conflict %.2f", w.Decision, w.Conflict)
		if t.settings.Rule == fusion.Adaptive {
			point.Note += " before discounting"
		}
		dot := report.Point{X: t.axis().x(w.Start.Add(t.settings.Window / 2).UnixNano()), Y: point.Y, Note: point.Note, Pick: point.Pick}
		if w.Decision == fusion.Undecided {
			undecided.Points = append(undecided.Points, dot)
		} else if w.Decision != t.label(w) && !t.unlabelled {
			wrong.Points = append(wrong.Points, dot)
		}
	}
	level := []report.Point{{Y: tabular.Number(t.settings.Threshold)}}
	threshold := report.Series{Name: "Threshold", Mark: report.Level, Colour: report.Muted, Dashed: true, Points: level}
	chart := t.frame("Fused evidence of an attack", "Score")
	chart.Series = append(chart.Series, threshold, score, wrong, undecided)
	return chart
}

func (t timeline) sources() report.Chart {
	points := map[string][]report.Point{}
	for _, w := range t.windows {
		for _, source := range w.Sources {
			points[source.Name] = append(points[source.Name], t.step(w, source.Score))
		}
	}
	chart := t.frame("Each source's mean score", "P(attack)")
	if slices.ContainsFunc(t.windows[0].Sources, func(s fusion.SourceMean) bool { return strings.Contains(s.Name, fusion.ViewMark) }) {
		chart.Title, chart.Y.Label = "Each view's evidence: 0.5 says nothing, so a quiet view lies just below it, and an alarm from 0.8", "Evidence"
	}
	for i, name := range slices.Sorted(maps.Keys(points)) {
		chart.Series = append(chart.Series, report.Series{Name: name, Mark: report.Steps, Colour: report.Colour(i), Points: points[name]})
	}
	// Each distrusted source gets a lane above the scores.
	const lane = 0.07
	top := 1.0
	for i, name := range slices.Sorted(maps.Keys(points)) {
		distrusted := report.Series{Name: name + " distrusted", Mark: report.Spans, Colour: report.Colour(i)}
		for _, w := range t.windows {
			if slices.Contains(w.Distrusted, name) {
				point := t.step(w, math.NaN())
				point.Low, point.High = tabular.Number(top+lane/3), tabular.Number(top+lane)
				distrusted.Points = append(distrusted.Points, point)
			}
		}
		if distrusted.Points != nil {
			chart.Series, top = append(chart.Series, distrusted), top+lane
		}
	}
	chart.Y.Domain = []float64{0, top}
	return chart
}

func (t timeline) explain(picker report.Control) report.Section {
	w := t.explained
	parts, conflict := t.fuser(fusion.State{}).Explain(w)
	doubt := fmt.Sprintf("The conflict among these masses is %.3f, and the non-specificity %.3f.", conflict, w.NonSpecificity)
	if t.settings.Rule == fusion.Adaptive && t.settings.MaxConflict < 1 {
		doubt += fmt.Sprintf(" The limit on conflict applies before discounting, where it is %.3f.", w.Conflict)
	}
	return report.Section{
		ID: "explanation", Title: fmt.Sprintf("Why %s was decided “%s”", t.axis().label(w.Start, "15:04:05.999"), w.Decision),
		Controls: []report.Control{picker},
		Note: fmt.Sprintf("The fused score is %.3f against a threshold of %.3f, with belief %.3f and plausibility %.3f. %s",
			w.Score, t.settings.Threshold, w.Belief, w.Plausibility, doubt),
		Tables: []report.Table{{ID: "explanation", Title: "The window's sources. " + t.caption, Table: tabular.Of(parts)}},
	}
}
