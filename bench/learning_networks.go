//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"

	"credence/internal/format/samplefile"
	"credence/internal/seed"
)

// networksSuite checks that the default learner is no bad choice for data
// that no gates made.
func networksSuite(ctx context.Context, s *session) report {
	rows, draws := sized(s, 5000, 300), sized(s, 3, 1)
	result := report{setting: fmt.Sprintf("%d samples of %d rows from each network.", draws, rows), packages: []string{"r-bnlearn"}}
	cpdagSHD := func(a attempt) int { return a.CPDAGSHD }
	for _, network := range sized(s, []string{"alarm", "insurance", "child", "hepar2"}, []string{"child"}) {
		cases := s.networkCases(ctx, network, rows, draws)
		ours := learnAll(ctx, cases)
		theirs := s.peerLearnAll(ctx, bnlearnTabu, cases)
		result.figures = append(result.figures, figure{
			name: network + ", mean CPDAG SHD", ours: mean(ours, cpdagSHD), peer: bnlearnTabu.title, theirs: mean(theirs, cpdagSHD), target: 1,
		})
	}
	return result
}

// networkCases has bnlearn draw samples from a published network.
func (s *session) networkCases(ctx context.Context, network string, rows, draws int) []learningCase {
	var files []string
	for draw := range draws {
		files = append(files, filepath.Join(s.scratch, fmt.Sprint(network, "-", draw, ".csv")))
	}
	source := filepath.Join("..", "shared", "files", "networks", network+".bif.gz")
	calls := s.peers.run(ctx, peerSeconds, "sample.R", append([]string{source, s.peerSeed(), fmt.Sprint(rows)}, files...)...)
	rng := seed.Rand(s.seed, "networks", network)
	cases := make([]learningCase, draws)
	for i, path := range files {
		samples, _, err := samplefile.ReadSamples(ctx, path, bytes.NewReader(readFile(path)), samplefile.Meaning{})
		check(err)
		truth := graphOf(samples.Names(), calls[0].results)
		cases[i] = s.newCase(truth, samples, rng)
	}
	return cases
}
