package noisy

import (
	"math"
	"slices"

	"credence/internal/bayes"
)

// startGraph returns a dense graph from which a chain can prune. An attack
// thins out as it goes, so nodes with more alerts come first, give or take a
// little that makes the chains differ.
func (c *chain) startGraph() *bayes.Graph {
	const jitter, nearest, most = 0.1, 12, 5
	g, rank := bayes.GraphOf(c.Names, c.Required), make([]float64, len(c.Names))
	for node := range rank {
		alerts := c.alerts[node].Count()
		rank[node] = float64(alerts)/float64(max(1, alerts+c.quiets[node].Count())) + jitter*c.rng.NormFloat64()
	}
	for node, candidates := range c.candidates {
		c.stop.Check()
		for _, parent := range candidates[:min(len(candidates), nearest)] {
			if rank[parent] > rank[node] && len(g.Parents(node)) < min(most, c.MaxParents) && !g.Reaches(node, parent) {
				g.AddEdge(parent, node)
			}
		}
	}
	return g
}

// begin gives every node the parents in start that pay, and draws states that
// agree with them.
func (c *chain) begin(start *bayes.Graph) {
	order, _ := start.TopologicalOrder()
	for _, node := range order {
		c.stop.Check()
		c.setFamily(node, new(family).edited(start.Parents(node), or))
		c.update(node, 0, true)
	}
}

// sweep updates every node by so many steps, tries a reversal at a share of
// them, and estimates the error rates.
func (c *chain) sweep(steps int, reversals float64) {
	for _, node := range c.rng.Perm(len(c.families)) {
		c.stop.Check()
		c.update(node, steps, false)
		if parents := c.families[node].parents; len(parents) > 0 && c.rng.Float64() < reversals {
			c.reverse(parents[c.rng.IntN(len(parents))], node)
		}
	}
	c.estimateRates()
	c.sweeps++
}

// search runs sweeps that change the graph, until the chain has made so many.
func (c *chain) search(until int) {
	const steps, reversals = 24, 0.7
	for c.sweeps < until {
		c.sweep(steps, reversals)
	}
}

// sample runs sweeps, and returns the edges of all their graphs.
func (c *chain) sample(sweeps int) (edges []bayes.Edge) {
	for range sweeps {
		c.search(c.sweeps + 1)
		for node := range c.families {
			for _, parent := range c.families[node].parents {
				edges = append(edges, bayes.Edge{From: parent, To: node})
			}
		}
	}
	return edges
}

// describe fits the gates and the error rates of the result's graph.
func (r *Result) describe(d data, stream uint64) {
	const settling, averaged, gateSteps = 16, 8, 2
	d.candidates, d.MaxParents = make([][]int, len(d.Names)), maxInputs
	fixed := newChain(&d, stream)
	fixed.sensor = newSensor(r.FalseAlert, r.Miss)
	fixed.begin(r.Graph)
	for range settling {
		fixed.sweep(gateSteps, 0)
	}
	means := slices.Clone(fixed.families)
	r.FalseAlert, r.Miss = 0, 0
	for i := range averaged {
		fixed.sweep(0, 0)
		r.FalseAlert += fixed.sensor.falseAlert / averaged
		r.Miss += fixed.sensor.miss / averaged
		for node := range means {
			for j, chance := range fixed.families[node].chance {
				means[node].chance[j] += (chance - means[node].chance[j]) / float64(i+1)
			}
		}
	}
	for node := range means {
		r.Gates = append(r.Gates, means[node].report())
	}
}

func (f *family) report() bayes.NodeGate {
	k := len(f.parents)
	switch {
	case k == 0:
		return bayes.NodeGate{Gate: bayes.Entry, Leak: f.chance[0]}
	case f.conjunctive():
		return bayes.NodeGate{Gate: bayes.AND, Exploits: slices.Repeat([]float64{math.Pow(f.chance[0], 1/float64(k))}, k)}
	case f.spontaneous():
		return bayes.NodeGate{Gate: bayes.OR, Exploits: slices.Clone(f.chance[:k]), Leak: f.chance[k]}
	}
	return bayes.NodeGate{Gate: bayes.OR, Exploits: slices.Clone(f.chance[:k])}
}
