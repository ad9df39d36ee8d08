package noisy

import (
	"math"
	"slices"

	"credence/internal/bayes"
)

const (
	refineSteps = 12
	// A reversal that failed by more than nearMiss is tried in proportion less often.
	nearMiss = 10
)

// hopeless holds, for each round of refinement, how far behind a reversal may be.
var hopeless = [...]float64{60, 20}

// pairScratch is the storage of a reversal.
type pairScratch struct {
	saved world
	luck  [2]luck
	// worlds and ratios hold, for each joint state of the pair, the states of its
	// descendants, and each row's likelihood relative to its likeliest.
	worlds [4]world
	views  [4]world
	ticks  [4][]int32
	ratios [4][]float64
	offs   [2][]float64
	total  []float64
	// deficits holds by how much each edge's last reversal failed.
	deficits map[bayes.Edge]float64
}

func newPairScratch(d *data) pairScratch {
	n, rows := len(d.alerts), 64*len(d.all)
	p := pairScratch{deficits: map[bayes.Edge]float64{}, saved: d.newWorld(n), total: make([]float64, rows)}
	for i := range p.worlds {
		p.ticks[i] = make([]int32, rows)
		p.worlds[i], p.views[i], p.ratios[i] = d.newWorld(n), make(world, n), make([]float64, rows)
	}
	for i := range p.luck {
		copy(p.luck[i][:], d.newWorld(maxInputs+1))
		p.offs[i] = make([]float64, rows)
	}
	return p
}

// weighPair finds the evidence for each joint state of two nodes, whose
// descendants must be listed. Bit 0 of a joint state is a, and bit 1 is b.
func (c *chain) weighPair(a, b int) {
	for joint, store := range c.pair.worlds {
		for i, node := range [2]int{a, b} {
			if clear(store[node]); joint>>i&1 == 1 {
				copy(store[node], c.all)
			}
		}
		copy(c.pair.views[joint], c.imagine(store, a, b))
		if joint > 0 {
			// Every world contains the one in which both are off.
			c.tally(store, c.pair.worlds[0])
			copy(c.pair.ticks[joint], c.ticks)
		}
	}
	t, r := &c.pair.ticks, &c.pair.ratios
	for row := range c.rows {
		best := max(0, t[1][row], t[2][row], t[3][row])
		r[0][row], r[1][row] = ratioOfTicks[tickIndex(-best)], ratioOfTicks[tickIndex(t[1][row]-best)]
		r[2][row], r[3][row] = ratioOfTicks[tickIndex(t[2][row]-best)], ratioOfTicks[tickIndex(t[3][row]-best)]
	}
	c.work += 4 * c.rows
}

// pairScore returns the log posterior of the families of the pair that was last
// weighed, with both states summed out, up to a constant. The second node must
// not be an ancestor of the first; bit says where the first is in a joint state.
func (c *chain) pairScore(first, second, bit int) float64 {
	p := &c.pair
	c.silences(&c.families[first], p.views[0], p.offs[0])
	clear(p.total)
	for _, joint := range [2]int{0, bit} {
		c.silences(&c.families[second], p.views[joint], p.offs[1])
		ifOff, ifOn := p.ratios[joint], p.ratios[joint|(3^bit)]
		for row, chance := range p.offs[0] {
			if joint != 0 {
				chance = 1 - chance
			}
			off := p.offs[1][row]
			p.total[row] += chance * (off*ifOff[row] + (1-off)*ifOn[row])
		}
	}
	sum, product := c.families[first].penalty+c.families[second].penalty, 1.0
	for _, likelihood := range p.total[:c.rows] {
		if product *= likelihood; product < 1e-200 {
			sum, product = sum+math.Log(product), 1
		}
	}
	c.work += 4 * c.rows
	return sum + math.Log(product)
}

// reversed returns families in which b is a parent of a, and each has the other's
// parents too, for pruning. It lists a's descendants.
func (c *chain) reversed(a, b int) (newA, newB family, ok bool) {
	c.findDescendants(a)
	descends := func(node int) bool { return c.descends[node] }
	widened := func(node int, parents, more []int) family {
		for _, parent := range more {
			if len(parents) < c.MaxParents && !slices.Contains(parents, parent) && slices.Contains(c.candidates[node], parent) {
				parents = append(parents, parent)
			}
		}
		return c.families[node].edited(parents, or)
	}
	ofA, ofB := c.families[a].parents, slices.DeleteFunc(slices.Clone(c.families[b].parents), descends)
	newA, newB = widened(a, toggled(ofA, b), ofB), widened(b, ofB, ofA)
	return newA, newB, c.admits(a, &newA) && !slices.ContainsFunc(c.Required[b], descends)
}

// reverse tries to put b before its parent a, with new parents for both. The
// proposal is a short search, and is judged with both states summed out.
func (c *chain) reverse(a, b int) {
	edge := bayes.Edge{From: a, To: b}
	if !slices.Contains(c.candidates[a], b) || c.rng.Float64()*c.pair.deficits[edge] > nearMiss {
		return
	}
	oldA, oldB := c.families[a], c.families[b]
	newA, newB, ok := c.reversed(a, b)
	if !ok {
		return
	}
	c.weighPair(a, b)
	bar := c.pairScore(a, b, 1) - c.rng.ExpFloat64()
	moved := slices.Clone(c.descendants)
	for _, node := range moved {
		copy(c.pair.saved[node], c.state[node])
	}
	swapLuck := func() {
		c.luck[a], c.pair.luck[0] = c.pair.luck[0], c.luck[a]
		c.luck[b], c.pair.luck[1] = c.pair.luck[1], c.luck[b]
	}
	swapLuck()

	// b is fitted while a is not yet its child, since a has no fitting luck.
	c.setFamily(b, newB)
	c.update(b, 0, true)
	c.setFamily(a, newA)
	c.update(a, 0, true)
	for round := 0; ; round++ {
		score := c.pairScore(b, a, 2)
		if c.pair.deficits[edge] = bar - score; score > bar {
			return
		}
		if round == len(hopeless) || score < bar-hopeless[round] {
			break
		}
		c.refine(b, a)
	}
	c.setFamily(a, oldA)
	c.setFamily(b, oldB)
	swapLuck()
	for _, node := range moved {
		copy(c.state[node], c.pair.saved[node])
	}
}

// refine improves the families of a reversed pair, and keeps first before second.
func (c *chain) refine(first, second int) {
	c.findDescendants(second)
	c.barred = slices.Clone(c.descendants)
	c.update(first, refineSteps, false)
	c.barred = nil
	c.update(second, refineSteps, false)
}
