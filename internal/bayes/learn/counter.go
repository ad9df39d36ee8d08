package learn

import (
	"math/bits"
	"slices"

	"credence/internal/bayes"
)

// counter counts a child's states under the configurations of its parents. It
// belongs to one thread.
//
// It splits the rows by one parent after another, and keeps each stage, so that
// families that begin alike share that work. Only configurations that occur are
// kept, which bounds time and memory by the rows however many parents there are.
// A row in which a member of the family is unobserved drops out.
type counter struct {
	*table
	// family is the child, then its parents; levels[i] is split by family[:i+1].
	family []int
	levels []level
	tally  tally
	// priorRows is the weight of the BDeu prior, if it is not one row.
	priorRows float64
	// rising memoises the terms of the BDeu score by their prior count.
	rising map[float64]*risingFactorial
}

// level is the rows split by parent configuration, then by the child's state.
type level struct {
	parts []part
	// ends gives, for each configuration, the end of its run of parts.
	ends []int
	// configurations is their number, counting those that do not occur.
	configurations float64
	// words and index are the parts' storage.
	words bayes.Bits
	index []int32
}

// tally holds a family's counts with and without one more parent, both over the
// rows in which that parent is observed.
type tally struct {
	with, without counts
	rows          int
}

// counts is a contingency table without its layout, which no score needs.
// Counts of zero may be left out.
type counts struct {
	// cells has a count per configuration and state of the child, and totals
	// has one per configuration.
	cells, totals  []int
	configurations float64
}

// focus makes the child and the parents the current family.
func (c *counter) focus(child int, parents []int) {
	if len(c.family) == 0 || c.family[0] != child {
		c.family = append(c.family[:0], child)
		top := c.current()
		top.parts = append(top.parts[:0], c.columns[child].states...)
		top.ends, top.configurations = append(top.ends[:0], len(top.parts)), 1
	}
	shared := 0
	for shared < len(parents) && shared+1 < len(c.family) && c.family[shared+1] == parents[shared] {
		shared++
	}
	c.family = c.family[:shared+1]
	for _, parent := range parents[shared:] {
		c.family = append(c.family, parent)
		c.current().split(c.table, &c.levels[len(c.family)-2], c.columns[parent].states)
	}
}

func (c *counter) current() *level {
	if len(c.levels) < len(c.family) {
		c.levels = append(c.levels, level{})
	}
	return &c.levels[len(c.family)-1]
}

// split fills l with the configurations of above, each divided by states.
func (l *level) split(t *table, above *level, states []part) {
	l.parts, l.ends, l.words, l.index = l.parts[:0], l.ends[:0], l.words[:0], l.index[:0]
	l.configurations = above.configurations * float64(len(states))
	start := 0
	for _, end := range above.ends {
		for _, state := range states {
			before := len(l.parts)
			for i := start; i < end; i++ {
				t.pace(i, &above.parts[i])
				l.addOverlap(&above.parts[i], state.words)
			}
			if len(l.parts) > before {
				l.ends = append(l.ends, len(l.parts))
			}
		}
		start = end
	}
}

// addOverlap appends the rows of p that are in set, if there are any.
func (l *level) addOverlap(p *part, set bayes.Bits) {
	n := len(p.words)
	l.words, l.index = slices.Grow(l.words, n), slices.Grow(l.index, n)
	words, index := l.words[len(l.words):][:n], l.index[len(l.index):][:n]
	size := 0
	if p.index == nil {
		for i, word := range set[:n] {
			words[i] = word & p.words[i]
			size += bits.OnesCount64(words[i])
		}
	} else {
		for i, place := range p.index[:n] {
			words[i] = set[place] & p.words[i]
			size += bits.OnesCount64(words[i])
		}
	}
	if size == 0 {
		return
	}
	if p.index == nil && size >= n { // Most words are non-zero, so an index would not pay.
		l.words = l.words[:len(l.words)+n]
		l.parts = append(l.parts, part{words: words, size: size})
		return
	}
	kept := 0
	for i, word := range words {
		words[kept], index[kept] = word, int32(i)
		if p.index != nil {
			index[kept] = p.index[i]
		}
		if word != 0 {
			kept++
		}
	}
	l.words, l.index = l.words[:len(l.words)+kept], l.index[:len(l.index)+kept]
	l.parts = append(l.parts, part{words: words[:kept], index: index[:kept], size: size})
}

// count tallies the current family with one more parent, without splitting by
// it. The tally is valid until the next call.
func (c *counter) count(parent int) *tally { return c.countSome(parent, 0, c.current().ends) }

// countSome tallies the configurations whose runs of parts lead from start to
// each of the ends.
func (c *counter) countSome(parent, start int, ends []int) *tally {
	l, col, t := c.current(), &c.columns[parent], &c.tally
	counted := col.states
	if col.complete { // The last state has whatever the others leave.
		counted = counted[:len(counted)-1]
	}
	cells, totals := t.with.cells[:0], t.with.totals[:0]
	oldCells, oldTotals := t.without.cells[:0], t.without.totals[:0]
	rows := 0
	for _, end := range ends {
		first, total := len(totals), 0
		for range col.states {
			totals = append(totals, 0)
		}
		for i := start; i < end; i++ {
			p, seen := &l.parts[i], 0
			c.pace(i, p)
			for s := range counted {
				if n := p.overlap(counted[s].words); n > 0 {
					cells = append(cells, n)
					totals[first+s] += n
					seen += n
				}
			}
			if col.complete {
				cells = append(cells, p.size-seen)
				totals[first+len(counted)] += p.size - seen
				seen = p.size
			}
			oldCells = append(oldCells, seen)
			total += seen
		}
		oldTotals = append(oldTotals, total)
		rows, start = rows+total, end
	}
	t.with = counts{cells, totals, l.configurations * float64(len(col.states))}
	t.without = counts{oldCells, oldTotals, l.configurations}
	t.rows = rows
	return t
}
