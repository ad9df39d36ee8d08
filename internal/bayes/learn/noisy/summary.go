package noisy

import (
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// draw is what one sweep of a chain ends with.
type draw struct {
	edges []bayes.Edge
	// sensors holds each node's rates, and falseShares the share of its alerts that are false.
	sensors     []rates
	falseShares []float64
	busy        Busy
	busyGain    float64
}

// sample runs sweeps, and returns what each ends with.
func (c *chain) sample(sweeps int) []draw {
	draws := make([]draw, sweeps)
	for i := range draws {
		c.search(1)
		d := draw{busy: Busy{c.busy.share, c.busy.factor}, busyGain: c.busyGain()}
		for node := range c.families {
			for _, parent := range c.families[node].parents {
				d.edges = append(d.edges, bayes.Edge{From: parent, To: node})
			}
			d.sensors = append(d.sensors, c.families[node].mode.rates)
			d.falseShares = append(d.falseShares, 1-c.both(c.alerts[node], c.state[node])/max(1, c.both(c.alerts[node], c.all)))
		}
		draws[i] = d
	}
	return draws
}

// medianOf is not moved by the few chains that keep to a wrong order.
func medianOf(draws []draw, measure func(draw) float64) float64 {
	return slices.Sorted(slices.Values(lists.Map(draws, measure)))[len(draws)/2]
}

// pool returns the share of the draws that had each edge, likeliest first.
func pool(draws []draw) []bayes.EdgeProbability {
	const minProbability = 0.01
	totals := map[bayes.Edge]int{}
	for _, d := range draws {
		for _, edge := range d.edges {
			totals[edge]++
		}
	}
	var beliefs []bayes.EdgeProbability
	for edge, total := range totals {
		if probability := float64(total) / float64(len(draws)); probability >= minProbability {
			beliefs = append(beliefs, bayes.EdgeProbability{Edge: edge, Probability: probability})
		}
	}
	slices.SortFunc(beliefs, bayes.LikeliestFirst)
	return beliefs
}

// busyOf returns the hidden cause, if it raises the log-likelihood in most draws by more than its parameters would by chance.
func busyOf(draws []draw) *Busy {
	found := lists.Where(draws, func(d draw) bool { return d.busyGain > 15+float64(len(d.sensors))/2 && d.busy.Factor > 2 })
	if 2*len(found) <= len(draws) {
		return nil
	}
	return &Busy{medianOf(found, func(d draw) float64 { return d.busy.Share }), medianOf(found, func(d draw) float64 { return d.busy.Factor })}
}

// describe fits the gates of a graph under the sensors' rates over all draws. Those stay as they are, or false
// alerts would take the place of the edges that were too unsure to be in the graph.
func describe(d data, graph *bayes.Graph, draws []draw, stream uint64) (gates []bayes.NodeGate) {
	const fitting, averaged, gateSteps, pinned = 16, 8, 3, 1e5
	d.candidates, d.MaxParents = make([][]int, len(d.Names)), maxInputs
	fixed := newChain(&d, stream)
	fixed.guess(graph)
	sensors := make([]rates, len(d.Names))
	for node := range sensors {
		for kind := range sensors[node] {
			sensors[node][kind] = medianOf(draws, func(d draw) float64 { return d.sensors[node][kind] })
		}
		fixed.families[node].mode.rates, fixed.families[node].drawn.rates = sensors[node], sensors[node]
	}
	fixed.busy.share = medianOf(draws, func(d draw) float64 { return d.busy.Share })
	fixed.busy.factors = slices.Repeat([]float64{medianOf(draws, func(d draw) float64 { return d.busy.Factor })}, len(sensors))
	fixed = fixed.onto(&d)
	sweep := func(steps int) {
		for node, rates := range sensors {
			fixed.sensors = [2]beta{betaOf(rates[falseAlert], pinned), betaOf(rates[miss], pinned)}
			fixed.update(node, steps, false)
		}
	}
	for range fitting {
		sweep(gateSteps)
	}
	means := slices.Clone(fixed.families)
	for i := range averaged {
		sweep(0)
		for node := range means {
			for j, chance := range fixed.families[node].mode.chance {
				means[node].mode.chance[j] += (chance - means[node].mode.chance[j]) / float64(i+1)
			}
		}
	}
	for node := range means {
		gate := means[node].report()
		gate.FalseAlert, gate.Miss = &sensors[node][falseAlert], &sensors[node][miss]
		gate.False = new(medianOf(draws, func(d draw) float64 { return d.falseShares[node] }))
		gates = append(gates, gate)
	}
	return gates
}

func (f *family) report() bayes.NodeGate {
	gate, k := bayes.NodeGate{Gate: bayes.OR, Exploits: slices.Clone(f.mode.chance[:f.causes()])}, len(f.parents)
	if f.spontaneous() {
		gate.Leak = f.mode.chance[f.causes()]
	}
	switch {
	case k == 0:
		gate.Gate, gate.Exploits = bayes.Entry, nil
	case f.conjunctive():
		gate.Gate, gate.Exploits = bayes.AND, slices.Repeat([]float64{math.Pow(f.mode.chance[0], 1/float64(k))}, k)
	}
	return gate
}
