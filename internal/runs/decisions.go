package runs

import (
	"context"
	"iter"

	"credence/internal/experiment"
	"credence/internal/pipelines/fusing"
	"credence/internal/record"
	"credence/internal/refusal"
)

// Decisions returns the name of the detector that a finished run applied, and the windows that it decided.
func (s *Service) Decisions(ctx context.Context, run record.Run) (detector string, _ iter.Seq2[fusing.Decided, error], _ error) {
	if run.Kind != fusing.Detection.Name || !run.Status.Final() {
		return "", nil, refusal.Errorf("choose a finished run that applied a detector")
	}
	spec, err := specOf(run)
	if err != nil {
		return "", nil, err
	}
	results, err := s.runner.Results(ctx, run)
	// The detector is the first of the run's inputs.
	return experiment.Inputs(spec)[0].Name, fusing.Decisions(ctx, spec, results), err
}
