//go:build linux && bench

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/lists"
)

var sharedAlerts = filepath.Join("..", "shared", "alerts")

// telecomNetwork has the targets on one network's alarms, and the published F1s.
type telecomNetwork struct {
	name          string
	links         bool
	f1, precision float64
	published     []figure
}

var telecomNetworks = []telecomNetwork{
	{name: "Wireless", f1: 0.62, published: []figure{{peer: "THP", theirs: 0.58}}},
	{name: "Microwave", links: true, f1: 0.4, precision: 0.4, published: []figure{{peer: "THP", theirs: 0.37}, {peer: "CausalNET", theirs: 0.49}}},
}

func (b logBench) telecom(ctx context.Context, r *report) {
	for _, network := range telecomNetworks {
		stem := filepath.Join(sharedAlerts, "telecom", strings.ToLower(network.name))
		args := []string{stem + ".csv.gz"}
		if network.links {
			args = append(args, "--links", stem+".links.csv")
		}
		c := b.learnLog(ctx, stem+".edges.csv", args...)
		f1 := figure{name: network.name + ", F1", ours: c.distance().F1, target: network.f1, bound: noLess}
		precision := figure{name: network.name + ", precision", ours: c.distance().Precision, target: network.precision, bound: noLess}
		rivals := b.rivals(ctx, f1, []logCase{c}, func(d []bayes.Distance) float64 { return d[0].F1 })
		nodes := len(c.graph().Names)
		density := float64(len(c.truth)) / float64(nodes*(nodes-1))
		r.figures = append(r.figures, f1, f1.beside("claiming every pair", 2*density/(1+density)))
		for _, published := range network.published {
			r.figures = append(r.figures, f1.beside(published.peer+", published", published.theirs))
		}
		_, right := calibration(c)
		r.figures = slices.Concat(r.figures, rivals, []figure{
			precision, precision.beside("claiming every pair", density),
			{name: network.name + ", share of confident edges that are right", ours: right},
			{name: network.name + ", seconds", ours: spentSeconds(c.process), target: 5},
			{name: network.name + ", seconds on the clock", ours: c.elapsed.Seconds()},
		})
		r.notes = append(r.notes, fmt.Sprintf("%s has %d true edges. Of the %d learned, %d are confident.",
			network.name, len(c.truth), len(c.edges), len(confidentEdges(c.edges))))
	}
}

func (b logBench) penetrationTests(ctx context.Context, r *report) {
	var logs []string
	for team := range 6 {
		logs = append(logs, filepath.Join(sharedAlerts, "cptc", fmt.Sprintf("team%d.eve.json.gz", team+1)))
	}
	all, first, second := runLearn(ctx, b.program, logs...), runLearn(ctx, b.program, logs[:3]...).edges, runLearn(ctx, b.program, logs[3:]...).edges
	sure := confidentEdges(all.edges)
	if slices.ContainsFunc(sure, func(e edge) bool { return e.causeFirst+e.effectFirst == 0 }) {
		failf("a confident edge of CPTC has neither cause_first nor effect_first")
	}
	backward := lists.Where(sure, func(e edge) bool { return e.effectFirst > e.causeFirst })
	r.figures = append(r.figures,
		figure{name: "CPTC, confident edges against time", ours: float64(len(backward)), bound: zero},
		figure{name: "CPTC, edges that teams 1 to 3 share with teams 4 to 6", ours: float64(common(first, second))},
		figure{name: "CPTC, seconds", ours: spentSeconds(all.process)})
	r.notes = append(r.notes, fmt.Sprintf("CPTC gives %d edges, of which %d are confident. Teams 1 to 3 give %d, and teams 4 to 6 give %d.",
		len(all.edges), len(sure), len(first), len(second)))
}
