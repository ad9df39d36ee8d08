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
	gates.Terms
	// Alerts and Quiets hold, for each node, the rows with and without an alert. A
	// row in neither is unobserved.
	Alerts, Quiets []bayes.Bits
	Rows           int
	// Parents holds each node's parents in a graph that was learned as if the
	// alerts were true. It serves to tell whether they are.
	Parents [][]int
}

// Result is what Learn found.
type Result struct {
	gates.Found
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
	d := newData(stop, &p, p.Terms, rows)
	chains, sweeps := plan(len(p.Names)*d.rows, pilot.work/pilotSweeps)
	sampled := sweeps / 2
	drawn := make([][]bayes.Edge, chains)
	halt.Raise(parallel.Each(ctx, p.Threads, chains, func() *data { return d }, func(d *data, i int) {
		c := startChain(d, seed.Derive(p.Seed, "noisy", strconv.Itoa(i)))
		c.search(sweeps - sampled)
		drawn[i] = c.sample(sampled)
	}))
	edges := pool(slices.Concat(drawn...), chains*sampled)
	r := &Result{Rows: d.rows, Hurried: chains == 1, FalseAlert: pilot.sensor.falseAlert, Miss: pilot.sensor.miss}
	r.Edges, r.Graph = edges, d.Consensus(stop, edges)
	r.describe(*d, seed.Derive(p.Seed, "noisy", "gates"))
	return r, nil
}

// findPilot returns a chain that shows gates behind noise to describe the
// samples, or nil. A chain can fail by a bad start, so cheap ones are repeated.
// It is free of the constraints: a wrong one must not hide the noise.
func findPilot(stop halt.Signal, p *Problem, rows int) *chain {
	const maxTries, cheap = 3, baseWork / 8
	d := newData(stop, p, gates.Free(p.Names, maxInputs), rows)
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

// pool returns the share of so many graphs that had each edge, likeliest first.
func pool(edges []bayes.Edge, graphs int) []bayes.EdgeProbability {
	const minProbability = 0.01
	totals := map[bayes.Edge]int{}
	for _, edge := range edges {
		totals[edge]++
	}
	var beliefs []bayes.EdgeProbability
	for edge, total := range totals {
		if probability := float64(total) / float64(graphs); probability >= minProbability {
			beliefs = append(beliefs, bayes.EdgeProbability{Edge: edge, Probability: probability})
		}
	}
	slices.SortFunc(beliefs, bayes.LikeliestFirst)
	return beliefs
}
