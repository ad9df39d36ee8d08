package bundle

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/library"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/version"
)

// Local is the bundle of a run that is made in this process, without a server.
type Local struct {
	spec    experiment.Spec
	started time.Time
	// hashes has each path's hash, and contents writes the input that has a hash.
	hashes   map[string]string
	contents map[string]func(io.Writer) error
}

// Begin hashes the inputs of a spec that is about to run. It copies none, as they may take gigabytes.
func Begin(ctx context.Context, spec experiment.Spec) (*Local, error) {
	if err := experiment.OpenFolders(spec); err != nil {
		return nil, err
	}
	l := &Local{spec: spec, started: time.Now(), hashes: map[string]string{}, contents: map[string]func(io.Writer) error{}}
	return l, experiment.EachInput(spec, func(field experiment.Field, in *experiment.Input) error {
		path := in.Path
		if path == "" || strings.HasPrefix(path, record.LatestOf("")) {
			return refusal.Errorf("%s is on a server; give its path instead", in)
		}
		write, err := library.ContentAt(ctx, field, path)
		if err != nil {
			return err
		}
		hash, err := blob.Sum(io.Discard, write)
		l.hashes[path], l.contents[hash] = hash, func(w io.Writer) error {
			now, err := blob.Sum(w, write)
			if err == nil && now != hash {
				return fmt.Errorf("%s has changed since the run began; run it again on a copy", path)
			}
			return err
		}
		return err
	})
}

// Write writes the bundle of the run that has ended. The spec then names its inputs by hash.
func (l *Local) Write(ctx context.Context, plan experiment.Plan[[]byte], outcomes []experiment.Outcome, w io.Writer) (err error) {
	_ = experiment.EachInput(l.spec, func(_ experiment.Field, in *experiment.Input) error {
		*in = experiment.Input{Name: in.Name, SHA256: l.hashes[in.Path]}
		return nil
	})
	kind := l.spec.Kind()
	run := record.Run{
		Name: l.spec.Name(), Kind: kind.Name, KindVersion: kind.Version, ProductVersion: version.String(), Columns: kind.Columns,
		Notes: plan.Notes, Simulated: plan.Simulated, Status: record.Failed, Total: len(outcomes), Created: l.started, Finished: time.Now(),
	}
	if run.Spec, err = l.spec.MarshalJSON(); err != nil {
		return err
	}
	e := export{results: experiment.ResultsOf(kind, outcomes), inputs: l.contents}
	for i, outcome := range outcomes {
		stored := db.StoredTrial{Number: i + 1, Task: plan.Trials[i], State: db.TrialFailed, Architecture: runtime.GOARCH}
		if outcome.Error == "" {
			stored.State, run.Status = db.TrialDone, record.Done
		}
		e.trials = append(e.trials, stored)
	}
	return e.write(ctx, run, w)
}
