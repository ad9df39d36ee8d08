package timed

import (
	"math"
	"slices"

	"credence/internal/episode"
)

// A node's stir is its chance of turning up in an attack with no edge to bring it
// about. For an entry point that is large. For the others it is a small leak, which
// keeps a step whose causes were all missed from making an edge of its own.

const (
	// stirred stands in a cause for the parent "the attack itself".
	stirred = -1
	// minStirring is the least chance of an attack at which a run counts for the stir.
	minStirring = 0.02
	// minOpening is the least share of attacks that an entry point opens.
	minOpening = 0.1
)

// stirPrior favours small chances, so that an edge wins where both would serve.
var stirPrior = logShares(overChances{8, 8, 8, 6, 4, 2, 1, 0.5, 0.3, 0.2, 0.1, 0.05})

// opens reports whether a node is an entry point: it often comes first in an
// attack, or most of its true steps have no parent and some of those have company.
// Where alerts recur, most nodes are of the second kind, so it does not count.
func (f *family) opens(recurs bool) bool {
	unaided, aided := f.stirred+f.stray*f.real, 1-f.stirred-f.stray
	return f.stir.chance*f.stir.delay.early >= minOpening || !recurs && unaided > aided && f.stirred*f.stir.delay.early >= minOpening/3
}

// maxLedStir is the most that the stir may explain of a node that has a leader.
const maxLedStir = 0.05

// hasLeader reports whether one of the node's parents all but always comes first.
// The node is then no entry point. Its own children show that it was reached, so
// an unbounded stir would seem never to fail, and would take that parent's place.
func (f *fitter) hasLeader() bool {
	return slices.ContainsFunc(f.families[f.node].causes, func(c cause) bool {
		met := f.meetings(c.parent, f.node)
		return met.isOrdered() && 2*float64(met.after) > (1-f.families[f.node].stray)*f.steps[f.node]
	})
}

// stirTerm counts in each run as far as its other steps show an attack.
func (f *fitter) stirTerm() *term {
	t := f.newTerm(f.families[f.node].stir)
	for _, index := range f.attacks {
		slot, still := f.slots[index], f.still[index]
		if slot == unseen {
			t.quiets = append(t.quiets, quiet{index, 1 - still})
			continue
		}
		at := f.sightings[f.node][slot]
		s, v := f.step(at), f.verdicts[index][at.step]
		if weight := 1 - still/(1-v.caused)/(1-f.families[f.node].stirred); weight >= faint {
			start, there := f.stirring(index, s, s.Place())
			t.contacts = append(t.contacts, contact{sighting: slot, start: int32(len(t.touches)), end: int32(len(t.touches) + 1)})
			t.touches = append(t.touches, touch{s.At - start, weight, weight * there})
		}
	}
	return t
}

// fitLead fits the early side of the stir's delay, which is out, by a step of EM.
// An entry point is as often the first step as not.
func (f *fitter) fitLead(t *term) {
	leads, early, total := 0.1*math.Log(t.delay.median), 0.1, 0.4
	for _, c := range t.contacts {
		rate := t.hazard(t.at(c, &t.delay))
		share := rate / (rate + f.hazards[c.sighting])
		if total += share; t.touches[c.start].wait < 0 {
			leads, early = leads+share*math.Log(resolution-t.touches[c.start].wait), early+share
		}
	}
	t.delay.early, t.delay.lead = early/total, math.Exp(leads/early)
}

// stirring returns when the steps of a run but one began, and the chance that an
// effect of one of them shows at a place.
func (m *model) stirring(run int32, except *step, place episode.Host) (start, there float64) {
	steps, others := m.runs[run].steps, 0.0
	for i := len(steps) - 1; i >= 0; i-- {
		if other := &steps[i]; other != except {
			stays, moves := m.reach(other, place)
			start, there, others = other.At, there+stays+moves, others+1
		}
	}
	return start, there / others
}
