package learn

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/lists"
)

// table is the samples as counters read them. It is shared between threads.
type table struct {
	stop    halt.Signal
	names   []string
	columns []column
	rows    int
	// nLogN and logFactorial are indexed by a count.
	nLogN, logFactorial []float64
}

type column struct {
	// states holds the rows of each state that occurs.
	states []part
	// polar is set if there are two, and the second is known to mean compromised.
	polar bool
	// observed is the number of cells that are, and complete whether all are.
	observed int
	complete bool
}

// part is a set of rows with its size. If index is not nil, the set is sparse:
// it keeps only its non-zero words, and index gives their places.
type part struct {
	words bayes.Bits
	index []int32
	size  int
}

func newTable(stop halt.Signal, samples *bayes.Samples) *table {
	t := &table{stop: stop, names: samples.Names(), columns: make([]column, len(samples.Names())), rows: samples.Rows()}
	for i := range t.columns {
		stop.Check()
		states, observed := occurring(samples.Sets(i)), 0
		for _, state := range states {
			observed += state.size
		}
		on := -1
		if len(states) == 2 {
			var names []string
			for state, set := range samples.Sets(i) {
				if set.Count() > 0 {
					names = append(names, samples.States(i)[state])
				}
			}
			if on = bayes.CompromisedState(names); on == 0 {
				slices.Reverse(states)
			}
		}
		t.columns[i] = column{states: states, polar: on >= 0, observed: observed, complete: observed == t.rows}
	}
	t.nLogN = make([]float64, t.rows+bayes.MaxStates)
	t.logFactorial = make([]float64, len(t.nLogN))
	for n := 2; n < len(t.nLogN); n++ {
		stop.Check()
		log := math.Log(float64(n))
		t.nLogN[n], t.logFactorial[n] = float64(n)*log, t.logFactorial[n-1]+log
	}
	return t
}

// occurring returns the sets that are not empty.
func occurring(sets []bayes.Bits) []part {
	parts := make([]part, 0, len(sets))
	for _, set := range sets {
		if size := set.Count(); size > 0 {
			parts = append(parts, part{words: set, size: size})
		}
	}
	return parts
}

// pace checks for a halt before the part number i is counted, but spares most small parts the cost.
func (t *table) pace(i int, p *part) {
	if i%1024 == 0 || len(p.words) > 1024 {
		t.stop.Check()
	}
}

// arity returns the number of a node's states.
func (t *table) arity(node int) int { return len(t.columns[node].states) }

// complete reports whether every cell of the nodes is observed.
func (t *table) complete(nodes []int) bool {
	return !slices.ContainsFunc(nodes, func(node int) bool { return !t.columns[node].complete })
}

// overlap returns the number of the part's rows that are in set.
func (p *part) overlap(set bayes.Bits) int {
	if p.index == nil {
		return p.words.Overlap(set)
	}
	n, words := 0, p.words
	for i, place := range p.index[:len(words)] {
		n += bits.OnesCount64(words[i] & set[place])
	}
	return n
}

// byActivity returns the nodes, those most often in their last state first. In
// an attack graph that state is "1", and it grows rarer away from the entries.
func (t *table) byActivity() []int {
	order := bayes.Indices(len(t.columns))
	activity := lists.Map(t.columns, func(c column) float64 { return float64(c.states[len(c.states)-1].size) / float64(c.observed) })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(activity[b], activity[a]) })
	return order
}
