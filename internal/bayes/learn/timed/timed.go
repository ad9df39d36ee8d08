// Package timed learns an attack graph from episodes of alerts, with their times
// and hosts. docs/methods/learning-from-logs.md describes the model and the search.
package timed

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/episode"
	"credence/internal/halt"
)

// Problem is what Learn is given.
type Problem struct {
	// Terms name the nodes of the episodes to learn among, and number them.
	gates.Terms
	Episodes *episode.Set
	// Suggested holds each node's parents that must be considered.
	Suggested [][]int
}

// recurs reports whether nodes commonly come back within an episode.
func (p Problem) recurs() bool { return p.Episodes.RepeatShare() >= 0.1 }

// The sweeps of each phase. Miss rates are held until there are edges to tell them.
var (
	forwardSweeps = []sweep{{afresh: true, holdMisses: true}, {holdMisses: true}, {afresh: true}, {}, {}, {}, {}, {}}
	orderedSweeps = []sweep{{afresh: true}, {}, {gates: true}, {gates: true}, {gates: true}, {gates: true}}
	roundSweeps   = []sweep{{afresh: true}, {afresh: true}, {}, {}}
)

// What hidden steps leave unexplained looks like an edge, so among first steps an
// edge starts at a loss. Rounds come in dense webs, where edges mask each other.
const firstFavour, roundFavour = -1, 2

// Learn finds the graph. If ctx ends first, its error is returned.
func Learn(ctx context.Context, p Problem) (_ gates.Found, err error) {
	defer halt.Catch(&err)
	m := newModel(halt.On(ctx), p)
	m.phase = phase{admits: p.Allowed, favour: firstFavour}
	forward := m.searchFirst(ctx, forwardSweeps)
	addRounds(ctx, p, phase{admits: p.Allowed}, roundSweeps[:3], forward)
	ranks := m.rank(forward)
	ordered := func(from, to int) bool {
		return ranks.place[from] < ranks.place[to] && p.Allowed(from, to) || slices.Contains(p.Required[to], from)
	}
	m.admits, m.early = m.keepEntriesApart(ordered), true
	found := m.searchFirst(ctx, orderedSweeps)
	addRounds(ctx, p, phase{admits: ordered, early: true}, roundSweeps, found)
	edges := m.confidences(found, ranks)
	graph := m.Consensus(m.stop, edges)
	return gates.Found{Graph: graph, Edges: edges, Gates: m.fit(ctx, graph)}, nil
}

// searchFirst searches among first steps. A large problem averages fewer sweeps.
func (m *model) searchFirst(ctx context.Context, sweeps []sweep) map[bayes.Edge]tally {
	const kept, large, spared = 4, 100_000, 2
	if floats.Sum(m.steps) > large {
		return m.search(ctx, sweeps[:len(sweeps)-spared], kept-spared)
	}
	return m.search(ctx, sweeps, kept)
}

// keepEntriesApart rules out edges between nodes that each often open an attack,
// unless their order is fixed.
// The attack's start is their common cause, and the quicker would pass for the
// other's parent.
func (m *model) keepEntriesApart(admits func(from, to int) bool) func(from, to int) bool {
	opens := make([]bool, len(m.families))
	for node := range opens {
		opens[node] = m.families[node].opens(m.recurring)
	}
	return func(from, to int) bool {
		named := slices.Contains(m.Required[to], from) || slices.Contains(m.Suggested[to], from)
		return admits(from, to) && (named || !opens[from] || !opens[to] || m.meetings(from, to).isOrdered())
	}
}

// addRounds looks for what brings nodes back within an episode, where that is
// common: their first steps cannot show it. An edge takes the higher of its two
// probabilities, and the sum of its evidence.
func addRounds(ctx context.Context, p Problem, rules phase, sweeps []sweep, found map[bayes.Edge]tally) {
	const dropped = 2
	if !p.recurs() {
		return
	}
	p.Episodes, rules.plain, rules.favour = p.Episodes.Rounds(halt.On(ctx)), true, roundFavour
	m := newModel(halt.On(ctx), p)
	m.phase = rules
	for edge, t := range m.search(ctx, sweeps, len(sweeps)-dropped) {
		found[edge] = tally{max(t.probability, found[edge].probability), t.evidence + found[edge].evidence}
	}
}

// confidences shares each edge's probability between its two directions.
func (m *model) confidences(found map[bayes.Edge]tally, ranks ranking) (edges []bayes.EdgeProbability) {
	// Only a required edge is certain, and one whose direction time does not favour is never sure.
	const least, barelySure, most, againstTime = 0.01, 0.51, 0.9999, 0.8
	add := func(from, to int, probability float64) {
		if probability < least || !m.Allowed(from, to) {
			return
		}
		if met := m.meetings(from, to); met.after <= met.before {
			probability = min(probability, againstTime)
		}
		edges = append(edges, bayes.EdgeProbability{Edge: bayes.Edge{From: from, To: to}, Probability: min(probability, most)})
	}
	for e, t := range found {
		if slices.Contains(m.Required[e.To], e.From) {
			edges = append(edges, bayes.EdgeProbability{Edge: e, Probability: 1})
			continue
		}
		sure := 1.0
		if m.Allowed(e.To, e.From) {
			sure = max(ranks.sureness(e.From, e.To), barelySure)
		}
		add(e.From, e.To, t.probability*sure)
		add(e.To, e.From, t.probability*(1-sure))
	}
	slices.SortFunc(edges, bayes.LikeliestFirst)
	return edges
}
