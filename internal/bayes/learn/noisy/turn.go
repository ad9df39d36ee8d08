package noisy

import (
	"slices"

	"credence/internal/lists"
)

const (
	refineSteps = 6
	// A turn that failed by more than nearMiss is tried in proportion less often.
	nearMiss = 20
	// Of the turns, exchangeShare are exchanges, and of those wholeShare move all children.
	exchangeShare, wholeShare = 0.55, 0.8
)

// hopeless holds, for each round of refinement, how far behind a turn may be.
var hopeless = [...]float64{40, 12}

// turn is a move that puts b before its parent a.
type turn struct {
	a, b     int
	exchange bool
}

// tryTurn proposes new parents for both nodes by a short search, and judges them with both states summed out.
func (c *chain) tryTurn(a, b int) {
	t := turn{a, b, c.rng.Float64() < exchangeShare && len(c.Required[a])+len(c.Required[b]) == 0}
	if !slices.Contains(c.candidates[a], b) || c.rng.Float64()*c.pair.deficits[t] > nearMiss {
		return
	}
	if c.findDescendants(a); slices.ContainsFunc(c.Required[b], c.isDescendant) || !t.exchange && !c.hasRoom(a) {
		return
	}
	c.weighPair(a, b)
	bar, restore := c.pairScore(a, b, 1)-c.rng.ExpFloat64(), c.save(a, b)
	bit := 2
	if t.exchange {
		bar, bit = bar-c.exchange(a, b), 1
	} else {
		c.reverse(a, b)
	}
	for round := 0; ; round++ {
		score := c.pairScore(b, a, bit)
		if c.pair.deficits[t] = bar - score; score > bar {
			return
		}
		if round == len(hopeless) || score < bar-hopeless[round] {
			restore()
			return
		}
		c.refine(b, a)
	}
}

func (c *chain) isDescendant(node int) bool { return c.descends[node] }

// hasRoom reports whether a node can take another parent.
func (c *chain) hasRoom(node int) bool {
	return len(c.families[node].parents) < min(c.MaxParents, maxInputs-1)
}

// save returns a function that restores the listed descendants. The pair is left without luck.
func (c *chain) save(a, b int) (restore func()) {
	moved := slices.Clone(c.descendants)
	families := lists.At(c.families, moved)
	for _, node := range moved {
		copy(c.pair.saved[node], c.state[node])
	}
	copy(c.pair.savedOdds, c.busy.odds)
	swapLuck := func() {
		c.luck[a], c.pair.luck[0] = c.pair.luck[0], c.luck[a]
		c.luck[b], c.pair.luck[1] = c.pair.luck[1], c.luck[b]
	}
	swapLuck()
	return func() {
		for at, node := range moved {
			c.setFamily(node, families[at])
			copy(c.state[node], c.pair.saved[node])
		}
		copy(c.busy.odds, c.pair.savedOdds)
		swapLuck()
	}
}

// reverse makes b a parent of a. Each gets the other's parents too, and then drops those that do not pay.
func (c *chain) reverse(a, b int) {
	widened := func(node int, parents, more []int) family {
		for _, parent := range more {
			if len(parents) < min(c.MaxParents, maxInputs-1) && !slices.Contains(parents, parent) && slices.Contains(c.candidates[node], parent) {
				parents = append(parents, parent)
			}
		}
		return c.families[node].edited(shape{parents: parents, leaky: c.families[node].leaky})
	}
	ofA, ofB := c.families[a].parents, slices.DeleteFunc(slices.Clone(c.families[b].parents), c.isDescendant)
	newA, newB := widened(a, toggled(ofA, b), ofB), widened(b, ofB, ofA)
	// b is fitted while a is not yet its child, since a has no fitting luck.
	c.setFamily(b, newB)
	c.update(b, 0, true)
	c.setFamily(a, newA)
	c.update(a, 0, true)
}

// exchange puts b in the place of a, with its parents and its children, and a below b. The alerts show a hidden state
// that many nodes depend on far more clearly than which sensor is its own, and no series of reversals corrects that.
// It returns the gain in the children's log prior.
func (c *chain) exchange(a, b int) (gain float64) {
	whole, oldA, oldB := c.rng.Float64() < wholeShare, c.families[a], c.families[b]
	for _, child := range slices.Clone(c.children[a]) {
		f := c.families[child]
		free := slices.Contains(c.candidates[child], a) && slices.Contains(c.candidates[child], b) && !slices.Contains(f.parents, b)
		if free && (whole || c.correlation(child, b) > c.correlation(child, a)) {
			f.parents = slices.Clone(f.parents)
			f.parents[slices.Index(f.parents, a)], gain = b, gain+c.LogPrior(b, child)-c.LogPrior(a, child)
			c.setFamily(child, f)
		}
	}
	// take gives a node another's gate, with its own sensor.
	take := func(node int, from *family, more ...int) {
		parents := lists.Where(from.parents, func(parent int) bool { return !c.descends[parent] && slices.Contains(c.candidates[node], parent) })
		f := from.edited(shape{append(parents, more...), from.and, from.leaky})
		f.mode.rates, f.drawn.rates = c.families[node].mode.rates, c.families[node].drawn.rates
		c.setFamily(node, f)
	}
	take(b, &oldA)
	c.findDescendants(a)
	take(a, &oldB, b)
	// Both start in the state that a had, so that most descendants keep theirs.
	c.findDescendants(b)
	c.shiftOdds(c.descendants, -1)
	copy(c.state[b], c.state[a])
	c.imagine(c.state, a, b)
	c.shiftOdds(c.descendants, 1)
	c.weighPair(b, a)
	c.update(a, 0, true)
	c.update(b, 0, false)
	c.update(a, 0, false)
	return gain
}

// refine improves the families of a turned pair, and keeps first before second.
func (c *chain) refine(first, second int) {
	c.findDescendants(second)
	c.barred = slices.Clone(c.descendants)
	c.update(first, refineSteps, false)
	c.barred = nil
	c.update(second, refineSteps, false)
}
