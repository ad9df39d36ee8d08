package timed

import (
	"context"
	"math"
	"slices"

	"credence/internal/bayes"
)

// fit gives the graph its gates.
func (m *model) fit(ctx context.Context, graph *bayes.Graph) []bayes.NodeGate {
	m.Required = graph.Families()
	m.phase = phase{admits: graph.HasEdge, early: true}
	for range 3 {
		m.sweep(ctx, sweep{attempts: true})
	}
	updates := m.sweep(ctx, sweep{attempts: true, gates: true})
	fits, attacks := make([]bayes.NodeGate, len(updates)), m.countAttacks(graph)
	for node, u := range updates {
		falseSteps := 0.0
		for _, at := range m.sightings[node] {
			falseSteps += m.runs[at.run].copies * (1 - m.verdicts[at.run][at.step].presence)
		}
		fit := bayes.NodeGate{Gate: bayes.Entry, False: new(falseSteps / m.steps[node])}
		// Without children, a miss cannot be told from a failure, and counts as one.
		shown := 1 - u.miss
		if len(graph.Children(node)) > 0 {
			fit.Miss, shown = new(u.miss), 1
		}
		const leastLeak, mostLeak = 1e-4, 0.99
		unaided := m.steps[node] * max(u.stirred+u.stray-*fit.False, 0) * shown / (1 - u.miss)
		fit.Leak = min(max(unaided/attacks, leastLeak), mostLeak)
		for _, parent := range m.Required[node] {
			fit.Gate = bayes.OR
			chance := shown * u.causes[slices.IndexFunc(u.causes, func(c cause) bool { return c.parent == parent })].chance
			if u.and != nil {
				// Alerts show only the product of an AND gate's chances.
				fit.Gate, chance = bayes.AND, math.Pow(shown*u.and.chance, 1/float64(len(u.causes)))
			}
			fit.Exploits = append(fit.Exploits, chance)
		}
		fits[node] = fit
	}
	return fits
}

// countAttacks returns the expected number of runs that hold a true step of a node
// with an edge.
func (m *model) countAttacks(graph *bayes.Graph) float64 {
	joined, attacks := graph.Joined(), 1.0
	for run, r := range m.runs {
		none := 1.0
		for i, s := range r.steps {
			if joined[s.Node] {
				none *= 1 - m.verdicts[run][i].presence
			}
		}
		attacks += r.copies * (1 - none)
	}
	return attacks
}
