package jobs

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/time/rate"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/pipelines"
)

// run runs an assignment. After an error, as when its run was cancelled, there is no result to deliver.
func (w *worker) run(ctx context.Context, data []byte) (result, error) {
	started := time.Now()
	var job assignment
	if err := json.Unmarshal(data, &job); err != nil {
		return result{}, err
	}
	defer w.note(job.Trial)()
	reply := result{Trial: job.Trial, Worker: w.Name, Architecture: w.Architecture}
	spec, err := w.specs.Get(ctx, string(job.Spec), func(context.Context) (experiment.Spec, error) { return pipelines.Restore(job.Spec) })
	if err != nil {
		reply.Outcome = encodeOutcome(experiment.Outcome{Error: "its worker cannot read the spec: " + err.Error()})
		return reply, ctx.Err()
	}
	ctx = w.scope(ctx, job.Trial.Experiment).ctx
	env := experiment.Env{Locate: w.locate, Threads: experiment.ThreadsPerTrial(w.Slots, job.Siblings), Methods: w.Methods, Preview: w.previewer(job.Trial)}
	outcome := spec.Run(ctx, env, job.Trial.Number, job.Task)
	reply.Took, reply.Outcome = time.Since(started), encodeOutcome(outcome)
	if large := reply.Outcome; len(large) > MaxInlineOutcome && ctx.Err() == nil {
		reply.Outcome = nil
		if reply.OutcomeHash, err = w.store(ctx, large); err != nil {
			reply.OutcomeHash, reply.Outcome = "", encodeOutcome(spec.Fail(job.Trial.Number, job.Task, err))
		}
	}
	return reply, ctx.Err()
}

// previewer sends a trial's previews, but not too often. One that is lost does
// not matter.
func (w *worker) previewer(trial db.TrialKey) func(func() ([]byte, error)) {
	pace := rate.Sometimes{Interval: previewPause}
	return func(draw func() ([]byte, error)) {
		pace.Do(func() {
			if detail, err := draw(); err == nil {
				_ = w.conn.Publish(previewSubject, encode(preview{trial, detail}))
			}
		})
	}
}
