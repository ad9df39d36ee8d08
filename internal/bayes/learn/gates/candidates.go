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
		s.admit(parent, child, len(f.candidates))
		if s.alone[child*len(s.nodes)+parent] > 0 {
			f.related |= 1 << len(f.candidates)
		}
		f.candidates = append(f.candidates, parent)
	}
}

// shortlist ranks each node's possible parents by what they tell of it alone.
func (s *search) shortlist() {
	n := len(s.nodes)
	s.alone = make([]float32, n*n)
	for child := range n {
		base := s.Scorer.Score(child, nil)
		for parent := range child {
			s.stop.Check()
			s.scratch = append(s.scratch[:0], parent)
			gain := float32(s.Scorer.Score(child, s.scratch) - base)
			s.alone[child*n+parent], s.alone[parent*n+child] = gain, gain
		}
	}
	s.pools = make([][]int, n)
	for child := range n {
		s.stop.Check()
		pool, gain := s.scratch[:0], s.alone[child*n:]
		for parent := range n {
			if s.eligible(parent, child) {
				pool = append(pool, parent)
				gain[parent] += float32(s.LogPrior(parent, child))
			}
		}
		slices.SortFunc(pool, func(a, b int) int { return cmp.Or(cmp.Compare(gain[b], gain[a]), a-b) })
		s.scratch, s.pools[child] = pool, slices.Clone(pool[:min(len(pool), poolSize)])
		for _, parent := range pool[:min(len(pool), firstCandidates)] {
			s.enlist(parent, child)
		}
	}
}

// recruit enlists the nodes that would add most to each node's best parents, and
// makes each of those parents a possible child, so that its edge can turn.
func (s *search) recruit() {
	type recruit struct {
		node  int
		score float64
	}
	for child := range s.nodes {
		s.stop.Check()
		f := &s.nodes[child]
		best := f.list[f.best(s.allowed[child])]
		parents := f.parents(nil, best.mask)
		for _, parent := range parents {
			s.enlist(child, parent)
			for _, other := range parents {
				s.enlist(other, parent)
			}
		}
		if len(parents) >= s.limit(child) || slices.Contains(f.recruited, best.mask) {
			continue
		}
		var found []recruit
		parents = append(parents, 0)
		for _, other := range s.pools[child] {
			if !slices.Contains(f.candidates, other) {
				parents[len(parents)-1] = other
				if score := f.posterior(parents); score > best.score-recruitMargin {
					found = append(found, recruit{other, score})
				}
			}
		}
		slices.SortStableFunc(found, func(a, b recruit) int { return cmp.Compare(b.score, a.score) })
		if len(found) <= recruitsPerRound {
			f.recruited = append(f.recruited, best.mask)
		}
		for _, r := range found[:min(len(found), recruitsPerRound)] {
			s.enlist(r.node, child)
			s.enlist(child, r.node)
		}
	}
}
