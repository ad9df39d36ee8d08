package gates

import (
	"math"
	"math/bits"
	"slices"
	"sort"
)

// negligible is how far below the best a family's score may lie and still count.
const negligible = 5.5

// family is a set of parents, as a mask over a node's candidates, with its score.
type family struct {
	mask  uint64
	score float64
}

// scored is what is known of a family.
type scored struct {
	score float64
	// tried marks the candidates that were added to it or dropped from it.
	tried  uint64
	listed bool
}

// families holds the parent sets of one node that have been scored. It grows on
// demand, around the sets that are best under the orders that the search meets.
type families struct {
	*search
	node                 int
	required, candidates []int
	known                map[uint64]scored
	// list holds the families that may matter under some order, best first.
	list []family
	// related marks the candidates that, alone, tell something of the node.
	related uint64
	// recruited holds the families to which the whole pool has been offered.
	recruited []uint64
	// memo holds recent ratings. One is valid while the list has its length.
	memo [128]struct {
		allowed uint64
		rating  float64
		length  int
	}
}

// parents appends a family's nodes, the required ones included.
func (f *families) parents(dst []int, mask uint64) []int {
	dst = append(dst, f.required...)
	for ; mask != 0; mask &= mask - 1 {
		dst = append(dst, f.candidates[bits.TrailingZeros64(mask)])
	}
	return dst
}

// posterior returns the score of a set of parents with its prior.
func (f *families) posterior(parents []int) float64 {
	f.stop.Check()
	score := f.Scorer.Score(f.node, parents) + f.prior.anywhere[len(parents)-len(f.required)]
	for _, parent := range parents[len(f.required):] {
		score += f.LogPrior(parent, f.node)
	}
	return score
}

// consider scores a family, and lists it if its score is above floor.
func (f *families) consider(mask uint64, parents []int, floor float64) {
	entry, ok := f.known[mask]
	if !ok {
		entry.score = f.posterior(parents)
	}
	f.work += 80
	if !entry.listed && entry.score >= floor {
		at := sort.Search(len(f.list), func(i int) bool { return f.list[i].score < entry.score })
		f.list = slices.Insert(f.list, at, family{mask, entry.score})
		entry.listed = true
	} else if ok {
		return
	}
	f.known[mask] = entry
}

// expand scores the families that differ from one by an allowed candidate, and
// reports whether any had not been tried.
func (f *families) expand(mask, allowed uint64) bool {
	entry := f.known[mask]
	untried := allowed &^ entry.tried
	if untried == 0 {
		return false
	}
	entry.tried |= untried
	f.known[mask] = entry
	if f.scratch = f.parents(f.scratch[:0], mask); len(f.scratch) < f.limit(f.node) {
		f.scratch = append(f.scratch, 0)
		for rest := untried &^ mask; rest != 0; rest &= rest - 1 {
			f.scratch[len(f.scratch)-1] = f.candidates[bits.TrailingZeros64(rest)]
			f.consider(mask|rest&-rest, f.scratch, entry.score-negligible)
		}
	}
	for rest := untried & mask; rest != 0; rest &= rest - 1 {
		smaller := mask &^ (rest & -rest)
		f.scratch = f.parents(f.scratch[:0], smaller)
		f.consider(smaller, f.scratch, math.Inf(-1))
	}
	return true
}

// best returns the index in the list of the best family within allowed, after
// growing and shrinking it until no single change helps.
func (f *families) best(allowed uint64) int {
	for {
		i := 0
		for f.list[i].mask&^allowed != 0 {
			i++
		}
		f.work += 30 + i/2
		if !f.expand(f.list[i].mask, allowed) {
			return i
		}
	}
}

// weigh calls visit with each family within allowed that is not negligible, and
// its weight relative to the best. It returns the log of their summed posterior.
func (f *families) weigh(allowed uint64, visit func(mask uint64, weight float64)) float64 {
	rest := f.list[f.best(allowed):]
	top, sum, nearby := rest[0].score, 0.0, f.prior.nearby[bits.OnesCount64(allowed&f.related)]
	for _, other := range rest {
		if other.score < top-negligible {
			break
		}
		f.work++
		if other.mask&^allowed == 0 {
			weight := math.Exp(other.score-top) * nearby[bits.OnesCount64(other.mask&f.related)]
			sum += weight
			f.work += 15
			if visit != nil {
				visit(other.mask, weight)
			}
		}
	}
	return top + math.Log(sum)
}

// rate returns the log posterior summed over the families within allowed.
func (f *families) rate(allowed uint64) float64 {
	m := &f.memo[allowed*0x9e3779b97f4a7c15>>57]
	f.work += 25
	if m.allowed != allowed || m.length != len(f.list) {
		m.allowed, m.rating = allowed, f.weigh(allowed, nil)
		m.length = len(f.list)
	}
	return m.rating
}

// explore draws a family by its posterior, and scores its neighbours, those that
// swap one parent for another included.
func (f *families) explore(allowed uint64) {
	drawn, sum := uint64(0), 0.0
	f.weigh(allowed, func(mask uint64, weight float64) {
		if sum += weight; f.rng.Float64()*sum < weight {
			drawn = mask
		}
	})
	f.expand(drawn, allowed)
	for rest := drawn; rest != 0; rest &= rest - 1 {
		f.expand(drawn&^(rest&-rest), allowed)
	}
}
