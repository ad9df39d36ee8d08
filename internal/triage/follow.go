package triage

import (
	"slices"
	"time"

	"credence/internal/lists"
)

const (
	// Lateness is how long after its end a window still takes alerts from a live log.
	Lateness = 30 * time.Second
	// A log's clock is the earliest of its last few alerts', so that a stray time in the future does not make all others late.
	witnesses = 3
	// maxWaiting bounds the alerts that wait for their window.
	maxWaiting = 100_000
)

// Follower feeds a triage from a live log, whose alerts are in time order give or take the Lateness.
type Follower struct {
	triage  *Triage
	waiting lists.Heap[Alert]
	// leads holds how far the latest alerts' times were ahead of the times at which they came.
	leads   []Instant
	arrived Instant
}

// Follow returns a follower that feeds the triage.
func (t *Triage) Follow() *Follower {
	return &Follower{triage: t, waiting: lists.NewHeap(func(a, b Alert) bool { return a.Time < b.Time })}
}

// Add takes an alert that came now, and reports whether it was in time.
func (f *Follower) Add(a Alert, now Instant) bool {
	if a.Time.Window() < f.triage.window {
		f.triage.Add(a)
		return false
	}
	f.waiting.Push(a)
	if len(f.leads) == witnesses {
		f.leads = slices.Delete(f.leads, 0, 1)
	}
	if f.leads, f.arrived = append(f.leads, a.Time-now), now; len(f.leads) == witnesses {
		f.release(now + slices.Min(f.leads))
	}
	return true
}

// Tick lets the log's clock run on while no alert comes. After a second's silence the last alert alone sets it, unless that is from the future.
func (f *Follower) Tick(now Instant) {
	if len(f.leads) == 0 || now-f.arrived <= 1000 {
		return
	}
	if last := f.leads[len(f.leads)-1]; last <= 0 {
		f.release(now + last)
	} else {
		f.release(now + slices.Min(f.leads))
	}
}

func (f *Follower) release(clock Instant) {
	clock -= Instant(Lateness.Milliseconds())
	for f.waiting.Len() > 0 && (f.waiting.First().Time <= clock || f.waiting.Len() > maxWaiting) {
		f.triage.Add(f.waiting.Pop())
	}
	f.triage.Reach(clock)
}

// Finish ends the log and its triage.
func (f *Follower) Finish() Summary {
	for f.waiting.Len() > 0 {
		f.triage.Add(f.waiting.Pop())
	}
	return f.triage.Finish()
}
