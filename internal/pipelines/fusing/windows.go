package fusing

import (
	"context"
	"iter"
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
func allWindows(v view) tabular.Stream {
	type record struct {
		windowLine
		configuration
	}
	return tabular.StreamOf(func(context.Context) iter.Seq2[record, error] {
		return func(yield func(record, error) bool) {
			for _, group := range report.GroupBy(report.Where(v.Rows, isFused), func(r row) int { return r.Number }) {
				scores, err := v.Detail(group.Key)
				for _, r := range group.Items {
					var replayed replay
					if err == nil {
						replayed, err = v.Spec.replay(scores, r.Result)
					}
					if err != nil {
						yield(record{}, err)
						return
					}
					for _, line := range replayed.lines(r.Trial.Data) {
						if !yield(record{line, configurationOf(r)}, nil) {
							return
						}
					}
				}
			}
		}
	})
}
