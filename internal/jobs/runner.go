package jobs

import (
	"context"
	"os"
	"sync"

	"credence/internal/blob"
	"credence/internal/db"
)

// Config is what a Runner stands on.
type Config struct {
	DB    *db.DB
	Blobs *blob.Store
	// Folder is NATS's own.
	Folder string
	// Slots is how many trials run at once in this process.
	Slots int
}

// Runner takes specs and sees their trials through.
type Runner struct {
	Config
	dispatcher *dispatcher
	// lifetime ends when the runner is closed.
	lifetime context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start starts NATS and the local worker, and resumes the unfinished runs.
func Start(ctx context.Context, config Config) (*Runner, error) {
	broker, err := startBroker(ctx, config.Folder)
	if err != nil {
		return nil, err
	}
	r := &Runner{Config: config, dispatcher: &dispatcher{
		schedule: schedule{runs: map[int64]*activeRun{}},
		db:       config.DB, blobs: config.Blobs, broker: broker, slots: config.Slots,
		changes: &changes{next: map[int64]chan struct{}{}, previews: map[int64][]byte{}}, events: make(chan func(), 1024),
	}}
	r.lifetime, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := r.start(r.lifetime); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Runner) start(ctx context.Context) error {
	unfinished, err := r.DB.UnfinishedExperiments(ctx)
	if err != nil {
		return err
	}
	for _, run := range unfinished {
		pending, err := r.DB.PendingTrials(ctx, run.ID)
		if err != nil {
			return err
		}
		r.dispatcher.activate(run, pending)
	}
	if err := r.dispatcher.subscribe(ctx); err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	local := &worker{name: host, slots: r.Slots, conn: r.dispatcher.broker.conn, locate: r.locate, store: r.Blobs.Put}
	if err := local.start(ctx, &r.running); err != nil {
		return err
	}
	r.running.Go(func() { r.dispatcher.loop(ctx) })
	return nil
}

func (r *Runner) locate(_ context.Context, hash string) (string, error) { return r.Blobs.Path(hash) }

// Close stops the trials in flight, which run again at the next start.
func (r *Runner) Close() {
	r.stop()
	r.running.Wait()
	r.dispatcher.broker.close()
}

// Cancel ends a run, and keeps the results that it has.
func (r *Runner) Cancel(ctx context.Context, run db.Experiment) error {
	if err := r.DB.CancelExperiment(ctx, run.ID); err != nil {
		return err
	}
	r.dispatcher.changes.announce(run.ID)
	r.dispatcher.send(r.lifetime, func() { r.dispatcher.cancel(r.lifetime, run.ID) })
	return nil
}

// Watch returns a channel that closes when the run next changes. Call it
// before reading the run, so that no change is missed.
func (r *Runner) Watch(run db.Experiment) <-chan struct{} { return r.dispatcher.changes.watch(run.ID) }

// Preview returns the latest preview from an unfinished run's trials, or nil.
func (r *Runner) Preview(run db.Experiment) []byte {
	if run.Status.Final() {
		return nil
	}
	return r.dispatcher.changes.preview(run.ID)
}
