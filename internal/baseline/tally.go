package baseline

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"credence/internal/traffic"
)

// These bound what is kept of a capture, so that a scan or a flood cannot fill the memory.
const maxLinks, maxPoints, maxPending, maxDelays = 20_000, 2048, 1 << 16, 256

// Link is one direction between two hosts, in the protocols that are decoded or in the others.
type Link struct {
	From  netip.Addr `json:"from"`
	To    netip.Addr `json:"to"`
	Other bool       `json:"other,omitempty"`
}

// usage is what a link carried in a window. The delays are those of responses, in milliseconds.
type usage struct {
	count  int
	delays []float64
}

// delay returns the lower median, so that one slow response of two decides nothing.
func (u *usage) delay() float64 {
	slices.Sort(u.delays)
	return u.delays[(len(u.delays)-1)/2]
}

type exchange struct {
	client, server netip.AddrPort
	unit, sequence uint16
}

type pointKey struct {
	host  netip.Addr
	unit  uint16
	kind  traffic.PointKind
	index uint32
}

type point struct {
	column
	value float64
}

// tally gathers a window's messages, for learning and watching alike.
type tally struct {
	links map[Link]*usage
	// pending holds when each request was last sent, in two generations.
	pending [2]map[exchange]int64
	// points hold their latest values, in the order of their first.
	points []point
	places map[pointKey]int
}

func newTally() tally {
	return tally{links: map[Link]*usage{}, pending: [2]map[exchange]int64{{}, {}}, places: map[pointKey]int{}}
}

func (t *tally) add(m *traffic.Message) {
	if m.Role == traffic.Claim || isBroadcast(m) || m.Role == traffic.Packet && m.Length == 0 && !m.Opens {
		return
	}
	link := Link{m.Src.Addr(), m.Dst.Addr(), m.Role == traffic.Packet}
	used := t.links[link]
	if used == nil {
		if used = new(usage); len(t.links) < maxLinks {
			t.links[link] = used
		}
	}
	used.count++
	switch m.Role {
	case traffic.Request:
		if len(t.pending[0]) == maxPending {
			t.pending = [2]map[exchange]int64{{}, t.pending[0]}
		}
		// Timing from the latest copy keeps a lost packet from passing for a slow path.
		t.pending[0][exchange{m.Src, m.Dst, m.DstUnit, m.Sequence}] = m.Time
	case traffic.Response:
		if delay, answered := t.answer(exchange{m.Dst, m.Src, m.SrcUnit, m.Sequence}, m.Time); answered && len(used.delays) < maxDelays {
			used.delays = append(used.delays, delay)
		}
	}
	if m.Role.FromServer() {
		t.addValues(m)
	}
}

func (t *tally) answer(id exchange, at int64) (milliseconds float64, answered bool) {
	for _, pending := range t.pending {
		if asked, found := pending[id]; found {
			delete(t.pending[0], id)
			delete(t.pending[1], id)
			return float64(at-asked) / 1e6, at >= asked && at-asked < int64(time.Minute)
		}
	}
	return 0, false
}

func (t *tally) addValues(m *traffic.Message) {
	for i := range m.Points {
		p := &m.Points[i]
		if p.Kind == traffic.OtherPoint || p.Kind == traffic.RelayCommand || p.Kind == traffic.SetPoint || !isValue(p.Value) {
			continue
		}
		key := pointKey{m.Src.Addr(), m.SrcUnit, p.Kind, p.Index}
		at, known := t.places[key]
		if !known && len(t.points) == maxPoints {
			continue
		} else if !known {
			at, t.places[key] = len(t.points), len(t.points)
			t.points = append(t.points, point{column: column{
				name: fmt.Sprintf("%s %d %d %d", key.host, key.unit, key.kind, key.index), host: key.host,
				title: fmt.Sprintf("%s of %s (unit %d)", pointName(p), key.host, key.unit),
			}})
		}
		t.points[at].value = p.Value
	}
}
