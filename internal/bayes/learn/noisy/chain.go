package noisy

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
)

const (
	// A chain starts from high error rates. From low ones it would explain the
	// errors by leaks and extra edges, and be slow to give those up.
	startFalseAlert, startMiss = 0.05, 0.1
	// The prior of a rate is worth one error in priorCells cells.
	priorCells = 50
	maxRate    = 0.3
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
	source   *rand.PCG
	rng      *rand.Rand
	sensor   sensor
	families []family
	children [][]int
	state    world
	luck     []luck
	// work counts the words and rows visited, in units of about a nanosecond.
	work int
	// sweeps counts the sweeps made.
	sweeps int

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
	pair            pairScratch
}

func newChain(d *data, stream uint64) *chain {
	source := rand.NewPCG(stream, stream)
	n, words := len(d.alerts), len(d.all)
	c := &chain{
		data: d, source: source, rng: rand.New(source), sensor: newSensor(startFalseAlert, startMiss),
		families: make([]family, n), children: make([][]int, n), luck: make([]luck, n),
		state: d.newWorld(n), other: d.newWorld(n), view: make(world, n), descends: make([]bool, n),
		conjunction: make(bayes.Bits, words), off: make([]float64, 64*words), pair: newPairScratch(d),
	}
	c.evidence = &evidence{ticks: make([]int32, 64*words), members: make([][classes]uint64, words)}
	copy(c.split[:], d.newWorld(maxInputs))
	for node := range n {
		copy(c.luck[node][:], d.newWorld(maxInputs+1))
		copy(c.state[node], d.alerts[node])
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
	c.families[node] = f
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
		return c.inputs
	}
	for _, parent := range f.parents {
		c.inputs = append(c.inputs, in[parent])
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
	c.findDescendants(node)
	for w, word := range c.all {
		c.other[node][w] = word &^ c.state[node][w]
	}
	c.imagine(c.other, node)
	// Gates are monotone, so whatever changes follows the node.
	c.tally(c.other, c.state)
	c.classify(&c.sensor, c.rows)
	c.work += 2 * c.rows
}

// tally sets the ticks to the evidence of the listed descendants' alerts for
// their being on, in the cells where two worlds differ.
func (c *chain) tally(a, b world) {
	clear(c.ticks)
	for some := range slices.Chunk(c.descendants, math.MaxUint8) {
		for w := range c.all {
			var alerts, quiets lanes
			for _, d := range some {
				if changed := a[d][w] ^ b[d][w]; changed != 0 {
					alerts.add(changed&c.alerts[d][w], 1)
					quiets.add(changed&c.quiets[d][w], 1)
				}
			}
			for i := range alerts {
				block, pro, con := (*[8]int32)(c.ticks[w*64+i*8:]), alerts[i], quiets[i]
				for row := range block {
					block[row] += int32(uint8(pro))*c.sensor.alert - int32(uint8(con))*c.sensor.quiet
					pro, con = pro>>8, con>>8
				}
			}
		}
	}
	c.work += c.rows + 10*len(c.descendants)*len(c.all)
}

// score fits a family to the evidence about its node.
func (c *chain) score(node int, f *family) {
	inputs := c.inputsOf(f, c.state)
	c.cells = c.cells[:0]
	c.alpha = f.priorAlpha()
	c.tabulate(inputs, c.all, 0, 0)
	logLikelihood, occam := c.fit(&f.chance, len(inputs))
	f.penalty = occam + c.familyLogPrior(node, f)
	f.score = logLikelihood + f.penalty
	c.work += 500 + len(c.cells)*(200+6*len(c.all))
}

// silences writes to off each row's chance that a gate stays off in a world.
func (c *chain) silences(f *family, in world, off []float64) {
	inputs := c.inputsOf(f, in)
	var table [1 << maxInputs]float64
	table[0] = 1 - floor
	for j := range inputs {
		for pattern := range 1 << j {
			table[1<<j|pattern] = table[pattern] * (1 - f.chance[j])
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
	c.work += c.rows
}

// impute draws the state of the node that was last weighed, and moves its
// descendants with it.
func (c *chain) impute(node int) {
	c.silences(&c.families[node], c.state, c.off)
	for w, valid := range c.all {
		var on, random uint64
		ticks, offs := (*[64]int32)(c.ticks[w*64:]), (*[64]float64)(c.off[w*64:])
		for i, off := range offs {
			if random >>= 32; i%2 == 0 {
				random = c.source.Uint64()
			}
			weight := (1 - off) * ratioOfTicks[tickIndex(ticks[i])]
			var bit uint64
			if float64(uint32(random))*(weight+off) < weight*(1<<32) {
				bit = 1
			}
			on |= bit << i
		}
		flipped := (on ^ c.state[node][w]) & valid
		for _, d := range c.descendants {
			c.state[d][w] ^= (c.state[d][w] ^ c.other[d][w]) & flipped
		}
	}
	c.drawLuck(node)
	c.work += 7 * c.rows
}

// drawLuck draws a node's luck, given its state and those of its parents.
func (c *chain) drawLuck(node int) {
	f, l := &c.families[node], &c.luck[node]
	inputs := c.inputsOf(f, c.state)
	for w, on := range c.state[node] {
		unexplained := on
		l[maxInputs][w] = 0
		for j, input := range inputs {
			l[j][w] = c.coins(f.chance[j]) & c.all[w] &^ (input[w] &^ on)
			unexplained &^= l[j][w] & input[w]
		}
		for ; unexplained != 0; unexplained &= unexplained - 1 {
			row := unexplained & -unexplained
			var pattern uint
			for j, input := range inputs {
				pattern |= uint(bits.OnesCount64(input[w]&row)) << j
			}
			c.explain(&f.chance, l, w, row, pattern)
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

// coins returns 64 bits that are each set with probability p, to 10 binary digits.
func (c *chain) coins(p float64) uint64 {
	const precision = 10
	var word uint64
	digits := min(uint(p*(1<<precision)+0.5), 1<<precision-1)
	for range precision {
		random, digit := c.source.Uint64(), -uint64(digits&1)
		word = word&random | digit&(word|random)
		digits >>= 1
	}
	return word
}

// estimateRates sets the error rates to their means given the true states.
func (c *chain) estimateRates() {
	var falseAlerts, safe, misses, compromised int
	for node, state := range c.state {
		for w, on := range state {
			alert, quiet := c.alerts[node][w], c.quiets[node][w]
			falseAlerts += bits.OnesCount64(alert &^ on)
			safe += bits.OnesCount64((alert | quiet) &^ on)
			misses += bits.OnesCount64(quiet & on)
			compromised += bits.OnesCount64((alert | quiet) & on)
		}
	}
	rate := func(errors, cells int) float64 { return min(maxRate, float64(errors+1)/float64(cells+priorCells)) }
	c.sensor = newSensor(rate(falseAlerts, safe), rate(misses, compromised))
}
