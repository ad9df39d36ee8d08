//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"credence/internal/format/testbedfile"
	"credence/internal/seed"
)

const (
	memoryCap    = 1 << 30
	fickleCrowd  = 50
	peakTargetMB = 250
)

var (
	weekRules   = []string{"adaptive", "dempster", "disjunctive", "cautious"}
	peakPattern = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
)

// boundsSuite gives one server, with its memory capped, the largest work that users bring.
func boundsSuite(ctx context.Context, s *session) report {
	program := s.buildServer(ctx)
	seconds, alerts, rng := sized(s, 7*24*3600, 3600), sized(s, 5_000_000, 20_000), seed.Rand(s.seed, "bounds")
	v := &visit{ctx: ctx, program: program, data: filepath.Join(s.scratch, "bounds")}
	defer v.stop()
	week := filepath.Join(s.scratch, "week")
	writeWeek(week, seconds, rng)
	v.start()
	check(unix.Prlimit(v.process.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	rules, _ := json.Marshal(weekRules)
	spec := fmt.Sprintf(`{"kind": "fusion", "dataset": %q, "classifiers": "gnb", "windows": ["1s", "15s"], "rules": %s`, week, rules)
	run := v.runByAPI(spec + "}")
	link := decode[struct{ URL string }](v.postJSON("links", fmt.Appendf(nil, `{"runs": [%q]}`, run)))
	shared := "/shared/" + filepath.Base(link.URL)
	selection := func(rng *rand.Rand) string {
		trial := rng.IntN(2)
		at := weekStart(trial).Add(time.Duration(rng.IntN(seconds/15)) * 15 * time.Second).Format(time.RFC3339)
		return fmt.Sprintf("%s?trial=%d&rule=%s&window_s=%d&at=%s", shared, 1+trial, weekRules[rng.IntN(len(weekRules))], 1+14*rng.IntN(2), at)
	}

	times := make([]float64, sized(s, 40, 4))
	for i := range times {
		start := time.Now()
		v.get(selection(rng))
		times[i] = 1e3 * time.Since(start).Seconds()
	}
	download := v.peakDuring(func() {
		var readers sync.WaitGroup
		for reader := range fickleCrowd {
			readers.Go(func() { v.clickAndLeave(selection, seed.Rand(s.seed, "reader", fmt.Sprint(reader))) })
		}
		v.skim(ctx, shared+"/tables/windows.csv")
		readers.Wait()
	})
	post := v.peakDuring(func() { v.postAlerts(alerts) })
	return report{
		setting: fmt.Sprintf("2 scenarios of 3 sensors with %d rows each, under 4 rules and 2 windows; %d selections; %d alerts.", seconds, len(times), alerts),
		figures: []figure{
			{name: "Selection, milliseconds, median", ours: slices.Sorted(slices.Values(times))[len(times)/2]},
			{name: "Selection, milliseconds, slowest", ours: slices.Max(times), target: 200},
			{name: "Peak MB while the windows are downloaded and 50 readers click and leave", ours: download, target: peakTargetMB},
			{name: "Peak MB while the alerts are posted", ours: post, target: peakTargetMB},
		},
	}
}

// peakDuring returns the most memory, in MB, that the server held during some work.
func (v *visit) peakDuring(work func()) float64 {
	process := fmt.Sprint("/proc/", v.process.Process.Pid)
	resetPeak(process)
	work()
	peak := peakPattern.FindSubmatch(readFile(process + "/status"))
	if peak == nil {
		failf("the server died")
	}
	kib, _ := strconv.ParseFloat(string(peak[1]), 64)
	return kib * 1024 / 1e6
}

func (w *server) clickAndLeave(selection func(*rand.Rand) string, rng *rand.Rand) {
	for range 20 {
		ctx, leave := context.WithTimeout(context.Background(), 500*time.Millisecond)
		_ = try(func() { w.skim(ctx, selection(rng)) }) // whether it came in time is not measured here
		leave()
	}
}

// postAlerts sends one body of stated length.
func (v *visit) postAlerts(count int) {
	graph := decode[struct{ ID int }](v.send(http.MethodPost, api+"graphs?name=Watched&filename=edges.csv", "text/csv", []byte("from,to\nscan,breach\n")))
	path := fmt.Sprint(api, "graphs/", graph.ID)
	v.send(http.MethodPost, path+"/watch/rules", "application/json", []byte(`[{"node": "scan", "signature": "1:1"}, {"node": "breach", "signature": "1:2"}]`))
	var log bytes.Buffer
	for i := range count {
		when := weekStart(0).Add(time.Duration(i) * 100 * time.Millisecond).Format("01/02/2006-15:04:05.000000")
		fmt.Fprintf(&log, "%s  [**] [1:%d:1] Generated [**] [Priority: 2] {TCP} 10.0.%d.%d:4000 -> 10.1.0.2:80\n", when, 1+i%3, i/256%256, i%256)
	}
	taken := decode[struct{ Alerts int }](v.send(http.MethodPost, path+"/alerts?sensor=ids&zone=UTC", "text/plain", log.Bytes()))
	if taken.Alerts != count {
		failf("%d of %d alerts were taken", taken.Alerts, count)
	}
}

func weekStart(scenario int) time.Time { return time.Date(2024, 3, 4+7*scenario, 0, 0, 0, 0, time.UTC) }

// writeWeek writes tables of a row a second, in which the delay rises a little during an attack.
func writeWeek(folder string, seconds int, rng *rand.Rand) {
	check(os.Mkdir(folder, 0o700))
	var manifest testbedfile.Manifest
	for i := range 2 {
		at := func(second int) time.Time { return weekStart(i).Add(time.Duration(second) * time.Second) }
		from, to := seconds/2, seconds/2+seconds/10
		scenario := testbedfile.ManifestScenario{Name: fmt.Sprint("Week ", i+1), Attacks: []testbedfile.ManifestAttack{{Start: at(from), End: at(to)}}}
		for _, location := range []string{"master", "router", "outstation"} {
			name := fmt.Sprint(location, i, ".csv")
			scenario.Files = append(scenario.Files, testbedfile.ManifestFile{Path: name, Location: location})
			writeFile(filepath.Join(folder, name), func(rows io.Writer) {
				fmt.Fprintln(rows, "time,delay,length")
				for second := range seconds {
					delay := 20 + 3*rng.NormFloat64()
					if from <= second && second <= to {
						delay += 5
					}
					fmt.Fprintf(rows, "%d,%.2f,%d\n", at(second).Unix(), delay, 50+rng.IntN(10))
				}
			})
		}
		manifest.Scenarios = append(manifest.Scenarios, scenario)
	}
	writeJSON(filepath.Join(folder, testbedfile.ManifestName), manifest)
}
