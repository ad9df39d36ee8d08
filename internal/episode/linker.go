// Package episode groups alerts into episodes: the alerts that can belong to one
// attack. Learning from logs and watching a graph share it.
package episode

import (
	"math"
	"slices"
)

// Linker gives each alert of a stream its episode. H names a host, and its zero
// value means that the alert names none. Times are in seconds, and should come
// roughly in order.
//
// An alert joins an episode in which its source was lately a source, or a target
// (a pivot). An alert without a source joins one that touched its host, or else
// a neighbour. Where several would do, it joins the one that is busiest at that
// host. Episodes never merge, so attackers who share victims stay apart.
type Linker[H comparable] struct {
	// Gap ends an episode that has had no new node for so long. Repeats do not
	// count, or one chatty host would make one endless episode.
	Gap float64
	// Neighbours is nil, or lists the hosts that each host is joined to.
	Neighbours map[H][]H
	// ByTime lets time alone link what no source tells apart: an alert without a
	// source falls back on the latest episode, and a source may claim one that
	// has none.
	ByTime bool
	// MaxHosts, unless 0, bounds the hosts that are remembered. Those with the
	// fewest alerts, in the smallest episodes, are forgotten first.
	MaxHosts int

	hosts map[H]*visits
	// latest holds the last two episodes to have had an alert, so that a late one
	// does not displace the present.
	latest   [2]*open
	episodes int
	sweepAt  int
}

// open is an episode that may still take alerts.
type open struct {
	number int
	// start and lastNew are the times of its first and its latest new node.
	start, lastNew float64
	nodes          []int32
	sourced        bool
}

// visit is an episode's stay at a host, in one role.
type visit struct {
	episode *open
	last    float64
	alerts  int
}

// role is the part that a host plays in an alert.
type role int

const (
	asSource role = iota
	asTarget
	// asSelf is the host of an alert without a source.
	asSelf
	roles
)

// visits holds the last two episodes to have had a host in each role, the more
// recent first.
type visits [roles][2]visit

// Link returns the episode of an alert, numbered from 0 as they open, and whether
// its node is new there.
func (l *Linker[H]) Link(at float64, node int32, source, target H) (episode int, isNew bool) {
	var none H
	e := l.find(at, source, target)
	if e == nil {
		e = &open{number: l.episodes, start: at, lastNew: at}
		l.episodes++
	}
	place, known := slices.BinarySearch(e.nodes, node)
	if !known {
		e.nodes, e.start, e.lastNew = slices.Insert(e.nodes, place, node), min(e.start, at), max(e.lastNew, at)
	}
	if source == none {
		l.record(e, at, target, asSelf)
	} else {
		e.sourced = true
		l.record(e, at, source, asSource)
		if target != none {
			l.record(e, at, target, asTarget)
		}
	}
	if l.latest[0] != e {
		l.latest = [2]*open{e, l.latest[0]}
	}
	return e.number, !known
}

func (l *Linker[H]) admits(e *open, at float64) bool {
	return e != nil && at-e.lastNew <= l.Gap && e.start-at <= l.Gap
}

// claim is the best episode so far for an alert.
type claim struct {
	episode *open
	rate    float64
}

func (l *Linker[H]) find(at float64, source, target H) *open {
	var none H
	var best claim
	sourced := source != none
	if sourced {
		if l.weigh(&best, at, source, asSource); best.episode == nil && target != none {
			l.weigh(&best, at, target, asSelf)
		}
	} else if l.weigh(&best, at, target, asSource); best.episode == nil {
		for _, neighbour := range l.Neighbours[target] {
			l.weigh(&best, at, neighbour, asSource)
		}
	}
	if best.episode == nil && l.ByTime {
		for _, e := range l.latest {
			if l.admits(e, at) && (!sourced || !e.sourced) {
				return e
			}
		}
	}
	return best.episode
}

// weigh considers the episodes that visited a host in the given role or a later one.
func (l *Linker[H]) weigh(best *claim, at float64, host H, from role) {
	seen := l.hosts[host]
	if seen == nil {
		return
	}
	for _, pair := range seen[from:] {
		for _, v := range pair {
			age := math.Abs(at - v.last)
			if rate := float64(v.alerts) / (age + 1); age <= l.Gap && rate > best.rate && l.admits(v.episode, at) {
				*best = claim{v.episode, rate}
			}
		}
	}
}

func (l *Linker[H]) record(e *open, at float64, host H, as role) {
	seen := l.hosts[host]
	if seen == nil {
		l.sweep(at)
		seen = &visits{}
		l.hosts[host] = seen
	}
	pair := &seen[as]
	switch e {
	case pair[0].episode:
	case pair[1].episode:
		pair[0], pair[1] = pair[1], pair[0]
	default:
		pair[0], pair[1] = visit{episode: e, last: at}, pair[0]
	}
	pair[0].last = max(pair[0].last, at)
	pair[0].alerts++
}

// sweep forgets the hosts that no open episode has visited, each time that their
// number has doubled.
func (l *Linker[H]) sweep(at float64) {
	const fewHosts = 1 << 14
	if l.hosts == nil {
		l.hosts = map[H]*visits{}
	}
	if len(l.hosts) < max(l.sweepAt, fewHosts) {
		return
	}
	for host, seen := range l.hosts { // With maps.DeleteFunc, Go 1.26 cannot compile this for fuzzing.
		if !slices.ContainsFunc(seen[:], func(pair [2]visit) bool { return l.admits(pair[0].episode, at) || l.admits(pair[1].episode, at) }) {
			delete(l.hosts, host)
		}
	}
	for least := 1; l.MaxHosts > 0 && len(l.hosts) > l.MaxHosts/2; least *= 2 {
		for host, seen := range l.hosts {
			if seen.weight() <= least {
				delete(l.hosts, host)
			}
		}
	}
	l.sweepAt = 2 * len(l.hosts)
}

func (seen *visits) weight() (most int) {
	for _, pair := range seen {
		for _, v := range pair {
			if v.episode != nil {
				most = max(most, v.alerts*len(v.episode.nodes))
			}
		}
	}
	return most
}
