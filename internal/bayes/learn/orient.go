package learn

import (
	"cmp"
	"context"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
)

// collider is a v-structure x → z ← y, with the p-value of x and y being
// independent once z joins their separating set.
type collider struct {
	x, y, z int
	p       float64
}

// orient directs the edges that the constraints allow one way only, then the
// v-structures, then whatever Meek's rules compel. Tests on samples can
// contradict each other: the better supported v-structure wins, and one that
// would undo another or close a cycle is dropped.
func (s *skeleton) orient(ctx context.Context) *bayes.Graph {
	graph := bayes.GraphOf(s.names, s.adjacent)
	for _, e := range graph.Edges() {
		graph.AddEdge(e.To, e.From)
	}
	colliders := s.colliders(ctx, graph)
	s.directByConstraints(graph)
	for _, v := range colliders {
		s.stop.Check()
		if !graph.Reaches(v.z, v.x) && !graph.Reaches(v.z, v.y) {
			graph.Orient(v.x, v.z)
			graph.Orient(v.y, v.z)
		}
	}
	graph.ApplyMeekRules()
	// Dependent pairs that may not be joined stay until now, because their gap
	// would pass for an independence.
	for _, e := range graph.Edges() {
		if !s.allowed(e.From, e.To) {
			graph.RemoveEdge(e.From, e.To)
		}
	}
	return graph
}

// colliders returns the v-structures, the best supported first.
func (s *skeleton) colliders(ctx context.Context, graph *bayes.Graph) []collider {
	found := make([][]collider, len(s.adjacent))
	s.each(ctx, len(s.adjacent), func(c *counter, z int) {
		for i, x := range s.adjacent[z] {
			for _, y := range s.adjacent[z][:i] {
				s.stop.Check()
				given := s.separators[pair(x, y)]
				if graph.Adjacent(x, y) || slices.Contains(given, z) {
					continue
				}
				v := collider{x: x, y: y, z: z}
				if s.oracle == nil {
					c.focus(x, append([]int{z}, given...))
					v.p = c.test(y).p()
				}
				found[z] = append(found[z], v)
			}
		}
	})
	colliders := slices.Concat(found...)
	halt.SortStable(s.stop, colliders, func(a, b collider) int { return cmp.Compare(a.p, b.p) })
	return colliders
}

// directByConstraints directs the undirected edges that are allowed one way
// only, the required ones first. It removes one that would close a cycle.
func (t *task) directByConstraints(graph *bayes.Graph) {
	for _, e := range slices.Concat(t.mandatory.Edges(), graph.Edges()) {
		t.stop.Check()
		if graph.Undirected(e.From, e.To) && t.allowed(e.From, e.To) && !t.allowed(e.To, e.From) && !graph.Orient(e.From, e.To) {
			graph.RemoveEdge(e.From, e.To)
			graph.RemoveEdge(e.To, e.From)
		}
	}
}
