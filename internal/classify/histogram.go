package classify

import "math/bits"

// cut separates two ranks that are neighbours among a node's rows.
type cut struct {
	below, above uint32
	// gain is proportional, within a node, to the fall in Gini impurity.
	gain float64
}

// histogram finds a column's best cut without sorting: it counts the rows of
// each rank, then walks the ranks in order. It is all zeros between calls.
type histogram struct {
	// counts has a rank's normal rows in its low half, and attacks in its high.
	counts []uint64
	// used has a bit per rank and usedWords a bit per word of used, so that few
	// rows with many levels cost about as much as the rows.
	used, usedWords []uint64
	present         []uint32
}

// denseLevels is the most levels per row at which walking all the counts is
// faster than marking those in use.
const denseLevels = 8

const (
	oneNormal = 1
	oneAttack = 1 << 32
)

func newHistogram(levels int) histogram {
	return histogram{
		counts:    make([]uint64, levels),
		used:      make([]uint64, levels/64+1),
		usedWords: make([]uint64, levels/4096+1),
		present:   make([]uint32, levels),
	}
}

// bestCut returns the lowest of the column's best cuts if that gains more than
// toBeat, and whether the column varies among the rows at all.
func (h *histogram) bestCut(c *ranking, rows nodeRows, toBeat float64) (best cut, varies bool) {
	var present []uint32
	if len(c.levels) <= denseLevels*(len(rows.normal)+len(rows.attack)) {
		count(h.counts, c.ranks, rows.normal, oneNormal)
		count(h.counts, c.ranks, rows.attack, oneAttack)
		present = h.nonZeroRanks(len(c.levels))
	} else {
		h.countAndMark(c.ranks, rows.normal, oneNormal)
		h.countAndMark(c.ranks, rows.attack, oneAttack)
		present = h.markedRanks(len(c.levels))
	}
	return scan(h.counts, present, int64(len(rows.normal)), int64(len(rows.attack)), toBeat), len(present) > 1
}

func count(counts []uint64, ranks, rows []uint32, one uint64) {
	for _, row := range rows {
		counts[ranks[row]] += one
	}
}

func (h *histogram) nonZeroRanks(levels int) []uint32 {
	present, n := h.present, 0
	for r, rows := range h.counts[:levels] {
		present[n] = uint32(r)
		if rows != 0 {
			n++
		}
	}
	return present[:n]
}

func (h *histogram) countAndMark(ranks, rows []uint32, one uint64) {
	counts, used, usedWords := h.counts, h.used, h.usedWords
	for _, row := range rows {
		r := ranks[row]
		counts[r] += one
		used[r/64] |= 1 << (r % 64)
		usedWords[r/4096] |= 1 << (r / 64 % 64)
	}
}

// markedRanks lists the marked ranks in order, and clears the marks.
func (h *histogram) markedRanks(levels int) []uint32 {
	present, n := h.present, 0
	for i, words := range h.usedWords[:levels/4096+1] {
		h.usedWords[i] = 0
		for ; words != 0; words &= words - 1 {
			word := i*64 + bits.TrailingZeros64(words)
			for marks := h.used[word]; marks != 0; marks &= marks - 1 {
				present[n] = uint32(word*64 + bits.TrailingZeros64(marks))
				n++
			}
			h.used[word] = 0
		}
	}
	return present[:n]
}

// scan tries a cut after each present rank but the last, and clears the counts.
// With two classes, the gain is (aN − nA)² / (left · right), where a of the A
// attacks and n of the N normal rows go left.
func scan(counts []uint64, present []uint32, normals, attacks int64, toBeat float64) cut {
	best := cut{gain: toBeat}
	var left uint64
	last := len(present) - 1
	for i, r := range present[:last] {
		left += counts[r]
		counts[r] = 0
		a, n := int64(left/oneAttack), int64(left%oneAttack)
		skew := float64(a*normals - n*attacks)
		sizes := float64((a + n) * (normals + attacks - a - n))
		// The product spares most cuts the division.
		if skew*skew > best.gain*sizes {
			if gain := skew * skew / sizes; gain > best.gain {
				best = cut{r, present[i+1], gain}
			}
		}
	}
	counts[present[last]] = 0
	return best
}
