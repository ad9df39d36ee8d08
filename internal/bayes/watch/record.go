package watch

import (
	"container/list"
	"iter"
	"math"
	"slices"
	"time"
)

const (
	// Each tier keeps so many episodes, and so many nodes in all of them.
	maxEpisodes    = 2000
	maxTestimonies = 200_000
	// maxNames bounds an episode's sources, and its hosts.
	maxNames = 20
)

// tier is how far an episode has come. Each has its own room, so that a flood of
// lesser episodes pushes out no greater one.
type tier int

const (
	oneAlert tier = iota
	// repeated has had more alerts, but only for the nodes of its first.
	repeated
	chain
	tiers
)

// Hosts lists the first hosts that an episode's signals named.
type Hosts struct {
	Names []string `json:"names"`
	// More is set if there were others.
	More bool `json:"more"`
}

func (h *Hosts) add(name string) {
	switch {
	case name == "" || h.More || slices.Contains(h.Names, name):
	case len(h.Names) < maxNames:
		h.Names = append(h.Names, name)
	default:
		h.More = true
	}
}

// record is all that is kept of an episode.
type record struct {
	// number is the linker's.
	number         int
	origin         origin
	start, end     time.Time
	sources, hosts Hosts
	alerts         int
	// nodes is sorted.
	nodes []testimony
	// gravity is whole, so that equal evidence ties in whatever order it came.
	gravity int64
	tier    tier
	place   *list.Element
}

// add takes in a signal. A node's belief counts for its weight in the gravity.
func (r *record) add(at time.Time, signal *Signal, found *match, weights []float64) {
	if at.After(r.end) {
		r.end = at
	} else if at.Before(r.start) {
		r.start = at
	}
	r.sources.add(signal.Source)
	r.hosts.add(signal.Host)
	known := len(r.nodes)
	for _, target := range found.targets {
		i, ok := slices.BinarySearchFunc(r.nodes, target.node, func(t testimony, node int) int { return t.node - node })
		if !ok {
			r.nodes = slices.Insert(r.nodes, i, testimony{node: target.node})
		}
		t := &r.nodes[i]
		gravity := func() int64 { return int64(math.Round(1e6 * t.belief * weights[t.node])) }
		r.gravity -= gravity()
		t.add(at, witness{found.sensor, signal.Sensor, target.reliability * min(signal.Score, 1)})
		r.gravity += gravity()
	}
	switch r.alerts++; {
	case r.alerts == 1:
		r.tier = oneAlert
	case len(r.nodes) > known:
		r.tier = chain
	default:
		r.tier = max(r.tier, repeated)
	}
}

// shelf keeps the episodes of each tier that were last heard of.
type shelf struct {
	byNumber map[int]*record
	// queues hold *record, the longest silent first.
	queues      [tiers]list.List
	testimonies [tiers]int
	dropped     int
}

// take removes an episode, so that it can change, or returns nil.
func (s *shelf) take(number int) *record {
	r := s.byNumber[number]
	if r != nil {
		delete(s.byNumber, number)
		s.queues[r.tier].Remove(r.place)
		s.testimonies[r.tier] -= len(r.nodes)
	}
	return r
}

func (s *shelf) put(r *record) {
	queue := &s.queues[r.tier]
	s.testimonies[r.tier] += len(r.nodes)
	for queue.Len() > 0 && (queue.Len() >= maxEpisodes || s.testimonies[r.tier] > maxTestimonies) {
		s.take(queue.Front().Value.(*record).number)
		s.dropped++
	}
	s.byNumber[r.number], r.place = r, queue.PushBack(r)
}

func (s *shelf) all() iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for tier := range tiers {
			for place := s.queues[tier].Back(); place != nil; place = place.Prev() {
				if !yield(place.Value.(*record)) {
					return
				}
			}
		}
	}
}
