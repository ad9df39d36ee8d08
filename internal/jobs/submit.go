package jobs

import (
	"context"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/record"
	"credence/internal/version"
)

func (r *Runner) env() experiment.Env {
	return experiment.Env{Locate: r.locate, Threads: max(1, r.Slots)}
}

// Plan stores the spec's inputs, puts their hashes in it, and lists its trials.
// A fault of the spec or its inputs gives a refusal.
func (r *Runner) Plan(ctx context.Context, spec experiment.Spec) (experiment.Plan[[]byte], error) {
	if err := r.Library.StoreInputs(ctx, spec); err != nil {
		return experiment.Plan[[]byte]{}, err
	}
	return spec.Plan(ctx, r.env())
}

// Submit stores and starts a run, and returns its public ID. After an error
// there is no run.
func (r *Runner) Submit(ctx context.Context, spec experiment.Spec) (string, error) {
	plan, err := r.Plan(ctx, spec)
	if err != nil {
		return "", err
	}
	kind := spec.Kind()
	run := record.Run{
		PublicID: db.NewPublicID(), Name: spec.Name(), OwnerID: person.Of(ctx).ID,
		Kind: kind.Name, KindVersion: kind.Version, ProductVersion: version.String(), Columns: kind.Columns,
		Notes: plan.Notes, Simulated: plan.Simulated, Exclusive: plan.Exclusive, Status: record.Queued, Total: len(plan.Trials),
	}
	if run.Spec, err = spec.MarshalJSON(); err != nil {
		return "", err
	}
	if run.ID, err = r.DB.CreateExperiment(ctx, run, plan.Trials); err != nil {
		return "", err
	}
	pending := make([]db.PendingTrial, len(plan.Trials))
	for i, task := range plan.Trials {
		pending[i] = db.PendingTrial{TrialKey: db.TrialKey{Experiment: run.ID, Number: i + 1}, Task: task}
	}
	r.dispatcher.send(r.lifetime, func() { r.dispatcher.activate(run, pending) })
	return run.PublicID, nil
}
