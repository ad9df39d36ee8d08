package triage

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"credence/internal/unusual"
)

// NoHost stands for the host of an alert that names none.
const NoHost = "(no host)"

// maxPeers bounds the other ends that are kept for a signature on a host.
const maxPeers = 3

// cell is the alerts of one kind on one host in one window.
type cell struct {
	track *unusual.Track
	// inner counts those of the alerts that are also counted at their other end.
	alerts, inner int
	first, last   Instant
	peers         peers
}

// peers holds the first few other ends by name, so that the order of a window's alerts decides nothing.
type peers [maxPeers]string

func (p *peers) list() []string {
	if end := slices.Index(p[:], ""); end >= 0 {
		return p[:end]
	}
	return p[:]
}

func (p *peers) add(peer string) {
	if at, found := slices.BinarySearch(p.list(), peer); peer != "" && !found && at < maxPeers {
		copy(p[at+1:], p[at:])
		p[at] = peer
	}
}

// site is a host's cells in its latest window.
type site struct {
	host   string
	window int64
	cells  []cell
	// earlier holds the sensors that had alerts in the window just before.
	earlier []string
}

// gathering holds the sites of the window at hand, which are active, and some from before.
type gathering struct {
	active []*site
	sites  map[string]*site
}

func (g *gathering) site(host string, window int64) *site {
	s := g.sites[host]
	switch {
	case s == nil:
		s = &site{host: host}
		g.sites[host] = s
	case s.window == window:
		return s
	case s.window == window-1:
		s.earlier = sensorsOf(s.earlier[:0], s.cells)
	default:
		s.earlier = s.earlier[:0]
	}
	// A flood's room is not kept.
	if s.window, s.cells = window, s.cells[:0]; cap(s.cells) > 8 {
		s.cells = nil
	}
	g.active = append(g.active, s)
	return s
}

// Ends returns the hosts on which an alert is evidence: its target, its source, or both. An outsider is
// none, unless the alert has no other. The one that is not is empty.
func (a Alert) Ends() (source, target string) {
	switch {
	case a.Target == "" && a.Source == "":
		return "", NoHost
	case a.Target == "":
		return a.Source, ""
	case a.Source == "" || a.Source == a.Target || isOutside(a.Source):
		return "", a.Target
	case isOutside(a.Target):
		return a.Source, ""
	}
	return a.Source, a.Target
}

// isOutside reports whether a host is an address that is not private, such as one on the internet or a broadcast.
func isOutside(host string) bool {
	if (host[0] < '0' || host[0] > '9') && !strings.Contains(host, ":") {
		return false // spares the parser's error
	}
	address, err := netip.ParseAddr(host)
	return err == nil && !address.IsPrivate() && !address.IsLoopback() && !address.IsLinkLocalUnicast()
}

// add reports whether the norm had room for the alert.
func (g *gathering) add(norm *unusual.Norm, window int64, a Alert) bool {
	source, target := a.Ends()
	count := func(host, peer string, sent bool) bool {
		if host == "" {
			return true
		}
		track := norm.Track(unusual.Kind{Sensor: a.Sensor, Name: a.Signature, Sent: sent}, host)
		if track == nil {
			return false
		}
		s := g.site(host, window)
		if int(track.Slot) >= len(s.cells) || s.cells[track.Slot].track != track {
			track.Slot, s.cells = int32(len(s.cells)), append(s.cells, cell{track: track, first: a.Time, last: a.Time})
		}
		c := &s.cells[track.Slot]
		c.alerts, c.first, c.last = c.alerts+1, min(c.first, a.Time), max(c.last, a.Time)
		if source != "" && target != "" {
			c.inner++
		}
		if peer != host {
			c.peers.add(peer)
		}
		return true
	}
	return count(target, a.Source, false) && count(source, a.Target, true)
}

// sort orders the cells by sensor and signature.
func (s *site) sort() {
	slices.SortFunc(s.cells, func(a, b cell) int { return compareKinds(a.track.Kind, b.track.Kind) })
}

func compareKinds(a, b unusual.Kind) int {
	order := cmp.Or(strings.Compare(a.Sensor, b.Sensor), strings.Compare(a.Name, b.Name))
	switch {
	case order != 0 || a.Sent == b.Sent:
		return order
	case a.Sent:
		return 1
	}
	return -1
}

// next ends a window.
func (g *gathering) next(window int64) {
	const spare = 20_000
	if len(g.sites) > 2*len(g.active)+spare {
		maps.DeleteFunc(g.sites, func(_ string, s *site) bool { return s.window < window })
	}
	clear(g.active)
	g.active = g.active[:0]
}
