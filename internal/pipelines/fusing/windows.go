package fusing

import (
	"context"
	"iter"
	"strings"

	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

// Decided is a window that a run decided.
type Decided struct {
	Scenario string
	fusion.Window
	// Label is the truth, or empty where that is not known.
	Label fusion.Decision
	axis  axis
}

// Decisions yields every window of a run that applied a detector, scenario by scenario.
// An error is the last thing that it yields.
func Decisions(ctx context.Context, run experiment.Spec, results experiment.Results) iter.Seq2[Decided, error] {
	v, err := experiment.ViewOf[detectSpec, detectTrial, detectResult, detail](ctx, run, results)
	if err != nil {
		return func(yield func(Decided, error) bool) { yield(Decided{}, err) }
	}
	return eachWindow(ctx, v.Rows, detected(v), func(_ detectRow, w Decided) Decided { return w })
}

// eachWindow yields something for every window of every row's replay.
func eachWindow[R, T any](ctx context.Context, rows []R, open func(R) replay, convert func(R, Decided) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var err error
		defer func() {
			if err != nil {
				yield(*new(T), err)
			}
		}()
		defer halt.Catch(&err)
		for _, row := range rows {
			r := open(row)
			for w := range r.windows(ctx, beginning) {
				if !yield(convert(row, Decided{r.Scenario, w, r.label(w), r.axis()}), nil) {
					return
				}
			}
		}
	}
}

func (r replay) label(w fusion.Window) fusion.Decision {
	switch {
	case r.unlabelled:
		return ""
	case r.Attacks.Judge(w, r.settings.Window).Attack:
		return fusion.Attack
	}
	return fusion.Normal
}

// exportWindows offers a line for every window of every row's replay.
func exportWindows[R, T any](rows []R, open func(R) replay, line func(R, Decided) T) []report.Export {
	stream := tabular.StreamOf(func(ctx context.Context) iter.Seq2[T, error] { return eachWindow(ctx, rows, open, line) })
	return []report.Export{{ID: "windows", Title: "Every window's decision", Stream: stream}}
}

// WindowLine is one window in an export.
type WindowLine struct {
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

func (w Decided) line(data string) WindowLine {
	return WindowLine{
		w.Scenario, w.axis.value(w.Start), w.Label, w.Decision, w.Score, w.Belief, w.Plausibility, w.Conflict, w.NonSpecificity,
		strings.Join(w.Distrusted, together), data,
	}
}

// allWindows offers every window of every fused result.
func allWindows(v view) []report.Export {
	type record struct {
		WindowLine
		configuration
	}
	open := func(r row) replay { return replayRow(v, r) }
	return exportWindows(lists.Where(v.Rows, isFused), open, func(r row, w Decided) record { return record{w.line(r.Trial.Data), configurationOf(r)} })
}
