package runs

import (
	"context"
	"io"

	"credence/internal/bundle"
	"credence/internal/experiment"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
)

// Plan checks a spec and lists its trials, without a run.
func (s *Service) Plan(ctx context.Context, spec experiment.Spec) (experiment.Plan[[]byte], error) {
	return s.runner.Plan(ctx, spec)
}

// Submit starts a run. After an error there is none.
func (s *Service) Submit(ctx context.Context, spec experiment.Spec) (record.Run, error) {
	id, err := s.runner.Submit(ctx, spec)
	if err != nil {
		return record.Run{}, err
	}
	return s.Status(ctx, id)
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
	rerun, err := s.Submit(ctx, spec)
	if err != nil {
		return rerun, err
	}
	rerun.RerunOf = id
	return rerun, s.db.MarkRerun(context.WithoutCancel(ctx), rerun.PublicID, id)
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
