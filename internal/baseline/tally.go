package baseline

import (
	"net/netip"
	"slices"
	"time"

	"credence/internal/traffic"
)

// These bound what is kept of a capture, so that a scan or a flood cannot fill the memory.
const maxPending, maxDelays = 1 << 16, 256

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

// tally gathers a window's messages, for learning and watching alike.
type tally struct {
	links map[Link]*usage
	// pending holds when each request was last sent, in two generations.
	pending [2]map[exchange]int64
	// tracks says whether a link is to be counted.
	tracks func(Link) bool
}

func newTally(tracks func(Link) bool) tally {
	return tally{links: map[Link]*usage{}, pending: [2]map[exchange]int64{{}, {}}, tracks: tracks}
}

func (t *tally) add(m *traffic.Message) {
	if m.Role == traffic.Claim || isBroadcast(m) || m.Role == traffic.Packet && m.Length == 0 && !m.Opens {
		return
	}
	link := Link{m.Src.Addr(), m.Dst.Addr(), m.Role == traffic.Packet}
	used := t.links[link]
	if used == nil {
		if used = new(usage); t.tracks(link) {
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
