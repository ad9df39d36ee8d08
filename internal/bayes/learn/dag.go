package learn

import (
	"slices"

	"credence/internal/bayes"
)

// dag is a directed acyclic graph that knows each node's ancestors, so that it
// tells at once whether a move would close a cycle.
//
// Every ordered pair of nodes (u, v) names one move: delete u → v if that is an
// edge, reverse v → u if that is, and else add u → v.
type dag struct {
	// parents holds sorted lists, which are replaced and never modified.
	parents [][]int
	// ancestors holds sets of nodes, laid out as sets of rows are.
	ancestors []bayes.Bits
	// moves is the number of moves that keep the graph acyclic.
	moves int
	done  []bool
}

// newDAG returns the directed edges of a graph.
func newDAG(graph *bayes.Graph) *dag {
	nodes := len(graph.Names)
	words := (nodes + 63) / 64
	d := &dag{parents: graph.Families(), ancestors: slices.Collect(slices.Chunk(make(bayes.Bits, nodes*words), words)), done: make([]bool, nodes)}
	d.refresh()
	return d
}

func (d *dag) has(from, to int) bool { return slices.Contains(d.parents[to], from) }

// legal reports whether the move (u, v) keeps the graph acyclic.
func (d *dag) legal(u, v int) bool {
	if !d.ancestors[u].Has(v) {
		return u != v
	}
	return d.has(v, u) && !d.detour(v, u)
}

// detour reports whether a path of several edges leads from one node to another.
func (d *dag) detour(from, to int) bool {
	return slices.ContainsFunc(d.parents[to], func(parent int) bool { return d.ancestors[parent].Has(from) })
}

// setMoved makes d the graph that the legal move (u, v) makes of from.
func (d *dag) setMoved(from *dag, u, v int) {
	copy(d.parents, from.parents)
	if d.has(v, u) {
		d.parents[u] = toggled(nil, d.parents[u], v)
	}
	d.parents[v] = toggled(nil, d.parents[v], u)
	d.refresh()
}

// toggled appends to dst the sorted nodes, with node removed or else inserted.
func toggled(dst, nodes []int, node int) []int {
	i, found := slices.BinarySearch(nodes, node)
	dst = append(slices.Grow(dst, len(nodes)+1), nodes[:i]...)
	if found {
		return append(dst, nodes[i+1:]...)
	}
	return append(append(dst, node), nodes[i:]...)
}

func (d *dag) refresh() {
	clear(d.done)
	d.moves = len(d.parents) * (len(d.parents) - 1)
	for node := range d.parents {
		d.visit(node)
	}
}

// visit finds a node's ancestors. Each of them rules out the move that would
// make it a child, unless that move reverses the only path from it.
func (d *dag) visit(node int) {
	if d.done[node] {
		return
	}
	d.done[node] = true
	set := d.ancestors[node]
	clear(set)
	for _, parent := range d.parents[node] {
		d.visit(parent)
		for w, word := range d.ancestors[parent] {
			set[w] |= word
		}
	}
	d.moves -= set.Count()
	for _, parent := range d.parents[node] {
		set[parent/64] |= 1 << (parent % 64)
	}
}
