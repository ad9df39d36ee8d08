package noisy

import (
	"cmp"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
)

const (
	// In log odds, each parent costs parentCost, and having none entryCost.
	parentCost, entryCost = 0.2, 3
	// maxCandidates bounds the parents that are considered for a node.
	maxCandidates = 24
)

// data is what all chains share.
type data struct {
	gates.Terms
	stop halt.Signal
	rows int
	all  bayes.Bits
	// alerts and quiets hold each node's rows with and without an alert.
	alerts, quiets world
	// candidates holds the parents that a node may gain or lose.
	candidates [][]int
	// sizePrior is the log prior of one set of parents, by its size.
	sizePrior [maxInputs + 1]float64
}

// newData keeps about the given number of rows, spread evenly over the samples.
func newData(stop halt.Signal, p *Problem, terms gates.Terms, rows int) *data {
	n := len(p.Alerts)
	d := &data{Terms: terms, stop: stop, rows: p.Rows, alerts: p.Alerts, quiets: p.Quiets, candidates: make([][]int, n)}
	d.MaxParents = min(d.MaxParents, maxInputs)
	// Each number of parents is about as likely as the next, and so is each set of
	// that size among the half of the nodes that come earlier.
	for k := 1; k <= maxInputs; k++ {
		d.sizePrior[k] = d.sizePrior[k-1] - math.Log(max(2, float64(n)/2/float64(k))) - parentCost
	}
	d.sizePrior[0] = -entryCost
	if rows < p.Rows {
		d.rows = rows &^ 63
		d.alerts, d.quiets = spread(p.Alerts, p.Rows/64, rows/64), spread(p.Quiets, p.Rows/64, rows/64)
	}
	d.all = bayes.AllRows(d.rows)
	for node := range n {
		stop.Check()
		d.chooseCandidates(node)
	}
	return d
}

// spread returns some of the first words of each set, evenly spaced.
func spread(sets []bayes.Bits, words, some int) world {
	kept := make(world, len(sets))
	for node, set := range sets {
		for i := range some {
			kept[node] = append(kept[node], set[i*words/some])
		}
	}
	return kept
}

func (d *data) newWorld(nodes int) world {
	sets := make(world, nodes)
	for node := range sets {
		sets[node] = make(bayes.Bits, len(d.all))
	}
	return sets
}

// admits reports whether a node may have a family of this size.
func (d *data) admits(node int, f *family) bool {
	return len(f.parents) <= max(d.MaxParents, len(d.Required[node])) && f.inputCount() <= maxInputs
}

func (d *data) familyLogPrior(node int, f *family) float64 {
	sum := kindLogPrior[f.kind] + d.sizePrior[len(f.parents)]
	for _, parent := range f.parents {
		sum += d.LogPrior(parent, node)
	}
	return sum
}

func both(a, b bayes.Bits) float64 { return float64(a.Overlap(b)) }

// correlation returns the correlation of two columns in the rows where both are
// observed, and the number of those rows.
func (d *data) correlation(a, b int) (r, rows float64) {
	n11, n10 := both(d.alerts[a], d.alerts[b]), both(d.alerts[a], d.quiets[b])
	n01, n00 := both(d.quiets[a], d.alerts[b]), both(d.quiets[a], d.quiets[b])
	return (n11*n00 - n10*n01) / math.Sqrt(max(1, (n11+n10)*(n01+n00)*(n11+n01)*(n10+n00))), n11 + n10 + n01 + n00
}

func (d *data) chooseCandidates(node int) {
	strength := make([]float64, len(d.alerts))
	var candidates []int
	for other := range d.alerts {
		if d.Allowed(other, node) && !slices.Contains(d.Required[node], other) {
			candidates = append(candidates, other)
			strength[other], _ = d.correlation(other, node)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	d.candidates[node] = slices.Clone(candidates[:min(len(candidates), maxCandidates)])
}
