package baseline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"net/netip"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"credence/internal/halt"
	"credence/internal/traffic"
)

const (
	// A limit is at least so many times the most that was seen, and so much more.
	countFactor, countSlack     = 3, 10
	delayFactor, delaySlack     = 2, 5 // milliseconds
	silenceFactor, silenceSlack = 3, 2 // windows
	// maxLinks holds for the protocols that are decoded and again for the others, so that a scan cannot crowd out the polls.
	maxFacts, maxLinks = 200_000, 20_000
)

// Traffic is what is normal on the wire at one location.
type Traffic struct {
	// Windows were learned from.
	Windows int `json:"windows"`
	// Facts are sorted. Unsettled lists the kinds of which new ones kept turning up, and so raise no alarm.
	Facts     []Fact     `json:"facts"`
	Unsettled []FactKind `json:"unsettled,omitempty"`
	Links     []LinkNorm `json:"links"`
	Written   []Written  `json:"written,omitempty"`
	Excess    Excess     `json:"excess,omitzero"`
}

// Excess counts the normal traffic that a limit kept from being learned.
type Excess struct {
	// Messages were on links past maxLinks, and Readings and Writes of points past maxPoints.
	Messages int `json:"messages,omitempty"`
	Readings int `json:"readings,omitempty"`
	Writes   int `json:"writes,omitempty"`
	// Windows came after maxValues.
	Windows int `json:"windows,omitempty"`
}

// LinkNorm is a link's usual pace in a window.
type LinkNorm struct {
	Link
	Count Ceiling `json:"count"`
	// Delay is in milliseconds, and zero for a link without responses.
	Delay Ceiling `json:"delay,omitzero"`
	// Silence is in windows, and zero for a link that may rest.
	Silence Ceiling `json:"silence,omitzero"`
}

// Ceiling is a quantity's usual peak, the most that was seen, and the limit beyond.
type Ceiling struct {
	Usual float64 `json:"usual"`
	Most  float64 `json:"most"`
	Limit float64 `json:"limit"`
}

func (c Ceiling) strength(x float64) float64 {
	if c.Limit <= c.Most {
		return 0
	}
	return (x - c.Most) / (c.Limit - c.Most)
}

// slots is twice blockCount. When they are full, neighbours are joined, so a capture is read once whatever its length.
const slots = 2 * blockCount

type linkPast struct {
	counts, delays [slots]float64
	// last numbers its latest window, and silence is the longest.
	last, silence int
}

// trafficLearner gathers calm windows.
type trafficLearner struct {
	tally
	windows
	// count numbers the windows, of which a slot holds width.
	count, width int
	// facts holds the slots that had each, as bits. flooded lists the kinds that were given up to make room.
	facts   map[Fact]uint32
	flooded []FactKind
	past    map[Link]*linkPast
	// otherLinks counts those of the past whose protocols are not decoded.
	otherLinks int
	written    writeLearner
	values     valueLearner
	excess     Excess
	// stretch is the first window since a pause, whose start was previous.
	stretch  int
	previous int64
}

// learnTraffic allows each view so many false alarms a second. Its error says that there is too little, and it raises any other.
func learnTraffic(ctx context.Context, recordings []Recording, window time.Duration, rate float64) (*Traffic, *table, error) {
	l := &trafficLearner{width: 1, facts: map[Fact]uint32{}, past: map[Link]*linkPast{}}
	l.tally = newTally(l.admit)
	l.written = writeLearner{past: map[pointKey]*writePast{}, excess: &l.excess}
	l.values = valueLearner{places: map[pointKey]int{}, room: maxValues, excess: &l.excess}
	for _, r := range recordings {
		l.windows, l.previous = windows{length: window}, math.MinInt64
		halt.Raise(r.Traffic(ctx, func(m *traffic.Message) {
			if r.isCalmAround(m.Time, window) {
				l.enter(m.Time, l.endWindow)
				eachFact(m, l.note)
				eachWrite(m, l.written.add)
				eachValue(m, l.values.add)
				l.add(m)
			}
		}))
		if l.open {
			l.endWindow()
		}
	}
	if err := sufficeWindows(l.count, window); err != nil {
		return nil, nil, err
	}
	return l.result(rate * window.Seconds() * float64(l.width)), l.values.result(window), nil
}

func (l *trafficLearner) note(fact Fact, _ *traffic.Point) {
	if slices.Contains(l.flooded, fact.Kind) {
		return
	}
	if l.facts[fact] |= 1 << (l.count / l.width); len(l.facts) <= maxFacts {
		return
	}
	// Only the commonest kind goes, so that a scan of ports leaves a new command its alarm.
	var counts [kindCount]int
	for fact := range l.facts {
		counts[fact.Kind]++
	}
	commonest := FactKind(slices.Index(counts[:], slices.Max(counts[:])))
	l.flooded = append(l.flooded, commonest)
	maps.DeleteFunc(l.facts, func(fact Fact, _ uint32) bool { return fact.Kind == commonest })
}

// admit gives a link a past, if there is room.
func (l *trafficLearner) admit(link Link) bool {
	if l.past[link] != nil {
		return true
	}
	if link.Other && l.otherLinks == maxLinks || !link.Other && len(l.past)-l.otherLinks == maxLinks {
		l.excess.Messages++
		return false
	}
	if l.past[link] = (&linkPast{last: -1}); link.Other {
		l.otherLinks++
	}
	return true
}

func sufficeWindows(count int, window time.Duration) error {
	if count < minWindows {
		return fmt.Errorf("a baseline needs traffic in at least %d windows (%v), and there is some in %d", minWindows, minWindows*window, count)
	}
	return nil
}

func (l *trafficLearner) endWindow() {
	fresh := l.previous < l.start-pauseSteps*int64(l.length)
	if l.previous = l.start; fresh {
		l.stretch = l.count
	}
	slot := l.count / l.width
	for link, used := range l.links {
		p := l.past[link]
		if p.counts[slot] = max(p.counts[slot], float64(used.count)); len(used.delays) > 0 {
			p.delays[slot] = max(p.delays[slot], used.delay())
		}
		if p.last >= l.stretch {
			p.silence = max(p.silence, l.count-p.last-1)
		}
		p.last = l.count
	}
	clear(l.links)
	l.values.endWindow(fresh)
	if l.count++; l.count == slots*l.width {
		l.joinSlots()
	}
}

func (l *trafficLearner) joinSlots() {
	l.width *= 2
	for fact, seen := range l.facts {
		joined := uint32(0)
		for slot := range blockCount {
			joined |= min(1, seen>>(2*slot)&3) << slot
		}
		l.facts[fact] = joined
	}
	for _, p := range l.past {
		for _, maxima := range []*[slots]float64{&p.counts, &p.delays} {
			for slot := range blockCount {
				maxima[slot] = max(maxima[2*slot], maxima[2*slot+1])
			}
			clear(maxima[blockCount:])
		}
	}
}

// result takes the chance of a view's false alarm in one slot.
func (l *trafficLearner) result(chance float64) *Traffic {
	t, used := &Traffic{Windows: l.count, Facts: slices.SortedFunc(maps.Keys(l.facts), compareFacts)}, (l.count+l.width-1)/l.width
	t.Written, t.Excess = l.written.result(), l.excess
	// A fact that one slot alone had would have been new there, had that slot been held out.
	var loners [kindCount]uint32
	hosts := map[netip.Addr]int{}
	for fact := range l.facts {
		if fact.Kind == bears {
			hosts[fact.A]++
		}
	}
	for fact, seen := range l.facts {
		if bits.OnesCount32(seen) == 1 && (fact.Kind != bears || hosts[fact.A] > 1) {
			loners[fact.Kind] |= seen
		}
	}
	for kind := range kindCount {
		if float64(bits.OnesCount32(loners[kind])) > kinds[kind].loners+chance*float64(used) || slices.Contains(l.flooded, kind) {
			t.Unsettled = append(t.Unsettled, kind)
		}
	}
	chance /= float64(2 * max(1, len(l.past)))
	for link, p := range l.past {
		counts := slices.DeleteFunc(slices.Clone(p.counts[:used]), func(x float64) bool { return x == 0 })
		norm := LinkNorm{Link: link, Count: ceilingOf(counts, chance, countFactor, countSlack)}
		if delays := slices.DeleteFunc(p.delays[:used], func(x float64) bool { return x == 0 }); len(delays) > 0 {
			norm.Delay = ceilingOf(delays, chance, delayFactor, delaySlack)
		}
		if silence := float64(p.silence); !link.Other && blockCount*(p.silence+1) <= l.count && 2*len(counts) > used {
			norm.Silence = Ceiling{Most: silence, Limit: silenceFactor*(silence+1) + silenceSlack}
		}
		t.Links = append(t.Links, norm)
	}
	slices.SortFunc(t.Links, func(a, b LinkNorm) int {
		return cmp.Or(a.From.Compare(b.From), a.To.Compare(b.To), falseFirst(a.Other, b.Other))
	})
	return t
}

func ceilingOf(maxima []float64, chance, factor, slack float64) Ceiling {
	slices.Sort(maxima)
	most := floats.Max(maxima)
	return Ceiling{Usual: maxima[len(maxima)/2], Most: most, Limit: max(extreme(maxima, chance), factor*most+slack)}
}
