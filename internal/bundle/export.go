package bundle

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/hashzip"
	"credence/internal/jobs"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
)

// export is a run that is being written as a bundle.
type export struct {
	trials  []db.StoredTrial
	results experiment.Results
	// inputs writes each input, by its hash.
	inputs map[string]func(io.Writer) error
	// apart lists the details that writeTrials leaves to writeDetails.
	apart []int
}

// Write streams a finished run as a zip. What is missing is known before the first byte is sent.
func Write(ctx context.Context, runner *jobs.Runner, run record.Run, w io.Writer) error {
	if !run.Status.Final() {
		return refusal.Errorf("this run has not ended; wait for it or cancel it, and then make its bundle")
	}
	spec, err := pipelines.Restore(run.Spec)
	if err != nil {
		return err
	}
	e := export{inputs: map[string]func(io.Writer) error{}}
	for _, input := range experiment.Inputs(spec) {
		held, err := runner.Library.Hold(ctx, input)
		if err != nil {
			return err
		}
		for _, hash := range held {
			e.inputs[hash] = hashzip.Copy(ctx, runner.Blobs.Open, hash)
		}
	}
	if e.trials, err = runner.DB.Trials(ctx, run.ID); err != nil {
		return err
	}
	if e.results, err = runner.Results(ctx, run); err != nil {
		return err
	}
	return e.write(ctx, run, w)
}

func (e *export) write(ctx context.Context, run record.Run, w io.Writer) error {
	h := header{Format: Format, Description: Describe(run), Inputs: append([]string{}, slices.Sorted(maps.Keys(e.inputs))...)}
	archive := hashzip.NewWriter(w, h.Finished)
	for _, hash := range h.Inputs {
		archive.Add(inputsFolder+hash, e.inputs[hash])
	}
	h.TrialsSHA256 = archive.Add(trialsName, func(w io.Writer) error { return e.writeTrials(ctx, w) })
	h.DetailsSHA256 = archive.Add(detailsName, func(w io.Writer) error { return e.writeDetails(ctx, w) })
	archive.Add(headerName, h.write)
	return archive.Close()
}

func (e *export) writeTrials(ctx context.Context, w io.Writer) error {
	lines := json.NewEncoder(w)
	for _, stored := range e.trials {
		line := trial{StoredTrial: stored}
		if line.State != db.TrialPending {
			line.Rows = e.results.Of(line.Number)
			detail, err := e.results.Detail(ctx, line.Number)
			if err == nil && detail.Size() <= jobs.MaxInlineOutcome {
				line.Detail, err = io.ReadAll(detail)
			}
			if err != nil {
				return err
			}
			if !json.Valid(line.Detail) {
				line.Detail, line.DetailBytes, e.apart = nil, uint32(detail.Size()), append(e.apart, line.Number)
			}
		}
		if err := lines.Encode(line); err != nil {
			return err
		}
	}
	return nil
}

func (e *export) writeDetails(ctx context.Context, w io.Writer) error {
	for _, trial := range e.apart {
		detail, err := e.results.Detail(ctx, trial)
		if err == nil {
			_, err = io.Copy(w, detail)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h header) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(h)
}
