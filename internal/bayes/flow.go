package bayes

import "slices"

// Flow is the order in which a compromise can spread through a model.
type Flow struct {
	// Order has parents before their children, except within a knot.
	Order []int
	Knots []Knot
}

// Knot is a stretch of a Flow's Order, from First up to End, whose nodes all lead
// to each other. Each cycle lies within one.
type Knot struct{ First, End int }

// FlowOf orders nodes that have the given parents.
func FlowOf(families [][]int) Flow {
	children, waiting := make([][]int, len(families)), make([]int, len(families))
	order := make([]int, 0, len(families))
	for node, parents := range families {
		for _, parent := range parents {
			children[parent] = append(children[parent], node)
		}
		if waiting[node] = len(parents); len(parents) == 0 {
			order = append(order, node)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, child := range children[order[i]] {
			if waiting[child]--; waiting[child] == 0 {
				order = append(order, child)
			}
		}
	}
	flow := Flow{Order: order}
	if len(order) < len(families) {
		flow.addKnots(families, children)
	}
	return flow
}

// addKnots appends the nodes at and below cycles, by Kosaraju's method. A knot keeps the
// order of the search from its ways in, against which few of its edges run.
func (f *Flow) addKnots(families, children [][]int) {
	var walk func(node int, next [][]int, seen []bool, finished []int) []int
	walk = func(node int, next [][]int, seen []bool, finished []int) []int {
		if seen[node] {
			return finished
		}
		seen[node] = true
		for _, other := range next[node] {
			finished = walk(other, next, seen, finished)
		}
		return append(finished, node)
	}
	var finished []int
	seen, placed := make([]bool, len(families)), make([]bool, len(families))
	for _, node := range slices.Concat(f.Order, Indices(len(families))) {
		finished = walk(node, children, seen, finished)
	}
	for _, node := range f.Order {
		placed[node] = true
	}
	turn := Places(finished)
	for _, node := range slices.Backward(finished) {
		first := len(f.Order)
		f.Order = walk(node, families, placed, f.Order)
		if members := f.Order[first:]; len(members) > 1 || len(members) == 1 && slices.Contains(families[node], node) {
			slices.SortFunc(members, func(a, b int) int { return turn[b] - turn[a] })
			f.Knots = append(f.Knots, Knot{first, len(f.Order)})
		}
	}
}

// Flow returns the flow of a model whose parents all exist.
func (m *Model) Flow() Flow { return FlowOf(m.Families()) }

// HasCycles reports whether some node of a valid model leads back to itself.
func (m *Model) HasCycles() bool { return len(m.Flow().Knots) > 0 }

// Stages yields the Order in parts: a knot, with true, or one node that is in none.
func (f Flow) Stages(yield func(nodes []int, knot bool) bool) {
	for at, knots := 0, f.Knots; at < len(f.Order); {
		end, knot := at+1, len(knots) > 0 && knots[0].First == at
		if knot {
			end, knots = knots[0].End, knots[1:]
		}
		if !yield(f.Order[at:end], knot) {
			return
		}
		at = end
	}
}
