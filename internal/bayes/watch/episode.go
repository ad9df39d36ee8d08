package watch

import (
	"maps"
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
	first     time.Time
	alerts    int
	witnesses []witness
}

func (t *testimony) add(at time.Time, w witness) {
	if t.alerts++; t.alerts == 1 || at.Before(t.first) {
		t.first = at
	}
	weakest := 0
	for i := range t.witnesses {
		known := &t.witnesses[i]
		if known.key == w.key {
			known.support = max(known.support, w.support)
			return
		}
		if known.support < t.witnesses[weakest].support {
			weakest = i
		}
	}
	if len(t.witnesses) < maxWitnesses {
		t.witnesses = append(t.witnesses, w)
	} else if w.support > t.witnesses[weakest].support {
		t.witnesses[weakest] = w
	}
}

// The frame of a node has two hypotheses.
const (
	safe belief.Set = 1 << iota
	compromised
)

var dempster, _ = belief.Lookup("dempster")

// belief fuses the sensors, each a simple support for "compromised".
func (t *testimony) belief() float64 {
	masses := make([]belief.Mass, len(t.witnesses))
	for i, w := range t.witnesses {
		// Supports are from 0 to 1 and never conflict, so neither call can fail.
		masses[i], _ = belief.New(2, belief.Focal{Set: compromised, Mass: w.support}, belief.Focal{Set: safe | compromised, Mass: 1 - w.support})
	}
	fused, _ := dempster.Combine(masses...)
	return min(fused.Belief(compromised), maxBelief)
}

// openEpisode is an episode that can still take signals.
type openEpisode struct {
	start, end time.Time
	nodes      map[int]*testimony
}

func (e *openEpisode) admits(at time.Time, gap time.Duration) bool {
	return e != nil && at.Sub(e.end) <= gap && e.start.Sub(at) <= gap
}

func (e *openEpisode) add(at time.Time, signal *Signal, found *match) {
	if at.After(e.end) {
		e.end = at
	} else if at.Before(e.start) {
		e.start = at
	}
	for _, target := range found.targets {
		t := e.nodes[target.node]
		if t == nil {
			t = &testimony{}
			e.nodes[target.node] = t
		}
		t.add(at, witness{found.sensor, signal.Sensor, target.reliability * min(signal.Score, 1)})
	}
}

func (e *openEpisode) sortedNodes() []int {
	if e == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(e.nodes))
}

func (e *openEpisode) summary() episode {
	var steps episode
	for _, node := range e.sortedNodes() {
		if t := e.nodes[node]; t.belief() >= alertedBelief {
			steps = append(steps, step{node, t.first.Sub(e.start)})
		}
	}
	return steps
}

// step is a node's first alert, timed from the start of its episode.
type step struct {
	node int
	at   time.Duration
}

// episode holds the alerted nodes, sorted. It never changes.
type episode []step

func (e episode) find(node int) (at time.Duration, alerted bool) {
	i, alerted := slices.BinarySearchFunc(e, node, func(s step, node int) int { return s.node - node })
	if !alerted {
		return 0, false
	}
	return e[i].at, true
}

func (e episode) has(node int) bool {
	_, alerted := e.find(node)
	return alerted
}

// Episodes is a snapshot of a Tracker's episodes, the current one included. It
// is safe to use on any goroutine.
type Episodes struct {
	// names are those of the tracker's nodes, so that a later version of its
	// model may order them otherwise.
	names []string
	list  []episode
}

// Count returns the number of episodes.
func (e Episodes) Count() int { return len(e.list) }
