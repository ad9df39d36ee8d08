package noisy

import (
	"math"
	"slices"

	"credence/internal/bayes"
)

// A chain starts on few rows, where it moves freely between orders, and then gets more and more.
const (
	// The first stage has about firstRows that are not calm, and each later one growth times as many.
	firstRows, growth = 450, 2.3
	// These are the sweeps of a chain of length 1. After them it makes lastSweeps again, as its samples.
	firstSweeps, laterSweeps, lastSweeps = 66, 20, 8
	stepsPerNode, turnsPerNode           = 8, 0.5
	// settling is how often the states are drawn on new rows before any parameter is.
	settling = 5
	// A chain starts from a high miss rate. From a low one it would explain the misses by extra edges, and be slow to give those up.
	startMiss = 0.15
)

// stages returns the shares of the rows that a chain reads before it reads all.
func (t *table) stages() (shares []float64) {
	for share := firstRows / float64(t.eventful+1); share < 0.7; share *= growth {
		shares = append(shares, share)
	}
	return shares
}

// searched returns a chain of some length that is ready to be sampled. The rows are those of the data.
func searched(p *Problem, d *data, rows []int, length float64, stream uint64) *chain {
	c, next, last := newChain(d, stream), float64(firstSweeps), float64(firstSweeps)
	rows = slices.Clone(rows)
	c.rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	c.guess(c.startGraph())
	for _, share := range d.stages() {
		c = c.onto(d.on(newTable(d.stop, p, rows[:1+int(share*float64(len(rows)))])))
		c.search(int(length * next))
		next, last = laterSweeps, lastSweeps
	}
	c = c.onto(d)
	c.search(int(length * last))
	return c
}

// startGraph returns a dense graph from which a chain can prune. An attack thins out and parts ways as it goes, so
// nodes with more alerts and closer ties come first, give or take a little that makes the chains differ.
func (c *chain) startGraph() *bayes.Graph {
	const nearest, most, jitter = 12, 5, 0.15
	g, rank := bayes.GraphOf(c.Names, c.Required), make([]float64, len(c.Names))
	for node := range rank {
		ties := 1e-9
		for _, other := range c.candidates[node] {
			ties += math.Pow(max(0, c.correlation(node, other)), 2)
		}
		rank[node] = math.Log(c.alertShare(node)*math.Sqrt(ties)) + jitter*c.rng.NormFloat64()
	}
	for node, candidates := range c.candidates {
		c.stop.Check()
		for _, parent := range candidates[:min(len(candidates), nearest)] {
			// Where the user rules the reverse out, the ranks have no say.
			if (rank[parent] > rank[node] || !c.Allowed(node, parent)) && len(g.Parents(node)) < min(most, c.MaxParents) && !g.Reaches(node, parent) {
				g.AddEdge(parent, node)
			}
		}
	}
	return g
}

// guess gives the nodes the parents in a graph, and parameters that about reproduce their shares of alerts.
func (c *chain) guess(graph *bayes.Graph) {
	typical := slices.Sorted(slices.Values(c.calmShares))[len(c.calmShares)/2]
	c.sensors = [2]beta{betaOf(typical, 1.2), betaOf(startMiss, 3)}
	c.busy.share, c.busy.factor, c.busy.factors = 0.15, 4, slices.Repeat([]float64{4}, len(c.families))
	fallen := func(node int) float64 {
		return max(0.01, min(0.95, (c.alertShare(node)-c.calmShares[node])/(1-startMiss-c.calmShares[node])))
	}
	for node := range c.families {
		f, chance, most := family{shape: shape{parents: graph.Parents(node)}}, fallen(node), 0.0
		for _, parent := range f.parents {
			most = max(most, fallen(parent))
		}
		if most > 0 {
			chance = 1 - math.Pow(1-min(0.9, chance/most), 1/float64(len(f.parents)))
		}
		for j := range f.inputCount() {
			f.mode.chance[j] = chance
		}
		f.mode.rates = rates{min(c.calmShares[node], 2*typical), startMiss}
		f.drawn = f.mode
		c.setFamily(node, f)
	}
}

// onto returns a chain with the same model, on other rows.
func (c *chain) onto(d *data) *chain {
	next := newChain(d, c.rng.Uint64())
	next.sensors, next.work, next.logFurther = c.sensors, c.work, c.logFurther
	next.busy.share, next.busy.factor, next.busy.factors = c.busy.share, c.busy.factor, slices.Clone(c.busy.factors)
	copy(next.families, c.families)
	next.setOdds()
	clear(next.families)
	// A node is attached once its parents have their states.
	c.findDescendants(bayes.Indices(len(c.families))...)
	for _, node := range c.descendants {
		next.setFamily(node, c.families[node])
		next.weigh(node)
		next.impute(node)
	}
	for range settling {
		next.stir(func(int) {})
	}
	return next
}

// stir draws every node's state again, and visits it once it is weighed.
func (c *chain) stir(visit func(node int)) {
	for _, node := range c.rng.Perm(len(c.families)) {
		c.weigh(node)
		visit(node)
		c.impute(node)
	}
}

// sweep updates every node, tries a turn at a share of them, and updates what they share.
func (c *chain) sweep() {
	for _, node := range c.rng.Perm(len(c.families)) {
		c.update(node, stepsPerNode, false)
		if parents := c.families[node].parents; len(parents) > 0 && c.rng.Float64() < turnsPerNode {
			c.tryTurn(parents[c.rng.IntN(len(parents))], node)
		}
	}
	c.redrawShared()
}

// search runs sweeps that change the graph.
func (c *chain) search(sweeps int) {
	for range sweeps {
		c.sweep()
	}
}
