package noisy

import (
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

var Log = func(...any) {}

// convincing reports whether the chain's present model describes the samples:
// few of its nodes fire without a cause, and it reproduces the correlations
// between neighbours in its own graph and in the given one.
func (c *chain) convincing(parents [][]int) bool {
	const maxSpontaneous, maxMisfit = 0.4, 0.015
	simulated := c.simulate()
	var spontaneous, linked, leaky, misfit, signal float64
	for node := range c.families {
		f := &c.families[node]
		if len(f.parents)+len(c.children[node]) > 0 {
			if linked++; f.spontaneous() {
				spontaneous++
				if len(f.parents) > 0 {
					leaky++
				}
			}
		}
		for _, parent := range slices.Concat(f.parents, parents[node]) {
			seen := c.correlation(parent, node)
			gap := seen - simulated.correlation(parent, node)
			pairs := both(c.alerts[parent], c.alerts[node]) + both(c.alerts[parent], c.quiets[node]) + both(c.quiets[parent], c.alerts[node]) + both(c.quiets[parent], c.quiets[node])
			// Sampling alone gives a correlation a variance of about 1/pairs.
			misfit += gap*gap - 1/max(pairs, 1)
			signal += seen * seen
		}
	}
	Log("spont", spontaneous, "leaky", leaky, "of", linked, "misfit", misfit/signal, c.sensor.falseAlert, c.sensor.miss)
	return spontaneous <= maxSpontaneous*linked && misfit < maxMisfit*signal
}
