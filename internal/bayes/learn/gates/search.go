package gates

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"credence/internal/halt"
	"credence/internal/parallel"
	"credence/internal/seed"
)

// FamilyScorer rates a node with a set of parents. A *Scorer is one.
type FamilyScorer interface {
	// Score returns a log marginal likelihood. It must not keep parents.
	Score(child int, parents []int) float64
	// Work returns the work done so far, in units of about a nanosecond. It is
	// a count that depends only on the families scored, so that results do not
	// depend on the machine or on its threads.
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
	// NewScorer is called once for each thread.
	NewScorer func() FamilyScorer
	// Start lists every node once, with required parents before their children.
	// If Fixed is set, no other order is tried, and Allowed must keep to this one.
	Start []int
	Fixed bool
	// Effort is the work to spend, in the scorer's units. A first climb to a
	// local optimum is made whatever it costs.
	Effort int
}

// The schedule. After some greedy climbs, the effort is shared among rounds, in each
// of which the chains start from the best order so far, cool from a high temperature and then sample.
const (
	chains       = 2
	maxClimbs    = 8
	maxRounds    = 3
	heat         = 8.0
	coolingShare = 0.5
	// sweepsPerRound is about the fewest sweeps that make a round worth its heating.
	sweepsPerRound = 25.0
)

// minSharedEffort is the effort below which waking another thread for each sweep costs more than it saves.
const minSharedEffort = 50_000_000

// search alternates two steps, each of which threads share: the chains move, and then the nodes score
// the families that the chains missed. No step's outcome depends on who takes which part.
type search struct {
	Problem
	ctx    context.Context
	stop   halt.Signal
	nodes  []families
	chains []*chain
	desks  []*desk
	// alone holds, for each pair, what one node adds to the score of the other
	// as its only parent, and pools each node's best by that measure.
	alone []float32
	pools [][]int
	prior *parentPrior
	rng   *rand.Rand
	// before is the work that does not count against the effort.
	before int
}

// desk is what one thread scores with.
type desk struct {
	FamilyScorer
	scratch []int
	work    int
	_       cpu.CacheLinePad
}

// Search samples orders of the nodes, and averages over the parent sets that
// each order permits (Friedman and Koller, 2003).
func Search(ctx context.Context, p Problem) (_ *Posterior, err error) {
	defer halt.Catch(&err)
	s := newSearch(ctx, p)
	s.shortlist()
	return s.anneal(), nil
}

// Revise goes on from the best order, with half the effort again, after the scores of some nodes have changed.
func (p *Posterior) Revise(changed []bool) (_ *Posterior, err error) {
	defer halt.Catch(&err)
	s := p.search
	s.eachNode(func(f *families) {
		if changed[f.node] {
			f.begin()
		}
	})
	s.restart(p.Order)
	s.before, s.Effort = s.worked(), s.Effort/2
	return s.anneal(), nil
}

func newSearch(ctx context.Context, p Problem) *search {
	n, cores := len(p.Start), runtime.GOMAXPROCS(0)
	s := &search{Problem: p, ctx: ctx, stop: halt.On(ctx), nodes: make([]families, n), prior: newParentPrior(n, p.MaxParents)}
	for len(s.desks) == 0 || p.Effort >= minSharedEffort && len(s.desks) < min(cores, cmp.Or(p.Threads, cores)) {
		s.desks = append(s.desks, &desk{FamilyScorer: p.NewScorer()})
	}
	s.rng = seed.Rand(p.Seed, "orders")
	for range chains {
		c := newChain(p.Start, s.nodes, s.branch())
		for node, required := range p.Required {
			for _, parent := range required {
				c.fix(parent, node)
			}
		}
		s.chains = append(s.chains, c)
	}
	for node := range s.nodes {
		s.nodes[node] = families{search: s, node: node, required: p.Required[node], rng: rand.New(s.branch())}
	}
	s.eachNode((*families).begin)
	return s
}

func (s *search) branch() *rand.PCG { return rand.NewPCG(s.rng.Uint64(), s.rng.Uint64()) }

// eachNode shares the nodes among the threads, in stretches, as neighbours share cache lines.
func (s *search) eachNode(work func(*families)) {
	var hired atomic.Int32
	hire := func() *desk { return s.desks[hired.Add(1)-1] }
	n := len(s.nodes)
	stretches := min(n, 16*len(s.desks))
	halt.Raise(parallel.Each(s.ctx, len(s.desks), stretches, hire, func(d *desk, i int) {
		for node := i * n / stretches; node < (i+1)*n/stretches; node++ {
			s.stop.Check()
			s.nodes[node].desk = d
			work(&s.nodes[node])
		}
	}))
}

func (s *search) worked() (work int) {
	for _, d := range s.desks {
		work += d.work + d.Work()
	}
	for _, c := range s.chains {
		work += c.work
	}
	return work
}

// spent returns the share of the effort that has been used.
func (s *search) spent() float64 { return float64(s.worked()-s.before) / float64(max(s.Effort, 1)) }

func (s *search) restart(order []int) {
	for _, c := range s.chains {
		c.reset(order)
	}
}

func (s *search) anneal() *Posterior {
	first := s.chains[:1]
	s.study(first, true)
	for climb := 0; climb < 2 || climb < maxClimbs && s.spent() < 0.5; climb++ {
		s.sweep(first, 0)
		s.sweep(first, 0) // With the families that the first sweep missed.
		s.recruit(first)
	}
	s.restart(first[0].Order)
	begin := s.spent()
	runs := s.sample(begin)
	sweepCost := (s.spent() - begin) / minSweeps
	rounds := min(int((1-s.spent())/sweepCost/sweepsPerRound), maxRounds)
	if rounds < 1 || s.Fixed { // What effort is left goes into one round, without heat.
		return s.posterior(s.round(1, 1))
	}
	for ; rounds > 0; rounds-- {
		s.restart(slices.MaxFunc(runs, compareRuns).last)
		runs = append(runs, s.round(heat, s.spent()+(1-s.spent())/float64(rounds))...)
	}
	return s.posterior(runs)
}

// round cools from a temperature to 1, and samples until a share of the effort is spent.
func (s *search) round(temperature, end float64) []*run {
	begin := s.spent()
	cooled := begin + coolingShare*(end-begin)
	for at := begin; at < cooled; at = s.spent() {
		s.sweep(s.chains, math.Pow(temperature, (cooled-at)/(cooled-begin)))
	}
	if begin < end {
		s.sweep(s.chains, 1)
		s.recruit(s.chains)
		s.sweep(s.chains, 1)
	}
	return s.sample(end)
}

func (s *search) sweep(chains []*chain, temperature float64) {
	if !s.Fixed {
		halt.Raise(parallel.Each(s.ctx, len(s.desks), len(chains), func() halt.Signal { return s.stop }, func(stop halt.Signal, i int) {
			chains[i].sweep(stop, temperature)
		}))
	}
	s.study(chains, temperature <= 1)
}

// study scores the families that the chains missed, and if it explores, those around where they stand.
func (s *search) study(chains []*chain, explore bool) {
	s.eachNode(func(f *families) {
		for _, c := range chains {
			for _, allowed := range c.wishes[f.node] {
				f.best(allowed)
			}
			c.wishes[f.node] = c.wishes[f.node][:0]
			if f.work += 300; explore {
				f.explore(c.allowed[f.node])
			}
		}
		if f.grown {
			for _, c := range s.chains {
				c.forget(f.node)
			}
			f.grown = false
		}
	})
}
