package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/library"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/report"
	"credence/internal/version"
)

type actsSpec struct {
	experiment.Common
	Acts []string `json:"acts" label:"Acts"`
}

type act struct {
	Act string `json:"act" label:"Act"`
}

type actResult struct {
	Length int `json:"length" label:"Length"`
}

// waiting hears of each trial that has begun to wait for its cancellation.
var waiting = make(chan struct{}, 16)

// flakes makes every other flaky trial fail.
var flakes atomic.Int64

func init() {
	pipelines.Kinds = append(pipelines.Kinds, experiment.Define(experiment.Definition[actsSpec, act, actResult, string]{
		Name: "acts", Defaults: func() actsSpec { return actsSpec{} },
		Plan: func(_ context.Context, _ experiment.Env, spec actsSpec) (plan experiment.Plan[act], _ error) {
			for _, name := range spec.Acts {
				if name == "unsendable" {
					name = strings.Repeat("x", maxMessageBytes)
				}
				plan.Trials = append(plan.Trials, act{name})
			}
			return plan, nil
		},
		Run: func(ctx context.Context, _ experiment.Env, _ actsSpec, trial act) ([]actResult, string, error) {
			detail := trial.Act
			switch trial.Act {
			case "panic":
				panic("on purpose")
			case "fail":
				return nil, "", errors.New("on purpose")
			case "flaky":
				if flakes.Add(1)%2 == 1 {
					return nil, "", errors.New("this time")
				}
			case "wait":
				waiting <- struct{}{}
				<-ctx.Done()
			case "large":
				detail = strings.Repeat("x", 3<<20)
			}
			return []actResult{{len(trial.Act)}}, detail, nil
		},
		Report: func(experiment.View[actsSpec, act, actResult, string]) (report.Page, error) {
			return report.Page{}, nil
		},
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newConfig(t *testing.T, slots int) Config {
	folder := t.TempDir()
	database := must(db.Open(t.Context(), filepath.Join(folder, "a b?.db")))
	t.Cleanup(func() { database.Close() })
	blobs := must(blob.Open(filepath.Join(folder, "blobs")))
	return Config{DB: database, Blobs: blobs, Library: library.New(database, blobs), Folder: folder, Slots: slots}
}

func start(t *testing.T, config Config) *Runner {
	runner := must(Start(t.Context(), config))
	t.Cleanup(runner.Close)
	return runner
}

func submit(t *testing.T, r *Runner, acts string) record.Run {
	spec := must(pipelines.Restore([]byte(`{"kind": "acts", "acts": [` + acts + `]}`)))
	run := record.Run{PublicID: db.NewPublicID(), Kind: "acts", Spec: must(spec.MarshalJSON()), Columns: spec.Kind().Columns}
	must(0, r.Submit(t.Context(), run, must(spec.Plan(t.Context(), r.Env())).Trials))
	return must(r.DB.Experiment(t.Context(), run.PublicID))
}

func finish(t *testing.T, r *Runner, run record.Run) (record.Run, experiment.Results) {
	t.Helper()
	for {
		changed := r.Watch(run)
		if run = must(r.DB.Experiment(t.Context(), run.PublicID)); run.Status.Final() {
			return run, must(r.Results(t.Context(), run))
		}
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatalf("stuck at %+v", run)
		}
	}
}

func TestADetailComesBackAsItWas(t *testing.T) {
	binary := "\n \x00{\xff"
	for encoded, want := range map[string]string{
		string(encodeOutcome(experiment.Outcome{Detail: []byte(binary)})): binary,
		`{"rows":[[1,null]],"detail":{"as":"first released"}}`:            `{"as":"first released"}`,
	} {
		_, detail, err := openOutcome(experiment.InMemory([]byte(encoded)))
		if got := string(must(io.ReadAll(detail))); err != nil || got != want {
			t.Errorf("%q gives %q and %v", encoded, got, err)
		}
	}
}

func TestASpecThatGrowsWhenEscapedRuns(t *testing.T) {
	acts := make([]string, experiment.MaxListLength)
	for i := range acts {
		acts[i] = fmt.Sprintf(`"%d%s"`, i, strings.Repeat("<", 195))
	}
	r := start(t, newConfig(t, 1))
	run := submit(t, r, strings.Join(acts, ","))
	for changed := r.Watch(run); run.Done == 0; changed = r.Watch(run) {
		if run = must(r.DB.Experiment(t.Context(), run.PublicID)); run.Done == 0 {
			<-changed
		}
	}
	if len(run.Spec) < 1<<20 || run.Failed > 0 {
		t.Errorf("with a spec of %d bytes, %d trials failed", len(run.Spec), run.Failed)
	}
}

func TestATrialThatCannotBeSentFailsAlone(t *testing.T) {
	r := start(t, newConfig(t, 1))
	run, results := finish(t, r, submit(t, r, `"unsendable", "fine"`))
	if reason := results.Of(1)[0][3].String(); run.Failed != 1 || reason != errTooLarge.Error() || r.Health().Stalled {
		t.Errorf("%d failed, as %q", run.Failed, reason)
	}
}

func TestAWorkerThatMissedACancellationIsToldAgain(t *testing.T) {
	r := start(t, newConfig(t, 1))
	run := submit(t, r, `"wait"`)
	<-waiting
	must(0, r.control(run, func(_ context.Context, d *dispatcher) error {
		d.forget(run.ID)
		d.cancelled[run.ID] = true
		return nil
	}))
	if next, _ := finish(t, r, submit(t, r, `"fine"`)); next.Status != record.Done {
		t.Errorf("the run that needs the slot is %s", next.Status)
	}
}

func TestFailuresAreCountedAndLargeResultsArrive(t *testing.T) {
	r := start(t, newConfig(t, 2))
	run, results := finish(t, r, submit(t, r, `"panic", "large", "fail"`))
	rows := slices.Concat(results.Of(1), results.Of(2), results.Of(3))
	if run.Status != record.Done || run.Failed != 2 || len(rows) != 3 || rows[0][1].String() != "panic" || !strings.Contains(rows[0][3].String(), "on purpose") {
		t.Errorf("got %+v with %v", run, rows)
	}
	if detail := must(results.Detail(t.Context(), 2)); detail.Size() != 3<<20+2 {
		t.Errorf("the large detail has %d bytes", detail.Size())
	}
	if run, _ = finish(t, r, submit(t, r, `"fail"`)); run.Status != record.Failed {
		t.Errorf("a run of failures is %s", run.Status)
	}
}

func TestCancelFreesTheSlot(t *testing.T) {
	r := start(t, newConfig(t, 1))
	stuck := submit(t, r, `"wait", "never"`)
	<-waiting
	if err := r.Cancel(stuck); err != nil {
		t.Fatal(err)
	}
	finish(t, r, submit(t, r, `"next"`))
	if run, _ := finish(t, r, stuck); run.Status != record.Cancelled || run.Done != 0 {
		t.Errorf("got %+v", run)
	}
}

func TestCleanShutdownCostsNoAttempt(t *testing.T) {
	config := newConfig(t, 1)
	r := must(Start(t.Context(), config))
	run := submit(t, r, `"wait"`)
	<-waiting
	r.Close()
	if pending := must(config.DB.PendingTrials(t.Context(), run.ID)); len(pending) != 1 || pending[0].Attempts != 0 {
		t.Errorf("got %+v", pending)
	}
}

func TestWorkerThatLeavesCostsNoAttempt(t *testing.T) {
	config := newConfig(t, 0)
	config.Listener = must(net.Listen("tcp", "127.0.0.1:0"))
	r := start(t, config)
	run := submit(t, r, `"wait"`)
	for range maxAttempts + 1 {
		ctx, interrupt := context.WithCancel(t.Context())
		left := make(chan error)
		go func() { left <- Remote{Ticket: r.Ticket(""), Slots: 2}.Work(ctx, func() {}) }()
		select {
		case <-waiting:
		case <-time.After(time.Minute):
			t.Error("the trial was not handed out again")
		}
		interrupt()
		// The dispatcher takes events in order, so it has heard the farewell once it has resumed.
		if err := errors.Join(<-left, r.Resume(run)); err != nil {
			t.Fatal(err)
		}
		if pending := must(r.DB.PendingTrials(t.Context(), run.ID)); len(pending) != 1 || pending[0].Attempts != 0 || len(r.Workers()) != 0 {
			t.Fatalf("got %+v, with the workers %v", pending, r.Workers())
		}
	}
}

func TestTrialThatKeepsKillingTheProcessIsGivenUp(t *testing.T) {
	config := newConfig(t, 0)
	idle := must(Start(t.Context(), config))
	run := submit(t, idle, `"killer", "bystander"`)
	idle.Close()
	killer := db.PendingTrial{TrialKey: db.TrialKey{Experiment: run.ID, Number: 1}, Attempts: maxAttempts}
	if err := config.DB.RecordAttempts(t.Context(), []db.PendingTrial{killer}); err != nil {
		t.Fatal(err)
	}
	config.Slots = 1
	run, results := finish(t, start(t, config), run)
	if run.Failed != 1 || results.Of(1)[0][3].String() != errInterrupted.Error() {
		t.Errorf("got %+v with %v", run, results.Rows)
	}
}

func TestTrialOfASilentWorkerRunsAgain(t *testing.T) {
	t.Parallel()
	r := start(t, newConfig(t, 0))
	r.dispatcher.roster.greet([]byte(`{"slots": 1, "version": "`+version.String()+`"}`), func(string) (string, error) { return "", nil })
	run := submit(t, r, `"once"`)
	consumer := must(r.dispatcher.broker.js.Consumer(t.Context(), streamName, must(r.dispatcher.broker.consumerOf(t.Context(), Worker{}.queue()))))
	must(consumer.Next()) // taken, and never answered
	late := must(r.localWorker(1))
	r.running.Go(func() { _ = late.work(r.lifetime, func() {}) })
	if run, results := finish(t, r, run); run.Failed != 0 || len(results.Rows) != 1 {
		t.Errorf("got %+v", run)
	}
}

func TestSecondResultOfATrialIsIgnored(t *testing.T) {
	r := start(t, newConfig(t, 0))
	run := submit(t, r, `"a", "b"`)
	first := db.FinishedTrial{TrialKey: db.TrialKey{Experiment: run.ID, Number: 1}}
	must(r.DB.FinishTrials(t.Context(), []db.FinishedTrial{first, first}))
	must(r.DB.FinishTrials(t.Context(), []db.FinishedTrial{first}))
	if run = must(r.DB.Experiment(t.Context(), run.PublicID)); run.Done != 1 {
		t.Errorf("%d trials are done", run.Done)
	}
}

func TestRetryRunsOnlyTheFailedTrials(t *testing.T) {
	r := start(t, newConfig(t, 1))
	run, _ := finish(t, r, submit(t, r, `"sound", "flaky"`))
	if err := r.Retry(run); err != nil || run.Failed != 1 {
		t.Fatalf("got %+v, %v", run, err)
	}
	if run, results := finish(t, r, run); run.Failed != 0 || run.Done != 2 || len(results.Rows) != 2 {
		t.Errorf("got %+v with %v", run, results.Rows)
	}
}

func TestWorkerOfAnotherVersionIsRefused(t *testing.T) {
	stranger := must(start(t, newConfig(t, 0)).localWorker(1))
	stranger.Version = "0.0.1"
	if err := stranger.work(t.Context(), func() { t.Error("it joined") }); err == nil || !strings.Contains(err.Error(), "0.0.1") {
		t.Errorf("got %v", err)
	}
}

func TestRemoteWorkerSendsLargeResultsAndCannotManageTheStream(t *testing.T) {
	config := newConfig(t, 0)
	config.Listener = must(net.Listen("tcp", "127.0.0.1:0"))
	r := start(t, config)
	conn := must(must(parseTicket(r.Ticket(""))).connect())
	defer conn.Close()
	refusals := make(chan error, 1)
	conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err })
	deleteStream := "$JS.API.STREAM.DELETE." + streamName
	for _, subject := range []string{deleteStream, "$JS.API.STREAM.PURGE." + streamName, trialSubject(1, Worker{}.queue()), cancelSubject} {
		if err := conn.Publish(subject, nil); err != nil || !errors.Is(<-refusals, nats.ErrPermissionViolation) {
			t.Errorf("%s was not refused: %v", subject, err)
		}
	}
	if err := conn.PublishRequest(resultSubject, deleteStream, []byte(`{"outcome": {}}`)); err != nil {
		t.Fatal(err)
	}

	remote := Remote{Ticket: r.Ticket(""), Name: "remote", Slots: 1, Cache: must(blob.Open(t.TempDir()))}
	r.running.Go(func() { _ = remote.Work(r.lifetime, func() {}) })
	emptyBin := func() error { return r.Library.EmptyBin(t.Context(), time.Now()) }
	must(0, emptyBin())
	run, results := finish(t, r, submit(t, r, `"large"`))
	if must(0, emptyBin()); must(results.Detail(t.Context(), 1)).Size() != 3<<20+2 {
		t.Error("the large detail did not arrive whole")
	}
	must(0, errors.Join(r.DB.BinExperiment(t.Context(), run.ID), emptyBin()))
	if left := must(blob.List(filepath.Join(r.Folder, "blobs"))); left != nil {
		t.Errorf("the run left %v behind", left)
	}
}

func TestARunCancelledBeforeItIsScheduledNeverIs(t *testing.T) {
	r := start(t, newConfig(t, 0))
	cancelled, scheduled := make(chan struct{}), make(chan int)
	r.dispatcher.send(t.Context(), func() { <-cancelled })
	err := r.DB.SetUnfinishedStatus(t.Context(), submit(t, r, `"a"`).ID, record.Cancelled)
	close(cancelled)
	r.dispatcher.send(t.Context(), func() { scheduled <- len(r.dispatcher.runs) })
	if runs := <-scheduled; runs != 0 || err != nil {
		t.Errorf("%d runs are scheduled: %v", runs, err)
	}
}
