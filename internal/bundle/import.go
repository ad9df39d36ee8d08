package bundle

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"credence/internal/db"
	"credence/internal/hashzip"
	"credence/internal/jobs"
	"credence/internal/person"
	"credence/internal/record"
)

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
	if err != nil || size > MaxBytes {
		return "", cmp.Or(err, ErrTooLarge)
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
	if err := a.verify(ctx); err != nil {
		return "", err
	}
	var tasks [][]byte
	var detailBytes int64
	err = a.eachTrial(func(line trial) error {
		tasks, detailBytes = append(tasks, line.Task), detailBytes+int64(line.DetailBytes)
		return nil
	})
	if err != nil {
		return "", err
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
		if _, err := runner.Blobs.Put(ctx, hashzip.Copy(ctx, a.files.Open, inputsFolder+hash)); err != nil {
			return "", err
		}
	}
	return run.PublicID, runner.DB.ImportExperiment(ctx, run, tasks, func(store func(db.FinishedTrial) error) error {
		return a.eachTrial(func(line trial) (err error) {
			detail := db.Detail{Content: line.Detail}
			if line.DetailBytes > 0 {
				detail, err = jobs.KeepDetail(ctx, runner.Blobs, details, int64(line.DetailBytes))
			}
			if err != nil || line.State == db.TrialPending {
				return err
			}
			return store(db.FinishedTrial{
				TrialKey: db.TrialKey{Number: line.Number}, Failed: line.State == db.TrialFailed,
				Worker: "another server", Architecture: line.Architecture, Rows: line.Rows, Detail: detail,
			})
		})
	})
}
