package triaging

import (
	"fmt"
	"slices"
	"strconv"

	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/triage"
)

// The timeline draws the strongest incidents, as far as its lanes and marks go.
const maxLanes, maxMarks = 25, 500

func timeAxis(first, last triage.Instant) report.Axis {
	return report.Axis{Label: "Time (UTC)", Scale: report.Time, Domain: []float64{float64(first), float64(last)}}
}

func (o overview) axis() report.Axis {
	return timeAxis(roundDown(o.First, hour), roundDown(o.Last, hour)+hour)
}

// lanes draws ranked incidents by host, without an axis of time, and says what it leaves out.
func lanes(ranked []triage.Incident, chosen triage.Incident, caption string) (_ report.Chart, note string) {
	others := report.Series{Name: "Other incidents", Mark: report.Lanes}
	shown := report.Series{Name: fmt.Sprintf("Incident %d", chosen.Number), Mark: report.Lanes, Colour: report.Danger}
	var hosts []string
	hidden := 0
	for _, incident := range ranked {
		series, before := &others, len(others.Points)+len(shown.Points)
		if incident.Number == chosen.Number {
			series = &shown
		}
		for rank, host := range incident.Hosts {
			known := slices.Contains(hosts, host)
			if fits := before < maxMarks && (known || len(hosts) < maxLanes && rank < maxLanes/3); !fits && (series != &shown || rank > 0) {
				continue
			}
			if !known {
				hosts = append(hosts, host)
			}
			series.Points = append(series.Points, report.Point{
				X: tabular.Number(incident.Start), End: tabular.Number(incident.End), Y: tabular.Text(host), Pick: strconv.Itoa(incident.Number),
				Note: fmt.Sprintf("Incident %d, belief %s", incident.Number, report.Round(beliefOf(incident))),
			})
		}
		if len(others.Points)+len(shown.Points)-before < len(incident.Hosts) {
			hidden++
		}
	}
	if note = "Click an incident for its evidence."; hidden > 0 {
		note += fmt.Sprintf(" For room, the timeline lacks some or all hosts of %s.", report.Count(hidden, "incident"))
	}
	return report.Chart{
		Title: "Incidents by host", Caption: caption, Y: report.Axis{Scale: report.Category}, Picks: incidentKey, Series: []report.Series{others, shown},
	}, note
}

// around draws the hours about an incident, if others fall in them. On the whole timeline they would hide each other.
func around(ranked []triage.Incident, chosen triage.Incident, caption string) []report.Chart {
	near := lists.Where(ranked, func(i triage.Incident) bool { return i.End >= chosen.Start-2*hour && i.Start <= chosen.End+2*hour })
	if len(near) < 2 {
		return nil
	}
	chart, _ := lanes(near, chosen, caption)
	first, last := chosen.Start, chosen.End
	for _, i := range near {
		first, last = min(first, i.Start), max(last, i.End)
	}
	chart.Title, chart.X = "Within two hours of it", timeAxis(first-hour/12, last+hour/12)
	return []report.Chart{chart}
}

func (f findings) shading() []report.Series {
	learning := report.Series{Name: "Still learning", Mark: report.Spans, Colour: report.Muted}
	attacks := report.Series{Name: "Marked attack", Mark: report.Spans, Colour: 1}
	o := f.Overview
	if f.Summary.Learned == 0 {
		learning.Points = []report.Point{{X: tabular.Number(o.First), End: tabular.Number(o.Last)}}
	} else if f.Summary.Learned > o.First {
		learning.Points = []report.Point{{X: tabular.Number(o.First), End: tabular.Number(f.Summary.Learned)}}
	}
	// A mark is widened until it shows.
	margin := (o.Last - o.First) / 400
	for _, a := range f.Attacks[:min(len(f.Attacks), maxMarks)] {
		attacks.Points = append(attacks.Points, report.Point{X: tabular.Number(max(o.First, a.Start-margin)), End: tabular.Number(min(o.Last, a.End+margin))})
	}
	return []report.Series{learning, attacks}
}

func volumeChart(o overview, caption string) report.Chart {
	const maxSteps = 1000
	length, label := hour, "Alerts an hour"
	if len(o.Hours) > maxSteps {
		length, label = day, "Alerts a day"
	}
	series := report.Series{Name: "All alerts", Mark: report.Steps, Colour: report.Muted}
	for _, v := range coarsen(o.Hours, length) {
		series.Points = append(series.Points, report.Point{X: tabular.Number(v.Start), End: tabular.Number(v.Start + length), Y: tabular.Number(v.Alerts)})
	}
	return report.Chart{
		Title: label, Caption: caption, X: o.axis(), Y: report.Axis{Label: "Alerts", Scale: report.Log}, Short: true, Series: []report.Series{series},
	}
}
