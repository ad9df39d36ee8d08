// Package runs does everything that can be done to a run, for pages and the API alike.
//
// A method that takes an id refuses a run in the bin, unless it says otherwise.
// One that takes a record.Run expects it from Get, Compared or Linked.
package runs

import (
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/lists"
	"credence/internal/memo"
	"credence/internal/method"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
)

// records is what the database answers by itself.
type records interface {
	ListExperiments(ctx context.Context, filter record.RunFilter, offset, limit int) (runs []record.Run, total int, err error)
	OwnersAndTags(ctx context.Context) (owners, tags []string, err error)
	Shares(ctx context.Context, runs ...record.Run) ([]record.Share, error)
	RevokeShare(ctx context.Context, id int64) error
}

// Service is safe for concurrent use.
type Service struct {
	records
	db     *db.DB
	runner *jobs.Runner
	// agreements are by the revisions of an original and its rerun.
	agreements       *memo.Cache[[2]revision, *view.Agreement]
	reports, exports *semaphore.Weighted
}

// New returns the service for a runner's runs.
func New(runner *jobs.Runner) *Service {
	return &Service{
		records: runner.DB, db: runner.DB, runner: runner,
		agreements: memo.New[[2]revision, *view.Agreement](64),
		reports:    semaphore.NewWeighted(reportsAtOnce), exports: semaphore.NewWeighted(exportsAtOnce),
	}
}

// Status returns a run, even from the bin.
func (s *Service) Status(ctx context.Context, id string) (record.Run, error) {
	return s.db.Experiment(ctx, id)
}

// Get returns a run.
func (s *Service) Get(ctx context.Context, id string) (record.Run, error) {
	run, err := s.Status(ctx, id)
	if run.Binned {
		return run, refusal.Gone.Wrap(record.BinnedError{Shelf: record.RunShelf, ID: run.PublicID, Name: run.Name})
	}
	return run, err
}

func findAll(ctx context.Context, ids []string, find func(context.Context, string) (record.Run, error)) (runs []record.Run, err error) {
	runs = make([]record.Run, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		runs[i], err = find(ctx, ids[i])
	}
	return runs, err
}

// Watch returns a run as it is now, and a channel that closes when it next changes, or nil if it has ended.
func (s *Service) Watch(ctx context.Context, run record.Run) (now record.Run, changed <-chan struct{}, err error) {
	changed = s.runner.Watch(run)
	if now, err = s.Status(ctx, run.PublicID); now.Status.Final() {
		changed = nil
	}
	return now, changed, err
}

// Methods returns the users' own that a spec may name.
func (s *Service) Methods() method.Set { return s.runner.Offered() }

// Workers lists the machines, with their trials of unfinished runs.
func (s *Service) Workers(ctx context.Context) ([]view.Worker, error) {
	workers := []view.Worker{}
	unfinished, err := s.db.UnfinishedExperiments(ctx)
	for _, w := range s.runner.Workers() {
		worker := view.Worker{Name: w.Name, Version: w.Version, Architecture: w.Architecture, Slots: w.Slots, Running: []view.Trial{}, Finished: w.Finished}
		worker.Methods = lists.Map(w.Methods, func(m method.Method) string { return m.Name + " (" + m.Version + ")" })
		for _, trial := range w.Running {
			if at := slices.IndexFunc(unfinished, func(run record.Run) bool { return run.ID == trial.Experiment }); at >= 0 {
				worker.Running = append(worker.Running, view.Trial{RunID: unfinished[at].PublicID, RunName: unfinished[at].Name, Number: trial.Number})
			}
		}
		workers = append(workers, worker)
	}
	return workers, err
}
