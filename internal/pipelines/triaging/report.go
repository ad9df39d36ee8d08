package triaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/omission"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/triage"
	"credence/internal/words"
)

// incidentKey selects an incident in the query, and names the section that shows it.
const incidentKey = "incident"

// findings is a fused trial's detail, checked and ranked.
type findings struct {
	detail
	ranked []triage.Incident
	list   report.Table
	err    error
}

func findingsOf(v view) (f findings) {
	if f.detail, f.err = v.Detail(1); f.err != nil {
		return f
	}
	// A detail may come from a bundle.
	if slices.ContainsFunc(f.Incidents, func(i triage.Incident) bool { return min(len(i.Hosts), len(i.Peaks), len(i.Evidence)) == 0 }) {
		return findings{err: errors.New("a stored incident has no host or no evidence")}
	}
	f.ranked = slices.Clone(f.Incidents)
	slices.SortStableFunc(f.ranked, func(a, b triage.Incident) int { return cmp.Compare(beliefOf(b), beliefOf(a)) })
	f.list = rankedTable(f.ranked, v.Spec.caption())
	return f
}

func (s spec) caption() string {
	if s.Simulated {
		return "Simulated data"
	}
	return words.ListSome(lists.Map(s.Logs, func(log experiment.Input) string { return log.Name }), 3)
}

func reportTriage(v view) (page report.Page, _ error) {
	if v.Rows[0].Trial.Method != fused {
		return page, nil
	}
	f := experiment.Once(v.Derived, "findings", func() findings { return findingsOf(v) })
	if f.err != nil {
		// The first reader may have left.
		if f = findingsOf(v); f.err != nil {
			return page, f.err
		}
	}
	caption := v.Spec.caption()
	page.Answer = answer(f.Overview.Alerts, len(f.Incidents), f.Summary)
	page.Support = []string{fmt.Sprintf("That is %s a day, from %s over %s.",
		report.Rate(float64(len(f.Incidents))/f.Overview.days()), report.Count(len(f.Overview.Sensors), "sensor"), report.Seconds(f.Overview.days()*86400))}
	timeline := report.Section{ID: "timeline", Title: "Timeline", Wide: true, Charts: []report.Chart{volumeChart(f.Overview, caption)}}
	var incidents []report.Section
	if len(f.ranked) > 0 {
		chosen, control := report.Choose(v.Query, incidentKey, "Incident", f.ranked, 0, func(i triage.Incident) menu.Option {
			return menu.Option{Value: strconv.Itoa(i.Number), Label: fmt.Sprintf("%d: %s, %s", i.Number, clock(i.Start), words.ListSome(i.Hosts, 2))}
		})
		chart, note := lanes(f.ranked, chosen, caption)
		chart.X, chart.Series = f.Overview.axis(), append(f.shading(), chart.Series...)
		timeline.Note, timeline.Charts = note, append([]report.Chart{chart}, timeline.Charts...)
		incidents = []report.Section{
			{ID: "incidents", Title: "Incidents, the strongest first", Tables: []report.Table{f.list}, Sequel: v.Spec.learning()},
			inspect(chosen, control, caption),
		}
		incidents[1].Wide, incidents[1].Charts = true, around(f.ranked, chosen, caption)
	}
	page.Sections = append([]report.Section{timeline}, incidents...)
	if v.Spec.marked() {
		verdict, section := judgement(v.Rows, f.Overview.days(), caption)
		page.Support, page.Sections = append(page.Support, verdict), append(page.Sections, section)
	}
	page.Support = append(page.Support, remarks(f.Summary, f.Overview.First)...)
	page.Sections = append(page.Sections, report.Section{
		ID: "routine", Title: "Routine signatures", Tables: []report.Table{{ID: "routine", Title: caption, Table: tabular.Of(f.Overview.Routine)}},
		Note: "Those that come at least once a day outside incidents. The commonest are worth tuning at the sensor.",
	})
	page.Exports = []report.Export{
		{ID: "incidents", Title: "The incidents in time order", Stream: tabular.StreamOf(func(context.Context) iter.Seq2[Line, error] { return f.lines })},
		{ID: alertsID, Title: "The incidents' unusual alerts", Stream: alertsOf(v, f.Incidents)},
	}
	return page, nil
}

func (f findings) lines(yield func(Line, error) bool) {
	for _, incident := range f.Incidents {
		if !yield(lineOf(incident), nil) {
			return
		}
	}
}

func answer(alerts, incidents int, s triage.Summary) string {
	if alerts > 0 && incidents == 0 && s.Learned == 0 {
		return fmt.Sprintf("%s became 0 incidents, but the logs are too short to judge.", report.Count(alerts, "alert"))
	}
	return fmt.Sprintf("%s became %s.", report.Count(alerts, "alert"), report.Count(incidents, "incident"))
}

func clock(t triage.Instant) string { return t.Time().Format("2006-01-02 15:04:05") }

// remarks say what qualifies a triage whose first alert came at an instant.
func remarks(s triage.Summary, first triage.Instant) (lines []string) {
	const meanwhile = "Meanwhile it raises nothing for %d hours, and then only the gravest. Give earlier logs as history to avoid that."
	switch {
	case s.Learned == 0:
		lines = append(lines, fmt.Sprintf("It was still learning what is usual when the logs ended, after %d of %d hours, not counting long silences. "+meanwhile,
			s.Hours, triage.LearningHours, triage.SilentHours))
	case s.Learned > first:
		lines = append(lines, fmt.Sprintf("It was still learning what is usual until %s UTC. "+meanwhile, clock(s.Learned), triage.SilentHours))
	}
	if len(s.Repeats) > 0 {
		pairs := lists.Distinct(lists.Map(s.Repeats, func(r triage.Repeat) string { return min(r.Sensor, r.By) + " and " + max(r.Sensor, r.By) }))
		lines = append(lines, "Sensors that repeat each other count once: "+words.ListSome(pairs, 4)+".")
	}
	if s.Forgotten > 0 {
		lines = append(lines, fmt.Sprintf("For room, it forgot %s times what a signature had done on a host, the rarest first.", report.Thousands(s.Forgotten)))
	}
	return append(lines, omission.List{{What: "alert", Count: s.Crowded, Why: "too many hosts and signatures were unusual at once"}}.Notes()...)
}
