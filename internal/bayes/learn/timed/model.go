package timed

import (
	"slices"

	"credence/internal/episode"
	"credence/internal/halt"
	"credence/internal/lists"
)

// cause is an edge into a node: with some chance, the node follows after a delay.
type cause struct {
	parent int
	chance float64
	delay  delay
	// shape is the delay's place among the model's delays.
	shape int
}

// hazard returns what the cause adds to the rate of its effect, given the density
// of the effect's time and the share of the delays that would have come sooner.
func (c *cause) hazard(density, sooner float64) float64 {
	return c.chance * density / (1 - c.chance*sooner)
}

// family says how a node's steps come about.
type family struct {
	// causes form a noisy-OR, and rates holds what each adds to the rate of each of
	// the node's sightings.
	causes []cause
	rates  [][]float64
	// logOdds holds how each fared when it was last challenged.
	logOdds []float64
	stir    cause
	// stirred is the share of its steps that the stir brings about, and stray the
	// share that nothing does. Of the latter, real can lead on: an entry point's
	// do, and false alerts do not.
	stirred, stray, real float64
	// miss is the chance that the node is reached without an alert.
	miss float64
}

// verdict is what a node's family makes of one of its steps.
type verdict struct {
	sighting int32
	// rate is the step's under all its causes, and strayRate without any.
	rate, strayRate float64
	// caused is the chance that a parent with an alert brought it about.
	caused float64
	// presence is the chance that it can lead on, after its children are heard.
	presence float64
}

// stray returns the chance that nothing brought the step about.
func (v verdict) stray() float64 { return v.strayRate / v.rate }

// model is the state of the search.
type model struct {
	*data
	Problem
	// recurring is what Problem.recurs returns.
	recurring bool
	delays    []delay
	families  []family
	// verdicts is indexed as the runs and their steps are.
	verdicts [][]verdict
	// calm holds each run's chance that no edge is at work in it, and still that no
	// entry point is either. attacks lists the runs that are not still.
	calm, still []float64
	attacks     []int32
	// onward is the share of effects that come from their cause's target, or from
	// a neighbour of its host, and not from the same place.
	onward float64
	// real is the mean of the families' real.
	real   float64
	priors priors
	// beliefs holds, for each node, the runs in which it may have been reached.
	beliefs [][]belief
	// sways holds each node's sightings as the screen reads them.
	sways [][]sway
	// leads holds each node's possible parents, as they rate without any other.
	leads [][]lead
	phase
}

// phase is what a stretch of the search may do.
type phase struct {
	admits func(from, to int) bool
	// early lets an effect often come before its cause.
	early bool
	// plain takes every alert at its word, and looks for no hidden step.
	plain bool
	// favour is added to the log odds of every edge.
	favour float64
}

// What is assumed before any alert is seen. A high miss rate is the safer start,
// as a low one lets edges bridge the missed steps and so hide them.
const firstMiss, firstReal, firstOnward = 0.25, 0.3, 0.5

func newModel(stop halt.Signal, p Problem) *model {
	m := &model{data: newData(stop, p.Episodes, p.Names), Problem: p, delays: delaysUpTo(p.Episodes.Gap), onward: firstOnward, real: firstReal}
	m.recurring, m.beliefs = p.recurs(), make([][]belief, len(p.Names))
	m.priors, m.leads = newPriors(len(m.delays), len(p.Names)), make([][]lead, len(p.Names))
	m.calm, m.still = make([]float64, len(m.runs)), make([]float64, len(m.runs))
	longest := len(m.delays) - 1
	first := family{stir: cause{stirred, 0.1, m.delays[longest], longest}, stray: 1, real: unexplainedReal, miss: firstMiss}
	m.families = slices.Repeat([]family{first}, len(p.Names))
	for _, r := range m.runs {
		stop.Check()
		m.verdicts = append(m.verdicts, lists.Map(r.steps, func(s step) verdict { return verdict{rate: s.usual, strayRate: s.usual, presence: 1} }))
	}
	return m
}

// reach returns the chance that an effect of the step shows at a place, as the
// part that stays there and the part that has moved on.
func (m *model) reach(s *step, place episode.Host) (stays, moves float64) {
	if s.Place() == place {
		stays = 1 - m.onward
	}
	if s.Source == 0 {
		if _, joined := slices.BinarySearch(m.neighbours[s.Target], place); joined {
			moves = m.onward / float64(len(m.neighbours[s.Target]))
		}
	} else if s.Target == place {
		moves = m.onward
	}
	if s.Target == 0 || s.Source == 0 && m.neighbours[s.Target] == nil {
		stays /= 1 - m.onward
	}
	return stays, moves
}

// effect is an edge as its parent sees it.
type effect struct {
	child int
	cause
	rates []float64
	// orphans is the share of the child's strays that a missed step of the parent
	// brings about, with no other alert to show it.
	orphans float64
}

func (m *model) effects() [][]effect {
	effects := make([][]effect, len(m.families))
	for child, f := range m.families {
		for i, c := range f.causes {
			effects[c.parent] = append(effects[c.parent], effect{child: child, cause: c, rates: f.rates[i]})
		}
	}
	for node := range effects {
		unheard := m.arrivals(node)
		for _, e := range effects[node] {
			unheard *= 1 - e.chance*(1-m.families[e.child].miss)
		}
		for i := range effects[node] {
			e := &effects[node][i]
			child := &m.families[e.child]
			shown := e.chance * (1 - child.miss)
			e.orphans = min(unheard*shown/(1-shown)/(child.stray*m.steps[e.child]), 0.9)
		}
	}
	return effects
}

func (f *family) has(parent int) bool {
	return slices.ContainsFunc(f.causes, func(c cause) bool { return c.parent == parent })
}

// silence returns the chance that a node without an alert was not reached, given
// the chance that it escaped all its causes.
func (f *family) silence(escaped float64) float64 {
	return (1 - f.miss) * escaped / (f.miss + (1-f.miss)*escaped)
}
