package watch

import (
	"cmp"
	"time"

	"credence/internal/bayes"
	"credence/internal/episode"
	"credence/internal/lists"
)

// maxHosts bounds the hosts by which signals are linked.
const maxHosts = 1 << 15

// Tracker follows a stream of signals. It is not safe for concurrent use.
type Tracker struct {
	matcher *matcher
	linker  episode.Linker[host]
	model   *bayes.Model
	// weights run from 1 for a node without a value to 2 for the most valuable.
	weights []float64

	clock clock
	kept  shelf
	// Seen counts the signals observed, of which Unmatched matched no rule.
	Seen, Unmatched int
}

// NewTracker returns a tracker of a valid model, which must not change, or the fault of the settings.
func NewTracker(model *bayes.Model, settings Settings) (*Tracker, error) {
	if err := settings.Validate(model); err != nil {
		return nil, err
	}
	neighbours := map[host][]host{}
	for _, pair := range settings.Neighbours {
		a, b := parseHost(cut(pair[0])), parseHost(cut(pair[1]))
		neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
	}
	t := &Tracker{
		model: model, matcher: newMatcher(settings.Rules, nodeFinder(model)), clock: clock{gap: settings.EpisodeGap}, kept: shelf{byNumber: map[int]*record{}},
		linker: episode.Linker[host]{Gap: settings.EpisodeGap.Seconds(), Neighbours: neighbours, ByTime: !settings.ByHost, MaxHosts: maxHosts},
	}
	highest := 0.0
	for i := range model.Nodes {
		highest = max(highest, model.Nodes[i].Value)
	}
	t.weights = lists.Map(model.Nodes, func(node bayes.ModelNode) float64 { return 1 + node.Value/cmp.Or(highest, 1) })
	return t, nil
}

// Observe takes in a signal, and returns the nodes that it speaks for, sorted.
// The caller must not change them. A signal without a time has that of the present.
func (t *Tracker) Observe(signal Signal) (nodes []int) {
	t.Seen++
	found := t.matcher.match(&signal)
	if len(found.nodes) == 0 || !(signal.Score > 0) {
		t.Unmatched++
		return nil
	}
	at := signal.Time
	if at.IsZero() {
		at = t.clock.present
	}
	t.clock.advance(at)
	number, seconds := 0, float64(at.Unix())+float64(at.Nanosecond())/float64(time.Second)
	for _, node := range found.nodes {
		number, _ = t.linker.Link(seconds, int32(node), found.source, found.destination)
	}
	r := t.kept.take(number)
	if r == nil {
		r = &record{number: number, origin: origin{at, cmp.Or(signal.Source, signal.Host)}, start: at, end: at}
	}
	r.add(at, &signal, found, t.weights)
	t.kept.put(r)
	return found.nodes
}

// returnAfter is how many late signals in a row move the present back. Fewer are
// stragglers; so many are an older log, or show that a clock ran ahead.
const returnAfter = 5

// clock tells the time by the signals, so that a replay gives what the live feed gave.
type clock struct {
	gap time.Duration
	// present is latest, unless the signals have gone back in time.
	latest, present time.Time
	stragglers      int
}

func (c *clock) advance(at time.Time) {
	if c.stragglers++; c.present.Sub(at) <= c.gap {
		c.stragglers = 0
	}
	if at.After(c.present) || c.stragglers == returnAfter {
		c.present, c.stragglers = at, 0
	}
	if at.After(c.latest) {
		c.latest = at
	}
}

// isOpen counts from both times, so that no run of late signals ends an episode.
func (c *clock) isOpen(r *record) bool {
	return r.distance(c.present) <= c.gap || r.distance(c.latest) <= c.gap
}

// distance is 0 for a time within the episode.
func (r *record) distance(at time.Time) time.Duration { return max(0, at.Sub(r.end), r.start.Sub(at)) }
