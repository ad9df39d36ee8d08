package triaging

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/evaluate"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

// standing is how one method did over all days.
type standing struct {
	Method         string  `json:"method" label:"Method"`
	Found          int     `json:"attacks_found" label:"Attacks found"`
	Attacks        int     `json:"attacks" label:"Of"`
	FalseIncidents float64 `json:"false_incidents_a_day" label:"False incidents a day"`
	FalseMinutes   float64 `json:"false_host_minutes_a_day" label:"False host-minutes a day"`
	Delay          float64 `json:"delay_s" label:"Delay (s)"`
	Incidents      int     `json:"incidents" label:"Incidents"`
	F1             float64 `json:"f1" label:"F1"`
	F1Range        string  `json:"f1_interval" label:"95% interval"`
	Precision      float64 `json:"precision" label:"Precision"`
	Recall         float64 `json:"recall" label:"Recall"`
}

func countsOf(days []row) (c evaluate.Counts) {
	for _, d := range days {
		r := d.Result
		c = c.Add(evaluate.Counts{TruePositives: int(r.TruePositives), FalsePositives: int(r.FalsePositives), FalseNegatives: int(r.FalseNegatives)})
	}
	return c
}

func standingOf(method string, rows []row, days float64) standing {
	c := countsOf(rows)
	s := standing{Method: method, F1: c.F1(), Precision: c.Precision(), Recall: c.Recall()}
	s.F1Range = report.Bootstrap(rows, func(drawn []row) float64 { return countsOf(drawn).F1() }).Range()
	for _, d := range rows {
		r := d.Result
		s.Found, s.Attacks, s.Incidents = s.Found+int(r.Found), s.Attacks+int(r.Attacks), s.Incidents+r.Incidents
		s.FalseIncidents, s.FalseMinutes = s.FalseIncidents+r.FalseIncidents/days, s.FalseMinutes+r.FalseMinutes/days
		if r.Found > 0 {
			s.Delay += r.Delay * r.Found
		}
	}
	s.Delay /= float64(s.Found)
	return s
}

// judgement holds the fused method, whose rows come first, against the others.
func judgement(rows []row, days float64, caption string) (verdict string, _ report.Section) {
	var all []standing
	for _, method := range lists.GroupBy(rows, func(r row) string { return r.Trial.Method }) {
		all = append(all, standingOf(method.Key, method.Items, days))
	}
	verdict = fmt.Sprintf("It finds %d of %s, with %s false incidents a day",
		all[0].Found, report.Count(all[0].Attacks, "marked attack"), report.Rate(all[0].FalseIncidents))
	if alone := lists.Where(all, func(s standing) bool { return strings.HasPrefix(s.Method, sensorPrefix) }); alone != nil {
		best := slices.MinFunc(alone, func(a, b standing) int {
			return cmp.Or(b.Found-a.Found, cmp.Compare(a.FalseIncidents, b.FalseIncidents))
		})
		verdict += fmt.Sprintf("; the best sensor alone, %s, finds %d with %s",
			strings.TrimPrefix(best.Method, sensorPrefix), best.Found, report.Rate(best.FalseIncidents))
	}
	return verdict + ".", report.Section{
		ID: "baselines", Title: "Beside simpler methods", Tables: []report.Table{{ID: "baselines", Title: "Pooled over days. " + caption, Table: tabular.Of(all)}},
		Note: "An incident finds an attack with which it shares a minute and a host, and is false if it finds none. F1 is over the minutes with alerts. " +
			"A rule combines all sensors alike, and as no sensor speaks for normal, the rules that differ only under conflict agree.",
	}
}
