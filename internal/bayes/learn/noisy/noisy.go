// Package noisy learns attack graphs through false alerts, missed alerts and
// empty cells. The true states are hidden, and Markov chains sample them together
// with the graph, the gates, each sensor's rates and a common cause of false alerts.
package noisy

import (
	"context"
	"math"
	"slices"
	"strconv"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
	"credence/internal/lists"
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
}

// Result is what Learn found. Its gates hold their sensors' rates.
type Result struct {
	gates.Found
	// Busy is nil unless a hidden common cause was found.
	Busy *Busy
	// Rows is the number of rows used: fewer than all if there were too many.
	Rows int
	// Hurried is set if the problem was too large for the chains that a confidence of 0.9 takes.
	Hurried bool
}

// Busy is a hidden cause, such as a busy hour, that multiplies the sensors' false alerts by a Factor in a Share of the rows.
type Busy struct{ Share, Factor float64 }

// The bounds on effort.
const (
	// Rows are dropped if over maxCells are left once the calm ones are compressed.
	maxCells = 1 << 23
	// The work allowed is baseWork at baseNodes, from fewWords to manyWords of 64 rows. Otherwise it is about in proportion, up to maxWork.
	baseNodes, fewWords, manyWords, baseWork, maxWork = 20, 30, 100, 4.2e9, 30e9
	// Chains settle in different orders. So work goes first to leastChains, then to a goodLength for each, then to more, and then to longer ones.
	leastChains, goodLength, maxChains, maxLength = 5, 3, 8, 5
)

// Suits reports whether the model can hold the required parents, and whether a graph that was learned as if the alerts
// were true, with these parents, is empty or gives a reason to doubt them.
// A clean gate never alerts while all its parents are quiet.
func (p *Problem) Suits(plain [][]int) bool {
	const minChances, cleanShare = 20, 0.75
	if slices.ContainsFunc(p.Required, func(parents []int) bool { return len(parents) > maxInputs }) {
		return false
	}
	tested, clean := 0.0, 0.0
	for node, parents := range plain {
		if p.Alerts[node].Count()+p.Quiets[node].Count() < p.Rows {
			return true
		}
		if len(parents) == 0 {
			continue
		}
		uncaused := slices.Clone(p.Quiets[parents[0]])
		for _, parent := range parents[1:] {
			for w, word := range p.Quiets[parent] {
				uncaused[w] &= word
			}
		}
		switch {
		case uncaused.Overlap(p.Alerts[node]) > 0:
			tested++
		case uncaused.Count() >= minChances:
			tested, clean = tested+1, clean+1
		}
	}
	return clean < cleanShare*tested || len(slices.Concat(plain...)) == 0
}

// Learn learns an attack graph from alerts that may be false, missed or unobserved.
//
// Effort is counted in work, not time, so the result depends only on the problem
// and its seed, whatever the threads. If ctx ends first, its error is returned.
func Learn(ctx context.Context, p Problem) (_ *Result, err error) {
	defer halt.Catch(&err)
	stop, rows := halt.On(ctx), bayes.Indices(p.Rows)
	t := newTable(stop, &p, rows)
	if cells := 64 * len(t.all) * len(p.Names); cells > maxCells {
		rows = lists.Spaced(rows, max(1024, int(float64(p.Rows)*float64(maxCells)/float64(cells))))
		t = newTable(stop, &p, rows)
	}
	d := newData(stop, t, p.Terms)
	run := func(i int, length float64) (draws []draw, work int) {
		c := searched(&p, d, rows, length, seed.Derive(p.Seed, "noisy", strconv.Itoa(i)))
		draws = c.sample(int(length * lastSweeps))
		return draws, c.work
	}
	// A first, short chain tells what the others cost. It counts only if they are as short.
	first, work := run(-1, 1)
	chains, length := plan(len(p.Names), len(t.all), work)
	drawn := make([][]draw, chains)
	halt.Raise(parallel.Each(ctx, p.Threads, chains, func() struct{} { return struct{}{} }, func(_ struct{}, i int) { drawn[i], _ = run(i, length) }))
	if length == 1 {
		drawn = append(drawn, first)
	}

	draws, trust := slices.Concat(drawn...), trustIn(len(drawn))
	r := &Result{Rows: len(rows), Hurried: trust < 0.9, Busy: busyOf(draws)}
	r.Edges = pool(draws)
	// An edge that is likelier wrong than right would lower the expected distance a little, but mislead its reader.
	r.Graph = d.Consensus(stop, lists.Where(r.Edges, func(e bayes.EdgeProbability) bool { return e.Probability > 0.5 }))
	for i := range r.Edges {
		r.Edges[i].Probability *= trust
	}
	r.Gates = describe(*d, r.Graph, draws, seed.Derive(p.Seed, "noisy", "gates"))
	return r, nil
}

// plan divides the work that a table is worth, less that of a first chain of length 1.
func plan(nodes, words, work int) (chains int, length float64) {
	worth := max(0.7, float64(nodes)/baseNodes) * max(min(1, float64(words)/fewWords), float64(words)/manyWords)
	allowed := max(min(maxWork, baseWork*worth), min(baseWork, leastChains*float64(work)))
	units := allowed/float64(work) - 1
	if units < leastChains {
		return max(0, int(math.Round(units))), 1
	}
	chains = max(leastChains, min(maxChains, int(units/goodLength)))
	return chains, min(maxLength, units/float64(chains))
}

// trustIn returns the confidence in an edge that every draw of so many chains has. A chain can keep to a
// wrong order throughout, and of the edges that one alone is sure of, little more than half are right.
func trustIn(chains int) float64 { return 1 - 0.45/math.Pow(float64(chains), 1.5) }
