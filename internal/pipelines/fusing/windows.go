package fusing

import (
	"strings"
	"time"

	"credence/internal/fusion"
	"credence/internal/report"
	"credence/internal/tabular"
)

// windowLine is one window in an export.
type windowLine struct {
	Scenario       string          `json:"scenario" label:"Scenario"`
	Start          string          `json:"start" label:"Start"`
	Label          fusion.Decision `json:"label" label:"Label"`
	Decision       fusion.Decision `json:"decision" label:"Decision"`
	Score          float64         `json:"score" label:"Score"`
	Belief         float64         `json:"belief" label:"Belief"`
	Plausibility   float64         `json:"plausibility" label:"Plausibility"`
	Conflict       float64         `json:"conflict" label:"Conflict"`
	NonSpecificity float64         `json:"non_specificity" label:"Non-specificity"`
	Distrusted     string          `json:"distrusted" label:"Distrusted"`
	Data           string          `json:"data" label:"Data"`
}

func (r replay) lines(data string) []windowLine {
	lines := make([]windowLine, len(r.windows))
	for i, w := range r.windows {
		if r.unlabelled {
			w.Label = ""
		}
		lines[i] = windowLine{
			r.Scenario, w.Start.Format(time.RFC3339Nano), w.Label, w.Decision, w.Score, w.Belief, w.Plausibility, w.Conflict, w.NonSpecificity,
			strings.Join(w.Distrusted, together), data,
		}
	}
	return lines
}

// allWindows lists every window of every fused result.
func allWindows(v view) (tabular.Table, error) {
	type record struct {
		windowLine
		configuration
	}
	var records []record
	for _, group := range report.GroupBy(report.Where(v.Rows, isFused), func(r row) int { return r.Number }) {
		scores, err := v.Detail(group.Key)
		if err != nil {
			return tabular.Table{}, err
		}
		for _, r := range group.Items {
			replayed, err := v.Spec.replay(scores, r.Result)
			if err != nil {
				return tabular.Table{}, err
			}
			for _, line := range replayed.lines(r.Trial.Data) {
				records = append(records, record{line, configurationOf(r)})
			}
		}
	}
	return tabular.Of(records), nil
}
