package db

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"credence/internal/record"
)

// openWithRuns returns a database of cancelled runs, whose public IDs are id0, id1, ….
func openWithRuns(t *testing.T, names ...string) *DB {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	for i, name := range names {
		run := record.Run{PublicID: fmt.Sprint("id", i), Name: name, Kind: fmt.Sprint("kind", i%2), OwnerID: 1, Spec: []byte("{}")}
		id, err := db.CreateExperiment(t.Context(), run, [][]byte{[]byte("{}")})
		if err := errors.Join(err, db.SetUnfinishedStatus(t.Context(), id, record.Cancelled)); err != nil {
			t.Fatal(err)
		}
	}
	return db
}

func TestListExperiments(t *testing.T) {
	ctx, db := t.Context(), openWithRuns(t, "SÜD 50%", "alpha_1", "Beta [é]*", "alphax1", "binned")
	labels := func(l record.Labels) (record.Labels, error) {
		return record.Labels{Name: l.Name, Remarks: "For Chapter two", Tags: []string{" Thesis,, THESIS ,x"}}, nil
	}
	if err := errors.Join(db.LabelExperiment(ctx, 2, labels), db.BinExperiment(ctx, 5)); err != nil {
		t.Fatal(err)
	}
	for filter, want := range map[record.RunFilter]string{
		{}: "3210", {Search: "süd"}: "0", {Search: "%"}: "0", {Search: "a_1"}: "1", {Search: "[É]*"}: "2", {Search: "é?"}: "",
		{Search: "chapter ALPHA hesi"}: "1", {Search: "id3"}: "3", {Search: "binned"}: "", {Tag: "Thesis"}: "1", {Kind: "kind0"}: "20",
		{Status: record.Done}: "", {Owner: "owner"}: "3210", {Owner: "nobody"}: "", {Sort: "name"}: "1320", {Sort: "-kind"}: "3120",
		{Sort: "started"}: "0123", {Sort: "owner"}: "3210",
	} {
		got := ""
		for offset := 0; offset < 9; offset += 3 {
			runs, total, err := db.ListExperiments(ctx, filter, offset, 3)
			if err != nil || total != len(want) {
				t.Fatalf("%+v from %d: %d in all, %v", filter, offset, total, err)
			}
			for _, run := range runs {
				got += strings.TrimPrefix(run.PublicID, "id")
			}
		}
		if got != want {
			t.Errorf("%+v gave %q, want %q", filter, got, want)
		}
	}
	if _, _, err := db.ListExperiments(ctx, record.RunFilter{Sort: "spec"}, 0, 1); !errors.Is(err, ErrBadSort) {
		t.Errorf("an unknown column gave %v", err)
	}
}

func TestImportedRunsSortByWhenTheyStarted(t *testing.T) {
	db := openWithRuns(t, "own")
	imported := record.Run{PublicID: "old", Name: "imported", OwnerID: 1, Spec: []byte("{}"), Created: time.Now().Add(-time.Hour)}
	if err := db.ImportExperiment(t.Context(), imported, [][]byte{[]byte("{}")}, func(func(FinishedTrial) error) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for sort, first := range map[string]string{"started": "imported", "-started": "own", "status": "own"} {
		if runs, _, err := db.ListExperiments(t.Context(), record.RunFilter{Sort: sort}, 0, 1); err != nil || runs[0].Name != first {
			t.Errorf("%s gave %v, %v", sort, runs, err)
		}
	}
}

func TestRefusedLabelsChangeNothing(t *testing.T) {
	db := openWithRuns(t, "old")
	err := db.LabelExperiment(t.Context(), 1, func(record.Labels) (record.Labels, error) {
		return record.Labels{Name: "new", Tags: []string{strings.Repeat("x", 41)}}, nil
	})
	if run, _ := db.Experiment(t.Context(), "id0"); !errors.Is(err, ErrBadTags) || run.Name != "old" {
		t.Errorf("got %v and the name %q", err, run.Name)
	}
}

func TestEmptyingTheBinSparesTheRest(t *testing.T) {
	ctx, db := t.Context(), openWithRuns(t, "kept", "gone")
	emptyUntil := func(until time.Time) error {
		_, err := db.EmptyBin(ctx, until, nil)
		return err
	}
	if err := errors.Join(db.BinExperiment(ctx, 2), emptyUntil(time.Now().Add(-time.Hour))); err != nil {
		t.Fatal(err)
	}
	if run, err := db.Experiment(ctx, "id1"); err != nil || !run.Binned {
		t.Fatalf("a run deleted after the confirmation: %+v, %v", run, err)
	}
	if err := emptyUntil(time.Now()); err != nil {
		t.Fatal(err)
	}
	if trials, err := column[int](ctx, db, `SELECT experiment_id FROM trials`); err != nil || fmt.Sprint(trials) != "[1]" {
		t.Errorf("trials are left of runs %v: %v", trials, err)
	}
	if _, err := db.FinishTrials(ctx, []FinishedTrial{{TrialKey: TrialKey{Experiment: 2, Number: 1}}}); err != nil {
		t.Errorf("a late result: %v", err)
	}
}

func TestAFailedTransactionLeavesNothingAndFreesTheWriter(t *testing.T) {
	db, ctx := openWithRuns(t, "own"), t.Context()
	const rename = `UPDATE experiments SET name = 'changed'`
	err := db.transact(ctx, func(t *tx) {
		t.exec(rename)
		t.fail(ErrStale)
		t.scan(ErrBadName, `SELECT 1 WHERE 0`, nil)
	})
	func() {
		defer func() { _ = recover() }()
		_ = db.transact(ctx, func(t *tx) { panic(t.exec(rename)) })
	}()
	names, _ := column[string](ctx, db, `SELECT name FROM experiments`)
	if busy := db.writer.Stats().InUse; !errors.Is(err, ErrStale) || fmt.Sprint(names) != "[own]" || busy != 0 {
		t.Errorf("got %v and the names %v, with %d writers in use", err, names, busy)
	}
}
