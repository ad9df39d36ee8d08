package bundle

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/person"
	"credence/internal/record"
)

// batchBytes is about how much of a bundle's results is in memory at once.
const batchBytes = 1 << 20

// Import stores the run in a bundle, with its inputs and results, and returns
// its public ID. Nothing is stored until the whole bundle has been checked, and
// a fault of the bundle gives a refusal.
func Import(ctx context.Context, runner *jobs.Runner, upload io.Reader) (string, error) {
	// A zip's directory is at its end.
	file, err := runner.Blobs.Scratch()
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := io.Copy(file, io.LimitReader(upload, MaxBytes+1))
	if err != nil {
		return "", err
	}
	if size > MaxBytes {
		return "", ErrTooLarge
	}
	a, err := openArchive(file, size)
	if err != nil {
		return "", err
	}
	return a.store(ctx, runner)
}

func (a *archive) store(ctx context.Context, runner *jobs.Runner) (string, error) {
	spec, err := a.spec()
	if err != nil {
		return "", err
	}
	if err := a.verify(); err != nil {
		return "", err
	}
	var tasks [][]byte
	var detailBytes int64
	for line, err := range a.trials() {
		if err != nil {
			return "", err
		}
		tasks, detailBytes = append(tasks, line.Task), detailBytes+int64(line.DetailBytes)
	}
	var details fs.File
	if detailBytes > 0 {
		if details, err = a.files.Open(detailsName); err != nil {
			return "", damaged(detailsName, err)
		}
		defer details.Close()
		if info, err := details.Stat(); err != nil || info.Size() != detailBytes {
			return "", damaged(detailsName, errors.New("its size is not that of the trials' details"))
		}
	}
	run := record.Run{
		PublicID: db.NewPublicID(), Name: a.Name, OwnerID: person.Of(ctx).ID,
		Kind: spec.Kind().Name, KindVersion: a.KindVersion, ProductVersion: a.ProductVersion, Columns: a.Columns,
		Notes: a.Notes, Simulated: a.Simulated, Created: a.Started, Finished: a.Finished,
	}
	if run.Spec, err = spec.MarshalJSON(); err != nil {
		return "", err
	}
	for _, hash := range a.Inputs {
		if _, err := runner.Blobs.Put(ctx, func(w io.Writer) error { return a.copyFile(w, inputsFolder+hash) }); err != nil {
			return "", err
		}
	}
	return run.PublicID, runner.DB.ImportExperiment(ctx, run, tasks, a.finishedTrials(ctx, runner.Blobs, details))
}

func (a *archive) finishedTrials(ctx context.Context, blobs *blob.Store, details io.Reader) iter.Seq2[[]db.FinishedTrial, error] {
	const cellBytes = 32
	return func(yield func([]db.FinishedTrial, error) bool) {
		var batch []db.FinishedTrial
		size := 0
		for line, err := range a.trials() {
			detail := db.Detail{Content: line.Detail}
			if err == nil && line.DetailBytes > 0 {
				detail, err = jobs.KeepDetail(ctx, blobs, details, int64(line.DetailBytes))
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if line.State == db.TrialPending {
				continue
			}
			batch = append(batch, db.FinishedTrial{
				TrialKey: db.TrialKey{Number: line.Number}, Failed: line.State == db.TrialFailed,
				Worker: "another server", Architecture: line.Architecture, Rows: line.Rows, Detail: detail,
			})
			if size += len(detail.Content) + cellBytes*len(line.Rows)*len(a.Columns); size > batchBytes {
				if !yield(batch, nil) {
					return
				}
				batch, size = nil, 0
			}
		}
		yield(batch, nil)
	}
}
