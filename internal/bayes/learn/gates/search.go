package gates

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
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

// Problem is what Search is given.
type Problem struct {
	Scorer FamilyScorer
	// Start lists every node once, with required parents before their children.
	// If Fixed is set, no other order is tried.
	Start []int
	Fixed bool
	// MaxParents bounds a node's parents, unless more are required.
	MaxParents int
	// Effort is the work to spend, in the scorer's units. A first climb to a
	// local optimum is made whatever it costs.
	Effort int
	Seed   uint64
	// Allowed, Required and LogPrior are optional. They tell whether an edge may
	// be there, each node's parents that must, and what an edge adds to the score.
	Allowed  func(from, to int) bool
	Required [][]int
	LogPrior func(from, to int) float64
}

// Bounds on a node's candidate parents. It starts with those that tell most
// about it alone, and recruits from a larger pool those that add to its parents.
var (
	firstCandidates = 10
	poolSize        = 100
	maxCandidates   = 64
	Gamma           = 1.0
	Heat            = 8.0
	Hopeless        = 60.0
	Root            = 1.0
	Recruit         = 4.0
	Rounds          = 4
	Burn            = 0.6
	Tau             = 1.0
)

type search struct {
	Problem
	*Ordering
	nodes []families
	pools [][]int
	// sizePrior is the log prior of one set of parents, by its size.
	sizePrior []float64
	rng       *rand.Rand
	scratch   []int
	work      int
}

// Search samples orders of the nodes, and averages over the parent sets that
// each order permits (Friedman and Koller, 2003).
func Search(ctx context.Context, p Problem) (*Posterior, error) {
	n := len(p.Start)
	s := &search{Problem: p, nodes: make([]families, n), rng: seed.Rand(p.Seed, "orders"), work: -p.Scorer.Work()}
	s.Ordering = NewOrdering(slices.Clone(p.Start), nil, func(node int, allowed uint64) float64 { return s.nodes[node].rate(allowed) })
	s.hopeless = Hopeless
	// Each number of parents is equally likely, and so is each set of that size.
	s.sizePrior = make([]float64, p.MaxParents+1)
	for k := 1; k <= p.MaxParents; k++ {
		s.sizePrior[k] = s.sizePrior[k-1] - Gamma*math.Log(float64(max(n-k, k))/float64(k))
	}
	s.sizePrior[0] -= Root
	for node := range s.nodes {
		f := &s.nodes[node]
		f.search, f.node, f.known = s, node, map[uint64]scored{}
		if p.Required != nil {
			f.required = p.Required[node]
		}
		for _, parent := range f.required {
			s.Fix(parent, node)
		}
		f.consider(0, f.required, math.Inf(-1))
	}
	if err := s.shortlist(ctx); err != nil {
		return nil, err
	}
	if err := s.anneal(ctx); err != nil {
		return nil, err
	}
	return s.sample(ctx)
}

// spent returns the share of the effort that has been used.
func (s *search) spent() float64 { return float64(s.work+s.Scorer.Work()) / float64(max(s.Effort, 1)) }

func (s *search) eligible(parent, child int) bool {
	return parent != child && (s.Allowed == nil || s.Allowed(parent, child)) &&
		(!s.Fixed || s.place[parent] < s.place[child]) && !slices.Contains(s.nodes[child].required, parent)
}

// enlist makes parent a candidate of child, if it may be and there is room.
func (s *search) enlist(parent, child int) {
	f := &s.nodes[child]
	if len(f.candidates) < maxCandidates && s.eligible(parent, child) && !slices.Contains(f.candidates, parent) {
		s.admit(parent, child, len(f.candidates))
		f.candidates = append(f.candidates, parent)
	}
}

// shortlist ranks each node's possible parents by what they tell of it alone.
func (s *search) shortlist(ctx context.Context) error {
	n := len(s.nodes)
	gains := make([]float32, n*n)
	for child := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		alone := s.Scorer.Score(child, nil)
		for parent := range child {
			s.scratch = append(s.scratch[:0], parent)
			gain := float32(s.Scorer.Score(child, s.scratch) - alone)
			gains[child*n+parent], gains[parent*n+child] = gain, gain
		}
	}
	s.pools = make([][]int, n)
	for child := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		pool, gain := s.scratch[:0], gains[child*n:]
		for parent := range n {
			if s.eligible(parent, child) {
				pool = append(pool, parent)
				if s.LogPrior != nil {
					gain[parent] += float32(s.LogPrior(parent, child))
				}
			}
		}
		slices.SortFunc(pool, func(a, b int) int { return cmp.Or(cmp.Compare(gain[b], gain[a]), a-b) })
		s.scratch, s.pools[child] = pool, slices.Clone(pool[:min(len(pool), poolSize)])
		for _, parent := range pool[:min(len(pool), firstCandidates)] {
			s.enlist(parent, child)
		}
	}
	return nil
}

// recruit enlists the nodes that would add most to each node's best parents, and
// makes each of those parents a possible child, so that its edge can turn.
func (s *search) recruit(ctx context.Context) error {
	type recruit struct {
		node  int
		score float64
	}
	for child := range s.nodes {
		if err := ctx.Err(); err != nil {
			return err
		}
		f := &s.nodes[child]
		best := f.list[f.best(s.allowed[child])]
		parents := f.parents(nil, best.mask)
		for _, parent := range parents {
			s.enlist(child, parent)
			for _, other := range parents {
				s.enlist(other, parent)
			}
		}
		if len(parents) >= s.MaxParents || slices.Contains(f.recruited, best.mask) {
			continue
		}
		var found []recruit
		parents = append(parents, 0)
		for _, other := range s.pools[child] {
			if !slices.Contains(f.candidates, other) {
				parents[len(parents)-1] = other
				if score := f.posterior(parents); score > best.score-Recruit {
					found = append(found, recruit{other, score})
				}
			}
		}
		slices.SortStableFunc(found, func(a, b recruit) int { return cmp.Compare(b.score, a.score) })
		if len(found) <= 4 {
			f.recruited = append(f.recruited, best.mask)
		}
		for _, r := range found[:min(len(found), 4)] {
			s.enlist(r.node, child)
			s.enlist(child, r.node)
		}
	}
	return nil
}

// sweep resamples every node's place. At a temperature of 1 that leaves the
// posterior unchanged; at 0 each node takes its best place.
func (s *search) sweep(ctx context.Context, temperature float64) error {
	for node := range s.nodes {
		if err := ctx.Err(); err != nil {
			return err
		}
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
	return nil
}

func (s *search) total() float64 {
	sum := 0.0
	for node, allowed := range s.allowed {
		sum += s.rate(node, allowed)
	}
	return sum
}

// anneal finds a good order, and the candidates that go with it.
func (s *search) anneal(ctx context.Context) error {
	for range 3 {
		if err := cmp.Or(s.recruit(ctx), s.sweep(ctx, 0)); err != nil {
			return err
		}
	}
	for round := range Rounds {
		begin, end := s.spent(), Burn*float64(round+1)/float64(Rounds)
		if begin >= end {
			continue
		}
		before := slices.Clone(s.Order)
		for at := begin; at < end; at = s.spent() {
			if err := s.sweep(ctx, math.Pow(Heat, (end-at)/(end-begin))); err != nil {
				return err
			}
		}
		if err := cmp.Or(s.sweep(ctx, 1), s.recruit(ctx), s.sweep(ctx, 0)); err != nil {
			return err
		}
		after, score := slices.Clone(s.Order), s.total()
		if s.reset(before); s.total() < score {
			s.reset(after)
		}
	}
	return nil
}

// sample averages the edges over the orders that the remaining effort visits.
func (s *search) sample(ctx context.Context) (*Posterior, error) {
	p := &Posterior{Best: make([][]int, len(s.nodes)), Score: math.Inf(-1)}
	sums, sweeps := make([][64]float64, len(s.nodes)), 0
	masks := make([]uint64, len(s.nodes))
	for ; sweeps < 3 || s.spent() < 1; sweeps++ {
		if err := s.sweep(ctx, Tau); err != nil {
			return nil, err
		}
		score := 0.0
		for node, allowed := range s.allowed {
			f := &s.nodes[node]
			var weights [64]float64
			total := 0.0
			f.weigh(allowed, func(mask uint64, weight float64) {
				for total += weight; mask != 0; mask &= mask - 1 {
					weights[bits.TrailingZeros64(mask)] += weight
				}
			})
			for i := range f.candidates {
				sums[node][i] += weights[i] / total
			}
			best := f.list[f.best(allowed)]
			masks[node], score = best.mask, score+best.score
		}
		if score > p.Score || sweeps == 0 {
			p.Score, p.Order = score, slices.Clone(s.Order)
			for node, mask := range masks {
				p.Best[node] = s.nodes[node].parents(nil, mask)
			}
		}
	}
	for node := range s.nodes {
		for _, parent := range s.nodes[node].required {
			p.Edges = append(p.Edges, Belief{bayes.Edge{From: parent, To: node}, 1})
		}
		for i, parent := range s.nodes[node].candidates {
			if probability := sums[node][i] / float64(sweeps); probability >= minProbability {
				p.Edges = append(p.Edges, Belief{bayes.Edge{From: parent, To: node}, min(probability, 1)})
			}
		}
	}
	slices.SortStableFunc(p.Edges, func(a, b Belief) int { return cmp.Compare(b.Probability, a.Probability) })
	return p, nil
}
