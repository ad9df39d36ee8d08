package learn

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/simple"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/words"
)

// Parts are detected in the graph that links each node to so many others, those
// that tell most about it.
const partNeighbours = 4

// segregated learns the edges within each part alone, then those between parts.
func (l Learner) segregated(ctx context.Context, result *Result, p Problem, settings Settings, columns []int) error {
	parts := p.Knowledge.Parts
	detected := len(parts) == 0
	if detected {
		parts = make([]int, len(p.Samples.Names()))
		for node, part := range detectParts(ctx, newTask(ctx, p, settings, columns)) {
			parts[columns[node]] = part
		}
	}
	groups := lists.GroupBy(columns, func(column int) int { return parts[column] })
	if detected {
		result.note(describeParts(groups, p.Samples.Names()))
	}
	for _, group := range groups {
		if err := l.learnInto(ctx, result, newTask(ctx, p, settings, group.Items), group.Items); err != nil {
			return err
		}
	}
	if len(groups) == 1 {
		return nil
	}
	across := func(from, to int) bool { return parts[columns[from]] != parts[columns[to]] }
	return l.join(ctx, result, p, settings, columns, across)
}

// join adds edges across the parts by hill climbing, and keeps those within.
func (l Learner) join(ctx context.Context, result *Result, p Problem, settings Settings, columns []int, across func(from, to int) bool) error {
	p.Knowledge.Required = directedEdges(result.Graph)
	t := newTask(ctx, p, settings, columns)
	t.restrict(func(from, to int) bool { return across(from, to) && (!l.UsesOrder || t.inOrder(from, to)) })
	joined, err := hillClimb(ctx, t)
	if err != nil {
		return err
	}
	// Only the learner can give gates and probabilities, so it then chooses
	// among the edges that the climb found. One that reads times would lose by that.
	if result.Gates != nil || result.Probabilities != nil {
		if readsTimes := t.episodes != nil && result.Gates != nil; !readsTimes {
			t.restrict(joined.Graph.Adjacent)
		}
		if joined, err = l.run(ctx, t); err != nil {
			return err
		}
	}
	for _, e := range joined.Graph.Edges() {
		if result.Graph.Undirected(columns[e.From], columns[e.To]) {
			joined.Graph.RemoveEdge(e.From, e.To)
		}
	}
	joined.Probabilities = slices.DeleteFunc(joined.Probabilities, func(e bayes.EdgeProbability) bool { return !across(e.From, e.To) })
	result.merge(t.stop, joined, columns)
	return nil
}

// directedEdges returns a graph's edges, with directions for the undirected ones
// that close no cycle.
func directedEdges(graph *bayes.Graph) []bayes.Edge {
	place := bayes.Places(consistentOrder(bayes.ByName(graph.Names), graph))
	return slices.DeleteFunc(graph.Edges(), func(e bayes.Edge) bool { return place[e.From] > place[e.To] })
}

// detectParts numbers each node's community, by the Louvain method.
func detectParts(ctx context.Context, t *task) []int {
	info := t.information(ctx)
	links := simple.NewUndirectedGraph()
	for node := range info {
		links.AddNode(simple.Node(node))
	}
	for x := range info {
		for _, y := range info.closest(x, partNeighbours) {
			if t.newTest(x, y, info[x][y], 1).p() <= t.Alpha/float64(len(info)) {
				links.SetEdge(simple.Edge{F: simple.Node(x), T: simple.Node(y)})
			}
		}
	}
	parts := make([]int, len(info))
	for part, members := range community.Modularize(links, 1, seed.Rand(t.Seed, "parts")).Communities() {
		for _, member := range members {
			parts[member.ID()] = part
		}
	}
	return parts
}

// describeParts names the first few members of the first few parts.
func describeParts(groups []lists.Group[int, int], names []string) string {
	const mostParts, mostMembers = 10, 12
	parts := lists.Map(groups, func(part lists.Group[int, int]) string {
		return "(" + words.ListSome(lists.At(names, part.Items), mostMembers) + ")"
	})
	return fmt.Sprintf("Parts detected: %d. They are %s.", len(groups), words.ListSome(parts, mostParts))
}
