package timed

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
)

// lean is the log odds that a node comes before another.
type lean struct {
	other   int
	logOdds float64
}

// ranking is an order of the nodes, causes first, and others that are plausible.
type ranking struct {
	// place holds each node's place in the best order, and drawn its places in the others.
	place []int
	drawn [][]int32
}

// sureness returns the share of the orders that agree with the best one on a pair.
func (r ranking) sureness(first, second int) float64 {
	agree := 0
	for _, place := range r.drawn {
		if place[first] < place[second] {
			agree++
		}
	}
	return float64(agree) / float64(len(r.drawn))
}

// openingOdds returns the log odds that a node's step is the first of its run.
func (m *model) openingOdds(node int) float64 {
	m.stop.Check()
	count := 0.0
	for _, at := range m.sightings[node] {
		r := &m.runs[at.run]
		ties := slices.IndexFunc(r.steps, func(s step) bool { return s.At > r.steps[0].At })
		if ties < 0 {
			ties = len(r.steps)
		}
		if int(at.step) < ties {
			count += r.copies / float64(ties)
		}
	}
	return math.Log((count + 1) / (m.steps[node] - count + 1))
}

// leans weighs the two directions of each pair that the forward search met, by
// their evidence. Where alerts recur, each soon follows the other and both have
// some. The node then also leads that more often comes first, and that more often
// needs no cause. All is tempered, as real alerts repeat each other more than the
// model allows.
func (m *model) leans(forward map[bayes.Edge]tally) [][]lean {
	const slightEvidence, fewMeetings, alwaysFirst, certain = 2, 5, 2, 1000
	evidenceWeight, timeWeight, openingWeight := 2.0, 0.0, 1.0
	if m.recurring {
		timeWeight, openingWeight = 2, 3
	}
	opening, leans := lists.Map(bayes.Indices(len(m.families)), m.openingOdds), make([][]lean, len(m.families))
	for _, e := range slices.SortedFunc(maps.Keys(forward), func(a, b bayes.Edge) int { return cmp.Or(a.From-b.From, a.To-b.To) }) {
		there := forward[e]
		back, both := forward[bayes.Edge{From: e.To, To: e.From}]
		if both && e.From > e.To {
			continue
		}
		joined, met := max(there.probability, back.probability), m.meetings(e.From, e.To)
		logOdds := evidenceWeight*math.Log((there.evidence+slightEvidence)/(back.evidence+slightEvidence)) +
			timeWeight*float64(met.after-met.before)/float64(met.after+met.with+met.before+fewMeetings) +
			openingWeight*joined*(opening[e.From]-opening[e.To])
		// The members of an AND gate may add nothing to an OR, but they always come first.
		if !m.recurring && met.isOrdered() {
			logOdds += alwaysFirst
		} else if !m.recurring && (meetings{met.before, met.with, met.after}).isOrdered() {
			logOdds -= alwaysFirst
		}
		if !m.Allowed(e.To, e.From) {
			logOdds = certain * joined
		}
		leans[e.From], leans[e.To] = append(leans[e.From], lean{e.To, logOdds}), append(leans[e.To], lean{e.From, -logOdds})
	}
	return leans
}

// rank draws orders by Gibbs steps, after cooling from a high temperature.
func (m *model) rank(forward map[bayes.Edge]tally) (r ranking) {
	const hottest, frozen, maxSweeps, minSweeps, work = 8, 0.01, 200, 10, 2e7
	n := len(m.families)
	s := sorter{stop: m.stop, leans: m.leans(forward), order: bayes.Indices(n), logOdds: make([]float64, n), rng: seed.Rand(m.Seed, "order")}
	sweeps := min(max(work/(n*n), minSweeps), maxSweeps)
	for i := range sweeps {
		s.sweep(max(1, hottest*(1-float64(i)/float64(sweeps))))
	}
	sums := make([]int, n)
	for range sweeps {
		s.sweep(1)
		place := make([]int32, n)
		for i, node := range s.order {
			place[node], sums[node] = int32(i), sums[node]+i
		}
		r.drawn = append(r.drawn, place)
	}
	slices.SortStableFunc(s.order, func(a, b int) int { return sums[a] - sums[b] })
	for range 3 {
		s.sweep(frozen)
	}
	r.place = bayes.Places(s.order)
	return r
}

type sorter struct {
	stop    halt.Signal
	leans   [][]lean
	order   []int
	logOdds []float64
	rng     *rand.Rand
}

// sweep moves each node that has a lean to a place drawn by the Gumbel trick.
func (s *sorter) sweep(heat float64) {
	for node, leans := range s.leans {
		if len(leans) == 0 {
			continue
		}
		s.stop.Check()
		s.order = slices.DeleteFunc(s.order, func(other int) bool { return other == node })
		clear(s.logOdds)
		for _, l := range leans {
			s.logOdds[l.other] = l.logOdds
		}
		// Places between two nodes that it leans on are alike, and are drawn as one.
		best, top, score, start := 0, math.Inf(-1), 0.0, 0
		for end := 0; end <= len(s.order); end++ {
			if end < len(s.order) && s.logOdds[s.order[end]] == 0 {
				continue
			}
			places := end - start + 1
			if noisy := score + heat*math.Log(float64(places)/s.rng.ExpFloat64()); noisy > top {
				best, top = start+s.rng.IntN(places), noisy
			}
			if start = end + 1; end < len(s.order) {
				score -= s.logOdds[s.order[end]]
			}
		}
		s.order = slices.Insert(s.order, best, node)
	}
}
