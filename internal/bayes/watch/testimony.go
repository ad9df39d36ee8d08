package watch

import (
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
	weakest := 0
	for i := range t.witnesses {
		known := &t.witnesses[i]
		if known.key == w.key {
			stronger := w.support > known.support
			known.support = max(known.support, w.support)
			return stronger
		}
		if known.support < t.witnesses[weakest].support {
			weakest = i
		}
	}
	switch {
	case len(t.witnesses) < maxWitnesses:
		t.witnesses = append(t.witnesses, w)
	case w.support > t.witnesses[weakest].support:
		t.witnesses[weakest] = w
	default:
		return false
	}
	return true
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
