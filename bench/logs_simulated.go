//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// generated writes logs with some settings of the shared generator changed, as
// peers/timed_logs.py describes, and runs the default learner on each.
func (b logBench) generated(ctx context.Context, seeds int, changes string) []logCase {
	folder := must(os.MkdirTemp(b.scratch, "logs"))
	calls := b.peers.run(ctx, 10*peerSeconds, "timed_logs.py", folder, fmt.Sprint(b.seed), fmt.Sprint(seeds), changes)
	if calls[0].stopped {
		failf("the logs with %s were not written in time", changes)
	}
	return lists.Map(calls[0].results, func(stem []string) logCase { return b.learnLog(ctx, stem[0]+".edges.csv", stem[0]+".csv") })
}

// seeds is the number of seeds of each setting. Each gives six logs.
func (b logBench) seeds() int { return sized(b.session, 4, 0) }

// overEmpty measures a learner's SHD on some cases as a share of the empty graph's.
func overEmpty(distances []bayes.Distance) float64 {
	return mean(distances, func(d bayes.Distance) int { return d.SHD }) / mean(distances, func(d bayes.Distance) int { return d.TrueEdges })
}

func shdFigure(name string, cases []logCase, target float64) figure {
	return figure{name: name + ", SHD over the empty graph's", ours: overEmpty(lists.Map(cases, logCase.distance)), target: target}
}

func calibrationFigures(name string, cases []logCase) []figure {
	sure, right := calibration(cases...)
	return []figure{
		{name: name + ", share of edges that are confident", ours: sure, target: 1.0 / 3, bound: noLess},
		{name: name + ", share of those that are right", ours: right, target: 0.85, bound: noLess},
	}
}

func (b logBench) simulated(ctx context.Context, r *report) {
	for _, kind := range []struct {
		name   string
		pivots bool
		target float64
	}{{"Outsiders", false, 0.3}, {"Pivots", true, 0.25}} {
		cases := b.generated(ctx, b.seeds(), fmt.Sprintf(`{"pivots": %v}`, kind.pivots))
		r.setting = fmt.Sprintf("Simulated logs of each setting: %d.", len(cases))
		shd := shdFigure(kind.name, cases, kind.target)
		rivals := b.rivals(ctx, shd, cases, overEmpty)
		r.figures = slices.Concat(r.figures, []figure{shd}, rivals, calibrationFigures(kind.name, cases))
		for _, pace := range [][2]string{{"shorter", "[6, 90]"}, {"longer", "[600, 9000]"}} {
			paced := b.generated(ctx, b.seeds(), fmt.Sprintf(`{"pivots": %v, "delay": %s}`, kind.pivots, pace[1]))
			name := kind.name + " with " + pace[0] + " delays"
			r.figures = slices.Concat(r.figures, []figure{shdFigure(name, paced, 0.45)}, calibrationFigures(name, paced))
		}
	}
}

func (b logBench) routineAlone(ctx context.Context, r *report) {
	most := slices.Max(lists.Map(b.generated(ctx, b.seeds(), `{"attacks": 0}`), func(c logCase) int { return len(c.edges) }))
	r.figures = append(r.figures, figure{name: "No attacks, most edges from one log", ours: float64(most), target: 1})
}

func (b logBench) large(ctx context.Context, r *report) {
	clusters := sized(b.session, 25, 2)
	cases := b.generated(ctx, 0, fmt.Sprintf(`{"clusters": %d, "routine": %d}`, clusters, 10*clusters))
	log := readFile(cases[0].args[0])
	r.notes = append(r.notes, fmt.Sprintf("The large log has %d alerts of %d signatures.", bytes.Count(log, []byte("\n"))-1, 20*clusters))
	r.figures = append(r.figures,
		figure{name: "Large log, seconds", ours: spentSeconds(cases[0].process), target: 20},
		figure{name: "Large log, seconds on the clock", ours: cases[0].elapsed.Seconds()},
		figure{name: "Large log, peak memory in MB", ours: peakMB(cases[0].process), target: 500},
		shdFigure("Large log", cases, 0))
}
