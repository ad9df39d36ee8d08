package bayes

import "slices"

// CPDAG returns the graph's Markov equivalence class: its skeleton, in which
// only the v-structures and the edges that they compel are directed. Directed
// edges of g must not form a cycle.
func (g *Graph) CPDAG() *Graph {
	class := NewGraph(g.Names)
	for node := range g.Names {
		parents := g.Parents(node)
		for _, tail := range g.in[node] {
			class.AddEdge(tail, node)
			collides := g.Directed(tail, node) &&
				slices.ContainsFunc(parents, func(other int) bool { return other != tail && !g.Adjacent(other, tail) })
			if !collides {
				class.AddEdge(node, tail)
			}
		}
	}
	class.ApplyMeekRules()
	return class
}

// Orient directs an undirected edge as from → to, unless that would close a
// directed cycle. It reports whether it changed the graph.
func (g *Graph) Orient(from, to int) bool {
	if !g.Undirected(from, to) || g.Reaches(to, from) {
		return false
	}
	g.RemoveEdge(to, from)
	return true
}

// ApplyMeekRules directs every edge whose other direction would make a cycle or
// a new v-structure, by the four rules of Meek (1995), "Causal inference and
// causal explanation with background knowledge". Where the directions already
// in g contradict each other, it still never closes a cycle.
func (g *Graph) ApplyMeekRules() {
	nodes := ByName(g.Names)
	for changed := true; changed; {
		changed = false
		for _, from := range nodes {
			for _, to := range g.Neighbours(from) {
				if g.compelled(from, to) && g.Orient(from, to) {
					changed = true
				}
			}
		}
	}
}

// compelled reports whether a rule directs the undirected edge as a → b.
func (g *Graph) compelled(a, b int) bool {
	for _, c := range g.Parents(a) {
		if !g.Adjacent(c, b) {
			return true // c → a - b
		}
	}
	var beside []int
	for _, c := range g.Parents(b) {
		if g.Directed(a, c) {
			return true // a → c → b
		}
		if g.Adjacent(a, c) && slices.ContainsFunc(g.Parents(c), func(d int) bool { return g.Undirected(a, d) && d != b && !g.Adjacent(d, b) }) {
			return true // a - d → c → b
		}
		if !g.Undirected(a, c) {
			continue
		}
		if slices.ContainsFunc(beside, func(d int) bool { return !g.Adjacent(c, d) }) {
			return true // a - c → b and a - d → b
		}
		beside = append(beside, c)
	}
	return false
}
