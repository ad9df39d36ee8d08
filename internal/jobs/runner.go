package jobs

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/library"
	"credence/internal/memo"
	"credence/internal/method"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/tabular"
	"credence/internal/version"
)

// Config is what a Runner stands on.
type Config struct {
	DB      *db.DB
	Blobs   *blob.Store
	Library *library.Service
	// Folder holds SecretFile and a folder of NATS's own.
	Folder string
	// Slots is how many trials run at once in this process.
	Slots int
	// Methods are the user's own, for this process's trials.
	Methods method.Set
	// Listener, if set, is where remote workers join. The runner closes it.
	Listener net.Listener
}

// Runner takes specs and sees their trials through.
type Runner struct {
	Config
	identity   identity
	dispatcher *dispatcher
	gathered   *memo.Cache[int64, *gathered]
	derived    *memo.Cache[*tabular.Series, *experiment.Derived]
	// lifetime ends when the runner is closed.
	lifetime context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start starts NATS and the local worker, and resumes the unfinished runs.
func Start(ctx context.Context, config Config) (*Runner, error) {
	identity, err := loadIdentity(filepath.Join(config.Folder, SecretFile))
	if err != nil {
		return nil, err
	}
	broker, err := startBroker(ctx, filepath.Join(config.Folder, "nats"), identity.password)
	if err != nil {
		return nil, err
	}
	r := &Runner{Config: config, identity: identity, dispatcher: &dispatcher{
		schedule: schedule{runs: map[int64]*activeRun{}}, cancelled: map[int64]bool{}, manned: map[string]time.Time{},
		Config: config, broker: broker, roster: &roster{workers: map[string]Worker{}}, events: make(chan func(), 1024),
	}}
	r.dispatcher.health.Store(&Health{})
	r.gathered = memo.NewWeighed[int64](maxGatheredRuns, maxGatheredCells, func(g *gathered) int { return int(g.cells.Load()) })
	r.derived = memo.New[*tabular.Series, *experiment.Derived](maxDerived)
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
	r.running.Go(func() { r.dispatcher.loop(ctx) })
	if r.Listener != nil {
		r.running.Go(func() { r.serveWorkers(ctx) })
	}
	if r.Slots == 0 {
		return nil
	}
	local, err := r.localWorker(r.Slots)
	if err != nil {
		return err
	}
	r.running.Go(func() {
		defer local.conn.Close()
		if err := local.work(ctx, func() {}); err != nil {
			slog.Error("the local worker stopped", "error", err)
		}
	})
	return nil
}

func (r *Runner) localWorker(slots int) (*worker, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	conn, err := r.dispatcher.broker.connect(nats.UserInfo(workerUser, r.identity.password), nats.CustomInboxPrefix(workerInbox))
	self := Worker{Name: host, Version: version.String(), Slots: slots, Methods: r.Methods}
	return &worker{Worker: self, conn: conn, locate: r.locate, store: r.store}, err
}

// store keeps a large outcome. On a full disk it waits for room, as the trial
// is not at fault.
func (r *Runner) store(ctx context.Context, content []byte) (string, error) {
	stored, err := r.Library.Upload(ctx, "", bytes.NewReader(content))
	if refusal.IsDiskFull(err) {
		slog.Error("cannot store a large result; trying again every second", "error", err)
		r.holdBlob(1)
		defer r.holdBlob(-1)
	}
	for refusal.IsDiskFull(err) && halt.Pause(ctx, time.Second) {
		stored, err = r.Library.Upload(ctx, "", bytes.NewReader(content))
	}
	return stored.SHA256, err
}

func (r *Runner) locate(_ context.Context, hash string) (string, error) { return r.Blobs.Path(hash) }

// Env lets this process read the inputs of a spec, to plan or report.
func (r *Runner) Env() experiment.Env {
	return experiment.Env{Locate: r.locate, Threads: max(1, r.Slots), Methods: r.Offered()}
}

// Submit stores and starts a run, with a trial for each task. After an error there is no run.
func (r *Runner) Submit(ctx context.Context, run record.Run, tasks [][]byte) (err error) {
	run.Status, run.Total = record.Queued, len(tasks)
	if run.ID, err = r.DB.CreateExperiment(ctx, run, tasks); err != nil {
		return err
	}
	pending := make([]db.PendingTrial, len(tasks))
	for i, task := range tasks {
		pending[i] = db.PendingTrial{TrialKey: db.TrialKey{Experiment: run.ID, Number: i + 1}, Task: task}
	}
	r.dispatcher.send(r.lifetime, func() {
		// The run is listed once it is stored, so its cancellation may have come first.
		if now, _ := r.DB.Experiment(r.lifetime, run.PublicID); !now.Status.Final() {
			r.dispatcher.activate(run, pending)
		}
	})
	return nil
}

// Close stops the trials in flight, which run again at the next start.
func (r *Runner) Close() {
	r.stop()
	r.running.Wait()
	r.dispatcher.broker.close()
}
