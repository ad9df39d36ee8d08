package fusing

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"credence/internal/detect"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

const incidentKey = "incident"

type incidentLine struct {
	Scenario   string  `json:"scenario" label:"Scenario" role:"parameter"`
	Start      string  `json:"start" label:"Start"`
	End        string  `json:"end" label:"End"`
	Windows    int     `json:"windows" label:"Windows"`
	Peak       float64 `json:"peak_score" label:"Peak score"`
	Distrusted string  `json:"distrusted" label:"Distrusted"`
	Hosts      string  `json:"hosts" label:"Hosts"`
	Reason     string  `json:"reason" label:"Why"`
	Incident   int     `json:"incident" label:"Incident"`
}

// Line is an incident as a command prints it.
type Line struct {
	incidentLine
	Status string `json:"status" label:"Status"`
}

const opened, closed = "open", "closed"

// found is an incident of a run. They are numbered from 1, across its trials.
type found struct {
	detect.Incident
	number, trial int
	scenario      string
	axis          axis
}

func (f found) line() incidentLine {
	start, end := f.axis.value(f.Start), f.axis.end(f.End)
	return incidentLine{f.scenario, start, end, f.Windows, f.Peak, strings.Join(f.Distrusted, together), strings.Join(f.Hosts, ";"), f.Reason, f.number}
}

func incidentsOf(v detectView) (all []found) {
	for _, r := range v.Rows {
		for _, incident := range detected(v)(r).outline(v.Context).Incidents {
			all = append(all, found{incident, len(all) + 1, r.Number, r.Trial.Scenario, axis{r.Trial.Data == untimedData}})
		}
	}
	return all
}

// Lines returns the incidents of a run that applied a detector.
func Lines(ctx context.Context, s experiment.Spec, results experiment.Results) (_ []Line, err error) {
	defer halt.Catch(&err)
	v := halt.Must(experiment.ViewOf[detectSpec, detectTrial, detectResult, detail](ctx, s, results))
	return lists.Map(incidentsOf(v), func(f found) Line { return Line{f.line(), closed} }), nil
}

func reportDetection(v detectView) (page report.Page, err error) {
	defer halt.Catch(&err)
	label, all, query := captionOfData(v.Spec.Dataset, v.Spec.Files), incidentsOf(v), url.Values{}
	maps.Copy(query, v.Query)
	table := report.Table{ID: "incidents", Title: "Incidents. " + label, Table: tabular.Of(lists.Map(all, found.line)), Stacks: true}
	table.Pick = func(row []tabular.Cell) report.Pick {
		return report.Pick{Key: incidentKey, Value: row[len(row)-1].String(), Show: incidentKey}
	}
	page.Sections = []report.Section{{ID: "incidents", Title: "Incidents", Wide: true, Tables: []report.Table{table}}}
	var chosen found
	if len(all) > 0 && all[0].Reason != "" {
		var control report.Control
		longest := slices.MaxFunc(all, func(a, b found) int { return a.Windows - b.Windows })
		chosen, control = report.Choose(query, incidentKey, "Incident", all, longest.number-1, func(f found) menu.Option {
			return menu.Option{Value: strconv.Itoa(f.number), Label: fmt.Sprint(f.number, ": ", f.axis.option(f.Start).Label)}
		})
		if page.Sections = append(page.Sections, chosen.section(control, label)); !query.Has("trial") {
			query.Set("trial", strconv.Itoa(chosen.trial))
		}
	}
	current, controls := report.Navigate(query, v.Rows, func(r detectRow) int { return r.Number },
		[]report.Facet[detectRow]{{Label: "Scenario", Of: func(r detectRow) menu.Option { return menu.Plain(r.Trial.Scenario) }}})
	replayed := detected(v)(current)
	o := replayed.outline(v.Context)
	if chosen.trial == current.Number && !query.Has(partKey) && !query.Has(windowKey) {
		o.turnTo(chosen.axis, chosen.Start, query)
	}
	timeline := replayed.sections(v.Context, o, query, label)
	timeline[0].Controls = append(controls, timeline[0].Controls...)
	page.Answer = fmt.Sprintf("%s finds %s in %s.", v.Spec.Detector.Name, report.Count(len(all), "incident"), report.Count(len(v.Rows), "recording"))
	page.Support = []string{"An incident is a run of windows decided as attacks. No labels were used, so some may be false alarms."}
	// Incidents lead only if they explain themselves, which those of a run of version 2 do not.
	if page.Sections = append(page.Sections, timeline...); chosen.Reason == "" {
		page.Sections = slices.Concat(timeline, page.Sections[:1])
	}
	page.Exports = exportWindows(v.Rows, detected(v), func(r detectRow, w Decided) WindowLine { return w.line(r.Trial.Data) })
	return page, nil
}

// turnTo makes a query select a window, and the part that holds it.
func (o outline) turnTo(a axis, window time.Time, query url.Values) {
	query.Set(windowKey, a.value(window.UTC()))
	for _, p := range o.Parts {
		if p.Start <= window.UnixNano() {
			query.Set(partKey, a.part(p).Value)
		}
	}
}

func (f found) section(control report.Control, caption string) report.Section {
	section := report.Section{
		ID: incidentKey, Wide: true, Controls: report.Varying(control), Note: f.Reason,
		Title: fmt.Sprintf("Incident %d: %s UTC, for %s", f.number, f.Start.Format(time.DateTime), report.Seconds(f.End.Sub(f.Start).Seconds())),
	}
	if f.axis.untimed {
		section.Title = fmt.Sprintf("Incident %d: %s from row %s", f.number, report.Count(f.Windows, "row"), f.axis.value(f.Start))
	}
	if len(f.Trace) == 0 || f.axis.untimed {
		return section
	}
	line := func(of func(detect.Sample) float64) []report.Point {
		return lists.Map(f.Trace, func(s detect.Sample) report.Point {
			if s.Missing {
				return report.Point{X: tabular.Number(s.Start / 1e6), Y: tabular.Number(math.NaN())}
			}
			return report.Point{X: tabular.Number(s.Start / 1e6), Y: tabular.Number(of(s))}
		})
	}
	first, last := f.Trace[0].Start/1e6, f.Trace[len(f.Trace)-1].Start/1e6
	during := report.Point{X: tabular.Number(max(first, f.Start.UnixMilli())), End: tabular.Number(min(last, f.End.UnixMilli()))}
	section.Charts = []report.Chart{{
		Title: f.Signal + ", against what was expected", Caption: caption, X: report.Axis{Label: "Time (UTC)", Scale: report.Time}, Y: report.Axis{Label: f.Signal},
		Series: []report.Series{
			{Name: "Incident", Mark: report.Spans, Colour: report.Danger, Points: []report.Point{during}},
			{Name: "Expected", Mark: report.Line, Colour: report.Muted, Dashed: true, Points: line(func(s detect.Sample) float64 { return s.Expected })},
			{Name: "Seen", Mark: report.Line, Points: line(func(s detect.Sample) float64 { return s.Value })},
		},
	}}
	return section
}
