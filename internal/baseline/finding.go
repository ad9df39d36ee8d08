package baseline

import (
	"net/netip"
	"slices"
)

// plain is the strength of a finding that has no degrees, and grave that of one which hardly has an innocent cause.
const plain, grave = 2, 4

// maxAlarms bounds a window's alarms. Each rank has room for so many more, so that a scan cannot crowd out a command.
const maxAlarms = 32

// Finding is a departure from the baseline. From a Strength of 1 it is an alarm, and has a Reason.
type Finding struct {
	Strength float64
	Reason   string
	Hosts    []string
	// Signal, if set, is one that Sample knows.
	Signal string
	Topic  Topic
	Rank   Rank
	// Order tells apart the commands of one topic.
	Order string
}

// Topic is what a finding is about: something that has a name, or hosts.
type Topic struct {
	Name string
	A, B netip.Addr
}

// Rank says how much a finding matters to a reader, whatever its strength.
type Rank int

// The ranks, from the least.
const (
	OfValue Rank = iota
	OfHost
	OfCommand
)

func (f *Finding) beatenBy(strength float64) bool { return strength > f.Strength }

// Alarm is a finding with its view.
type Alarm struct {
	Finding
	View View
}

// Reading is a location's findings in one window.
type Reading struct {
	// Start is a Unix time in nanoseconds.
	Start int64
	// Findings holds each view's strongest.
	Findings [viewCount]Finding
	// Alarms holds the strongest on each topic. A signal that goes on alarming is there only while it leads its view.
	Alarms []Alarm
}

func (r *Reading) place(topic Topic) int {
	return slices.IndexFunc(r.Alarms, func(a Alarm) bool { return a.Topic == topic })
}

func (r *Reading) note(view View, f Finding) {
	if r.Findings[view].beatenBy(f.Strength) {
		r.Findings[view] = f
	}
	if f.Reason == "" {
		return
	}
	if at := r.place(f.Topic); at < 0 && len(r.Alarms) < maxAlarms*int(1+f.Rank) {
		r.Alarms = append(r.Alarms, Alarm{f, view})
	} else if at >= 0 && r.Alarms[at].yieldsTo(f.Rank, f.Strength) {
		r.Alarms[at] = Alarm{f, view}
	}
}

func (f *Finding) yieldsTo(rank Rank, strength float64) bool {
	return rank > f.Rank || rank == f.Rank && f.beatenBy(strength)
}
