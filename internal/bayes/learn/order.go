package learn

import (
	"cmp"
	"slices"
)

// byActivity returns the nodes, those most often in their last state first. In
// an attack graph that state is "1", and it grows rarer away from the entries.
func (t *table) byActivity() []int {
	order, activity := make([]int, len(t.columns)), make([]float64, len(t.columns))
	for node, column := range t.columns {
		order[node] = node
		activity[node] = float64(column.states[len(column.states)-1].size) / float64(column.observed)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(activity[b], activity[a]) })
	return order
}
