package gates

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"
)

// negligible is how far below the best a family's score may lie and still count.
const negligible = 5.5

// family is a set of parents, as a mask over a node's candidates, with its score.
type family struct {
	mask  uint64
	score float64
	// tried marks the candidates that were added to it or dropped from it.
	tried uint64
}

// scored is what is known of a family.
type scored struct {
	score  float64
	listed bool
}

// families holds the parent sets of one node that have been scored. It grows on
// demand, around the sets that are best under the orders that the search meets.
type families struct {
	*search
	*desk
	rng                  *rand.Rand
	node                 int
	required, candidates []int
	known                map[uint64]scored
	// list holds the families that may matter under some order, best first.
	list []family
	// related marks the candidates that, alone, tell something of the node.
	related uint64
	// recruited holds the families to which the whole pool has been offered.
	recruited []uint64
	// grown tells that the list has changed since the chains rated it.
	grown bool
}

// begin forgets every score, and lists the family of the required parents.
func (f *families) begin() {
	f.known, f.list, f.recruited = map[uint64]scored{}, nil, nil
	f.consider(0, f.required, math.Inf(-1))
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
	score := f.Score(f.node, parents) + f.prior.anywhere[len(parents)-len(f.required)]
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
		f.list = slices.Insert(f.list, at, family{mask: mask, score: entry.score})
		entry.listed, f.grown = true, true
	} else if ok {
		return
	}
	f.known[mask] = entry
}

// expand scores the families that differ from one in the list by an allowed
// candidate, and reports whether any had not been tried.
func (f *families) expand(index int, allowed uint64) bool {
	entry := f.list[index]
	mask, untried := entry.mask, allowed&^entry.tried
	if untried == 0 {
		return false
	}
	f.list[index].tried |= untried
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

// first returns the index of the best listed family within allowed.
func (f *families) first(allowed uint64) (index int) {
	for f.list[index].mask&^allowed != 0 {
		index++
	}
	return index
}

// best returns the same, after growing and shrinking that family until no single change helps.
func (f *families) best(allowed uint64) int {
	for {
		i := f.first(allowed)
		f.work += 10 + i/2
		if !f.expand(i, allowed) {
			return i
		}
	}
}

// weigh calls visit with each family within allowed that is not negligible, and its weight relative
// to the first. It returns the log of their summed posterior and the work that took, and changes nothing.
func (f *families) weigh(first int, allowed uint64, visit func(mask uint64, weight float64)) (score float64, work int) {
	top, sum, nearby := f.list[first].score, 0.0, f.prior.nearby[bits.OnesCount64(allowed&f.related)]
	work = 30 + first/2
	for _, other := range f.list[first:] {
		if other.score < top-negligible {
			break
		}
		work++
		if other.mask&^allowed == 0 {
			weight := math.Exp(other.score-top) * nearby[bits.OnesCount64(other.mask&f.related)]
			sum += weight
			work += 15
			if visit != nil {
				visit(other.mask, weight)
			}
		}
	}
	return top + math.Log(sum), work
}

// explore draws a family by its posterior, and scores its neighbours, those that
// swap one parent for another included.
func (f *families) explore(allowed uint64) {
	drawn, sum := uint64(0), 0.0
	_, work := f.weigh(f.best(allowed), allowed, func(mask uint64, weight float64) {
		if sum += weight; f.rng.Float64()*sum < weight {
			drawn = mask
		}
	})
	f.work += work
	f.expand(f.index(drawn), allowed)
	for rest := drawn; rest != 0; rest &= rest - 1 {
		f.expand(f.index(drawn&^(rest&-rest)), allowed)
	}
}

// index finds a listed family.
func (f *families) index(mask uint64) int {
	score := f.known[mask].score
	at := sort.Search(len(f.list), func(i int) bool { return f.list[i].score <= score })
	for f.list[at].mask != mask {
		at++
	}
	return at
}
