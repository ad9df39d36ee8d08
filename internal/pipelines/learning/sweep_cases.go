package learning

import (
	"context"
	"iter"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

// caseExports offers a list of the cases, and the files of the one that is shown. Its data is drawn again.
func caseExports(view sweepView, rows []sweepRow, shown sweepRow) []report.Export {
	type caseLine struct {
		Trial int `json:"trial" label:"Trial"`
		dataCase
	}
	type edgeLine struct {
		From string `json:"from" label:"From"`
		To   string `json:"to" label:"To"`
	}
	type nodeLine struct {
		Node string `json:"node" label:"Node"`
	}
	stored := halt.Must(view.Detail(shown.Number))
	edges := lists.Map(stored.True.over(stored.Names).Edges(), func(e bayes.Edge) edgeLine { return edgeLine{stored.Names[e.From], stored.Names[e.To]} })
	drawn := func(ctx context.Context) (*bayes.Model, learn.Problem, error) {
		truth, problem, err := view.Spec.drawCase(ctx, view.Env, shown.Trial)
		if err == nil && !slices.Equal(edgesOf(traceable(truth)), stored.True) {
			err = refusal.Errorf("this version of Credence draws another graph for this case; run the sweep again")
		}
		return truth, problem, err
	}
	cases := tabular.StreamOf(func(context.Context) iter.Seq2[caseLine, error] {
		return func(yield func(caseLine, error) bool) {
			for i, r := range rows {
				if (i == 0 || rows[i-1].Trial.dataCase != r.Trial.dataCase) && !yield(caseLine{r.Number, r.Trial.dataCase}, nil) {
					return
				}
			}
		}
	})
	order := tabular.StreamOf(func(ctx context.Context) iter.Seq2[nodeLine, error] {
		return func(yield func(nodeLine, error) bool) {
			truth, problem, err := drawn(ctx)
			if err != nil {
				yield(nodeLine{}, err)
				return
			}
			for _, column := range trueOrderOf(truth, problem.Samples.Names()) {
				if !yield(nodeLine{problem.Samples.Names()[column]}, nil) {
					return
				}
			}
		}
	})
	samples := tabular.Stream{Columns: lists.Map(stored.columns(), func(name string) tabular.Column { return tabular.Column{Name: name, Label: name} })}
	samples.Rows = func(ctx context.Context) tabular.Rows {
		return func(yield func([]tabular.Cell, error) bool) {
			if _, problem, err := drawn(ctx); err != nil {
				yield(nil, err)
			} else if !slices.Equal(problem.Samples.Names(), stored.columns()) {
				yield(nil, refusal.Errorf("this run did not keep the columns of its samples; run it again"))
			} else {
				givens{Problem: problem}.sampleRows(yield)
			}
		}
	}
	return []report.Export{
		{ID: "samples", Title: "The shown case's samples", Stream: samples}, {ID: "truth", Title: "Its true graph", Stream: tabular.Of(edges).Stream()},
		{ID: "order", Title: "Its true order", Stream: order}, {ID: "cases", Title: "A list of the cases", Stream: cases},
	}
}

// columns returns those of the trial's samples.
func (d sweepDetail) columns() []string {
	if d.Columns != nil {
		return d.Columns
	}
	return d.Names[:len(d.Gates)]
}
