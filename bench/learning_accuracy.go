//go:build linux && bench

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"credence/internal/bayes"
	"credence/internal/seed"
)

// accuracySuite sets the default learner against every peer that needs no order.
type accuracySuite struct {
	name string
	// shapes holds clusters and nodes per cluster.
	shapes  [][2]int
	rows    int
	flipped float64
	// shdRatio and seconds are the targets.
	shdRatio, seconds float64
}

func cleanSuite(ctx context.Context, s *session) report {
	return accuracySuite{name: "clean", shapes: [][2]int{{1, 10}, {1, 20}, {2, 10}, {5, 10}}, rows: 1000, shdRatio: 0.5, seconds: 0.2}.run(ctx, s)
}

func noisySuite(ctx context.Context, s *session) report {
	return accuracySuite{name: "noisy", shapes: [][2]int{{2, 10}}, rows: 2000, flipped: 0.03, shdRatio: 0.6, seconds: 4}.run(ctx, s)
}

func (a accuracySuite) cases(s *session) []learningCase {
	rng := seed.Rand(s.seed, a.name)
	var cases []learningCase
	for _, shape := range sized(s, a.shapes, a.shapes[:1]) {
		for _, maxParents := range sized(s, []int{2, 3, 4, 5}, []int{2, 3}) {
			for range sized(s, 5, 1) {
				c := s.attackCase(bayes.Shape{Clusters: shape[0], Nodes: shape[1], MaxParents: maxParents}, a.rows, a.flipped, rng)
				cases = append(cases, c)
			}
		}
	}
	return cases
}

func (a accuracySuite) run(ctx context.Context, s *session) report {
	cases := a.cases(s)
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
	figures[0].target = a.shdRatio
	slowest := slices.MaxFunc(ours, func(a, b attempt) int { return cmp.Compare(a.seconds, b.seconds) })
	edges := mean(cases, func(c learningCase) int { return len(c.truth.Edges()) })
	return report{
		setting:  fmt.Sprintf("%d graphs with %s edges on average, and %d rows of each.", len(cases), number(edges), a.rows),
		figures:  append(figures, figure{name: "Slowest case, seconds", ours: slowest.seconds, target: a.seconds}),
		packages: learningPackages,
	}
}
