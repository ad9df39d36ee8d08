package bundle

import (
	"archive/zip"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"slices"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
)

// export is a run that is being written as a bundle.
type export struct {
	header  header
	blobs   *blob.Store
	trials  []db.StoredTrial
	results experiment.Results
	// apart lists the details that writeTrials leaves to writeDetails.
	apart []int
}

// Write streams a finished run as a zip. What is missing is known before the first byte is
// sent. After any later error the zip lacks its directory, and so cannot pass for a whole one.
func Write(ctx context.Context, runner *jobs.Runner, run record.Run, w io.Writer) error {
	if !run.Status.Final() {
		return refusal.Errorf("this run has not ended; wait for it or cancel it, and then make its bundle")
	}
	spec, err := pipelines.Restore(run.Spec)
	if err != nil {
		return err
	}
	e := &export{header: header{Format: Format, Description: Describe(run)}, blobs: runner.Blobs}
	if e.header.Inputs, err = inputHashes(ctx, runner.Library, spec); err != nil {
		return err
	}
	if e.trials, err = runner.DB.Trials(ctx, run.ID); err != nil {
		return err
	}
	if e.results, err = runner.Results(ctx, run); err != nil {
		return err
	}
	return e.write(ctx, w)
}

func inputHashes(ctx context.Context, shelves *library.Service, spec experiment.Spec) ([]string, error) {
	hashes := []string{}
	for _, input := range experiment.Inputs(spec) {
		held, err := shelves.Hold(ctx, input)
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, held...)
	}
	slices.Sort(hashes)
	return slices.Compact(hashes), nil
}

func (e *export) write(ctx context.Context, w io.Writer) error {
	archive := zip.NewWriter(w)
	// Captures take gigabytes, which the default level packs slower than a network sends.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	add := func(name string, write func(io.Writer) error) error {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: e.header.Finished})
		if err != nil {
			return err
		}
		return write(file)
	}
	for _, hash := range e.header.Inputs {
		if err := add(inputsFolder+hash, func(w io.Writer) error { return e.writeInput(w, hash) }); err != nil {
			return err
		}
	}
	if err := add(trialsName, func(w io.Writer) error { return e.writeTrials(ctx, w) }); err != nil {
		return err
	}
	if err := add(detailsName, func(w io.Writer) error { return e.writeDetails(ctx, w) }); err != nil {
		return err
	}
	if err := add(headerName, e.writeHeader); err != nil {
		return err
	}
	return archive.Close()
}

func (e *export) writeInput(w io.Writer, hash string) error {
	file, err := e.blobs.Open(hash)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

func (e *export) writeTrials(ctx context.Context, w io.Writer) error {
	digest := sha256.New()
	lines := json.NewEncoder(io.MultiWriter(w, digest))
	for i, stored := range e.trials {
		line := trial{Number: i + 1, Task: stored.Task, State: stored.State, Architecture: stored.Architecture}
		if line.State != db.TrialPending {
			line.Rows = e.results.Of(line.Number)
			if err := e.attachDetail(ctx, &line); err != nil {
				return err
			}
		}
		if err := lines.Encode(line); err != nil {
			return err
		}
	}
	e.header.TrialsSHA256 = hex.EncodeToString(digest.Sum(nil))
	return nil
}

func (e *export) attachDetail(ctx context.Context, line *trial) error {
	detail, err := e.results.Detail(ctx, line.Number)
	if err == nil && detail.Size() <= jobs.MaxInlineOutcome {
		line.Detail, err = io.ReadAll(detail)
	}
	if err == nil && !json.Valid(line.Detail) {
		line.Detail, line.DetailBytes, e.apart = nil, uint32(detail.Size()), append(e.apart, line.Number)
	}
	return err
}

func (e *export) writeDetails(ctx context.Context, w io.Writer) error {
	digest := sha256.New()
	for _, trial := range e.apart {
		detail, err := e.results.Detail(ctx, trial)
		if err == nil {
			_, err = io.Copy(io.MultiWriter(w, digest), detail)
		}
		if err != nil {
			return err
		}
	}
	e.header.DetailsSHA256 = hex.EncodeToString(digest.Sum(nil))
	return nil
}

func (e *export) writeHeader(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(e.header)
}
