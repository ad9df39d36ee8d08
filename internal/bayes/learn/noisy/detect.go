package noisy

import (
	"math"
	"slices"

	"credence/internal/bayes"
)

// suspect reports whether the samples may be gates behind noise or empty cells.
// A clean gate never alerts while all its parents are quiet. Behind noise most
// gates sometimes do, and in other networks most nodes often do.
func (p *Problem) suspect() bool {
	const minChances, maxShare = 20, 0.5
	var shares []float64
	incomplete := false
	for node, parents := range p.Parents {
		incomplete = incomplete || p.Alerts[node].Count()+p.Quiets[node].Count() < p.Rows
		if len(parents) == 0 {
			continue
		}
		uncaused := slices.Clone(p.Quiets[parents[0]])
		for _, parent := range parents[1:] {
			for w, word := range p.Quiets[parent] {
				uncaused[w] &= word
			}
		}
		alerts := both(uncaused, p.Alerts[node])
		if chances := alerts + both(uncaused, p.Quiets[node]); chances >= minChances {
			shares = append(shares, alerts/chances)
		}
	}
	if len(shares) == 0 {
		return false
	}
	slices.Sort(shares)
	median := shares[(len(shares)-1)/2]
	return median < maxShare && (median > 0 || incomplete)
}

// simulate draws alerts from the chain's present model.
func (c *chain) simulate() *data {
	const words = 256
	n := len(c.families)
	d := &data{all: bayes.AllRows(64 * words), rows: 64 * words}
	d.alerts, d.quiets = d.newWorld(n), d.newWorld(n)
	model := &chain{data: d, conjunction: make(bayes.Bits, words)}
	state := d.newWorld(n)
	c.findDescendants(c.rng.Perm(n)...)
	for _, node := range c.descendants {
		c.stop.Check()
		f := &c.families[node]
		for j, input := range model.inputsOf(f, state) {
			for w, word := range input {
				state[node][w] |= word & c.coins(f.chance[j])
			}
		}
		for w, on := range state[node] {
			d.alerts[node][w] = on&^c.coins(c.sensor.miss) | c.coins(c.sensor.falseAlert)&^on
			d.quiets[node][w] = ^d.alerts[node][w]
		}
	}
	return d
}

// convinces runs the first sweeps of a chain, and reports whether its models
// describe the samples: few gates leak, and the correlations between neighbours,
// in its own graph and in the given one, are reproduced. It gives up early if
// that is far from so.
func (c *chain) convinces(parents [][]int, tolerance float64) bool {
	const looks = 4
	maxLeaky, maxMisfit := 0.25*tolerance, 0.015*tolerance
	c.search(pilotSweeps / 2)
	if c.leakyShare() > 2*maxLeaky || c.misfit(parents) > 2*maxMisfit {
		return false
	}
	var leaky, misfit float64
	for look := range looks {
		c.search(pilotSweeps - 2*(looks-1-look))
		leaky += c.leakyShare() / looks
		misfit += c.misfit(parents) / looks
	}
	return leaky <= maxLeaky && misfit < maxMisfit
}

// leakyShare returns the share of the gates that fire without a cause, or 1 if
// there are no gates.
func (c *chain) leakyShare() float64 {
	var leaky, total float64
	for node := range c.families {
		if f := &c.families[node]; len(f.parents) > 0 {
			if total++; f.spontaneous() {
				leaky++
			}
		}
	}
	if total == 0 {
		return 1
	}
	return leaky / total
}

// misfit returns the share of the squared correlations between neighbours that
// the present model fails to reproduce.
func (c *chain) misfit(parents [][]int) float64 {
	simulated := c.simulate()
	misfit, signal := 0.0, math.SmallestNonzeroFloat64
	for node := range c.families {
		for _, parent := range slices.Concat(c.families[node].parents, parents[node]) {
			seen, rows := c.correlation(parent, node)
			expected, _ := simulated.correlation(parent, node)
			// Sampling alone gives a correlation a variance of about 1/rows.
			misfit += (seen-expected)*(seen-expected) - 1/max(rows, 1)
			signal += seen * seen
		}
	}
	return misfit / signal
}
