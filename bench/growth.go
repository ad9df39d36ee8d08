//go:build linux && bench

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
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
var usual = struct{ nodes, rows, graphNodes, captureBytes, trials, runs int }{20, 5000, 200, 250e3, 500, 200}

// growthInputs are generated files, and sizes, of one scale.
type growthInputs struct {
	long, wide, graph, evidence, dataset string
	manifest                             testbedfile.Manifest
	trials, runs                         int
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
		inputs := s.growthInputs(scale)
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
			"%d scenarios with two captures of %d kB each; runs of %d trials; a data folder of %d runs.",
			usual.nodes, usual.rows, usual.graphNodes, growthScenarios, usual.captureBytes/1e3, usual.trials, usual.runs),
		figures: figures,
	}
}

func (s *session) growthInputs(scale int) (in growthInputs) {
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
	in.manifest = writeDataset(in.dataset, s.seed, scale)
	return in
}

// writeDataset writes captures whose packets come a little faster during the
// attack, so that trees grow deep.
func writeDataset(folder string, root uint64, scale int) (manifest testbedfile.Manifest) {
	span := time.Duration(scale) * 200 * time.Second
	attack := testbedfile.ManifestAttack{Start: firstPoll.Add(span), End: firstPoll.Add(2 * span)}
	pause := func(now time.Time) time.Duration {
		if now.After(attack.Start) && now.Before(attack.End) {
			return 490 * time.Millisecond
		}
		return 495 * time.Millisecond
	}
	for i := range growthScenarios {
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
