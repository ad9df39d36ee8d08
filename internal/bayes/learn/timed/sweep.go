package timed

import (
	"context"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/parallel"
)

// sweep is one update of the beliefs and then of every family. All families are
// updated from the same beliefs, so the number of threads leaves no trace.
type sweep struct {
	// afresh screens each node's leads again, gates tries AND gates, and holdMisses
	// leaves the miss rates as they are.
	afresh, gates, holdMisses bool
	// attempts counts the entry points' failed attempts.
	attempts bool
}

// tally is the mean opinion of an edge. Its evidence is the log odds that it has
// gained over a weak prior.
type tally struct{ probability, evidence float64 }

// search sweeps, and averages the opinions of the last ones that are kept.
func (m *model) search(ctx context.Context, sweeps []sweep, kept int) map[bayes.Edge]tally {
	const weakPrior, maxEvidence = -2, 1e6
	tallies := map[bayes.Edge]tally{}
	for i, s := range sweeps {
		updates := m.sweep(ctx, s)
		for node := 0; node < len(updates) && i >= len(sweeps)-kept; node++ {
			for _, o := range updates[node].opinions {
				edge := bayes.Edge{From: o.parent, To: node}
				t, evidence := tallies[edge], min(max(o.logOdds-weakPrior, 0), maxEvidence)
				tallies[edge] = tally{t.probability + o.probability/float64(kept), t.evidence + evidence/float64(kept)}
			}
		}
	}
	return tallies
}

func (m *model) sweep(ctx context.Context, s sweep) []update {
	m.believe(ctx, s)
	updates := make([]update, len(m.families))
	// The largest families go first, so that no thread is left with one at the end.
	nodes := bayes.Indices(len(updates))
	size := func(node int) int { return len(m.sightings[node]) * (1 + len(m.families[node].causes)) }
	slices.SortFunc(nodes, func(a, b int) int { return size(b) - size(a) })
	halt.Raise(parallel.Each(ctx, m.Threads, len(nodes), m.newFitter, func(f *fitter, i int) { updates[nodes[i]] = f.update(nodes[i], s) }))
	for node, u := range updates {
		m.stop.Check()
		m.families[node] = u.family
		for i, at := range m.sightings[node] {
			m.verdicts[at.run][at.step] = u.verdicts[i]
		}
	}
	m.learnPriors(updates)
	return updates
}

// believe forms the beliefs, and estimates from them the rates of errors.
func (m *model) believe(ctx context.Context, s sweep) {
	m.findAttacks()
	for node, stale := range m.beliefs {
		clear(stale)
		m.beliefs[node] = stale[:0]
	}
	effects, found := m.effects(), make([][]nodeBelief, len(m.runs))
	hire := func() *believer { return m.newBeliever(effects) }
	halt.Raise(parallel.Each(ctx, m.Threads, len(m.runs), hire, func(b *believer, run int) { found[run] = b.believe(run) }))
	credits, all := make([]credit, len(m.families)), credit{}
	for run, beliefs := range found {
		m.stop.Check()
		for _, b := range beliefs {
			m.beliefs[b.node] = append(m.beliefs[b.node], b.belief)
			credits[b.node].add(b.credit, m.runs[run].copies)
			all.add(b.credit, m.runs[run].copies)
			if b.step != unseen {
				m.verdicts[run][b.step].presence = 1 - b.absent
			}
		}
		found[run] = nil
	}
	// Whether an alert is missed does not depend on what follows it, so the steps
	// that explain a child are a fair sample.
	const priorSteps, usualMiss, maxMiss = 6, 0.15, 0.5
	for node := 0; node < len(credits) && !s.holdMisses; node++ {
		c := credits[node]
		m.families[node].miss = min((c.missed+priorSteps*usualMiss)/(c.missed+c.alerted+priorSteps), maxMiss)
	}
	m.onward = (all.moved + firstOnward) / (all.alerted + 1)
	if m.estimateReal(effects); s.attempts {
		m.countFailedAttempts(effects)
	}
	m.sways = make([][]sway, len(m.families))
	for node, sightings := range m.sightings {
		m.stop.Check()
		for _, at := range sightings {
			weight := 1 - m.verdicts[at.run][at.step].stray()*(1-m.families[node].real)
			m.sways[node] = append(m.sways[node], sway{at.run, float32(m.runs[at.run].copies * weight)})
		}
	}
}

func (m *model) findAttacks() {
	m.attacks = m.attacks[:0]
	for run, verdicts := range m.verdicts {
		calm, unopened := 1.0, 1.0
		for i, v := range verdicts {
			calm, unopened = calm*(1-v.caused), unopened*(1-m.families[m.runs[run].steps[i].Node].stirred)
		}
		if m.calm[run], m.still[run] = calm, calm*unopened; m.still[run] <= 1-minStirring && !m.plain {
			m.attacks = append(m.attacks, int32(run))
		}
	}
}

// unexplainedReal is the real of a node whose steps are nearly all strays. Nothing
// tells its false alerts from its failed attempts, so they count as attempts.
const unexplainedReal = 0.9

// estimateReal learns each node's real from its children. A node without any takes
// the others' mean.
func (m *model) estimateReal(effects [][]effect) {
	const unexplained = 0.9
	sum, count := firstReal, 1.0
	for node := range m.families {
		if f := &m.families[node]; len(effects[node]) > 0 && f.stray <= unexplained {
			f.real = m.realShare(node)
			sum, count = sum+f.real, count+1
		}
	}
	m.real = sum / count
	for node := range m.families {
		// Nor does anything tell of an entry point with one child or none.
		if f := &m.families[node]; f.stray > unexplained || len(f.causes) == 0 && len(effects[node]) < 2 && f.opens(m.recurring) {
			f.real = unexplainedReal
		} else if len(effects[node]) == 0 {
			f.real = m.real
		}
	}
}

// countFailedAttempts sets each entry point's real so that its lone steps include
// the attempts that its children's chances imply. The search takes those for false
// alerts, which does not harm the edges but raises their chances.
func (m *model) countFailedAttempts(effects [][]effect) {
	for node := range m.families {
		f, quiet, shown := &m.families[node], 1.0, 0.0
		if len(f.causes) > 0 || len(effects[node]) == 0 {
			continue
		}
		for _, e := range effects[node] {
			quiet *= 1 - e.chance*(1-m.families[e.child].miss)
		}
		for _, at := range m.sightings[node] {
			if len(m.runs[at.run].steps) > 1 {
				shown += m.verdicts[at.run][at.step].presence
			}
		}
		// One child cannot tell a false alert from a failed attempt.
		share := 1.0
		if len(effects[node]) > 1 {
			share = min(shown/(1-quiet)/m.steps[node], 1)
		}
		f.real = min(max(share, 0.02), 0.999)
	}
}

// realShare takes a step of EM.
func (m *model) realShare(node int) float64 {
	const priorSteps, least = 2, 0.02
	m.stop.Check()
	strays, reals, share := float64(priorSteps), priorSteps*m.real, m.families[node].real
	for _, b := range m.beliefs[node] {
		if b.step != unseen {
			stray, copies := m.verdicts[b.run][b.step].stray(), m.runs[b.run].copies
			active := (1 - b.absent) * stray * share / (1 - stray*(1-share))
			strays, reals = strays+copies*(b.absent+active), reals+copies*active
		}
	}
	return max(reals/strays, least)
}
