package jobs

import (
	"context"
	"encoding/json"
	"runtime"
	"time"

	"golang.org/x/time/rate"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/pipelines"
)

// run runs an assignment and returns the encoded result.
func (w *worker) run(ctx context.Context, data []byte) ([]byte, error) {
	started := time.Now()
	var job assignment
	if err := json.Unmarshal(data, &job); err != nil {
		return nil, err
	}
	defer w.note(job.Trial)()
	reply := result{Trial: job.Trial, Worker: w.name, Architecture: runtime.GOARCH}
	spec, err := w.specs.Get(ctx, string(job.Spec), func(context.Context) (experiment.Spec, error) { return pipelines.Restore(job.Spec) })
	if err != nil && ctx.Err() == nil {
		reply.Outcome = encodeOutcome(experiment.Outcome{Error: "its worker cannot read the spec: " + err.Error()})
		return json.Marshal(reply)
	} else if err != nil {
		return nil, err
	}
	ctx = w.scope(ctx, job.Trial.Experiment).ctx
	env := experiment.Env{Locate: w.locate, Threads: experiment.ThreadsPerTrial(w.slots, job.Siblings), Preview: w.previewer(job.Trial)}
	outcome := spec.Run(ctx, env, job.Trial.Number, job.Task)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	reply.Took, reply.Outcome = time.Since(started), encodeOutcome(outcome)
	if large := reply.Outcome; len(large) > MaxInlineOutcome {
		reply.Outcome = nil
		if reply.OutcomeHash, err = w.store(ctx, large); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			reply.OutcomeHash, reply.Outcome = "", encodeOutcome(spec.Fail(job.Trial.Number, job.Task, err))
		}
	}
	return json.Marshal(reply)
}

// previewer sends a trial's previews, but not too often. One that is lost does
// not matter.
func (w *worker) previewer(trial db.TrialKey) func(func() ([]byte, error)) {
	pace := rate.Sometimes{Interval: previewPause}
	return func(encode func() ([]byte, error)) {
		pace.Do(func() {
			if detail, err := encode(); err == nil {
				message, _ := json.Marshal(preview{trial, detail})
				_ = w.conn.Publish(previewSubject, message)
			}
		})
	}
}
