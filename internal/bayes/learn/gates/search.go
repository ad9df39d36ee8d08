package gates

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"credence/internal/halt"
	"credence/internal/seed"
)

// FamilyScorer rates a node with a set of parents. A *Scorer is one.
type FamilyScorer interface {
	// Score returns a log marginal likelihood. It must not keep parents.
	Score(child int, parents []int) float64
	// Work returns the work done so far, in units of about a nanosecond. It is
	// a count, so that results do not depend on the machine.
	Work() int
}

// Terms are what the user asks of a search for gates, whatever it reads.
type Terms struct {
	// Names names the nodes.
	Names []string
	// Allowed tells whether an edge may be there, and LogPrior its log odds beyond
	// those of any other. Both are called from several threads.
	Allowed  func(from, to int) bool
	LogPrior func(from, to int) float64
	// Required holds each node's parents that must be there, without a cycle.
	// MaxParents bounds its parents, unless more are required.
	Required   [][]int
	MaxParents int
	// Unseen counts, by node, the required parents that are not among Names, such as
	// those in another part. They count toward MaxParents.
	Unseen map[int]int
	// Threads bounds the threads; 0 means one per core.
	Threads int
	Seed    uint64
}

func (t *Terms) limit(node int) int { return t.MaxParents - t.Unseen[node] }

// Free returns the terms that allow every edge, and favour none.
func Free(names []string, maxParents int) Terms {
	return Terms{
		Names: names, Required: make([][]int, len(names)), MaxParents: maxParents,
		Allowed: func(from, to int) bool { return from != to }, LogPrior: func(int, int) float64 { return 0 },
	}
}

// Problem is what Search is given.
type Problem struct {
	Terms
	Scorer FamilyScorer
	// Start lists every node once, with required parents before their children.
	// If Fixed is set, no other order is tried, and Allowed must keep to this one.
	Start []int
	Fixed bool
	// Effort is the work to spend, in the scorer's units. A first climb to a
	// local optimum is made whatever it costs.
	Effort int
}

// The schedule. After some greedy climbs, the effort is shared among runs, each
// of which cools from a high temperature and then samples.
const (
	maxClimbs    = 8
	maxRuns      = 6
	heat         = 8.0
	coolingShare = 0.5
	// sweepsPerRun is about the fewest sweeps that make a run worth its heating.
	sweepsPerRun = 25.0
	// hopelessLoss is the loss at which a node is moved no further.
	hopelessLoss = 25.0
)

type search struct {
	Problem
	*Ordering
	stop  halt.Signal
	nodes []families
	// alone holds, for each pair, what one node adds to the score of the other
	// as its only parent, and pools each node's best by that measure.
	alone   []float32
	pools   [][]int
	prior   *parentPrior
	rng     *rand.Rand
	scratch []int
	work    int
}

// Search samples orders of the nodes, and averages over the parent sets that
// each order permits (Friedman and Koller, 2003).
func Search(ctx context.Context, p Problem) (_ *Posterior, err error) {
	defer halt.Catch(&err)
	s := newSearch(halt.On(ctx), p)
	s.shortlist()
	for round := 0; round < 2 || round < maxClimbs && s.spent() < 0.5; round++ {
		s.sweep(0)
		s.recruit()
	}
	begin := s.spent()
	runs := []*run{s.sample(begin)}
	sweepCost := (s.spent() - begin) / minSweeps
	count := min(int((1-s.spent())/sweepCost/sweepsPerRun), maxRuns)
	if count < 1 || s.Fixed { // What effort is left goes into one run, without heat.
		return s.posterior([]*run{s.run(1, 1)}), nil
	}
	for ; count > 0; count-- {
		s.reset(slices.MaxFunc(runs, compareRuns).last)
		runs = append(runs, s.run(heat, s.spent()+(1-s.spent())/float64(count)))
	}
	return s.posterior(runs), nil
}

func newSearch(stop halt.Signal, p Problem) *search {
	n := len(p.Start)
	s := &search{
		Problem: p, stop: stop, nodes: make([]families, n), prior: newParentPrior(n, p.MaxParents),
		rng: seed.Rand(p.Seed, "orders"), work: -p.Scorer.Work(),
	}
	s.Ordering = NewOrdering(slices.Clone(p.Start), nil, func(node int, allowed uint64) float64 { return s.nodes[node].rate(allowed) })
	s.hopeless = hopelessLoss
	for node := range s.nodes {
		f := &s.nodes[node]
		f.search, f.node, f.required, f.known = s, node, p.Required[node], map[uint64]scored{}
		for _, parent := range f.required {
			s.fix(parent, node)
		}
		f.consider(0, f.required, math.Inf(-1))
	}
	return s
}

// spent returns the share of the effort that has been used.
func (s *search) spent() float64 { return float64(s.work+s.Scorer.Work()) / float64(max(s.Effort, 1)) }

// run cools from a temperature to 1, and samples until a share of the effort is spent.
func (s *search) run(temperature, end float64) *run {
	begin := s.spent()
	cooled := begin + coolingShare*(end-begin)
	for at := begin; at < cooled; at = s.spent() {
		s.sweep(math.Pow(temperature, (cooled-at)/(cooled-begin)))
	}
	if begin < end {
		s.sweep(1)
		s.recruit()
		s.sweep(1)
	}
	return s.sample(end)
}

// sweep resamples every node's place. At a temperature of 1 that leaves the
// posterior unchanged; at 0 each node takes its best place.
func (s *search) sweep(temperature float64) {
	for node := range s.nodes {
		s.stop.Check()
		switch {
		case s.Fixed:
		case temperature == 0:
			s.improve(node)
		default:
			s.resample(node, temperature, s.rng)
		}
		if s.work += 300; temperature <= 1 {
			s.nodes[node].explore(s.allowed[node])
		}
	}
}
