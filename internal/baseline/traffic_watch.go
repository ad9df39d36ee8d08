package baseline

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"credence/internal/lists"
	"credence/internal/traffic"
)

// trafficWatch judges a capture's messages.
type trafficWatch struct {
	*Traffic
	tally
	window  time.Duration
	known   map[Fact]bool
	written map[pointKey]Written
	// usualMAC holds one for each host that has any.
	usualMAC map[netip.Addr]traffic.MAC
	// silences holds, by link, the windows since it last spoke, or -1 before it has. ended is what the last window had.
	silences []int
	ended    map[Link]*usage
	previous int64
}

// withKnocks returns a copy in which hosts that only ever polled may connect again, but not knock at port after port.
// The set holds all its links.
func (t Traffic) withKnocks() (*Traffic, map[Link]bool) {
	links := map[Link]bool{}
	for _, norm := range t.Links {
		links[norm.Link] = true
	}
	t.Links = slices.Clip(t.Links)
	for _, polls := range t.Links {
		if other := (Link{polls.From, polls.To, true}); !links[other] {
			links[other], t.Links = true, append(t.Links, LinkNorm{Link: other, Count: Ceiling{Limit: countSlack}})
		}
	}
	return &t, links
}

func newTrafficWatch(learned *Traffic, window time.Duration) *trafficWatch {
	t, links := learned.withKnocks()
	w := &trafficWatch{Traffic: t, window: window, known: map[Fact]bool{}, usualMAC: map[netip.Addr]traffic.MAC{}}
	// Only the links that it knows are counted, so that a flood on others cannot hide them.
	w.tally = newTally(func(link Link) bool { return links[link] })
	w.silences, w.ended = slices.Repeat([]int{-1}, len(t.Links)), map[Link]*usage{}
	w.written = map[pointKey]Written{}
	for _, point := range t.Written {
		w.written[pointKey{point.Host, point.Unit, traffic.SetPoint, point.Index}] = point
	}
	for _, fact := range t.Facts {
		if w.known[fact] = true; fact.Kind == bears {
			w.usualMAC[fact.A] = fact.MAC
		}
	}
	return w
}

func (w *trafficWatch) add(m *traffic.Message, into *Reading) {
	w.tally.add(m)
	w.judgeWrites(m, into)
	eachFact(m, func(fact Fact, p *traffic.Point) {
		if !w.known[fact] && !slices.Contains(w.Unsettled, fact.Kind) {
			w.noteNew(m, fact, p, into)
		}
	})
}

func (w *trafficWatch) noteNew(m *traffic.Message, fact Fact, p *traffic.Point, into *Reading) {
	from, to := m.Src.Addr(), m.Dst.Addr()
	found := Finding{Strength: kinds[fact.Kind].strength, Rank: OfHost, Topic: Topic{A: from, B: to}}
	if fact.Kind == bears {
		if usual, isKnown := w.usualMAC[fact.A]; isKnown && into.place(Topic{A: fact.A}) < 0 {
			found.Topic, found.Reason, found.Hosts = Topic{A: fact.A}, divertedReason(m, fact, usual), names(fact.A)
			into.note(Path, found)
		}
		return
	}
	if to.Less(from) {
		found.Topic = Topic{A: to, B: from}
	}
	// A command says more than the read or the handshake before it.
	if m.Function.Commands {
		found.Strength, found.Rank = found.Strength+0.05, OfCommand
	}
	if at := into.place(found.Topic); at < 0 || into.Alarms[at].yieldsTo(found.Rank, found.Strength) || into.Findings[Talk].beatenBy(found.Strength) {
		if found.Reason, found.Hosts = Describe(m, p)+"; "+kinds[fact.Kind].why, names(from, to); m.Function.Commands {
			found.Order = orderOf(m, p)
		}
		into.note(Talk, found)
	}
}

func divertedReason(m *traffic.Message, fact Fact, usual traffic.MAC) string {
	format := "frames of %s bear the MAC address %s, where it had %s"
	if m.Role == traffic.Claim {
		format = "ARP says that %s has the MAC address %s, where it had %s"
	}
	return fmt.Sprintf(format, fact.A, net.HardwareAddr(fact.MAC[:]), net.HardwareAddr(usual[:]))
}

func names(a netip.Addr, more ...netip.Addr) []string {
	return lists.Map(append([]netip.Addr{a}, more...), netip.Addr.String)
}

func (l Link) noun() string {
	if l.Other {
		return "packets"
	}
	return "messages"
}

func (l Link) countSignal() string { return fmt.Sprintf("%s from %s to %s", l.noun(), l.From, l.To) }
func (l Link) delaySignal() string {
	return fmt.Sprintf("response time of %s to %s (ms)", l.From, l.To)
}

// note words a finding on a link only if it is an alarm.
func (l Link) note(into *Reading, view View, strength float64, word func() (reason, signal string)) {
	found := Finding{Strength: strength}
	if strength >= 1 {
		found.Reason, found.Signal = word()
		found.Hosts, found.Topic.Name = names(l.From, l.To), found.Signal
	}
	into.note(view, found)
}

func (w *trafficWatch) floods(into *Reading) {
	for _, l := range w.Links {
		if used := w.links[l.Link]; used != nil {
			l.note(into, Pace, l.Count.strength(float64(used.count)), func() (string, string) {
				return fmt.Sprintf("%s sent %s %d %s within %v; the most had been %g", l.From, l.To, used.count, l.noun(), w.window, l.Count.Most), l.countSignal()
			})
		}
	}
}

// silence returns the windows for which a link will have been silent when the one at start ends, or -1.
func (w *trafficWatch) silence(link int, start int64) int {
	switch {
	case w.links[w.Links[link].Link] != nil:
		return 0
	case w.silences[link] < 0 || start-w.previous > pauseSteps*int64(w.window):
		// Where all are silent for long, the capture has paused.
		return -1
	}
	return w.silences[link] + 1
}

func (w *trafficWatch) judge(into *Reading) {
	w.floods(into)
	for i, l := range w.Links {
		silence := w.silence(i, into.Start)
		l.note(into, Pace, min(plain, l.Silence.strength(float64(silence))), func() (string, string) {
			return fmt.Sprintf("%s has sent %s nothing for %v; it had never paused for more than %v",
				l.From, l.To, time.Duration(silence)*w.window, time.Duration(l.Silence.Most+1)*w.window), l.countSignal()
		})
		if used := w.links[l.Link]; used != nil && len(used.delays) > 0 {
			l.note(into, Path, l.Delay.strength(used.delay()), func() (string, string) {
				return fmt.Sprintf("%s answers %s after %s ms, where %s ms is usual", l.From, l.To, short(used.delay()), short(l.Delay.Usual)), l.delaySignal()
			})
		}
	}
}

func (w *trafficWatch) end(start int64) {
	for i := range w.Links {
		w.silences[i] = w.silence(i, start)
	}
	w.previous, w.ended, w.links = start, w.links, w.ended
	clear(w.links)
}

func (w *trafficWatch) sample(signal string) (value, expected float64, found bool) {
	for _, l := range w.Links {
		used := cmp.Or(w.ended[l.Link], &usage{})
		switch signal {
		case l.countSignal():
			return float64(used.count), l.Count.Usual, true
		case l.delaySignal():
			if len(used.delays) > 0 {
				return used.delay(), l.Delay.Usual, true
			}
		}
	}
	return 0, 0, false
}
