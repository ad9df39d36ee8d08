package episode

import (
	"cmp"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
)

// Index finds the steps of each node of a set.
type Index struct {
	*Set
	steps [][]Visit
}

// Visit is a node's step in an episode.
type Visit struct {
	Episode int
	*Step
}

// Index returns the set's index.
func (s *Set) Index() Index {
	index := Index{s, make([][]Visit, len(s.Nodes))}
	for number, e := range s.Episodes {
		for i, step := range e.Steps {
			index.steps[step.Node] = append(index.steps[step.Node], Visit{number, &e.Steps[i]})
		}
	}
	return index
}

// Visits returns a node's steps, by episode. The caller must not change them.
func (x Index) Visits(node int) []Visit { return x.steps[node] }

func (x Index) visit(node, episode int) (Visit, bool) {
	at, found := slices.BinarySearchFunc(x.steps[node], episode, func(v Visit, episode int) int { return v.Episode - episode })
	if !found {
		return Visit{}, false
	}
	return x.steps[node][at], true
}

// Meeting is the steps of an edge's two ends in one episode.
type Meeting struct{ Cause, Effect Visit }

// Delay returns the seconds from the cause to the effect, which may come first.
func (m Meeting) Delay() float64 { return m.Effect.At - m.Cause.At }

// Meetings returns the episodes that hold both ends of an edge.
func (x Index) Meetings(e bayes.Edge) (meetings []Meeting) {
	for _, cause := range x.steps[e.From] {
		if effect, met := x.visit(e.To, cause.Episode); met {
			meetings = append(meetings, Meeting{cause, effect})
		}
	}
	return meetings
}

// Chain is a path of a graph, and the number of episodes that hold all of it in order.
type Chain struct {
	Nodes    []int `json:"nodes"`
	Episodes int   `json:"episodes"`
}

// trail is a chain, with the last step of each of its episodes.
type trail struct {
	nodes []int
	ends  []Visit
	// fresh counts its nodes that no chosen chain has.
	fresh int
}

// worth lets a step more make up for half as many episodes. The first two count
// for little, as they may be two runs of one tool.
func (t trail) worth() float64 {
	return math.Ldexp(float64((len(t.ends)-2)*t.fresh)/float64(len(t.nodes)), len(t.nodes))
}

// Chains returns up to so many paths of an acyclic graph over the set's nodes that
// episodes bear out, best first. At least two of each one's nodes, and half, are new.
func (x Index) Chains(stop halt.Signal, graph *bayes.Graph, most int) (chains []Chain) {
	trails, told := x.trails(stop, graph), make([]bool, len(x.Nodes))
	for len(chains) < most {
		for i := range trails {
			trails[i].fresh = len(slices.DeleteFunc(slices.Clone(trails[i].nodes), func(node int) bool { return told[node] }))
		}
		if trails = slices.DeleteFunc(trails, func(t trail) bool { return t.fresh < max(2, (len(t.nodes)+1)/2) }); len(trails) == 0 {
			break
		}
		best := slices.MaxFunc(trails, func(a, b trail) int { return cmp.Compare(a.worth(), b.worth()) })
		for _, node := range best.nodes {
			told[node] = true
		}
		chains = append(chains, Chain{best.nodes, len(best.ends)})
	}
	return chains
}

// trails lists the commonest paths of each length, by a beam search.
func (x Index) trails(stop halt.Signal, graph *bayes.Graph) (all []trail) {
	const longest, beam, fewest = 7, 2000, 3
	var level []trail
	for node, visits := range x.steps {
		level = append(level, trail{nodes: []int{node}, ends: visits})
	}
	for range longest - 1 {
		var next []trail
		for _, t := range level {
			for _, child := range graph.Children(t.nodes[len(t.nodes)-1]) {
				stop.Check()
				longer := trail{nodes: append(slices.Clone(t.nodes), child)}
				for _, end := range t.ends {
					if step, met := x.visit(child, end.Episode); met && step.At >= end.At {
						longer.ends = append(longer.ends, step)
					}
				}
				if len(longer.ends) >= fewest {
					next = append(next, longer)
				}
			}
		}
		slices.SortStableFunc(next, func(a, b trail) int { return len(b.ends) - len(a.ends) })
		level = next[:min(len(next), beam)]
		all = append(all, level...)
	}
	return all
}
