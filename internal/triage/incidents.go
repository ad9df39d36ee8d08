package triage

import (
	"maps"
	"math"
	"slices"

	"credence/internal/lists"
)

// MaxPause is the most windows without evidence in a spell.
const MaxPause = 5

// maxSpells bounds the hosts in open incidents.
const maxSpells = 20_000

// incidents gathers raised moments into spells, and the spells of hosts that are hit together into incidents.
type incidents struct {
	report func(Incident)
	from   Instant
	// spells holds each host's open one, and lead one before it that the window at hand has raised.
	spells, lead map[string]*spell
	open         []*group
	// joinable holds the groups that began last, by their signatures, hosts and peers.
	joinable map[string]*group
	numbered int
}

// group is an open incident. Its number is 0 until it is reported.
type group struct {
	number int
	first  int64
	spells []*spell
}

func newIncidents(report func(Incident)) incidents {
	return incidents{report: report, from: math.MinInt64, spells: map[string]*spell{}, lead: map[string]*spell{}, joinable: map[string]*group{}}
}

// continues reports whether a host has a spell that a window could join.
func (in *incidents) continues(host string) bool { return in.spells[host] != nil }

// add takes the moments that are raised now, in their order, and reports whether there was room.
func (in *incidents) add(m *moment, now int64, bar float64) bool {
	spells := in.spells
	if open := spells[m.host]; open != nil && m.window < open.first {
		spells = in.lead
	}
	s := spells[m.host]
	if s == nil && len(spells) >= maxSpells {
		return false
	}
	if s != nil && m.window-s.last > MaxPause+1 {
		s.ended, s = true, nil
	}
	if s == nil {
		s = &spell{first: m.window, last: m.window, start: m.first, end: m.last, raised: now}
		spells[m.host] = s
		in.join(s, m)
	}
	s.add(m, bar)
	return true
}

// join adds a new spell to a group that began in its window or the one before, and shares a signature or an end with it.
func (in *incidents) join(s *spell, m *moment) {
	ties := []string{m.host}
	for i := range m.findings {
		ties = append(append(ties, m.findings[i].track.Name), m.findings[i].peers.list()...)
	}
	var g *group
	for _, tie := range ties {
		if other := in.joinable[tie]; g == nil && other != nil && other.first <= s.first && s.first <= other.first+1 {
			g = other
		}
	}
	if g == nil {
		g = &group{first: s.first}
		in.open = append(in.open, g)
	}
	g.spells = append(g.spells, s)
	for _, tie := range ties {
		in.joinable[tie] = g
	}
}

// settle reports what has opened and closed, once a window is decided.
func (in *incidents) settle(window int64) {
	if len(in.open) == 0 {
		return
	}
	maps.DeleteFunc(in.joinable, func(_ string, g *group) bool { return g.first < window })
	maps.DeleteFunc(in.spells, func(_ string, s *spell) bool {
		s.ended = window-s.last > MaxPause
		return s.ended
	})
	for host, s := range in.lead {
		s.ended = true
		delete(in.lead, host)
	}
	in.open = slices.DeleteFunc(in.open, in.update)
}

// update reports whether a group has closed. The hosts whose evidence spans less than half of it become an incident of their own.
func (in *incidents) update(g *group) (closed bool) {
	first, last, end := g.spells[0].first, g.spells[0].last, g.spells[0].end
	for _, s := range g.spells {
		first, last, end = min(first, s.first), max(last, s.last), max(end, s.end)
	}
	isBrief := func(s *spell) bool { return s.ended && 2*s.windows() < last-first+1 }
	if brief := lists.Where(g.spells, isBrief); len(brief) > 0 {
		g.spells = slices.DeleteFunc(g.spells, isBrief)
		parted := &group{spells: brief}
		// A number stays with hosts that it opened on.
		if !slices.ContainsFunc(g.spells, func(s *spell) bool { return s.founded == g.number }) {
			parted.number, g.number = g.number, 0
		}
		in.update(parted)
	}
	opens := g.number == 0 && end >= in.from
	if opens {
		in.numbered++
		g.number = in.numbered
	}
	if opens || g.number > 0 && slices.ContainsFunc(g.spells, func(s *spell) bool { return !s.named }) {
		for _, s := range g.spells {
			if s.named = true; opens {
				s.founded = g.number
			}
		}
		opened := describe(g.number, g.spells)
		opened.Open = true
		in.report(opened)
	}
	if closed = !slices.ContainsFunc(g.spells, func(s *spell) bool { return !s.ended }); closed && g.number > 0 {
		in.report(describe(g.number, g.spells))
	}
	return closed
}
