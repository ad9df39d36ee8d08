package jobs

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/pipelines"
	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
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

func init() {
	pipelines.Kinds = append(pipelines.Kinds, experiment.Define(experiment.Definition[actsSpec, act, actResult, string]{
		Name: "acts", Defaults: func() actsSpec { return actsSpec{} },
		Plan: func(_ context.Context, _ experiment.Env, spec actsSpec) (plan experiment.Plan[act], _ error) {
			for _, name := range spec.Acts {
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
	return Config{DB: database, Blobs: must(blob.Open(filepath.Join(folder, "blobs"))), Folder: folder, Slots: slots}
}

func start(t *testing.T, config Config) *Runner {
	runner := must(Start(t.Context(), config))
	t.Cleanup(runner.Close)
	return runner
}

func submit(t *testing.T, r *Runner, acts string) db.Experiment {
	id := must(r.Submit(t.Context(), must(pipelines.Restore([]byte(`{"kind": "acts", "acts": [`+acts+`]}`)))))
	return must(r.DB.Experiment(t.Context(), id))
}

func finish(t *testing.T, r *Runner, run db.Experiment) (db.Experiment, experiment.Results) {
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

func TestFailuresAreCountedAndLargeResultsArrive(t *testing.T) {
	r := start(t, newConfig(t, 2))
	run, results := finish(t, r, submit(t, r, `"panic", "large", "fail"`))
	rows := results.Table.Rows
	if run.Status != db.Done || run.Failed != 2 || len(rows) != 3 || rows[0][1].String() != "panic" || !strings.Contains(rows[0][3].String(), "on purpose") {
		t.Errorf("got %+v with %v", run, rows)
	}
	if detail := must(results.Detail(2)); len(detail) != 3<<20+2 {
		t.Errorf("the large detail has %d bytes", len(detail))
	}
	if run, _ = finish(t, r, submit(t, r, `"fail"`)); run.Status != db.Failed {
		t.Errorf("a run of failures is %s", run.Status)
	}
}

func TestCancelFreesTheSlot(t *testing.T) {
	r := start(t, newConfig(t, 1))
	stuck := submit(t, r, `"wait", "never"`)
	<-waiting
	if err := r.Cancel(t.Context(), stuck); err != nil {
		t.Fatal(err)
	}
	finish(t, r, submit(t, r, `"next"`))
	if run, _ := finish(t, r, stuck); run.Status != db.Cancelled || run.Done != 0 {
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
	if run.Failed != 1 || results.Table.Rows[0][3].String() != errInterrupted.Error() {
		t.Errorf("got %+v with %v", run, results.Table.Rows)
	}
}

func TestTrialOfASilentWorkerRunsAgain(t *testing.T) {
	t.Parallel()
	r := start(t, newConfig(t, 0))
	r.dispatcher.send(t.Context(), func() { r.dispatcher.slots = 1 })
	run := submit(t, r, `"once"`)
	consumer := must(r.dispatcher.broker.js.Consumer(t.Context(), streamName, consumerName))
	must(consumer.Next()) // taken, and never answered
	late := &worker{name: "late", slots: 1, conn: must(r.dispatcher.broker.connect())}
	if err := late.start(r.lifetime, &r.running); err != nil {
		t.Fatal(err)
	}
	if run, results := finish(t, r, run); run.Failed != 0 || len(results.Table.Rows) != 1 {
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
