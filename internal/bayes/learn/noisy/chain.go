package noisy

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
)

// world holds, for each node, the rows in which it is truly compromised.
type world []bayes.Bits

// luck holds a node's random events: for each input the rows in which it would
// fire the gate if it were on, and last the rows in which the gate fires anyway.
// Given every node's luck, a state follows from the states of the parents.
type luck [maxInputs + 1]bayes.Bits

// chain is one Markov chain over graphs, gates, true states and error rates.
type chain struct {
	*data
	// source feeds rng, and is called directly in the inner loops.
	source *rand.PCG
	rng    *rand.Rand
	busy   busyness
	// says holds, for each node, the ticks of its alert and of its silence in a calm row.
	says     [][2]int32
	families []family
	children [][]int
	state    world
	luck     []luck
	// leaky counts the gates that leak.
	leaky int
	// logFurther is the log of the mean number of a gate's parents beyond the first.
	logFurther float64

	fitter
	// other is a world in which one node differs, as do its descendants.
	other       world
	view        world
	descends    []bool
	descendants []int
	inputs      []bayes.Bits
	conjunction bayes.Bits
	// options are the parents that a node may gain or lose, never any of barred.
	options, barred []int
	off             []float64
	// sums holds two sums of ticks for each row: see tally.
	sums []int64
	pair pairScratch
}

func newChain(d *data, stream uint64) *chain {
	source := rand.NewPCG(stream, stream)
	n, words := len(d.alerts), len(d.all)
	c := &chain{
		data: d, source: source, rng: rand.New(source), says: make([][2]int32, n), sums: make([]int64, 64*words),
		families: make([]family, n), children: make([][]int, n), luck: make([]luck, n),
		state: d.newWorld(n), other: d.newWorld(n), view: make(world, n), descends: make([]bool, n),
		conjunction: make(bayes.Bits, words), off: make([]float64, 64*words), pair: newPairScratch(d),
	}
	c.evidence = evidence{ticks: make([]int32, 64*words), members: d.newWorld(classes)}
	c.busy = busyness{factors: make([]float64, n), lifts: make([][2]int32, n), odds: make([]int32, 64*words)}
	copy(c.split[:], d.newWorld(maxInputs))
	for node := range n {
		copy(c.luck[node][:], d.newWorld(maxInputs+1))
	}
	return c
}

func (c *chain) setFamily(node int, f family) {
	if old := c.families[node].parents; !slices.Equal(old, f.parents) {
		for _, parent := range old {
			c.children[parent] = slices.DeleteFunc(c.children[parent], func(child int) bool { return child == node })
		}
		for _, parent := range f.parents {
			c.children[parent] = append(c.children[parent], node)
		}
	}
	for sign, leaky := range [2]bool{c.families[node].leaky, f.leaky} {
		if leaky {
			c.leaky += 2*sign - 1
		}
	}
	c.families[node] = f
	c.setTicks(node)
}

// findDescendants lists and marks the nodes and their descendants, parents first.
func (c *chain) findDescendants(nodes ...int) {
	for _, node := range c.descendants {
		c.descends[node] = false
	}
	c.descendants = c.descendants[:0]
	for _, node := range nodes {
		c.visit(node)
	}
	slices.Reverse(c.descendants)
}

func (c *chain) visit(node int) {
	if c.descends[node] {
		return
	}
	c.descends[node] = true
	for _, child := range c.children[node] {
		c.visit(child)
	}
	c.descendants = append(c.descendants, node)
}

// inputsOf returns the rows in which each input is on, valid until the next call.
func (c *chain) inputsOf(f *family, in world) []bayes.Bits {
	c.inputs = c.inputs[:0]
	if f.conjunctive() {
		copy(c.conjunction, c.all)
		for _, parent := range f.parents {
			for w, word := range in[parent] {
				c.conjunction[w] &= word
			}
		}
		c.inputs = append(c.inputs, c.conjunction)
	} else {
		for _, parent := range f.parents {
			c.inputs = append(c.inputs, in[parent])
		}
	}
	if f.spontaneous() {
		c.inputs = append(c.inputs, c.all)
	}
	return c.inputs
}

// imagine returns the world that the same luck brings about if the nodes held
// take the states that store has for them. The states of their descendants,
// which must be listed, are written to store. The result is valid until the
// next call.
func (c *chain) imagine(store world, held ...int) world {
	copy(c.view, c.state)
	for _, node := range c.descendants {
		c.view[node] = store[node]
		if slices.Contains(held, node) {
			continue
		}
		on := store[node]
		copy(on, c.luck[node][maxInputs])
		for j, input := range c.inputsOf(&c.families[node], c.view) {
			for w, word := range c.luck[node][j] {
				on[w] |= word & input[w]
			}
		}
	}
	c.work += len(c.descendants) * len(c.all) * 6
	return c.view
}

// weigh finds the evidence about a node, apart from its own gate. Turning it on
// or off carries its descendants along, with their luck fixed. So their imputed
// states do not pin it down, as they would in plain Gibbs sampling: only their
// alerts count.
func (c *chain) weigh(node int) {
	c.stop.Check()
	c.findDescendants(node)
	for w, word := range c.all {
		c.other[node][w] = word &^ c.state[node][w]
	}
	c.imagine(c.other, node)
	// Gates are monotone, so whatever changes follows the node.
	c.tally(c.other, c.state)
	for w, on := range c.state[node] {
		for i, sum := range c.sums[64*w:][:64] {
			row := 64*w + i
			c.ticks[row] = ticksFor(sum, c.busy.odds[row]+int32(sum)&-int32(on>>i&1))
		}
	}
	c.under = c.families[node].drawn.rates
	c.classify(&c.table, node)
	c.work += 6 * len(c.ticks)
}

// tally sums the evidence of the listed descendants' alerts, in the cells where two worlds differ. The upper half
// of a row's sum is that for their being on, in a calm row. The lower is that for a busy row, if they are off.
func (c *chain) tally(a, b world) {
	clear(c.sums)
	cells := 0
	for _, d := range c.descendants {
		says, lifts := c.says[d], c.busy.lifts[d]
		alert, quiet := int64(says[0])<<32+int64(lifts[0]), int64(says[1])<<32+int64(lifts[1])
		others, alerts, quiets := b[d][:len(a[d])], c.alerts[d][:len(a[d])], c.quiets[d][:len(a[d])]
		for w, word := range a[d] {
			changed, sums := word^others[w], (*[64]int64)(c.sums[64*w:])
			cells += bits.OnesCount64(changed)
			for rows := changed & alerts[w]; rows != 0; rows &= rows - 1 {
				sums[bits.TrailingZeros64(rows)&63] += alert
			}
			for rows := changed & quiets[w]; rows != 0; rows &= rows - 1 {
				sums[bits.TrailingZeros64(rows)&63] += quiet
			}
		}
	}
	c.work += cells + 15*len(c.descendants)*len(c.all)
}

// ticksFor returns the evidence for the cells of a sum being on, in a row that has those odds of being busy if they are off.
func ticksFor(sum int64, odds int32) int32 {
	lift := int32(sum)
	return int32((sum-int64(lift))>>32) + softplusOf(odds-lift) - softplusOf(odds)
}

// score fits a family to the evidence about its node, unless it stays far below the bar.
func (c *chain) score(node int, f *family, bar float64) {
	c.cells = c.cells[:0]
	c.tabulate(&c.table, c.inputsOf(f, c.state), c.all, 0, 0)
	prior := c.logPrior(node, f)
	logLikelihood, occam := c.fit(f, bar-prior)
	f.penalty = occam + prior
	f.score = logLikelihood + f.penalty
}

const andShare = 0.25

// logPrior is that of a node's shape. A gate is the likelier to leak, the more of the others do.
func (c *chain) logPrior(node int, f *family) float64 {
	others := float64(c.leaky)
	if c.families[node].leaky {
		others--
	}
	chance, leaky := 1-andShare, (others+0.05)/float64(len(c.families)+3)
	if f.and {
		chance = andShare
	}
	if !f.leaky {
		leaky = 1 - leaky
	}
	sum := math.Log(chance*leaky) + c.sizePrior[len(f.parents)] + c.logFurther*float64(max(0, len(f.parents)-1))
	for _, parent := range f.parents {
		sum += c.LogPrior(parent, node)
	}
	return sum
}

// silences writes to off each row's chance that a gate stays off in a world.
func (c *chain) silences(f *family, p *parameters, in world, off []float64) {
	inputs := c.inputsOf(f, in)
	var table [1 << maxInputs]float64
	table[0] = 1 - floor
	for j := range inputs {
		for pattern := range 1 << j {
			table[1<<j|pattern] = table[pattern] * (1 - p.chance[j])
		}
	}
	for w := range c.all {
		var patterns lanes
		for j, input := range inputs {
			patterns.add(input[w], 1<<j)
		}
		for i, p := range &patterns {
			block := (*[8]float64)(off[w*64+i*8:])
			block[0], block[1], block[2], block[3] = table[uint8(p)], table[uint8(p>>8)], table[uint8(p>>16)], table[uint8(p>>24)]
			block[4], block[5], block[6], block[7] = table[uint8(p>>32)], table[uint8(p>>40)], table[uint8(p>>48)], table[p>>56]
		}
	}
	c.work += len(off)
}

// impute draws the state of the node that was last weighed, and moves its
// descendants with it.
func (c *chain) impute(node int) {
	f := &c.families[node]
	c.silences(f, &f.drawn, c.state, c.off)
	scale := scales(c.under, f.drawn.rates)
	for w := range c.all {
		var on uint64
		ticks, offs := (*[64]int32)(c.ticks[w*64:]), (*[64]float64)(c.off[w*64:])
		for report, rows := range c.reportsOf(node, w) {
			for shift := scale[report][1] / scale[report][0]; rows != 0; rows &= rows - 1 {
				i := bits.TrailingZeros64(rows) & 63
				weight := (1 - offs[i]) * shift * ratioOfTicks[tickIndex(ticks[i])]
				var bit uint64
				if float64(int64(c.source.Uint64()>>11))*(weight+offs[i]) < weight*(1<<53) {
					bit = 1
				}
				on |= bit << i
			}
		}
		flipped := on ^ c.state[node][w]
		for rows := flipped; rows != 0; rows &= rows - 1 {
			i := bits.TrailingZeros64(rows)
			c.busy.odds[64*w+i] += int32(c.sums[64*w+i]) * (1 - 2*int32(on>>i&1))
		}
		for _, d := range c.descendants {
			c.state[d][w] ^= (c.state[d][w] ^ c.other[d][w]) & flipped
		}
	}
	c.drawLuck(node)
	c.work += 7 * len(c.ticks)
}

// drawLuck draws a node's luck, given its state and those of its parents.
func (c *chain) drawLuck(node int) {
	f, l := &c.families[node], &c.luck[node]
	inputs := c.inputsOf(f, c.state)
	for w, on := range c.state[node] {
		unexplained := on
		l[maxInputs][w] = 0
		for j, input := range inputs {
			l[j][w] = c.coins(f.drawn.chance[j]) & c.all[w] &^ (input[w] &^ on)
			unexplained &^= l[j][w] & input[w]
		}
		for ; unexplained != 0; unexplained &= unexplained - 1 {
			row := unexplained & -unexplained
			var pattern uint
			for j, input := range inputs {
				pattern |= uint(bits.OnesCount64(input[w]&row)) << j
			}
			c.explain(&f.drawn.chance, l, w, row, pattern)
		}
	}
}

// explain draws the luck of the inputs in pattern for one row, given that the
// gate fired.
func (c *chain) explain(chance *[maxInputs]float64, l *luck, w int, row uint64, pattern uint) {
	// The gate fired by the first input at which the chance of silence so far
	// falls below this level.
	level := 1 - c.rng.Float64()*(1-silence(chance, pattern))
	off := 1.0
	for ; pattern != 0; pattern &= pattern - 1 {
		j := bits.TrailingZeros(pattern)
		if off < level {
			if c.rng.Float64() < chance[j] {
				l[j][w] |= row
			}
		} else if off *= 1 - chance[j]; off < level {
			l[j][w] |= row
		}
	}
	if off >= level {
		l[maxInputs][w] |= row
	}
}

// coins returns 64 bits that are each set with probability p.
func (c *chain) coins(p float64) uint64 { return bayes.Toss(p, c.rng) }
