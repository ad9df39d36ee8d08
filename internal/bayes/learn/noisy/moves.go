package noisy

import (
	"math"
	"slices"
)

// edited returns a copy of f with other parents or another gate. Inputs that
// stay keep their chances, as a start for fitting.
func (f *family) edited(parents []int, k kind) family {
	g := family{parents: parents, kind: k}
	for j := range g.chance {
		g.chance[j] = 0.5
	}
	switch {
	case g.conjunctive() || f.conjunctive():
		if g.conjunctive() == f.conjunctive() {
			g.chance = f.chance
		}
	case g.inputCount() <= maxInputs:
		for j, parent := range parents {
			if old := slices.Index(f.parents, parent); old >= 0 {
				g.chance[j] = f.chance[old]
			}
		}
		if g.spontaneous() && len(parents) > 0 {
			g.chance[len(parents)] = 0.1
		}
	}
	return g
}

// toggled returns a new list with the node added or removed.
func toggled(nodes []int, node int) []int {
	if i := slices.Index(nodes, node); i >= 0 {
		return slices.Concat(nodes[:i], nodes[i+1:])
	}
	return slices.Concat(nodes, []int{node})
}

// propose returns a neighbour of f. The proposal is symmetric, and may be f itself.
func (c *chain) propose(f *family) (parents []int, k kind) {
	parents, k = f.parents, f.kind
	move := c.rng.Float64()
	if move < 0.2 || len(c.options) == 0 {
		k = (k + 1 + kind(c.rng.IntN(int(kinds)-1))) % kinds
	}
	if move < 0.1 || len(c.options) == 0 {
		return parents, k
	}
	option := c.options[c.rng.IntN(len(c.options))]
	if move < 0.65 {
		return toggled(parents, option), k
	}
	if len(parents) > 0 && !slices.Contains(parents, option) {
		if i := c.rng.IntN(len(parents)); slices.Contains(c.options, parents[i]) {
			parents = slices.Clone(parents)
			parents[i] = option
		}
	}
	return parents, k
}

// update takes Metropolis steps on a node's family with its state summed out,
// then draws its state. With prune it first drops the parents that do not pay.
func (c *chain) update(node, steps int, prune bool) {
	c.weigh(node)
	c.options = c.options[:0]
	for _, candidate := range c.candidates[node] {
		if !c.descends[candidate] && !slices.Contains(c.barred, candidate) {
			c.options = append(c.options, candidate)
		}
	}
	f := c.families[node]
	c.score(node, &f)
	try := func(parents []int, k kind, slack float64) {
		g := f.edited(parents, k)
		if !c.admits(node, &g) || k == f.kind && slices.Equal(parents, f.parents) {
			return
		}
		if c.score(node, &g); g.score+slack > f.score {
			f = g
		}
	}
	if prune {
		for _, parent := range f.parents {
			if slices.Contains(c.options, parent) {
				try(toggled(f.parents, parent), f.kind, 0)
			}
		}
		try(f.parents, and, 0)
	}
	for range steps {
		parents, k := c.propose(&f)
		try(parents, k, Temp*c.rng.ExpFloat64())
	}
	c.setFamily(node, f)
	c.impute(node)
}

// pairScratch is the storage of a reversal.
type pairScratch struct {
	saved world
	luck  [2]luck
	// worlds and ratios hold, for each joint state of the pair, the states of its
	// descendants, and each row's likelihood relative to the present world.
	worlds [4]world
	views  [4]world
	ratios [4][]float64
	offs   [2][]float64
	total  []float64
}

func newPairScratch(d *data) pairScratch {
	n, rows := len(d.alerts), 64*len(d.all)
	p := pairScratch{saved: d.newWorld(n), total: make([]float64, rows)}
	for i := range p.worlds {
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
		clear(c.ticks)
		for _, d := range c.descendants {
			for w, on := range store[d] {
				gained, lost := on&^c.state[d][w], c.state[d][w]&^on
				addTo(c.ticks, w, gained&c.alerts[d][w], c.sensor.alert)
				addTo(c.ticks, w, gained&c.quiets[d][w], -c.sensor.quiet)
				addTo(c.ticks, w, lost&c.alerts[d][w], -c.sensor.alert)
				addTo(c.ticks, w, lost&c.quiets[d][w], c.sensor.quiet)
			}
		}
		for row, ticks := range c.ticks {
			c.pair.ratios[joint][row] = ratioOfTicks[tickIndex(ticks)]
		}
		c.work += 3 * c.rows
	}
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
		if product *= likelihood; product < 1e-200 || product > 1e200 {
			sum, product = sum+math.Log(product), 1
		}
	}
	c.work += 4 * c.rows
	return sum + math.Log(product)
}

// reverse tries to put b before its parent a, with new parents for both. The
// proposal is a short search, and is judged with both states summed out.
func (c *chain) reverse(a, b int) {
	if !slices.Contains(c.candidates[a], b) {
		return
	}
	oldA, oldB := c.families[a], c.families[b]
	c.findDescendants(a)
	parents := slices.DeleteFunc(slices.Clone(oldB.parents), func(parent int) bool { return c.descends[parent] })
	for _, parent := range c.required[b] {
		if c.descends[parent] {
			return
		}
	}
	for _, parent := range oldA.parents {
		if !slices.Contains(parents, parent) && len(parents) < min(c.maxParents, maxInputs) && slices.Contains(c.candidates[b], parent) {
			parents = append(parents, parent)
		}
	}
	newA, newB := oldA.edited(toggled(oldA.parents, b), or), oldB.edited(parents, or)
	if !c.admits(a, &newA) || !c.admits(b, &newB) {
		return
	}
	c.weighPair(a, b)
	bar := c.pairScore(a, b, 1) - RevTemp*c.rng.ExpFloat64()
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
		if score > bar {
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
	c.update(first, RevSteps, false)
	c.barred = nil
	c.update(second, RevSteps, false)
}

// hopeless holds, for each round of refinement, how far behind a reversal may be.
var hopeless = []float64{60, 20}
