package watch

import (
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
)

// MaxEpisodes is how many of its latest episodes a Tracker keeps.
const MaxEpisodes = 2000

// returnAfter is how many signals in a row for the earlier of the open episodes
// make it current again. Fewer are stragglers; so many mean that the later one
// came from a wrong clock.
const returnAfter = 5

// Tracker follows a stream of signals. It is not safe for concurrent use.
type Tracker struct {
	gap     time.Duration
	matcher *matcher
	names   []string
	// states holds each node's compromised state.
	states []int

	// previous stays open for signals that come late.
	current, previous *openEpisode
	stragglers        int
	closed            []episode
	seen, unmatched   int
}

// NewTracker returns a tracker of a valid model, or the fault of the settings.
func NewTracker(model *bayes.Model, settings Settings) (*Tracker, error) {
	rules, err := newMatcher(model, settings)
	if err != nil {
		return nil, err
	}
	t := &Tracker{gap: settings.EpisodeGap, matcher: rules}
	for i := range model.Nodes {
		t.names, t.states = append(t.names, model.Nodes[i].Name), append(t.states, compromisedState(&model.Nodes[i]))
	}
	return t, nil
}

// Observe takes in a signal, and returns the nodes that it speaks for, sorted.
// The caller must not change them. A signal without a time joins the current
// episode.
func (t *Tracker) Observe(signal Signal) (nodes []int) {
	t.seen++
	found := t.matcher.match(&signal)
	if len(found.nodes) == 0 || !(signal.Score > 0) {
		t.unmatched++
		return nil
	}
	at := signal.Time
	if at.IsZero() && t.current != nil {
		at = t.current.end
	}
	t.episodeAt(at).add(at, &signal, found)
	return found.nodes
}

func (t *Tracker) episodeAt(at time.Time) *openEpisode {
	switch {
	case t.current.admits(at, t.gap):
	case t.previous.admits(at, t.gap):
		if t.stragglers++; t.stragglers < returnAfter && t.previous.end.Before(t.current.end) {
			return t.previous
		}
		t.current, t.previous = t.previous, t.current
	default:
		if t.previous != nil {
			t.closed = append(t.closed, t.previous.summary())
			t.closed = t.closed[max(0, len(t.closed)-(MaxEpisodes-2)):]
		}
		t.previous, t.current = t.current, &openEpisode{start: at, end: at, nodes: map[int]*testimony{}}
	}
	t.stragglers = 0
	return t.current
}

// Seen returns the number of signals observed.
func (t *Tracker) Seen() int { return t.seen }

// Unmatched returns the number of signals that matched no rule.
func (t *Tracker) Unmatched() int { return t.unmatched }

// Reading is what the current episode says of a node.
type Reading struct {
	Node int `json:"node"`
	// Sensors are sorted.
	Sensors []string `json:"sensors"`
	Alerts  int      `json:"alerts"`
	// Belief is the sensors' fused belief in a compromise, without the graph.
	Belief float64 `json:"belief"`
}

// Readings returns the nodes that have alerts in the current episode, in order.
func (t *Tracker) Readings() []Reading {
	var readings []Reading
	for _, node := range t.current.sortedNodes() {
		said := t.current.nodes[node]
		reading := Reading{Node: node, Alerts: said.alerts, Belief: said.belief()}
		for _, w := range said.witnesses {
			reading.Sensors = append(reading.Sensors, w.name)
		}
		slices.Sort(reading.Sensors)
		readings = append(readings, reading)
	}
	return readings
}

// Evidence returns the soft evidence of the current episode, in the order of the
// nodes. A state's likelihood is its plausibility, and is never 0.
func (t *Tracker) Evidence() []infer.Evidence {
	var evidence []infer.Evidence
	for _, node := range t.current.sortedNodes() {
		doubt := 1 - t.current.nodes[node].belief()
		likelihood := []float64{doubt, doubt}
		likelihood[t.states[node]] = 1
		evidence = append(evidence, infer.Evidence{Node: node, Likelihood: likelihood})
	}
	return evidence
}

// Episodes returns a snapshot of the latest episodes.
func (t *Tracker) Episodes() Episodes {
	list := slices.Clone(t.closed)
	for _, open := range []*openEpisode{t.previous, t.current} {
		if open != nil {
			list = append(list, open.summary())
		}
	}
	return Episodes{t.names, list}
}
