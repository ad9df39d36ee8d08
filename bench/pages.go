//go:build linux && bench

package main

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "modernc.org/sqlite" // for copyRun
)

const (
	// A sweep of 100 trials: five learners on twenty graphs.
	copiedFields  = `"learners": ["auto", "k2", "mcmc", "chow-liu", "pc"], "clusters": 2, "nodes": [5, 8], "max_parents": [2, 3], "samples": 1000`
	copiedRepeats = 5
	copiedTrials  = 100
	comparedRuns  = 3

	largeFields          = `"learners": ["k2", "chow-liu"], "clusters": 1, "nodes": [3, 4], "max_parents": 2, "samples": [20, 40]`
	largeTrialsPerRepeat = 8
)

// In each of listViews, N stands for the number of the request.
var listViews = []string{
	"", "page=N", "q=feeder+N", "q=nothingN", "q=s%c3%bcd+N", "tag=study-N", "status=done&kind=learning-sweep&page=N",
	"sort=name&page=N", "sort=-trials&page=N", "owner=owner&sort=owner&page=N", "q=baseline&sort=-name&page=N",
}

// In runViews, N passes through all pages of the trials table.
var runViews = []string{"trial=N", "trials:page=N", "trials:sort=-seconds&trials:page=N", "trials.learner=k2&trials:page=N", "x=samples&nodes=4&trial=N"}

func pagesSuite(ctx context.Context, s *session) report {
	program := s.buildServer(ctx)
	data := filepath.Join(s.scratch, "pages")
	w := serve(ctx, program, s.seed, "--data", data)
	defer w.stop()

	runs, requests := sized(s, 10000, 300), sized(s, 100, 22)
	w.await(w.sweep(copiedFields, copiedRepeats).ID, copiedTrials, keenly)
	trials := copyRun(ctx, filepath.Join(data, "credence.db"), runs, requests*(1+comparedRuns))
	const sweepTrials = 30000
	before := w.await(w.sweep(ordinaryTrials, sweepTrials).ID, 1, keenly)
	figures := w.timePages(requests)
	after := w.await(before.ID, 0, keenly)
	if after.Done == before.Done || after.Done == sweepTrials {
		failf("the sweep was not writing throughout: it went from %d to %d of %d trials", before.Done, after.Done, sweepTrials)
	}
	w.postJSON("experiments/"+before.ID+"/cancel", nil)
	large := sized(s, 100_000, 2000)
	const setting = "%d runs with %d trials; %d requests for each page, while a sweep stored %d more trials. The large run has %d trials."
	return report{
		setting: fmt.Sprintf(setting, runs, trials, requests, after.Done-before.Done, large),
		figures: append(figures, w.timeSelections(large, requests)...),
	}
}

// timeSelections asks a large run for no page twice. The first reads its results, and is not timed.
func (w *server) timeSelections(trials, requests int) []figure {
	run := w.await(w.sweep(largeFields, trials/largeTrialsPerRepeat).ID, trials, keenly)
	w.skim(w.ctx, "/runs/"+run.ID)
	return w.timeRequests("Selection on the large run", requests, 200, func(i int) string {
		return "runs/" + run.ID + "?" + strings.ReplaceAll(runViews[i%len(runViews)], "N", fmt.Sprint(1+i*trials/25/requests))
	})
}

// timePages opens no run twice, so that no cache serves it.
func (w *server) timePages(requests int) (figures []figure) {
	opened := 1
	fresh := func() string {
		opened++
		return fmt.Sprintf("copy%08d", opened)
	}
	for _, kind := range []struct {
		name string
		path func(request int) string
	}{
		{"List", func(i int) string {
			return "runs?" + strings.ReplaceAll(listViews[i%len(listViews)], "N", fmt.Sprint(1+i))
		}},
		{"Run", func(int) string { return "runs/" + fresh() }},
		{fmt.Sprint("Comparison of ", comparedRuns, " runs"), func(int) string {
			var query []string
			for range comparedRuns {
				query = append(query, "run="+fresh())
			}
			return "compare?" + strings.Join(query, "&")
		}},
	} {
		figures = append(figures, w.timeRequests(kind.name, requests, 100, kind.path)...)
	}
	return figures
}

func (w *server) timeRequests(name string, requests int, target float64, path func(request int) string) []figure {
	times := make([]float64, requests)
	for i := range times {
		start := time.Now()
		w.skim(w.ctx, "/"+path(i))
		times[i] = 1e3 * time.Since(start).Seconds()
	}
	slices.Sort(times)
	return []figure{
		{name: name + ", milliseconds, median", ours: times[requests/2]},
		{name: name + ", milliseconds, 95th percentile", ours: times[requests*95/100], target: target},
	}
}

// copyRun copies the database's only run until there are that many, and returns
// the number of trials. Only the copies that will be opened get the details.
func copyRun(ctx context.Context, path string, runs, opened int) (trials int) {
	database := must(sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)"))
	defer database.Close()
	for _, table := range []struct {
		name, key string
		last      int
		// changes sets the other columns in which copy n differs.
		changes map[string]string
	}{
		{"experiments", "id", runs, map[string]string{
			"public_id": `printf('copy%08d', n)`,
			"name":      `printf('Feeder %d, substation %s', n * 7919 % 1000, iif(n % 2, 'Nord', 'Süd'))`,
			"remarks":   `iif(n % 3, '', 'A baseline for the second chapter, to be repeated with more samples once the sensors are back.')`,
		}},
		{"trials", "experiment_id", runs, nil},
		{"results", "experiment_id", runs, nil},
		{"details", "experiment_id", 1 + opened, nil},
	} {
		var names string
		check(database.QueryRowContext(ctx, `SELECT group_concat(name, ',' ORDER BY cid) FROM pragma_table_info(?)`, table.name).Scan(&names))
		values := strings.Split(names, ",")
		for i, name := range values {
			if change, differs := table.changes[name]; differs {
				values[i] = change
			} else if name == table.key {
				values[i] = "n"
			}
		}
		must(database.ExecContext(ctx, fmt.Sprintf(`
			WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
			INSERT INTO %[1]s SELECT %[2]s FROM copies CROSS JOIN %[1]s WHERE %[3]s = 1`, table.name, strings.Join(values, ", "), table.key), table.last))
	}
	must(database.ExecContext(ctx, `INSERT INTO tags SELECT id, 'study-' || (id % 100) FROM experiments; PRAGMA wal_checkpoint(TRUNCATE)`))
	check(database.QueryRowContext(ctx, `SELECT count(*) FROM trials`).Scan(&trials))
	return trials
}
