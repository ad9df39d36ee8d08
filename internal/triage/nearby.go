package triage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"credence/internal/unusual"
)

// These are counted in windows.
const (
	// Support falls by a factor of e in weakSpan if it is weak evidence, and in strongSpan if it is strong.
	weakSpan, strongSpan = 15, 60
	// lookBack is how long a moment is kept, and hotSpan how long strong evidence is.
	lookBack, hotSpan = 60, 360
)

const (
	// touchShare is what strong evidence counts on a host that it touched.
	touchShare = 0.5
	// maxKept bounds the findings that are kept, and the hosts that are hot or touched.
	maxKept = 50_000
)

// Cause is where a host's evidence found support.
type Cause string

// The causes.
const (
	// Earlier is other weak evidence on the host.
	Earlier Cause = "earlier"
	// After and Before place the evidence in time, against strong evidence on its host or one that it touched.
	After  Cause = "after"
	Before Cause = "before"
)

// Support is what evidence nearby added to a host's own.
type Support struct {
	Cause Cause   `json:"cause"`
	Mass  float64 `json:"mass"`
	// Host had that evidence, so many Windows away.
	Host    string `json:"host"`
	Windows int64  `json:"windows"`
}

type support struct {
	Cause  Cause
	Host   string
	window int64
	weight float64
}

// faded returns the support as it counts in another window.
func (s support) faded(window int64, share float64) support {
	s.weight *= share * math.Exp(-math.Abs(float64(window-s.window))/strongSpan)
	return s
}

// nearby remembers the evidence of the last hours, by host.
type nearby struct {
	// moments holds each host's, and queue all, oldest first.
	moments  map[string][]*moment
	queue    []*moment
	findings int
	// hot holds the hosts with strong evidence, and touched those that shared an alert with one.
	hot, touched map[string]support
	window       int64
}

func newNearby() nearby {
	return nearby{moments: map[string][]*moment{}, hot: map[string]support{}, touched: map[string]support{}}
}

func (n *nearby) advance(window int64) {
	if window/unusual.Period != n.window/unusual.Period {
		cold := func(_ string, s support) bool { return window-s.window > hotSpan }
		maps.DeleteFunc(n.hot, cold)
		maps.DeleteFunc(n.touched, cold)
	}
	n.window = window
	for len(n.queue) > 0 && window-n.queue[0].window > lookBack {
		n.forgetOldest()
	}
}

func (n *nearby) remember(m *moment) {
	n.moments[m.host], n.queue, n.findings = append(n.moments[m.host], m), append(n.queue, m), n.findings+len(m.findings)
	for n.findings > maxKept {
		n.forgetOldest()
	}
}

func (n *nearby) forgetOldest() {
	m := n.queue[0]
	n.queue[0], n.queue, n.findings = nil, n.queue[1:], n.findings-len(m.findings)
	if ofHost := n.moments[m.host]; len(ofHost) > 1 {
		ofHost[0], n.moments[m.host] = nil, ofHost[1:]
	} else {
		delete(n.moments, m.host)
	}
}

// earlier returns the latest finding of each other signature on a moment's host, faded.
func (n *nearby) earlier(m *moment) (found []finding) {
	for _, past := range slices.Backward(n.moments[m.host]) {
		share := math.Exp(float64(past.window-m.window) / weakSpan)
		for _, f := range past.findings {
			same := func(other finding) bool { return other.track == f.track }
			if f.weight *= share; f.weight >= routineWeight && !slices.ContainsFunc(m.findings, same) && !slices.ContainsFunc(found, same) {
				found = append(found, f)
			}
		}
		if len(found) >= 2*maxFindings {
			break
		}
	}
	return found
}

func (n *nearby) isHot(host string) bool {
	s, found := n.hot[host]
	return found && n.window-s.window <= hotSpan
}

// warm notes strong evidence on a moment's host.
func (n *nearby) warm(m *moment, weight float64) {
	n.put(n.hot, m.host, support{After, m.host, m.window, max(weight, n.hot[m.host].faded(m.window, 1).weight)})
}

// put keeps the stronger support. A tie goes by name, so that the order of a window's alerts decides nothing.
func (n *nearby) put(into map[string]support, host string, s support) {
	old, known := into[host]
	stronger := cmp.Or(cmp.Compare(s.faded(n.window, 1).weight, old.faded(n.window, 1).weight), strings.Compare(old.Host, s.Host))
	if (known || len(into) < maxKept) && stronger >= 0 {
		into[host] = s
	}
}

// touch passes on the strong evidence at one end of any alert, routine or not, to the other.
func (n *nearby) touch(sites []*site) {
	if len(n.hot) == 0 {
		return
	}
	for _, at := range sites {
		own, isHot := n.hot[at.host]
		for i := range at.cells {
			for _, peer := range at.cells[i].peers.list() {
				if isHot {
					n.put(n.touched, peer, own)
				}
				if s, hot := n.hot[peer]; hot {
					n.put(n.touched, at.host, s)
				}
			}
		}
	}
}

// strongest returns the strong evidence that is nearest to a moment. An outsider passes it on to all whom it touches.
func (n *nearby) strongest(m *moment) (best support) {
	if len(n.hot) == 0 {
		return best
	}
	try := func(s support, share float64) {
		if s = s.faded(m.window, share); s.weight > best.weight {
			best = s
		}
	}
	try(n.hot[m.host], 1)
	try(n.touched[m.host], touchShare)
	for i := range m.findings {
		for _, peer := range m.findings[i].peers.list() {
			if isOutside(peer) {
				try(n.touched[peer], touchShare)
			}
		}
	}
	return best
}

// leadingUpTo raises the earlier moments that a strong one lifts to the bar, on its host and on those that it names.
func (n *nearby) leadingUpTo(strong *moment, bar float64) (raised []*moment) {
	lift := func(host string, share float64) {
		for _, m := range slices.Backward(n.moments[host]) {
			if m.raised {
				continue
			}
			m.consider(support{Before, strong.host, strong.window, strong.base}.faded(m.window, share))
			if m.raised = m.total() >= bar; m.raised {
				raised = append(raised, m)
			}
		}
	}
	lift(strong.host, 1)
	for i := range strong.findings {
		for _, peer := range strong.findings[i].peers.list() {
			lift(peer, touchShare)
		}
	}
	return raised
}
