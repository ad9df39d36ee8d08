//go:build linux && bench

package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"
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

func pagesSuite(ctx context.Context, s *session) (report, error) {
	program, err := s.buildServer(ctx)
	if err != nil {
		return report{}, err
	}
	data := filepath.Join(s.scratch, "pages")
	w, server, err := serve(ctx, program, s.seed, "--data", data)
	if err != nil {
		return report{}, err
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()

	runs, requests := sized(s, 10000, 300), sized(s, 100, 22)
	original, err := w.submit(ctx, copiedFields, copiedRepeats)
	if err == nil {
		_, err = w.await(ctx, original.ID, copiedTrials)
	}
	if err != nil {
		return report{}, err
	}
	trials, err := copyRun(ctx, filepath.Join(data, "credence.db"), runs, requests*(1+comparedRuns))
	if err != nil {
		return report{}, err
	}
	const sweepTrials = 30000
	sweep, err := w.submit(ctx, ordinaryTrials, sweepTrials)
	if err == nil {
		sweep, err = w.await(ctx, sweep.ID, 1)
	}
	if err != nil {
		return report{}, err
	}
	figures, err := w.timePages(ctx, requests)
	if err != nil {
		return report{}, err
	}
	after, err := w.await(ctx, sweep.ID, 0)
	if err == nil && (after.Done == sweep.Done || after.Done == sweepTrials) {
		err = fmt.Errorf("the sweep was not writing throughout: it went from %d to %d of %d trials", sweep.Done, after.Done, sweepTrials)
	}
	if err == nil {
		_, err = w.call(ctx, http.MethodPost, "/"+sweep.ID+"/cancel", "")
	}
	if err != nil {
		return report{}, err
	}
	large := sized(s, 100_000, 2000)
	selections, err := w.timeSelections(ctx, large, requests)
	const setting = "%d runs with %d trials; %d requests for each page, while a sweep stored %d more trials. The large run has %d trials."
	return report{setting: fmt.Sprintf(setting, runs, trials, requests, after.Done-sweep.Done, large), figures: append(figures, selections...)}, err
}

// timeSelections asks a large run for no page twice. The first reads its results, and is not timed.
func (w sweeper) timeSelections(ctx context.Context, trials, requests int) ([]figure, error) {
	run, err := w.submit(ctx, largeFields, trials/largeTrialsPerRepeat)
	if err == nil {
		_, err = w.await(ctx, run.ID, trials)
	}
	if err == nil {
		err = w.readPage(ctx, "runs/"+run.ID)
	}
	if err != nil {
		return nil, err
	}
	return w.timeRequests(ctx, "Selection on the large run", requests, 200, func(i int) string {
		return "runs/" + run.ID + "?" + strings.ReplaceAll(runViews[i%len(runViews)], "N", fmt.Sprint(1+i*trials/25/requests))
	})
}

// timePages opens no run twice, so that no cache serves it.
func (w sweeper) timePages(ctx context.Context, requests int) (figures []figure, _ error) {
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
		timed, err := w.timeRequests(ctx, kind.name, requests, 100, kind.path)
		if err != nil {
			return nil, err
		}
		figures = append(figures, timed...)
	}
	return figures, nil
}

func (w sweeper) timeRequests(ctx context.Context, name string, requests int, target float64, path func(request int) string) ([]figure, error) {
	times := make([]float64, requests)
	for i := range times {
		start := time.Now()
		if err := w.readPage(ctx, path(i)); err != nil {
			return nil, err
		}
		times[i] = 1e3 * time.Since(start).Seconds()
	}
	slices.Sort(times)
	return []figure{
		{name: name + ", milliseconds, median", ours: times[requests/2]},
		{name: name + ", milliseconds, 95th percentile", ours: times[requests*95/100], target: target},
	}, nil
}

func (w sweeper) readPage(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+w.host+"/"+path, nil)
	if err != nil {
		return err
	}
	request.Header = w.header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s was answered with %s", path, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// copyRun copies the database's only run until there are that many, and returns
// the number of trials. Only the copies that will be opened get the details.
func copyRun(ctx context.Context, path string, runs, opened int) (trials int, err error) {
	database, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)")
	if err != nil {
		return 0, err
	}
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
		if err := database.QueryRowContext(ctx, `SELECT group_concat(name, ',' ORDER BY cid) FROM pragma_table_info(?)`, table.name).Scan(&names); err != nil {
			return 0, err
		}
		values := strings.Split(names, ",")
		for i, name := range values {
			if change, differs := table.changes[name]; differs {
				values[i] = change
			} else if name == table.key {
				values[i] = "n"
			}
		}
		_, err := database.ExecContext(ctx, fmt.Sprintf(`
			WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
			INSERT INTO %[1]s SELECT %[2]s FROM copies CROSS JOIN %[1]s WHERE %[3]s = 1`, table.name, strings.Join(values, ", "), table.key), table.last)
		if err != nil {
			return 0, err
		}
	}
	_, err = database.ExecContext(ctx, `INSERT INTO tags SELECT id, 'study-' || (id % 100) FROM experiments; PRAGMA wal_checkpoint(TRUNCATE)`)
	if err == nil {
		err = database.QueryRowContext(ctx, `SELECT count(*) FROM trials`).Scan(&trials)
	}
	return trials, err
}
