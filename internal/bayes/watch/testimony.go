package watch

import (
	"cmp"
	"slices"
	"time"

	"credence/internal/belief"
)

const (
	// maxWitnesses bounds the sensors of one node. The strongest are kept.
	maxWitnesses = 16
	// maxBelief keeps a node's being safe possible, whatever the sensors say.
	maxBelief = 0.9999
	// alertedBelief is the least belief at which an episode counts a node as alerted.
	alertedBelief = 0.5
)

// witness is a sensor, with its strongest signal on a node.
type witness struct {
	key, name string
	support   float64
}

// testimony is what an episode's signals say of one node.
type testimony struct {
	node      int
	first     time.Time
	alerts    int
	witnesses []witness
	belief    float64
}

func (t *testimony) add(at time.Time, w witness) {
	if t.alerts++; t.alerts == 1 || at.Before(t.first) {
		t.first = at
	}
	if t.hear(w) {
		t.belief = t.fuse()
	}
}

// hear reports whether the witness says anything new.
func (t *testimony) hear(w witness) bool {
	place := slices.IndexFunc(t.witnesses, func(known witness) bool { return known.key == w.key })
	switch {
	case place >= 0:
		w.name = t.witnesses[place].name
	case len(t.witnesses) < maxWitnesses:
		t.witnesses = append(t.witnesses, w)
		return true
	default:
		place = slices.Index(t.witnesses, slices.MinFunc(t.witnesses, func(a, b witness) int { return cmp.Compare(a.support, b.support) }))
	}
	stronger := w.support > t.witnesses[place].support
	if stronger {
		t.witnesses[place] = w
	}
	return stronger
}

// The frame of a node has two hypotheses.
const (
	safe belief.Set = 1 << iota
	compromised
)

var dempster, _ = belief.Lookup("dempster")

// fuse combines the sensors, each a simple support for "compromised".
func (t *testimony) fuse() float64 {
	masses := make([]belief.Mass, len(t.witnesses))
	for i, w := range t.witnesses {
		// Supports are from 0 to 1 and never conflict, so neither call can fail.
		masses[i], _ = belief.New(2, belief.Focal{Set: compromised, Mass: w.support}, belief.Focal{Set: safe | compromised, Mass: 1 - w.support})
	}
	fused, _ := dempster.Combine(masses...)
	return min(fused.Belief(compromised), maxBelief)
}
