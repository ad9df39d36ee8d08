//go:build linux && bench

package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"credence/internal/bayes"
	"credence/internal/format/samplefile"
	"credence/internal/lists"
	"credence/internal/seed"
)

// accuracySuite sets the default learner against every peer that needs no order.
type accuracySuite struct {
	name string
	// shapes holds clusters and nodes per cluster.
	shapes  [][2]int
	rows    int
	flipped float64
	// seeds counts the run's seed and those after it, each of which gives all the cases.
	seeds uint64
	// shdRatio and seconds are the targets.
	shdRatio, seconds float64
}

func cleanSuite(ctx context.Context, s *session) report {
	return accuracySuite{name: "clean", shapes: [][2]int{{1, 10}, {1, 20}, {2, 10}, {5, 10}}, rows: 1000, seeds: 1, shdRatio: 0.45, seconds: 0.2}.run(ctx, s)
}

func noisySuite(ctx context.Context, s *session) report {
	return accuracySuite{name: "noisy", shapes: [][2]int{{2, 10}}, rows: 2000, flipped: 0.03, seeds: 3, shdRatio: 0.55, seconds: 5}.run(ctx, s)
}

func (a accuracySuite) cases(s *session, runSeed uint64) []learningCase {
	rng := seed.Rand(runSeed, a.name)
	var cases []learningCase
	for _, shape := range sized(s, a.shapes, a.shapes[:1]) {
		for _, maxParents := range sized(s, []int{2, 3, 4, 5}, []int{2, 3}) {
			for range sized(s, 5, 1) {
				cases = append(cases, s.attackCase(bayes.Shape{Clusters: shape[0], Nodes: shape[1], MaxParents: maxParents}, a.rows, a.flipped, rng))
			}
		}
	}
	return cases
}

// againstPeers returns the default learner's attempts, and its mean SHD beside each peer's, the best first.
func (s *session) againstPeers(ctx context.Context, cases []learningCase) ([]attempt, []figure) {
	// The peers' times are not reported, so they may run beside ours.
	var ours []attempt
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	group.Go(func() error { return try(func() { ours = learnAll(ctx, cases) }) })
	shd := func(a attempt) int { return a.SHD }
	figures := make([]figure, len(unorderedPeers))
	for i, peer := range unorderedPeers {
		group.Go(func() error {
			return try(func() {
				figures[i] = figure{name: "Mean SHD", peer: peer.title, theirs: mean(s.peerLearnAll(ctx, peer, cases), shd)}
			})
		})
	}
	check(group.Wait())
	for i := range figures {
		figures[i].ours = mean(ours, shd)
	}
	slices.SortStableFunc(figures, func(a, b figure) int { return cmp.Compare(a.theirs, b.theirs) })
	return ours, figures
}

func slowest(attempts []attempt) float64 {
	return slices.Max(lists.Map(attempts, func(a attempt) float64 { return a.seconds }))
}

func (a accuracySuite) run(ctx context.Context, s *session) report {
	var cases []learningCase
	for i := range sized(s, a.seeds, 1) {
		cases = append(cases, a.cases(s, s.seed+i)...)
	}
	ours, figures := s.againstPeers(ctx, cases)
	figures[0].target = a.shdRatio
	edges := mean(cases, func(c learningCase) int { return len(c.truth.Edges()) })
	return report{
		setting:  fmt.Sprintf("%d graphs with %s edges on average, and %d rows of each.", len(cases), number(edges), a.rows),
		figures:  append(figures, figure{name: "Slowest case, seconds", ours: slowest(ours), target: a.seconds}),
		packages: learningPackages,
	}
}

// networksSuite checks that the default learner is no bad choice for data
// that no gates made.
func networksSuite(ctx context.Context, s *session) report {
	rows, draws := sized(s, 5000, 300), sized(s, 3, 1)
	result := report{setting: fmt.Sprintf("%d samples of %d rows from each network.", draws, rows), packages: []string{"r-bnlearn"}}
	cpdagSHD := func(a attempt) int { return int(a.CPDAGSHD) }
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
	calls := s.peers.run(ctx, peerSeconds, "sample.R", append([]string{sharedNetwork(network), s.peerSeed(), fmt.Sprint(rows)}, files...)...)
	rng := seed.Rand(s.seed, "networks", network)
	return lists.Map(files, func(path string) learningCase {
		samples, _, err := samplefile.ReadSamples(ctx, path, bytes.NewReader(readFile(path)), samplefile.Meaning{})
		check(err)
		return s.newCase(graphOf(samples.Names(), calls[0].results), samples, rng)
	})
}
