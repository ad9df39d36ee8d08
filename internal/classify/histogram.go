package classify

import (
	"math"
	"math/bits"
)

// tally counts normal rows in its low half, and attacks in its high.
type tally uint64

const (
	oneNormal tally = 1
	oneAttack tally = 1 << 32
)

func (t tally) classes() (normals, attacks int64) { return int64(t % oneAttack), int64(t / oneAttack) }

// gain returns, as a fraction, the gain of sending left a part of the rows. With
// two classes it is (aN − nA)² / (left · right), where a of the A attacks and n
// of the N normal rows go left.
func (t tally) gain(left tally) (numerator, denominator float64) {
	normals, attacks := t.classes()
	n, a := left.classes()
	skew := float64(a*normals - n*attacks)
	return skew * skew, float64((a + n) * (normals + attacks - a - n))
}

// beats reports whether sending left a part of the rows gains more than toBeat.
func (t tally) beats(left tally, toBeat float64) bool {
	numerator, denominator := t.gain(left)
	return numerator > toBeat*denominator
}

// weighted is a row of a table, with its label and how often it counts.
type weighted struct {
	tally tally
	row   uint32
}

// cut separates two ranks that are neighbours among a node's rows.
type cut struct {
	below, above uint32
	left         tally
	// gain is proportional, within a node, to the fall in Gini impurity.
	gain float64
}

// stretch is the rows of a node that have the ranks from low to before high.
type stretch struct {
	rows      []weighted
	low, high uint32
	// before counts the node's rows of lower ranks.
	before tally
}

// histogram finds a column's best cut without sorting: it counts the rows of
// each rank, then walks the ranks in order. It is all zeros between calls.
// The loops over rows are kept from inlining, which would cost them registers.
type histogram struct {
	counts []tally
	// used has a bit per rank and usedWords a bit per word of used, so that few
	// rows with many levels cost about as much as the rows.
	used, usedWords []uint64
	present         []uint32
	narrowed        []weighted
}

const (
	// denseLevels is the most levels per row at which walking all the counts is
	// faster than marking those in use.
	denseLevels = 4
	// Among fewer rows than this a feature is often constant, or has few of its ranks.
	fewRows = 32
	// Narrowing pays from this many rows, and this many levels to a bin.
	narrowRows, narrowShift = 48, 4
)

func newHistogram(levels, rows int) histogram {
	return histogram{
		counts:    make([]tally, levels),
		used:      make([]uint64, levels/64+1),
		usedWords: make([]uint64, levels/4096+1),
		present:   make([]uint32, levels),
		narrowed:  make([]weighted, rows),
	}
}

// bestCut returns the lowest of the column's best cuts if that gains more than
// toBeat, and whether the column varies among the rows at all.
func (h *histogram) bestCut(c *ranking, rows []weighted, total tally, toBeat float64) (best cut, varies bool) {
	if len(c.levels) == 1 {
		return cut{gain: toBeat}, false
	}
	s := stretch{rows: rows, high: uint32(len(c.levels))}
	// There are about twice as many bins as the root of the number of rows.
	shift := bits.Len32(s.high) - bits.Len(uint(len(rows)))/2 - 2
	if len(rows) < fewRows {
		s.low, s.high = rankRange(c.ranks, rows)
		// Nothing beats a cut that parts the classes.
		if normals, attacks := total.classes(); s.high-s.low == 1 || toBeat >= float64(normals*attacks) {
			return cut{gain: toBeat}, s.high-s.low > 1
		}
	} else if len(rows) >= narrowRows && shift >= narrowShift {
		if s = h.narrow(c.ranks, s, uint(shift), total, toBeat); len(s.rows) == 0 {
			return cut{gain: toBeat}, true
		}
	}
	var present []uint32
	if int(s.high-s.low) <= denseLevels*len(s.rows) {
		count(h.counts, c.ranks, s.rows, 0)
		present = h.nonZeroRanks(s.low, s.high)
	} else {
		h.countAndMark(c.ranks, s.rows)
		present = h.markedRanks(s.low, s.high)
	}
	at, left, gain := scan(h.counts, present, s.before, total, toBeat)
	return cut{present[max(at, 0)], present[at+1], left, gain}, len(present) > 1 || len(s.rows) < len(rows)
}

// rankRange returns the rows' least rank, and the one after their greatest.
//
//go:noinline
func rankRange(ranks []uint32, rows []weighted) (low, high uint32) {
	low = math.MaxUint32
	for _, w := range rows {
		low, high = min(low, ranks[w.row]), max(high, ranks[w.row])
	}
	return low, high + 1
}

// narrow counts all of a node's rows in bins of 2^shift ranks, and returns the
// stretch outside which no cut can be the best. The gain is convex in the two
// counts that go left, so within a bin it is at most that of sending left none
// of the bin, all of it, or just one of its classes.
func (h *histogram) narrow(ranks []uint32, all stretch, shift uint, total tally, toBeat float64) stretch {
	bins := h.counts[:(all.high-1)>>shift+1]
	defer clear(bins)
	count(bins, ranks, all.rows, shift)
	present := h.nonZeroRanks(0, uint32(len(bins)))
	var left tally
	for _, bin := range present {
		left += bins[bin]
		if numerator, denominator := total.gain(left); numerator > toBeat*denominator {
			toBeat = numerator / denominator
		}
	}
	if len(present) == 1 || toBeat <= 0 {
		return all
	}
	toBeat *= 1 - 1e-9 // keeps ties, however they round
	var s stretch
	left = 0
	previous := false
	for _, bin := range present {
		rows := bins[bin]
		next := total.beats(left+rows, toBeat)
		if previous || next || total.beats(left+rows%oneAttack, toBeat) || total.beats(left+rows-rows%oneAttack, toBeat) {
			if s.high == 0 {
				s.low, s.before = bin<<shift, left
			}
			s.high = min((bin+1)<<shift, all.high)
		}
		left, previous = left+rows, next
	}
	if s.high > 0 {
		s.rows = within(h.narrowed, all.rows, ranks, s.low, s.high)
	}
	return s
}

// within copies to the start of kept the rows ranked from low to before high.
//
//go:noinline
func within(kept, rows []weighted, ranks []uint32, low, high uint32) []weighted {
	n, width := 0, uint64(high-low)
	for _, w := range rows {
		kept[n] = w
		n += int((uint64(ranks[w.row]-low) - width) >> 63) // a branch here would be unpredictable
	}
	return kept[:n]
}

//go:noinline
func count(counts []tally, ranks []uint32, rows []weighted, shift uint) {
	for _, w := range rows {
		counts[ranks[w.row]>>(shift%32)] += w.tally
	}
}

//go:noinline
func (h *histogram) nonZeroRanks(low, high uint32) []uint32 {
	present, n := h.present, 0
	for r, rows := range h.counts[low:high] {
		present[n] = low + uint32(r)
		n += int((rows | -rows) >> 63)
	}
	return present[:n]
}

//go:noinline
func (h *histogram) countAndMark(ranks []uint32, rows []weighted) {
	counts, used, usedWords := h.counts, h.used, h.usedWords
	for _, w := range rows {
		r := ranks[w.row]
		counts[r] += w.tally
		used[r/64] |= 1 << (r % 64)
		usedWords[r/4096] |= 1 << (r / 64 % 64)
	}
}

// markedRanks lists the marked ranks in order, and clears the marks.
func (h *histogram) markedRanks(low, high uint32) []uint32 {
	present, n := h.present, 0
	for i := int(low / 4096); i <= int(high/4096); i++ {
		for words := h.usedWords[i]; words != 0; words &= words - 1 {
			word := i*64 + bits.TrailingZeros64(words)
			for marks := h.used[word]; marks != 0; marks &= marks - 1 {
				present[n] = uint32(word*64 + bits.TrailingZeros64(marks))
				n++
			}
			h.used[word] = 0
		}
		h.usedWords[i] = 0
	}
	return present[:n]
}

// scan tries a cut after each present rank but the last, and clears the counts. It returns the
// best one's place, or −1 if none gains more than toBeat. Inlined, it would compile to branches, which are unpredictable here.
//
//go:noinline
func scan(counts []tally, present []uint32, left, total tally, toBeat float64) (at int, bestLeft tally, gain float64) {
	// Gains are not negative, so they are ordered as their bits.
	best, at, last := int64(math.Float64bits(toBeat)), -1, len(present)-1
	for i, r := range present[:last] {
		left += counts[r]
		counts[r] = 0
		numerator, denominator := total.gain(left)
		if gain := int64(math.Float64bits(numerator / denominator)); gain > best {
			best, at, bestLeft = gain, i, left
		}
	}
	counts[present[last]] = 0
	return at, bestLeft, math.Float64frombits(uint64(best))
}
