package watch

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"credence/internal/bayes/infer"
	"credence/internal/lists"
)

// A View lists so many of the gravest open episodes, and of the latest ended ones.
const (
	openListed  = 12
	endedListed = 38
)

// Episode is a copy of what one attacker's signals have come to.
type Episode struct {
	// ID names the time and the source of its first signal.
	ID         string
	Start, End time.Time
	// Open is set until the gap has passed since End.
	Open           bool
	Sources, Hosts Hosts
	Alerts         int
	// Nodes come in the order of their first alerts.
	Nodes []int
}

// Reading is what an episode says of a node.
type Reading struct {
	Node int `json:"node"`
	// Sensors are sorted.
	Sensors []string `json:"sensors"`
	Alerts  int      `json:"alerts"`
	// Belief is the sensors' fused belief in a compromise, without the graph.
	Belief float64 `json:"belief"`
}

// View is one episode in full, among the others. It is safe to use on any goroutine.
type View struct {
	// Shown is zero before the first episode.
	Shown Episode
	// Chosen is set if Shown is the episode that was asked for.
	Chosen bool
	// Readings and Evidence are those of Shown, in the order of the nodes. A state's
	// likelihood is its plausibility, and is never 0.
	Readings []Reading
	Evidence []infer.Evidence
	// Graver is the gravest episode of all, if it is graver than Shown.
	Graver *Episode
	// Listed holds open episodes, the gravest first, and then ended ones, the latest
	// first. Shown and Graver are among them.
	Listed []Episode
	// Kept counts the episodes that can be shown, and Dropped those that made room for them.
	Kept, Open, Dropped int
}

// View shows the episode with an ID, or else the gravest that is open. An ID also
// finds what has become of its episode under other rules.
func (t *Tracker) View(id string) View {
	v := View{Kept: len(t.kept.byNumber), Dropped: t.kept.dropped}
	var open, ended, gravest []*record
	for r := range t.kept.all() {
		if gravest = keepFirst(gravest, r, 1, t.byGravity); t.clock.isOpen(r) {
			v.Open, open = v.Open+1, keepFirst(open, r, openListed, t.byGravity)
		} else {
			ended = keepFirst(ended, r, endedListed, t.byRecency)
		}
	}
	listed := slices.Concat(open, ended)
	if len(listed) == 0 {
		return v
	}
	chosen := t.find(id)
	shown := cmp.Or(chosen, listed[0])
	v.Shown, v.Chosen = t.describe(shown), chosen != nil
	if gravest[0].gravity > shown.gravity {
		v.Graver = new(t.describe(gravest[0]))
	}
	for _, r := range []*record{shown, gravest[0]} {
		if !slices.Contains(listed, r) {
			listed = append(listed, r)
		}
	}
	v.Listed = lists.Map(listed, t.describe)
	for _, said := range shown.nodes {
		reading := Reading{Node: said.node, Alerts: said.alerts, Belief: said.belief, Sensors: lists.Map(said.witnesses, func(w witness) string { return w.name })}
		slices.Sort(reading.Sensors)
		likelihood := []float64{1 - said.belief, 1 - said.belief}
		likelihood[compromisedState(&t.model.Nodes[said.node])] = 1
		v.Readings, v.Evidence = append(v.Readings, reading), append(v.Evidence, infer.Evidence{Node: said.node, Likelihood: likelihood})
	}
	return v
}

// keepFirst adds a record to a sorted list of at most limit.
func keepFirst(sorted []*record, r *record, limit int, compare func(a, b *record) int) []*record {
	if len(sorted) == limit {
		if compare(r, sorted[limit-1]) > 0 {
			return sorted
		}
		sorted = sorted[:limit-1]
	}
	place, _ := slices.BinarySearchFunc(sorted, r, compare)
	return slices.Insert(sorted, place, r)
}

func (t *Tracker) byGravity(a, b *record) int {
	if a.gravity != b.gravity {
		return cmp.Compare(b.gravity, a.gravity)
	}
	return t.byRecency(a, b)
}

func (t *Tracker) byRecency(a, b *record) int {
	return cmp.Or(cmp.Compare(a.distance(t.clock.present), b.distance(t.clock.present)), b.number-a.number)
}

func (t *Tracker) describe(r *record) Episode {
	inOrder := slices.SortedStableFunc(slices.Values(r.nodes), func(a, b testimony) int { return a.first.Compare(b.first) })
	return Episode{
		ID: r.origin.String(), Start: r.start, End: r.end, Open: t.clock.isOpen(r), Alerts: r.alerts,
		Sources: Hosts{append([]string{}, r.sources.Names...), r.sources.More}, Hosts: Hosts{append([]string{}, r.hosts.Names...), r.hosts.More},
		Nodes: lists.Map(inOrder, func(said testimony) int { return said.node }),
	}
}

// origin is the time of an episode's first signal, and its source or else its host.
type origin struct {
	at   time.Time
	host string
}

const originTime = "20060102T150405.999999999Z"

func (o origin) String() string { return o.at.UTC().Format(originTime) + "-" + o.host }

// find returns the episode that began at an origin, or else the one nearest to its
// time that has its host, as a source if possible. It returns nil if there is none.
func (t *Tracker) find(id string) *record {
	when, host, _ := strings.Cut(id, "-")
	at, err := time.Parse(originTime, when)
	if err != nil {
		return nil
	}
	var asSource, asHost []*record
	nearest := func(a, b *record) int { return cmp.Or(cmp.Compare(a.distance(at), b.distance(at)), a.number-b.number) }
	for r := range t.kept.all() {
		switch {
		case r.distance(at) > t.clock.gap:
		case r.origin.host == host && r.origin.at.Equal(at):
			return r
		case slices.Contains(r.sources.Names, host):
			asSource = keepFirst(asSource, r, 1, nearest)
		case host == "" && len(r.sources.Names) == 0 || slices.Contains(r.hosts.Names, host):
			asHost = keepFirst(asHost, r, 1, nearest)
		}
	}
	return cmp.Or(slices.Concat(asSource, asHost)...)
}
