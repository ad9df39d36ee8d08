package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/version"
)

// MaxInputBytes bounds one uploaded or named file.
const MaxInputBytes = 8 << 30

// ErrInputTooLarge refuses a file past MaxInputBytes.
var ErrInputTooLarge = refusal.TooLarge.Errorf("a file may take at most %d GiB", MaxInputBytes>>30)

// Upload stores a file and returns the input by which a spec can name it.
func (r *Runner) Upload(name string, content io.Reader) (experiment.Input, error) {
	hash, err := r.Blobs.Put(func(w io.Writer) error {
		written, err := io.Copy(w, io.LimitReader(content, MaxInputBytes+1))
		if written > MaxInputBytes {
			return ErrInputTooLarge
		}
		return err
	})
	return experiment.Input{Name: name, SHA256: hash}, err
}

// libraryPrefix lets a spec name the latest version of an item in place of a path.
const libraryPrefix = "library:"

// InputOf returns the input by which a spec names a version of an item.
func InputOf(item record.Item) experiment.Input {
	return experiment.Input{Name: item.Name, SHA256: item.SHA256}
}

// LatestOf returns the input that stands for the version which is a library item's latest when a run is submitted.
func LatestOf(name string) string { return libraryPrefix + name }

func (r *Runner) env() experiment.Env {
	return experiment.Env{Locate: r.locate, Threads: max(1, r.Slots)}
}

// snapshot stores what a path holds now, so that a later change to it cannot
// reach the run, and any worker can fetch it.
func (r *Runner) snapshot(ctx context.Context, field experiment.Field, in *experiment.Input) error {
	if in.Path == "" {
		_, err := r.Blobs.Path(in.SHA256)
		return err
	}
	if name, saved := strings.CutPrefix(in.Path, libraryPrefix); saved {
		item, err := r.DB.ItemNamed(ctx, field.Shelf, name)
		if errors.Is(err, refusal.ErrNotFound) {
			return fmt.Errorf("the library has nothing named %q for this field", name)
		}
		*in = InputOf(item)
		return err
	}
	if !person.Has(ctx, person.Admin) {
		return errors.New("only an admin can name a path on the server; upload the file instead")
	}
	info, err := os.Stat(in.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no %s on the server", in.Path)
	case err != nil:
		return err
	case info.IsDir():
		in.SHA256, err = r.Blobs.Put(func(w io.Writer) error { return pipelines.PackFolder(ctx, in.Path, w) })
		in.Path = ""
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder", in.Path)
	case info.Size() > MaxInputBytes:
		return ErrInputTooLarge
	}
	file, err := os.Open(in.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	*in, err = r.Upload(in.Name, file)
	return err
}

// Plan stores the spec's inputs, puts their hashes in it, and lists its trials.
// A fault of the spec or its inputs gives a refusal.
func (r *Runner) Plan(ctx context.Context, spec experiment.Spec) (experiment.Plan[[]byte], error) {
	if err := r.storeInputs(ctx, spec); err != nil {
		return experiment.Plan[[]byte]{}, err
	}
	return spec.Plan(ctx, r.env())
}

func (r *Runner) storeInputs(ctx context.Context, spec experiment.Spec) error {
	// Nobody else may learn what the server's folders hold.
	if person.Has(ctx, person.Admin) {
		if err := experiment.OpenFolders(spec); err != nil {
			return err
		}
	}
	err := experiment.EachInput(spec, func(field experiment.Field, in *experiment.Input) error { return r.snapshot(ctx, field, in) })
	if err != nil {
		return err
	}
	// With hashes for paths the spec may be too long, or list a file twice, and then could never be read back.
	stored, err := spec.MarshalJSON()
	if err == nil {
		_, err = pipelines.Restore(stored)
	}
	return err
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
