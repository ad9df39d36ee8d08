package jobs

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"credence/internal/db"
	"credence/internal/record"
	"credence/internal/tabular"
)

// mixedRun stores a run that no worker takes, and returns the rows to store for each trial.
func mixedRun(t *testing.T, database *db.DB, trials int) (record.Run, []db.FinishedTrial) {
	columns := []tabular.Column{{Name: "trial"}, {Name: "set", Parameter: true}, {Name: "measured"}}
	owner := must(database.Accounts(t.Context()))[0].ID
	run := record.Run{PublicID: "mixed", OwnerID: owner, Spec: []byte("{}"), Columns: columns, Status: record.Paused, Total: trials}
	run.ID = must(database.CreateExperiment(t.Context(), run, slices.Repeat([][]byte{[]byte("{}")}, trials)))
	cells := []tabular.Cell{{}, tabular.Number(9), tabular.Number(10), tabular.Number(0.1), tabular.Text("9"), tabular.Text("é"), tabular.Text("z")}
	rng, finished := rand.New(rand.NewPCG(1, 1)), make([]db.FinishedTrial, trials)
	for i := range finished {
		finished[i].TrialKey = db.TrialKey{Experiment: run.ID, Number: i + 1}
		for range rng.IntN(6) {
			finished[i].Rows = append(finished[i].Rows, []tabular.Cell{tabular.Number(i + 1), cells[rng.IntN(len(cells))], cells[rng.IntN(len(cells))]})
		}
	}
	return run, finished
}

func TestResultsThatArriveInAnyOrderAreGatheredInThatOfTheirTrials(t *testing.T) {
	r := start(t, newConfig(t, 0))
	run, finished := mixedRun(t, r.DB, 60)
	want := make([][][]tabular.Cell, len(finished))
	for batch := range slices.Chunk(rand.New(rand.NewPCG(2, 2)).Perm(len(finished)), 7) {
		for _, i := range batch {
			must(r.DB.FinishTrials(t.Context(), finished[i:i+1]))
			want[i], run.Done = finished[i].Rows, run.Done+1
		}
		results := must(r.Results(t.Context(), run))
		for i := range want {
			if got := results.Of(i + 1); !reflect.DeepEqual(got, want[i]) {
				t.Fatalf("after %d trials, number %d has %v, want %v", run.Done, i+1, got, want[i])
			}
		}
	}
}

func TestSQLSelectsAsATableInMemoryDoes(t *testing.T) {
	database := newConfig(t, 0).DB
	run, finished := mixedRun(t, database, 900) // several batches of a stream
	must(database.FinishTrials(t.Context(), finished))
	var table, streamed tabular.Table
	for _, trial := range finished {
		table.Rows = append(table.Rows, trial.Rows...)
	}
	for row, err := range database.Results(run).Rows(t.Context()) {
		streamed.Rows = append(streamed.Rows, must(row, err))
	}
	if !reflect.DeepEqual(streamed, table) {
		t.Errorf("the stream has %d rows, want %d in order", len(streamed.Rows), len(table.Rows))
	}
	for _, selection := range []tabular.Selection{
		{}, {Sorted: true, By: 2}, {Sorted: true, By: 1, Descending: true},
		{Filters: []tabular.Filter{{Column: 1, Value: "9"}, {Column: 2, Value: "0.1"}}, Sorted: true, Descending: true},
		{Filters: []tabular.Filter{{Column: 1, Value: "9.0"}}}, {Filters: []tabular.Filter{{Column: 1, Value: "' OR 1 --"}}},
	} {
		want := table.Select(selection).Rows
		count, skipped := must(database.CountResults(t.Context(), run, selection.Filters)), len(want)/3
		got := must(database.SelectResults(t.Context(), run, selection, skipped, count))
		if count != len(want) || fmt.Sprint(got) != fmt.Sprint(want[skipped:]) {
			t.Errorf("%+v counts %d rows of %d, or orders them otherwise", selection, count, len(want))
		}
	}
}
