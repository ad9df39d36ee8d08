package noisy

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
)

const (
	// In log odds, each parent costs parentCost, and having none entryCost.
	parentCost, entryCost = 0.6, 4
	// maxCandidates bounds the parents that are considered for a node.
	maxCandidates = 24
	// calmPart is the share of the rows from which false alerts are first guessed.
	calmPart = 0.1
)

// data is what all chains share.
type data struct {
	gates.Terms
	table
	stop halt.Signal
	// candidates holds the parents that a node may gain or lose, the most correlated first.
	candidates [][]int
	// calmShares holds what findCalmShares found: an upper estimate of each sensor's false alerts.
	calmShares []float64
	// sizePrior is the log prior of one set of parents, by its size.
	sizePrior [maxInputs + 1]float64
}

func newData(stop halt.Signal, t table, terms gates.Terms) *data {
	n := len(t.alerts)
	d := &data{Terms: terms, table: t, stop: stop, candidates: make([][]int, n)}
	d.MaxParents = min(d.MaxParents, maxInputs)
	// The parents beyond the first are as many as by Poisson's law, whose mean the chain supplies. Each set
	// of a size, among the half of the nodes that come earlier, is as likely as the next.
	for k := 1; k <= maxInputs; k++ {
		d.sizePrior[k] = d.sizePrior[k-1] - math.Log(max(2, float64(n)/2/float64(k))) - parentCost - math.Log(max(1, float64(k-1)))
	}
	d.sizePrior[0] = -entryCost
	for node := range n {
		stop.Check()
		d.chooseCandidates(node)
	}
	d.findCalmShares()
	return d
}

// findCalmShares finds each sensor's share of alerts in the rows where the others have fewest.
func (d *data) findCalmShares() {
	counts := make([]int, 64*len(d.all))
	for _, set := range d.alerts {
		for w, word := range set {
			for ; word != 0; word &= word - 1 {
				counts[64*w+bits.TrailingZeros64(word)]++
			}
		}
	}
	for node := range d.alerts {
		seen := make([][2]float64, len(d.alerts)+1)
		for w := range d.all {
			for report, rows := range [2]uint64{d.quiets[node][w], d.alerts[node][w]} {
				for ; rows != 0; rows &= rows - 1 {
					seen[counts[64*w+bits.TrailingZeros64(rows)]-report][report] += d.weightOf(w)
				}
			}
		}
		alerts, rows, enough := 0.5, 1.0, calmPart*d.both(d.all, d.all)
		for others := 0; others < len(seen) && rows < enough; others++ {
			alerts, rows = alerts+seen[others][1], rows+seen[others][0]+seen[others][1]
		}
		d.calmShares = append(d.calmShares, min(0.3, alerts/rows))
	}
}

// on returns the same data with other rows.
func (d data) on(t table) *data {
	d.table = t
	return &d
}

// admits reports whether a node may have a family of this size.
func (d *data) admits(node int, f *family) bool {
	return len(f.parents) <= max(d.MaxParents, len(d.Required[node])) && f.inputCount() <= maxInputs
}

// correlation returns that of two columns in the rows where both are observed.
func (d *data) correlation(a, b int) float64 {
	n11, n10 := d.both(d.alerts[a], d.alerts[b]), d.both(d.alerts[a], d.quiets[b])
	n01, n00 := d.both(d.quiets[a], d.alerts[b]), d.both(d.quiets[a], d.quiets[b])
	return (n11*n00 - n10*n01) / math.Sqrt(max(1, (n11+n10)*(n01+n00)*(n11+n01)*(n10+n00)))
}

// alertShare returns the share of a node's observed rows that have an alert.
func (d *data) alertShare(node int) float64 {
	alerts := d.both(d.alerts[node], d.all)
	return (alerts + 0.5) / (alerts + d.both(d.quiets[node], d.all) + 1)
}

func (d *data) chooseCandidates(node int) {
	strength := make([]float64, len(d.alerts))
	var candidates []int
	for other := range d.alerts {
		if d.Allowed(other, node) && !slices.Contains(d.Required[node], other) {
			candidates, strength[other] = append(candidates, other), d.correlation(other, node)
		}
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(strength[b], strength[a]) })
	d.candidates[node] = slices.Clone(candidates[:min(len(candidates), maxCandidates)])
}
