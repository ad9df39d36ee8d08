package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"credence/internal/bundle"
	"credence/internal/compare"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
)

// distinct keeps the first of equal ids.
func distinct(ids []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) (repeated bool) {
		repeated, seen[id] = seen[id], true
		return repeated
	})
}

// Compared finds the runs of a comparison, each once, in the order given.
func (s *Service) Compared(ctx context.Context, ids []string) ([]record.Run, error) {
	if ids = distinct(ids); len(ids) < 2 || len(ids) > compare.MaxRuns {
		return nil, refusal.Errorf("Choose 2 to %d different runs to compare, not %d.", compare.MaxRuns, len(ids))
	}
	return findAll(ctx, ids, s.Get)
}

// Compare holds runs against each other, as the query selects.
func (s *Service) Compare(ctx context.Context, runs []record.Run, query url.Values) (compare.Comparison, error) {
	return inTurn(ctx, s.reports, func() (none compare.Comparison, _ error) {
		compared := make([]compare.Run, len(runs))
		for i, run := range runs {
			kind, known := pipelines.Find(run.Kind)
			if !known {
				return none, refusal.Errorf("%s is of the kind %s, which this version lacks.", run.Name, run.Kind)
			}
			results, err := s.runner.Results(ctx, run)
			if err != nil {
				return none, err
			}
			compared[i] = compare.Run{
				Name: run.Name, Kind: kind, Version: fmt.Sprintf("Credence %s, kind version %d", run.ProductVersion, run.KindVersion), Spec: run.Spec,
				Simulated: run.Simulated, Total: run.Total, Done: run.Done, Failed: run.Failed, Results: results,
			}
		}
		return compare.Compare(ctx, compared, query)
	})
}

// Agreement tells whether a finished rerun gave its original's numbers.
func (s *Service) Agreement(ctx context.Context, id string) (view.Agreement, error) {
	run, err := s.Get(ctx, id)
	if err != nil {
		return view.Agreement{}, err
	}
	agreement, err := inTurn(ctx, s.reports, func() (*view.Agreement, error) { return s.agreement(ctx, run) })
	if agreement == nil || err != nil {
		return view.Agreement{}, cmp.Or(err, refusal.Conflict.Errorf("This is not a finished rerun of a run that is still here."))
	}
	return *agreement, nil
}

// agreement is nil unless the run is a finished rerun of one that is outside the bin.
func (s *Service) agreement(ctx context.Context, run record.Run) (*view.Agreement, error) {
	if run.RerunOf == "" || run.Done < run.Total {
		return nil, nil
	}
	original, err := s.Status(ctx, run.RerunOf)
	if errors.Is(err, refusal.ErrNotFound) || original.Binned {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.agreements.Get(ctx, [2]revision{revisionOf(original), revisionOf(run)}, func(ctx context.Context) (*view.Agreement, error) {
		before, beforeErr := s.runner.Results(ctx, original)
		after, afterErr := s.runner.Results(ctx, run)
		agreement := bundle.Compare(before, after, original.Total)
		agreement.Original = run.RerunOf
		return &agreement, errors.Join(beforeErr, afterErr)
	})
}
