package worlds

import (
	"math/bits"
	"slices"

	"credence/internal/bayes"
)

// Change names some worlds at a gate or a coin.
type Change struct {
	At     int
	Worlds uint64
}

// Solver works out states from coins. It is not safe for concurrent use.
type Solver struct {
	*Circuit
	// Within, if set, marks the only gates that Follow must keep up to date.
	Within []bool
	// Fixed, if set, marks the gates that must not change. Follow gives up the worlds in which one would.
	Fixed []bool
	// Work counts the coins that were read, to bound a search without a clock.
	Work int

	agenda  agenda
	queue   []int
	queued  []bool
	before  []uint64
	changes []Change
	// While tracing, causes gets the worlds in which each coin was the first to compromise its gate.
	tracing bool
	causes  []Change
	support Block
}

// NewSolver returns a solver for the whole circuit.
func (c *Circuit) NewSolver() *Solver {
	return &Solver{Circuit: c, agenda: agenda{pending: make([]uint64, len(c.Gates)/64+1)}, queued: make([]bool, len(c.Gates))}
}

// Settle sets every state from the coins.
func (s *Solver) Settle(b Block) {
	for g := 0; g < len(s.Gates); g++ {
		if knot := s.Gates[g].Knot; knot != nil {
			s.untie(b, *knot)
			g = knot.End - 1
		} else {
			b.States[g] = s.Evaluate(g, b)
		}
	}
}

// untie starts a knot from nothing, as no cycle may sustain itself.
func (s *Solver) untie(b Block, knot bayes.Knot) {
	clear(b.States[knot.First:knot.End])
	// While many gates grow, reading them all is quicker than following each, as it takes no branches.
	for crowded := true; crowded; {
		for _, g := range s.queue {
			s.queued[g] = false
		}
		s.queue, s.Work = s.queue[:0], s.Work+(s.Gates[knot.End-1].Leak-s.Gates[knot.First].First)/2
		for g := knot.First; g < knot.End; g++ {
			s.grow(b, g, s.Evaluate(g, b)&^b.States[g])
		}
		crowded = 4*len(s.queue) > knot.End-knot.First
	}
	s.spread(b, knot.End)
}

func (s *Solver) grow(b Block, g int, worlds uint64) {
	if b.States[g] |= worlds; worlds != 0 && !s.queued[g] {
		s.queued[g], s.queue = true, append(s.queue, g)
	}
}

// spread passes on what the queued gates have gained, to the gates before end.
func (s *Solver) spread(b Block, end int) {
	for at := 0; at < len(s.queue); at++ { //nolint:intrange // The queue grows.
		g := s.queue[at]
		s.queued[g], s.Work = false, s.Work+len(s.Gates[g].Out)
		for _, k := range s.Gates[g].Out {
			to := s.Coins[k].To
			if to >= end {
				break
			}
			gain := b.Coins[k] & b.States[g] &^ b.States[to]
			if gain == 0 {
				continue
			}
			if s.Gates[to].AND {
				gain &= s.Evaluate(to, b)
			}
			if s.grow(b, to, gain); s.tracing {
				s.causes = append(s.causes, Change{k, gain})
			}
		}
	}
	s.queue = s.queue[:0]
}

// Support returns, for each coin, the worlds in which it is on one shortest way to a goal, which is a
// gate in some worlds. Elsewhere, losing the coin saves no goal. The words last until its next call.
func (s *Solver) Support(coins []uint64, goals []Change) []uint64 {
	if s.support.Coins == nil {
		s.support = s.NewBlock()
	}
	b := Block{coins, s.support.States}
	clear(b.States)
	for g := range s.Gates {
		s.grow(b, g, coins[s.Gates[g].Leak])
	}
	s.tracing, s.causes = true, s.causes[:0]
	s.spread(b, len(s.Gates))
	s.tracing, s.Work = false, s.Work+len(coins)+2*len(s.causes)
	support, needed := s.support.Coins, s.support.States
	clear(support)
	clear(needed)
	for _, goal := range goals {
		needed[goal.At] |= goal.Worlds
	}
	for _, cause := range slices.Backward(s.causes) {
		g, first, end := s.Coins[cause.At].To, cause.At, cause.At+1
		if s.Gates[g].AND {
			first, end = s.Gates[g].First, s.Gates[g].Leak
		}
		for k, worlds := first, cause.Worlds&needed[g]; k < end && worlds != 0; k++ {
			support[k] |= worlds
			needed[s.Coins[k].From] |= worlds
		}
	}
	return support
}

// Turn flips coin k in some worlds. Follow then brings the states into line.
func (s *Solver) Turn(b Block, k int, worlds uint64) {
	coin := &s.Coins[k]
	if b.Coins[k] ^= worlds; coin.From >= 0 {
		worlds &= b.States[coin.From]
	}
	if worlds&(b.Coins[k]^b.States[coin.To]) != 0 {
		s.agenda.add(coin.To)
	}
}

// Follow returns the changes of states, which last until its next call, and the worlds that it gave up.
func (s *Solver) Follow(b Block) (changes []Change, refused uint64) {
	s.changes = s.changes[:0]
	for s.agenda.count > 0 {
		g, done := s.agenda.next(), len(s.changes)
		end := g + 1
		if gate := &s.Gates[g]; gate.Knot != nil {
			end = s.followKnot(b, *gate.Knot)
		} else {
			s.Work += 1 + gate.Leak - gate.First
			changed := (s.Evaluate(g, b) ^ b.States[g]) &^ refused
			if changed == 0 {
				continue
			}
			b.States[g] ^= changed
			s.changes = append(s.changes, Change{g, changed})
		}
		for _, change := range s.changes[done:] {
			if s.Fixed != nil && s.Fixed[change.At] {
				refused |= change.Worlds
			} else {
				s.passOn(b, change.At, change.Worlds&^refused, end)
			}
		}
	}
	return s.changes, refused
}

func (s *Solver) passOn(b Block, g int, worlds uint64, first int) {
	s.Work += len(s.Gates[g].Out)
	for _, k := range s.Gates[g].Out {
		if to := s.Coins[k].To; worlds&b.Coins[k]&(b.States[to]^b.States[g]) != 0 && to >= first && (s.Within == nil || s.Within[to]) {
			s.agenda.add(to)
		}
	}
}

func (s *Solver) followKnot(b Block, knot bayes.Knot) (end int) {
	s.before = append(s.before[:0], b.States[knot.First:knot.End]...)
	s.untie(b, knot)
	for at, was := range s.before {
		g := knot.First + at
		if s.agenda.drop(g); was != b.States[g] {
			s.changes = append(s.changes, Change{g, was ^ b.States[g]})
		}
	}
	return knot.End
}

// Undo takes changes of words back, in some worlds.
func Undo(words []uint64, changes []Change, worlds uint64) {
	for _, change := range changes {
		words[change.At] ^= change.Worlds & worlds
	}
}

// agenda hands out the gates that a change may affect, parents first.
type agenda struct {
	pending      []uint64
	first, count int
}

func (a *agenda) add(g int) {
	if a.count == 0 || g>>6 < a.first {
		a.first = g >> 6
	}
	a.count += int(^a.pending[g>>6] >> (g & 63) & 1)
	a.pending[g>>6] |= 1 << (g & 63)
}

func (a *agenda) drop(g int) {
	a.count -= int(a.pending[g>>6] >> (g & 63) & 1)
	a.pending[g>>6] &^= 1 << (g & 63)
}

func (a *agenda) next() int {
	for a.pending[a.first] == 0 {
		a.first++
	}
	g := a.first<<6 + bits.TrailingZeros64(a.pending[a.first])
	a.drop(g)
	return g
}
