//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"credence/internal/format/samplefile"
	"credence/internal/lists"
)

// roughSuite runs the default learner on samples that break the paper's assumptions, one way in each part.
func roughSuite(ctx context.Context, s *session) report {
	folder := filepath.Join(s.scratch, "rough")
	// -B leaves no compiled files beside the script.
	onOneThread(exec.CommandContext(ctx, "python3", "-B", filepath.Join("..", "shared", "tools", "roughcases.py"), folder, fmt.Sprint(s.seed)))
	r := report{packages: learningPackages}
	for _, part := range []struct {
		name string
		shd  float64
	}{{"uneven", 22}, {"rare", 21}, {"busy", 26}, {"leaky", 7}, {"nothing", 2}} {
		truths := must(filepath.Glob(filepath.Join(folder, part.name, "*.edges.csv")))
		if len(truths) == 0 {
			failf("roughcases.py wrote no case of %s", part.name)
		}
		cases := lists.Map(sized(s, truths, truths[:1]), func(truth string) learningCase { return roughCase(ctx, truth) })
		r.setting = fmt.Sprintf("Graphs in each suite: %d.", len(cases))
		ours, peers := s.againstPeers(ctx, cases)
		shd := figure{name: part.name + ", mean SHD", ours: peers[0].ours, target: part.shd}
		empty := mean(ours, func(a attempt) int { return a.TrueEdges })
		r.figures = append(r.figures, shd, shd.beside(peers[0].peer, peers[0].theirs), shd.beside("the empty graph", empty))
		r.figures = append(r.figures, confidenceFigures(part.name, ours, empty > 0)...)
		r.figures = append(r.figures, figure{name: part.name + ", slowest case, seconds", ours: slowest(ours), target: 5})
	}
	return r
}

// roughCase reads the samples beside a file of true edges. Their columns are already shuffled.
func roughCase(ctx context.Context, truthFile string) learningCase {
	file := strings.TrimSuffix(truthFile, ".edges.csv") + ".csv"
	samples, _, err := samplefile.ReadSamples(ctx, file, bytes.NewReader(readFile(file)), samplefile.Meaning{})
	check(err)
	return learningCase{graphWith(readEdges(readFile(truthFile)), samples.Names()).Over(samples.Names()), samples, file}
}

func confidenceFigures(name string, attempts []attempt, hasAttacks bool) []figure {
	var edges, sure, right float64
	for _, a := range attempts {
		edges, sure, right = edges+float64(a.edges), sure+float64(a.confident), right+float64(a.right)
	}
	if !hasAttacks {
		return []figure{{name: name + ", confident edges", ours: sure, bound: zero}}
	}
	return []figure{
		{name: name + ", share of edges that are confident", ours: sure / max(edges, 1), target: 0.25, bound: noLess},
		{name: name + ", share of those that are right", ours: right / max(sure, 1), target: 0.85, bound: noLess},
	}
}
