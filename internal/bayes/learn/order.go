package learn

import (
	"cmp"
	"context"
	"slices"
)

// familyRater gives the best score that a node reaches with parents from some
// of its candidates: bit i of allowed admits its candidate i.
type familyRater func(node int, allowed uint64) float64

// orderSearch improves an order of the nodes by moving one node at a time to
// its best place, as BOSS does (Andrews et al., 2023). A node's parents come
// from its at most 64 candidates, so a move costs the same in any size of graph.
type orderSearch struct {
	order, place []int
	// links holds, for each node, the nodes that are its candidates or have it
	// as one. Only passing one of those changes a score.
	links [][]link
	rate  familyRater
	// allowed marks each node's candidates that stand before it.
	allowed []uint64
}

// link joins a node to other. Mine is other's bit among the node's candidates
// and theirs the node's bit among other's; either may be zero.
type link struct {
	other        int
	mine, theirs uint64
}

func newOrderSearch(start []int, candidates [][]int, rate familyRater) *orderSearch {
	n := len(start)
	s := &orderSearch{order: start, place: make([]int, n), links: make([][]link, n), rate: rate, allowed: make([]uint64, n)}
	for place, node := range start {
		s.place[node] = place
	}
	for node, others := range candidates {
		for i, other := range others {
			l := link{other: other, mine: 1 << i}
			if j := slices.Index(candidates[other], node); j >= 0 {
				l.theirs = 1 << j
			} else {
				s.links[other] = append(s.links[other], link{other: node, theirs: l.mine})
			}
			s.links[node] = append(s.links[node], l)
			if s.place[other] < s.place[node] {
				s.allowed[node] |= l.mine
			}
		}
	}
	return s
}

// climb moves nodes until no move raises the score.
func (s *orderSearch) climb(ctx context.Context) error {
	for moved := true; moved; {
		moved = false
		for node := range s.order {
			if err := ctx.Err(); err != nil {
				return err
			}
			moved = s.improve(node) || moved
		}
	}
	return nil
}

// improve moves a node to its best place, and reports whether that is a new one.
func (s *orderSearch) improve(node int) bool {
	links := s.links[node]
	slices.SortFunc(links, func(a, b link) int { return s.place[a.other] - s.place[b.other] })
	now, _ := slices.BinarySearchFunc(links, s.place[node], func(l link, place int) int { return s.place[l.other] - place })
	own := s.rate(node, s.allowed[node])
	best, bestGain := -1, 0.0
	for _, way := range [2]struct{ first, step int }{{now - 1, -1}, {now, 1}} {
		allowed, othersGain := s.allowed[node], 0.0
		for i := way.first; i >= 0 && i < len(links); i += way.step {
			l := links[i]
			allowed ^= l.mine
			if l.theirs != 0 {
				othersGain += s.rate(l.other, s.allowed[l.other]^l.theirs) - s.rate(l.other, s.allowed[l.other])
			}
			if gain := othersGain + s.rate(node, allowed) - own; gain > bestGain+minGain {
				best, bestGain = i, gain
			}
		}
	}
	if best < 0 {
		return false
	}
	for _, l := range links[min(best, now):max(best+1, now)] {
		s.allowed[node] ^= l.mine
		s.allowed[l.other] ^= l.theirs
	}
	from, to := s.place[node], s.place[links[best].other]
	s.order = slices.Insert(slices.Delete(s.order, from, from+1), to, node)
	for place := min(from, to); place <= max(from, to); place++ {
		s.place[s.order[place]] = place
	}
	return true
}

// byActivity returns the nodes, those most often in their last state first. In
// an attack graph that state is "1", and it grows rarer away from the entries.
func (t *table) byActivity() []int {
	order, activity := make([]int, len(t.columns)), make([]float64, len(t.columns))
	for node, column := range t.columns {
		order[node] = node
		activity[node] = float64(column.states[len(column.states)-1].size) / float64(column.observed)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(activity[b], activity[a]) })
	return order
}
