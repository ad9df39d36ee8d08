//go:build linux && bench

package main

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/format/testbedfile"
	"credence/internal/seed"
)

const (
	tenfold = 10
	// The highest ratios of the two times. Half again allows for sorting, deeper
	// trees and the processor's caches.
	linear    = 1.5 * tenfold
	quadratic = linear * tenfold
	// In a shorter job, one run of the collector can decide the ratio.
	judgedSeconds = 0.1

	growthScenarios = 4
)

// usual holds the sizes that the suite multiplies.
var usual = struct{ nodes, rows, graphNodes, captureBytes, trials, runs, logDays int }{20, 5000, 200, 250e3, 500, 200, 30}

// growthInputs are generated files, and sizes, of one scale.
type growthInputs struct {
	long, wide, graph, evidence, dataset string
	manifest                             testbedfile.Manifest
	trials, runs                         int
	// scenarios is a zip of a data set that has more of them, and not longer ones.
	scenarios, log, normal, labelled, methods string
}

// timing is the CPU time of one feature through one interface.
type timing struct {
	name           string
	seconds, limit float64
}

func growthSuite(ctx context.Context, s *session) report {
	program := s.buildServer(ctx)
	var timings [2][]timing
	for i, scale := range []int{1, sized(s, tenfold, 2)} {
		inputs := s.growthInputs(ctx, scale)
		for _, tour := range []func(*visit){commandTour, apiTour, pageTour, startTour} {
			v := &visit{ctx: ctx, program: program, growthInputs: inputs, seed: s.seed}
			v.data = must(os.MkdirTemp(s.scratch, "growth"))
			err := try(func() { tour(v) })
			v.stop()
			check(err)
			timings[i] = append(timings[i], v.timings...)
		}
	}
	var figures []figure
	for i, small := range timings[0] {
		large := timings[1][i]
		if large.seconds < judgedSeconds {
			large.limit = 0
		}
		figures = append(figures, figure{name: large.name, ours: 1e3 * large.seconds, peer: "usual size", theirs: 1e3 * small.seconds, target: large.limit})
	}
	slices.SortStableFunc(figures, func(a, b figure) int { return strings.Compare(a.name, b.name) })
	return report{
		setting: fmt.Sprintf("Milliseconds at ten times the usual size, which is: samples of %d nodes and %d rows; a graph of %d nodes; "+
			"%d scenarios with two captures of %d kB each; runs of %d trials; a data folder of %d runs; "+
			"a log of %d days; tables of %d rows and %d values.",
			usual.nodes, usual.rows, usual.graphNodes, growthScenarios, usual.captureBytes/1e3, usual.trials, usual.runs, usual.logDays, usual.rows, usual.nodes),
		figures: figures,
	}
}

func (s *session) growthInputs(ctx context.Context, scale int) (in growthInputs) {
	in.trials, in.runs = scale*usual.trials, scale*usual.runs
	// Both scales draw the same graph, so that only the rows differ.
	long := s.attackCase(tens(usual.nodes), scale*usual.rows, 0, seed.Rand(s.seed, "growth", "long"))
	rng := seed.Rand(s.seed, "growth")
	wide := s.attackCase(tens(scale*usual.nodes), usual.rows, 0, rng)
	in.long, in.wide = long.file, wide.file
	model := bayes.Generate(bayes.Shape{Clusters: scale * usual.graphNodes / 20, Nodes: 20, MaxParents: 3, ORShare: bayes.DefaultORShare}, rng)
	for _, node := range rng.Perm(len(model.Nodes))[:len(model.Nodes)/20] {
		model.Nodes[node].Value = 1
	}
	observed := &model.Nodes[rng.IntN(len(model.Nodes))]
	in.graph, in.evidence = filepath.Join(s.scratch, fmt.Sprint("graph", scale, ".json")), observed.Name+"="+observed.StateNames()[1]
	writeFile(in.graph, func(w io.Writer) { check(netfile.WriteJSON(w, model)) })
	in.dataset = must(os.MkdirTemp(s.scratch, "dataset"))
	in.manifest = writeDataset(in.dataset, s.seed, growthScenarios, scale)
	folder, many := must(os.MkdirTemp(s.scratch, "jobs")), must(os.MkdirTemp(s.scratch, "scenarios"))
	writeDataset(many, s.seed, scale*growthScenarios, 1)
	in.scenarios, in.methods = filepath.Join(folder, "scenarios.zip"), filepath.Join(folder, "methods.json")
	writeFile(in.scenarios, func(w io.Writer) {
		archive := zip.NewWriter(w)
		check(errors.Join(archive.AddFS(os.DirFS(many)), archive.Close()))
	})
	check(os.WriteFile(in.methods, []byte(idleMethod), 0o600))
	longer := fmt.Sprintf(`{"days": %d, "attacks": %d}`, scale*usual.logDays, scale*400)
	in.log = s.peers.run(ctx, peerSeconds, "timed_logs.py", folder, fmt.Sprint(s.seed), "0", longer)[0].results[0][0] + ".csv"
	in.normal, in.labelled = filepath.Join(folder, "normal.csv"), filepath.Join(folder, "labelled.csv")
	writeFile(in.normal, func(w io.Writer) { writeProcess(w, scale*usual.rows, false, rng) })
	writeFile(in.labelled, func(w io.Writer) { writeProcess(w, scale*usual.rows, true, rng) })
	return in
}

// idleMethod is a user's classifier that does next to nothing, so that the time is Credence's own.
const idleMethod = `{"classifiers": [{"name": "idle", "version": "1", "command": ["sh", "-c", "sed '1s/.*/score/; 2,$s/.*/0.5/' \"$1\""]}]}`

// writeProcess writes a row a minute of noisy daily waves. In a labelled table, an attack shifts them for one hour in five.
func writeProcess(w io.Writer, rows int, labelled bool, random *rand.Rand) {
	fmt.Fprint(w, "time")
	for column := range usual.nodes {
		fmt.Fprint(w, ",value_", column)
	}
	if labelled {
		fmt.Fprint(w, ",label")
	}
	for row := range rows {
		attack := 0.0
		if labelled && row/60%5 == 0 {
			attack = 1
		}
		fmt.Fprint(w, "\n", firstPoll.Add(time.Duration(row)*time.Minute).Format(time.RFC3339))
		for column := range usual.nodes {
			fmt.Fprintf(w, ",%.3f", 5*math.Sin(2*math.Pi*float64(row)/(24*60)+float64(column))+attack+random.NormFloat64())
		}
		if labelled {
			fmt.Fprint(w, ",", attack)
		}
	}
	fmt.Fprintln(w)
}

// writeDataset writes captures whose packets come a little faster during the
// attack, so that trees grow deep.
func writeDataset(folder string, root uint64, scenarios, scale int) (manifest testbedfile.Manifest) {
	span := time.Duration(scale) * 200 * time.Second
	attack := testbedfile.ManifestAttack{Start: firstPoll.Add(span), End: firstPoll.Add(2 * span)}
	pause := func(now time.Time) time.Duration {
		if now.After(attack.Start) && now.Before(attack.End) {
			return 490 * time.Millisecond
		}
		return 495 * time.Millisecond
	}
	for i := range scenarios {
		scenario := testbedfile.ManifestScenario{Name: fmt.Sprint("Scenario ", i+1), Attacks: []testbedfile.ManifestAttack{attack}}
		for _, location := range []string{"master", "router"} {
			name := fmt.Sprint(location, i, ".pcap")
			scenario.Files = append(scenario.Files, testbedfile.ManifestFile{Path: name, Location: location})
			writeFile(filepath.Join(folder, name), func(w io.Writer) {
				must(writePolls(w, seed.Derive(root, name), int64(scale*usual.captureBytes), pause))
			})
		}
		manifest.Scenarios = append(manifest.Scenarios, scenario)
	}
	writeJSON(filepath.Join(folder, testbedfile.ManifestName), manifest)
	return manifest
}

func writeFile(path string, write func(io.Writer)) {
	file := must(os.Create(path))
	buffered := bufio.NewWriter(file)
	write(buffered)
	check(errors.Join(buffered.Flush(), file.Close()))
}

func writeJSON(path string, value any) { check(os.WriteFile(path, must(json.Marshal(value)), 0o600)) }
