package triage

import (
	"cmp"
	"slices"
	"time"

	"credence/internal/lists"
)

const (
	// Lateness is how long after its end a window still takes alerts from a live log.
	Lateness = 30 * time.Second
	// MaxSkew is how far a sensor's clock may be ahead of another's.
	MaxSkew = 10 * time.Minute
	skew    = Instant(MaxSkew / time.Millisecond)
	// A log's clock is the earliest of its last few alerts', so that a stray time in the future does not make all others late.
	witnesses = 3
	// maxWaiting bounds the alerts that wait for their window, and maxClocks the sensors that are waited for.
	maxWaiting, maxClocks = 100_000, 10_000
)

// Follower feeds a triage from a live log. Each sensor's alerts are in time order give or take the Lateness.
type Follower struct {
	triage *Triage
	// waiting holds a count of alerts by window, and windows its keys.
	waiting map[int64][]Alert
	windows lists.Heap[int64]
	count   int
	// spare is the room of the window that was fed last.
	spare []Alert
	// leads holds how far the latest alerts' times were ahead of the times at which they came.
	leads   []Instant
	arrived Instant
	clocks  map[string]reading
	// Ahead is the alert that took the log's clock furthest.
	Ahead Alert
}

// reading is the lead of a sensor's latest alert, and when that came.
type reading struct{ lead, arrived Instant }

// Follow returns a follower that feeds the triage.
func (t *Triage) Follow() *Follower {
	return &Follower{triage: t, waiting: map[int64][]Alert{}, windows: lists.NewHeap(cmp.Less[int64]), clocks: map[string]reading{}}
}

// Add takes an alert that came now, and reports whether it was in time.
func (f *Follower) Add(a Alert, now Instant) bool {
	if len(f.clocks) < maxClocks {
		f.clocks[a.Sensor] = reading{a.Time - now, now}
	}
	window := a.Time.Window()
	if window < f.triage.window {
		f.triage.Add(a)
		return false
	}
	alerts := f.waiting[window]
	if alerts == nil {
		f.windows.Push(window)
		alerts, f.spare = f.spare, nil
	}
	f.waiting[window], f.count = append(alerts, a), f.count+1
	if len(f.leads) == witnesses {
		f.leads = slices.Delete(f.leads, 0, 1)
	}
	if f.leads, f.arrived = append(f.leads, a.Time-now), now; len(f.leads) == witnesses {
		clock := now + slices.Min(f.leads)
		if clock > f.Ahead.Time {
			f.Ahead, f.Ahead.Time = a, clock
		}
		// A sensor that is behind may be yet to speak.
		f.release(clock - skew)
	}
	return true
}

// Tick decides what the slowest sensor's clock has passed, and is due each second. The time of day stands for the sensors that have not been heard.
func (f *Follower) Tick(now, timeOfDay Instant) {
	if len(f.leads) == 0 {
		return
	}
	// After a second's silence the last alert alone sets the log's clock, unless that is from the future.
	clock := now + slices.Min(f.leads)
	if last := f.leads[len(f.leads)-1]; now-f.arrived > 1000 && last <= 0 {
		clock = now + last
	}
	slowest, limit := clock, clock-skew
	if timeOfDay >= limit {
		slowest = min(slowest, timeOfDay)
	}
	for sensor, r := range f.clocks {
		// One that is far behind was last heard in a backlog, and would delay every incident.
		if silence := now - r.arrived; silence > 60*windowLength || silence > windowLength && now+r.lead < limit {
			delete(f.clocks, sensor)
		} else {
			slowest = min(slowest, now+r.lead)
		}
	}
	f.release(max(slowest, limit))
}

func (f *Follower) release(clock Instant) {
	clock -= Instant(Lateness.Milliseconds())
	for f.count > 0 && (StartOf(f.windows.First()+1) <= clock || f.count > maxWaiting) {
		f.feed()
	}
	f.triage.Reach(clock)
}

// feed passes on the alerts of the first window.
func (f *Follower) feed() {
	window := f.windows.Pop()
	for _, a := range f.waiting[window] {
		f.triage.Add(a)
	}
	// A flood's room is not kept.
	if f.count -= len(f.waiting[window]); cap(f.waiting[window]) < maxWaiting/10 {
		f.spare = f.waiting[window][:0]
	}
	delete(f.waiting, window)
}

// Finish ends the log and its triage.
func (f *Follower) Finish() Summary {
	for f.count > 0 {
		f.feed()
	}
	return f.triage.Finish()
}
