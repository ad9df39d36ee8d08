// Package noisy learns attack graphs through false alerts, missed alerts and
// empty cells. The true states are hidden, and Markov chains sample them
// together with the graph, the gates and the two error rates.
package noisy

import (
	"context"
	"slices"
	"strconv"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
	"credence/internal/parallel"
	"credence/internal/seed"
)

// Problem is what Learn is given.
type Problem struct {
	// Names names the nodes. Alerts and Quiets hold, for each, the rows with and
	// without an alert. A row in neither is unobserved.
	Names          []string
	Alerts, Quiets []bayes.Bits
	Rows           int
	// Parents holds each node's parents in a graph that was learned as if the
	// alerts were true. It serves to tell whether they are.
	Parents [][]int
	// MaxParents bounds a node's parents, unless more are required.
	MaxParents int
	// Threads bounds the threads; 0 means one per core.
	Threads int
	Seed    uint64
	// The rest is optional. Order lists every node, causes first. The others tell
	// whether an edge may be there, each node's parents that must (without a
	// cycle), and what an edge adds to the log prior. LogPrior is called from
	// several threads.
	Order    []int
	Allowed  func(from, to int) bool
	Required [][]int
	LogPrior func(from, to int) float64
}

// Result is what Learn found.
type Result struct {
	// Graph is acyclic, and is chosen for the least expected number of wrong edges.
	Graph *bayes.Graph
	// Edges holds the plausible edges with their confidence, likeliest first.
	Edges []bayes.EdgeProbability
	// Fits holds each node's gate, with exploits in the order of Graph.Parents.
	// Their scores are not set.
	Fits []gates.Fit
	// FalseAlert is the chance of an alert on a safe node, and Miss that of none
	// on a compromised one.
	FalseAlert, Miss float64
	// Rows is the number of rows used: fewer than all if there were too many.
	Rows int
	// Hurried is set if the problem was too large for more than one short chain.
	// Confidences are then too high.
	Hurried bool
}

// The bounds on effort.
const (
	// Rows are dropped to stay within maxCells, but not below minRows.
	maxCells, minRows = 1 << 20, 1024
	// The work allowed grows from baseWork at baseCells up to maxWork.
	baseCells, baseWork, maxWork = 40_000, 3.1e9, 30e9
	// Chains settle in different orders, so several short ones beat a long one.
	maxChains, minSweeps, maxSweeps = 12, 60, 100
	pilotSweeps                     = minSweeps / 2
)

// Learn learns an attack graph from alerts that may be false, missed or
// unobserved. It returns nil, and no error, where it has nothing to add: if the
// samples are complete and clean, which takes one pass over them to see, or if
// gates behind noise do not describe them, which may take a short trial chain.
//
// Effort is counted in work, not time, so the result depends only on the problem
// and its seed, whatever the threads. If ctx ends first, its error is returned.
func Learn(ctx context.Context, p Problem) (_ *Result, err error) {
	defer halt.Catch(&err)
	if !p.suspect() || slices.ContainsFunc(p.Required, func(parents []int) bool { return len(parents) > maxInputs }) {
		return nil, ctx.Err()
	}
	stop, rows := halt.On(ctx), max(minRows, maxCells/len(p.Names))
	pilot := findPilot(stop, &p, rows)
	if pilot == nil {
		return nil, nil
	}
	d := newData(stop, &p, rows)
	chains, sweeps := plan(len(p.Names)*d.rows, pilot.work/pilotSweeps)
	sampled := sweeps / 2
	counts := make([]map[bayes.Edge]int, chains)
	halt.Raise(parallel.Each(ctx, p.Threads, chains, func() *data { return d }, func(d *data, i int) {
		c := startChain(d, seed.Derive(p.Seed, "noisy", strconv.Itoa(i)))
		c.search(sweeps - sampled)
		counts[i] = c.sample(sampled)
	}))
	r := &Result{Edges: pool(counts, sampled), Rows: d.rows, Hurried: chains == 1, FalseAlert: pilot.sensor.falseAlert, Miss: pilot.sensor.miss}
	r.Graph = d.consensus(p.Names, r.Edges)
	r.describe(*d, seed.Derive(p.Seed, "noisy", "gates"))
	return r, nil
}

// findPilot returns a chain that shows gates behind noise to describe the
// samples, or nil. A chain can fail by a bad start, so cheap ones are repeated.
// It is free of the constraints: a wrong one must not hide the noise.
func findPilot(stop halt.Signal, p *Problem, rows int) *chain {
	const maxTries, cheap = 3, baseWork / 8
	d := newData(stop, &Problem{Alerts: p.Alerts, Quiets: p.Quiets, Rows: p.Rows, MaxParents: maxInputs}, rows)
	tolerance := 1.0
	for try, work := 0, 0; try < maxTries && work < cheap; try++ {
		c := startChain(d, seed.Derive(p.Seed, "noisy", "pilot", strconv.Itoa(try)))
		if c.convinces(p.Parents, tolerance) {
			return c
		}
		// Later tries must do better, or trying often would pass anything.
		work, tolerance = work+c.work, 0.6
	}
	return nil
}

// startChain returns a chain at its start.
func startChain(d *data, stream uint64) *chain {
	c := newChain(d, stream)
	c.begin(c.startGraph())
	return c
}

// plan divides the work that a table of so many cells is worth into chains.
func plan(cells, workPerSweep int) (chains, sweeps int) {
	work := min(maxWork, baseWork*max(1, float64(cells)/baseCells))
	total := int(work) / workPerSweep
	chains = max(1, min(maxChains, total/minSweeps))
	return chains, max(minSweeps, min(maxSweeps, total/chains))
}

// pool returns the share of all chains' graphs that had each edge, likeliest first.
func pool(counts []map[bayes.Edge]int, graphsPerChain int) []bayes.EdgeProbability {
	const minProbability = 0.01
	totals := map[bayes.Edge]int{}
	for _, chain := range counts {
		for edge, count := range chain {
			totals[edge] += count
		}
	}
	var beliefs []bayes.EdgeProbability
	for edge, total := range totals {
		if probability := float64(total) / float64(len(counts)*graphsPerChain); probability >= minProbability {
			beliefs = append(beliefs, bayes.EdgeProbability{Edge: edge, Probability: probability})
		}
	}
	slices.SortFunc(beliefs, bayes.LikeliestFirst)
	return beliefs
}

// consensus returns the graph of least expected error. A node keeps only as many
// parents as it may have, the likeliest first.
func (d *data) consensus(names []string, edges []bayes.EdgeProbability) *bayes.Graph {
	g := (&gates.Posterior{Edges: edges}).Consensus(d.stop, names)
	for _, e := range slices.Backward(edges) {
		if !d.admits(e.To, &family{parents: g.Parents(e.To)}) && !slices.Contains(d.required[e.To], e.From) {
			g.RemoveEdge(e.From, e.To)
		}
	}
	return g
}
