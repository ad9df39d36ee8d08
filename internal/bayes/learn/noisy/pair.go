package noisy

import (
	"math"
	"math/bits"
)

// pairScratch is the storage of a turn.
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
	// odds are the rows' odds of being busy if both are off, and savedOdds those before the move.
	odds, savedOdds []int32
	// under holds the rates of the two sensors, as they were weighed.
	under [2]rates
	// base is the log-likelihood of each row's likeliest joint state over that of both being off, summed.
	base float64
	// deficits holds by how much each turn last failed.
	deficits map[turn]float64
}

func newPairScratch(d *data) pairScratch {
	n, rows := len(d.alerts), 64*len(d.all)
	p := pairScratch{deficits: map[turn]float64{}, saved: d.newWorld(n), total: make([]float64, rows)}
	p.odds, p.savedOdds = make([]int32, rows), make([]int32, rows)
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
		// Every world contains the one in which both are off.
		if joint == 0 {
			c.tally(c.state, store)
			for row, sum := range c.sums {
				c.pair.odds[row] = c.busy.odds[row] + int32(sum)
			}
			continue
		}
		c.tally(store, c.pair.worlds[0])
		for row, sum := range c.sums {
			c.pair.ticks[joint][row] = ticksFor(sum, c.pair.odds[row])
		}
	}
	c.pair.under = [2]rates{c.families[a].drawn.rates, c.families[b].drawn.rates}
	t, r := &c.pair.ticks, &c.pair.ratios
	c.pair.base = 0
	for row := range c.sums {
		best := max(0, t[1][row], t[2][row], t[3][row])
		c.pair.base += c.weightOf(row/64) * float64(best) / ticksPerNat
		r[0][row], r[1][row] = ratioOfTicks[tickIndex(-best)], ratioOfTicks[tickIndex(t[1][row]-best)]
		r[2][row], r[3][row] = ratioOfTicks[tickIndex(t[2][row]-best)], ratioOfTicks[tickIndex(t[3][row]-best)]
	}
	c.work += 12 * len(c.sums)
}

// pairScore returns the log posterior of the families of the pair that was last
// weighed, with both states summed out, up to a constant. The second node must
// not be an ancestor of the first; bit says where the first is in a joint state.
func (c *chain) pairScore(first, second, bit int) float64 {
	p, one, two := &c.pair, &c.families[first], &c.families[second]
	c.silences(one, &one.mode, p.views[0], p.total)
	c.silences(two, &two.mode, p.views[0], p.offs[0])
	c.silences(two, &two.mode, p.views[bit], p.offs[1])
	scalesOne, scalesTwo := scales(p.under[bit-1], one.mode.rates), scales(p.under[2-bit], two.mode.rates)
	neither, onlyOne, onlyTwo, both := p.ratios[0], p.ratios[bit], p.ratios[3^bit], p.ratios[3]
	sum := p.base + one.penalty + two.penalty
	for w := range c.all {
		product := 1.0
		for i, rowsOne := range c.reportsOf(first, w) {
			for j, rows := range c.reportsOf(second, w) {
				s, t := scalesOne[i], scalesTwo[j]
				for rows &= rowsOne; rows != 0; rows &= rows - 1 {
					row := 64*w + bits.TrailingZeros64(rows)
					off, offIfOff, offIfOn := p.total[row], p.offs[0][row], p.offs[1][row]
					product *= off*s[0]*(offIfOff*t[0]*neither[row]+(1-offIfOff)*t[1]*onlyTwo[row]) +
						(1-off)*s[1]*(offIfOn*t[0]*onlyOne[row]+(1-offIfOn)*t[1]*both[row])
				}
			}
		}
		sum += c.weightOf(w) * math.Log(product)
	}
	c.work += 3 * len(c.sums)
	return sum
}
