package runs

import (
	"context"
	"io"

	"credence/internal/bundle"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/version"
)

// Plan stores the spec's inputs, puts their hashes in it, and lists its trials.
// A fault of the spec or its inputs gives a refusal.
func (s *Service) Plan(ctx context.Context, spec experiment.Spec) (experiment.Plan[[]byte], error) {
	if err := s.runner.Library.StoreInputs(ctx, spec); err != nil {
		return experiment.Plan[[]byte]{}, err
	}
	return spec.Plan(ctx, s.runner.Env())
}

// Submit starts a run, which belongs to the person in ctx.
func (s *Service) Submit(ctx context.Context, spec experiment.Spec) (record.Run, error) {
	uploads := experiment.Inputs(spec)
	run, err := s.submit(ctx, spec, record.Run{})
	if err == nil {
		s.runner.Library.Used(ctx, uploads...)
	}
	return run, err
}

// submit alone is for a spec that comes from another run, as a fresh upload of the same file is not meant for it.
// The new run takes its RerunOf from origin, and is simulated if that is.
func (s *Service) submit(ctx context.Context, spec experiment.Spec, origin record.Run) (record.Run, error) {
	plan, err := s.Plan(ctx, spec)
	if err != nil {
		return record.Run{}, err
	}
	kind := spec.Kind()
	run := record.Run{
		PublicID: db.NewPublicID(), Name: spec.Name(), OwnerID: person.Of(ctx).ID, RerunOf: origin.RerunOf,
		Kind: kind.Name, KindVersion: kind.Version, ProductVersion: version.String(), Columns: kind.Columns,
		Notes: plan.Notes, Simulated: plan.Simulated || origin.Simulated, Exclusive: plan.Exclusive,
	}
	if run.Spec, err = spec.MarshalJSON(); err != nil {
		return run, err
	}
	if err := s.runner.Submit(ctx, run, plan.Trials); err != nil {
		return run, err
	}
	return s.Status(ctx, run.PublicID)
}

// Clone returns a run's spec, under the name that the run has now.
func (s *Service) Clone(ctx context.Context, id string) (experiment.Spec, error) {
	run, err := s.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return specOf(run)
}

func specOf(run record.Run) (experiment.Spec, error) {
	spec, err := pipelines.Restore(run.Spec)
	if err == nil && spec.Name() != run.Name {
		experiment.SetName(spec, run.Name)
	}
	return spec, err
}

// Rerun starts a run that repeats one that has ended.
func (s *Service) Rerun(ctx context.Context, id string) (record.Run, error) {
	original, err := s.Get(ctx, id)
	if err != nil {
		return original, err
	}
	if !original.Status.Final() {
		return original, refusal.Conflict.Errorf("This run has not ended yet.")
	}
	spec, err := specOf(original)
	if err != nil {
		return original, err
	}
	return s.submit(ctx, spec, record.Run{RerunOf: id, Simulated: original.Simulated})
}

// Import stores the run in a bundle, whose size is negative if it is not known.
func (s *Service) Import(ctx context.Context, upload io.Reader, size int64) (record.Run, error) {
	if size > bundle.MaxBytes {
		return record.Run{}, bundle.ErrTooLarge
	}
	id, err := bundle.Import(ctx, s.runner, upload)
	if err != nil {
		return record.Run{}, err
	}
	return s.Status(ctx, id)
}
