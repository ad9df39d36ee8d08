package unusual

import (
	"cmp"
	"errors"
	"slices"
)

// Past is what a norm has learned, to start others from. It encodes as JSON.
type Past struct {
	// Periods is the time on watch, with old periods faded.
	Periods float64 `json:"periods"`
	Habits  []Habit `json:"habits"`
}

// Habit is what a track has learned.
type Habit struct {
	Sensor    string  `json:"sensor,omitempty"`
	Name      string  `json:"name"`
	Sent      bool    `json:"sent,omitempty"`
	Host      string  `json:"host,omitempty"`
	Sightings float32 `json:"sightings"`
	Count     float32 `json:"count"`
	Level     float32 `json:"level"`
}

// Check refuses a past that no norm could have given.
func (p Past) Check() error {
	if p.Periods < 0 || slices.ContainsFunc(p.Habits, func(h Habit) bool { return min(h.Sightings, h.Count, h.Level) < 0 }) {
		return errors.New("its norm has a count below 0")
	}
	return nil
}

// Past learns all that is waiting or held, and returns what the norm then knows.
func (n *Norm) Past() Past {
	for _, t := range n.waiting {
		t.older.add(t.fresh)
		t.fresh, t.heldUntil = tally{}, 0
		n.learn(t)
	}
	n.waiting = nil
	past := Past{Periods: n.memory}
	for _, t := range n.tracks {
		past.Habits = append(past.Habits, Habit{t.Sensor, t.Name, t.Sent, t.Host, t.sightings, t.peaks.count, t.peaks.level})
	}
	// The map's order must not reach a stored file, nor the rounding of sums.
	slices.SortFunc(past.Habits, func(a, b Habit) int {
		order := cmp.Or(cmp.Compare(a.Sensor, b.Sensor), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Host, b.Host))
		if order != 0 || a.Sent == b.Sent {
			return order
		} else if a.Sent {
			return 1
		}
		return -1
	})
	return past
}

// Recall adds a past to what the norm knows, as if it had watched that time too.
func (n *Norm) Recall(past Past) {
	n.memory += past.Periods
	for _, h := range past.Habits {
		t := n.Track(Kind{Sensor: h.Sensor, Name: h.Name, Sent: h.Sent}, h.Host)
		if t == nil {
			continue
		}
		// A host's first sighting counts at every rank, its second from the next on, and the last rank has them all.
		for rank := range ranks - 1 {
			t.Signature.sightings[rank] += min(h.Sightings, max(0, float32(rank+1)-t.sightings))
		}
		t.Signature.sightings[ranks-1] += h.Sightings
		t.sightings += h.Sightings
		t.peaks.raise(peaks{h.Count, h.Level})
		t.Signature.peaks.raise(t.peaks)
	}
}
