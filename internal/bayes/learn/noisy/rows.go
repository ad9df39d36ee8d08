package noisy

import (
	"cmp"
	"math/bits"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/lists"
)

// Calm rows are compressed to a third of the others, but to no fewer than leastCalm, and no kind of them to fewer than leastAlike.
const leastCalm, leastAlike = 192, 16

// table holds the rows that chains read. Those from the word heavy on each stand for weight rows like them.
type table struct {
	all bayes.Bits
	// alerts and quiets hold each node's rows with and without an alert.
	alerts, quiets world
	heavy          int
	weight         float64
	// single lists the rows of the samples that stand before that word, and eventful counts those that are not calm.
	single   []int
	eventful int
}

// newTable compresses the calm ones of some rows: those that are complete, and have at most one alert. Their counts stay exact.
// It sorts the others, so that the rows of a word are alike.
func newTable(stop halt.Signal, p *Problem, rows []int) table {
	// An empty cell counts as two alerts.
	alerts, keys := make([]int32, 64*len(p.Alerts[0])), make([]uint64, 64*len(p.Alerts[0]))
	last, all := make([]int32, len(alerts)), bayes.AllRows(p.Rows)
	for node, set := range p.Alerts {
		stop.Check()
		for w, word := range set {
			for ; word != 0; word &= word - 1 {
				row := 64*w + bits.TrailingZeros64(word)
				alerts[row], last[row], keys[row] = alerts[row]+1, int32(node+1), keys[row]|1<<node
			}
			for empty := all[w] &^ set[w] &^ p.Quiets[node][w]; empty != 0; empty &= empty - 1 {
				alerts[64*w+bits.TrailingZeros64(empty)] += 2
			}
		}
	}
	single := lists.Where(rows, func(row int) bool { return alerts[row] > 1 })
	calm := lists.Where(rows, func(row int) bool { return alerts[row] <= 1 })
	weight := max(1, len(calm)/max(leastCalm, len(single)/3))
	eventful := len(single)
	var heavy []int
	for _, alike := range lists.GroupBy(calm, func(row int) int32 { return last[row] }) {
		kept := len(alike.Items) / weight
		if kept < leastAlike || weight == 1 {
			kept = 0
		}
		heavy, single = append(heavy, alike.Items[:kept]...), append(single, alike.Items[kept*weight:]...)
	}
	slices.SortFunc(single, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) })
	t := table{single: single, eventful: eventful, heavy: (len(single) + 63) / 64, weight: float64(weight)}
	t.all = slices.Concat(bayes.AllRows(len(single)), bayes.AllRows(len(heavy)))
	gather := func(set bayes.Bits) bayes.Bits {
		stop.Check()
		return slices.Concat(set.At(single), set.At(heavy))
	}
	t.alerts, t.quiets = lists.Map(p.Alerts, gather), lists.Map(p.Quiets, gather)
	return t
}

// both returns how many rows of the samples are in two sets.
func (t *table) both(a, b bayes.Bits) float64 {
	return float64(a[:t.heavy].Overlap(b[:t.heavy])) + t.weight*float64(a[t.heavy:].Overlap(b[t.heavy:]))
}

// weightOf returns how many rows of the samples a row of word w stands for.
func (t *table) weightOf(w int) float64 {
	if w >= t.heavy {
		return t.weight
	}
	return 1
}

func (t *table) newWorld(nodes int) world {
	sets := make(world, nodes)
	for node := range sets {
		sets[node] = make(bayes.Bits, len(t.all))
	}
	return sets
}
