package gates

import (
	"cmp"
	"slices"
)

// A node's candidate parents are at first those that tell most about it alone.
// Later it recruits from a larger pool those that add to its parents, or nearly.
const (
	firstCandidates  = 20
	poolSize         = 100
	maxCandidates    = 64
	recruitsPerRound = 4
	recruitMargin    = 4.0
)

func (s *search) eligible(parent, child int) bool {
	return s.Allowed(parent, child) && !slices.Contains(s.Required[child], parent)
}

// enlist makes parent a candidate of child, if it may be and there is room.
func (s *search) enlist(parent, child int) {
	f := &s.nodes[child]
	if len(f.candidates) < maxCandidates && s.eligible(parent, child) && !slices.Contains(f.candidates, parent) {
		for _, c := range s.chains {
			c.admit(parent, child, len(f.candidates))
		}
		if s.alone[child*len(s.nodes)+parent] > 0 {
			f.related |= 1 << len(f.candidates)
		}
		f.candidates = append(f.candidates, parent)
	}
}

// shortlist ranks each node's possible parents by what they tell of it alone.
func (s *search) shortlist() {
	n := len(s.nodes)
	s.alone, s.pools = make([]float32, n*n), make([][]int, n)
	s.eachNode(func(f *families) {
		base := f.Score(f.node, nil)
		for parent := range f.node {
			s.stop.Check()
			f.scratch = append(f.scratch[:0], parent)
			gain := float32(f.Score(f.node, f.scratch) - base)
			s.alone[f.node*n+parent], s.alone[parent*n+f.node] = gain, gain
		}
	})
	s.eachNode(func(f *families) {
		pool, gain := f.scratch[:0], s.alone[f.node*n:]
		for parent := range n {
			if s.eligible(parent, f.node) {
				pool = append(pool, parent)
				gain[parent] += float32(s.LogPrior(parent, f.node))
			}
		}
		slices.SortFunc(pool, func(a, b int) int { return cmp.Or(cmp.Compare(gain[b], gain[a]), a-b) })
		f.scratch, s.pools[f.node] = pool, slices.Clone(pool[:min(len(pool), poolSize)])
	})
	for child, pool := range s.pools {
		for _, parent := range pool[:min(len(pool), firstCandidates)] {
			s.enlist(parent, child)
		}
	}
}

// recruit enlists the nodes that would add most to each node's best parents, and
// makes each of those parents a possible child, so that its edge can turn.
func (s *search) recruit(chains []*chain) {
	parents, recruits := make([][]int, len(s.nodes)), make([][]int, len(s.nodes))
	for _, c := range chains {
		s.eachNode(func(f *families) {
			best := f.list[f.best(c.allowed[f.node])]
			parents[f.node], recruits[f.node] = f.parents(nil, best.mask), f.recruits(best)
		})
		for child := range s.nodes {
			s.stop.Check()
			for _, parent := range parents[child] {
				s.enlist(child, parent)
				for _, other := range parents[child] {
					s.enlist(other, parent)
				}
			}
			for _, other := range recruits[child] {
				s.enlist(other, child)
				s.enlist(child, other)
			}
		}
	}
	s.study(chains, true)
}

// recruits returns the few nodes of the pool that add most to a family, or nearly add to it.
func (f *families) recruits(best family) []int {
	parents := append(f.parents(nil, best.mask), 0)
	if len(parents) > f.limit(f.node) || slices.Contains(f.recruited, best.mask) {
		return nil
	}
	var found []int
	scores := map[int]float64{}
	for _, other := range f.pools[f.node] {
		if !slices.Contains(f.candidates, other) {
			parents[len(parents)-1] = other
			if score := f.posterior(parents); score > best.score-recruitMargin {
				found, scores[other] = append(found, other), score
			}
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	if len(found) <= recruitsPerRound {
		f.recruited = append(f.recruited, best.mask)
	}
	return found[:min(len(found), recruitsPerRound)]
}
