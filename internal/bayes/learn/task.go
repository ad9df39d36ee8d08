package learn

import (
	"context"
	"slices"

	"credence/internal/bayes"
	"credence/internal/episode"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/parallel"
)

// task is a problem in canonical form: its nodes are the columns that vary,
// sorted by name.
//
// A learner honours the user's knowledge by starting each node's parents with
// the mandatory ones and never removing those, by adding a parent only where
// allowed and within limit, by adding logPrior to the score of each edge, and by
// starting its search from start. An order of the nodes must keep the required
// edges pointing forward; consistentOrder makes it so.
type task struct {
	*table
	Settings
	// order is nil unless the user gave one, and place is its inverse.
	order, place []int
	// start is acyclic and never nil. It holds the required edges, and those of
	// the prior graph that the constraints and the parent limit admit.
	start *bayes.Graph
	// oracle is nil unless the user gave one and the learner reads it.
	oracle   *bayes.Graph
	episodes *episode.Set

	prior, mandatory, forbidden *bayes.Graph
	priorStrength               float64
	tiers                       []int
	// unseen is as in gates.Terms.
	unseen map[int]int
	// constrained reports whether any edge is ruled out.
	constrained bool
	// only is nil, or admits the edges that may join the required ones.
	only func(from, to int) bool
}

// allowed reports whether the graph may have the edge. Every required edge is
// allowed, and its reverse is not.
func (t *task) allowed(from, to int) bool {
	if !t.constrained {
		return from != to
	}
	if t.only != nil && !t.only(from, to) {
		return t.mandatory.HasEdge(from, to)
	}
	return from != to && !descends(t.tiers, from, to) && !t.forbidden.HasEdge(from, to) && !t.mandatory.HasEdge(to, from)
}

// limit returns the most parents that a node may have among the task's nodes.
func (t *task) limit(node int) int { return t.MaxParents - t.unseen[node] }

// inOrder reports whether an edge keeps to the user's order, if there is one.
func (t *task) inOrder(from, to int) bool { return t.order == nil || t.place[from] < t.place[to] }

// logPrior returns the log-odds in favour of an edge before any sample is seen.
func (t *task) logPrior(from, to int) float64 {
	if t.priorStrength != 0 && t.prior.HasEdge(from, to) {
		return t.priorStrength
	}
	return 0
}

// newTask returns the problem among some of its columns, which become the nodes.
func newTask(ctx context.Context, p Problem, settings Settings, columns []int) *task {
	t := &task{table: newTable(halt.On(ctx), p.Samples.Select(columns)), Settings: settings, episodes: p.Episodes, priorStrength: p.Knowledge.PriorStrength}
	nodes := slices.Repeat([]int{-1}, len(p.Samples.Names()))
	for node, column := range columns {
		nodes[column] = node
	}
	if len(p.Knowledge.Tiers) > 0 {
		t.tiers = lists.At(p.Knowledge.Tiers, columns)
	}
	for _, column := range p.Order {
		if nodes[column] >= 0 {
			t.order = append(t.order, nodes[column])
		}
	}
	among := func(edges []bayes.Edge) *bayes.Graph {
		graph := bayes.NewGraph(t.names)
		for _, e := range edges {
			t.stop.Check()
			if nodes[e.From] >= 0 && nodes[e.To] >= 0 {
				graph.AddEdge(nodes[e.From], nodes[e.To])
			}
		}
		return graph
	}
	k := p.Knowledge
	t.place = bayes.Places(t.order)
	t.prior, t.mandatory, t.forbidden = among(k.Prior), among(k.Required), among(k.Forbidden)
	t.unseen = map[int]int{}
	for _, e := range bayes.NewGraph(p.Samples.Names(), k.Required...).Edges() {
		if nodes[e.From] < 0 && nodes[e.To] >= 0 {
			t.unseen[nodes[e.To]]++
		}
	}
	t.constrained = len(k.Required)+len(k.Forbidden)+len(k.Tiers) > 0
	if p.Oracle != nil {
		t.oracle = among(p.Oracle.Over(p.Samples.Names()).Edges())
	}
	t.setStart()
	return t
}

// restrict rules out every edge that is neither required nor admitted.
func (t *task) restrict(admit func(from, to int) bool) {
	t.only, t.constrained = admit, true
	t.setStart()
}

func (t *task) setStart() {
	t.start = bayes.NewGraph(t.names, t.mandatory.Edges()...)
	for _, e := range t.prior.Edges() {
		t.stop.Check()
		if t.allowed(e.From, e.To) && len(t.start.Parents(e.To)) < t.limit(e.To) && !t.start.Reaches(e.To, e.From) {
			t.start.AddEdge(e.From, e.To)
		}
	}
}

// consistentOrder returns the nodes in the given order, except that each comes
// after its parents in the acyclic graph.
func consistentOrder(order []int, graph *bayes.Graph) []int {
	sorted, placed := make([]int, 0, len(order)), make([]bool, len(order))
	var place func(node int)
	place = func(node int) {
		if placed[node] {
			return
		}
		placed[node] = true
		for _, parent := range graph.Parents(node) {
			place(parent)
		}
		sorted = append(sorted, node)
	}
	for _, node := range order {
		place(node)
	}
	return sorted
}

// each calls work for the items 0 to n-1, on the task's threads, each of which
// has a counter of its own.
func (t *task) each(ctx context.Context, n int, work func(c *counter, item int)) {
	halt.Raise(parallel.Each(ctx, t.Threads, n, func() *counter { return &counter{table: t.table} }, work))
}
