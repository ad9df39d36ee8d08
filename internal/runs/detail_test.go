package runs

import (
	"bytes"
	"context"
	"io"
	"testing"

	"credence/internal/experiment"
	"credence/internal/jobs"
	"credence/internal/pipelines"
	"credence/internal/report"
)

// raw is a binary detail of so many bytes.
type raw struct{ size int }

func (r *raw) MarshalBinary() ([]byte, error) { return bytes.Repeat([]byte{' ', 0xff}, r.size/2), nil }

func (r *raw) Open(*io.SectionReader) error { return nil }

var rawSizes = []length{{10}, {2 * jobs.MaxInlineOutcome}, {0}, {jobs.MaxInlineOutcome}}

func init() {
	pipelines.Kinds = append(pipelines.Kinds, experiment.Define(experiment.Definition[experiment.Common, length, word, raw]{
		Name: "raw", Title: "Raw", Defaults: func() experiment.Common { return experiment.Common{} },
		Plan: func(context.Context, experiment.Env, experiment.Common) (experiment.Plan[length], error) {
			return experiment.Plan[length]{Trials: rawSizes}, nil
		},
		Run: func(_ context.Context, _ experiment.Env, _ experiment.Common, trial length) ([]word, raw, error) {
			return []word{{"done"}}, raw{trial.Length}, nil
		},
		Report: func(experiment.View[experiment.Common, length, word, raw]) (report.Page, error) {
			return report.Page{}, nil
		},
	}))
}

func TestBinaryDetailsSurviveABundle(t *testing.T) {
	from, to := newLab(t), newLab(t)
	run := from.finish(must(from.Submit(from.ctx, must(pipelines.Restore([]byte(`{"kind": "raw"}`))))))
	var zipped bytes.Buffer
	must(0, from.WriteBundle(from.ctx, run, &zipped))
	results := must(to.runner.Results(to.ctx, must(to.Import(to.ctx, &zipped, int64(zipped.Len())))))
	for i, size := range rawSizes {
		got := must(io.ReadAll(must(results.Detail(to.ctx, i+1))))
		if !bytes.Equal(got, must((&raw{size.Length}).MarshalBinary())) {
			t.Errorf("a detail of %d bytes came back changed, with %d", size.Length, len(got))
		}
	}
}
