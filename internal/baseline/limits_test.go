package baseline

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/lists"
	"credence/internal/traffic"
)

// sweep has a stranger send a packet to each of so many hosts, all at one time.
func sweep(at time.Duration, hosts int) (all []traffic.Message) {
	for n := range hosts {
		to := netip.AddrFrom4([4]byte{10, byte(100 + n>>15), byte(n >> 7), byte(n & 127)})
		all = append(all, message(at, stranger, netip.AddrPortFrom(to, 80), traffic.Packet, ""))
	}
	return all
}

func readings(kind traffic.PointKind, count int) []traffic.Point {
	points := make([]traffic.Point, count)
	for i := range points {
		points[i] = traffic.Point{Kind: kind, Index: uint32(100 + i)}
	}
	return points
}

func wantIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in %.600q", want, text)
		}
	}
}

func TestAScanInNormalTrafficBlindsOnlyWhatItFloods(t *testing.T) {
	const hosts = maxFacts / 2
	command := func(at time.Duration, relay uint32) traffic.Message {
		return message(at, master, stations[0], traffic.Request, "DIRECT_OPERATE", traffic.Point{Kind: traffic.RelayCommand, Index: relay, Opens: true})
	}
	b := learn(t, captureOf(slices.Concat(sweep(0, hosts), polls(1, time.Hour), []traffic.Message{command(time.Minute, 1), command(time.Hour, 1)})), Settings{})
	site := b.Sites[0]
	if len(site.Traffic.Facts) > maxFacts || len(site.Traffic.Links) != maxLinks+4 {
		t.Errorf("it keeps %d facts and %d links", len(site.Traffic.Facts), len(site.Traffic.Links))
	}
	wantIn(t, site.Ignores(Pace), `Left out 80000 normal messages of the location "wire": only the first 20,000 links are judged`)
	wantIn(t, site.Ignores(Talk)+site.Ignores(Path), "these raise no alarm")
	flood := slices.Repeat(polls(1, time.Minute+1)[4*12:][:1], 100)
	later := reasons(t, b, captureOf(slices.Concat(polls(2, 2*time.Minute), flood, []traffic.Message{command(0, 7)})))
	wantIn(t, strings.Join(later, " "), "tripped relay 7 of 10.0.1.1; that point has never", "sent 10.0.1.1 103 messages")
}

func TestAScanHidesNoFloodOnAKnownLink(t *testing.T) {
	b := learn(t, captureOf(polls(1, time.Hour)), Settings{})
	later := slices.Concat(sweep(0, 3*maxLinks), slices.Repeat(polls(1, 1)[:1], 100))
	wantIn(t, reasons(t, b, captureOf(later))[0], "10.0.0.1 sent 10.0.1.1 100 messages")
}

func TestPointsPastTheLimitAreCountedAndHideNoOthers(t *testing.T) {
	const late = 10 * time.Minute
	many := func(at time.Duration) []traffic.Message {
		return []traffic.Message{
			message(at, stations[0], master, traffic.Response, "RESPONSE", readings(traffic.BinaryInput, maxPoints)...),
			message(at, master, stations[0], traffic.Request, "DIRECT_OPERATE", readings(traffic.SetPoint, maxPoints+3)...),
		}
	}
	b := learn(t, captureOf(slices.Concat(polls(1, time.Hour), many(late))), Settings{})
	wantIn(t, b.Sites[0].Ignores(Limits), "Left out 4 normal readings", "the first 16,384 points")
	wantIn(t, b.Sites[0].Ignores(Talk), "Left out 3 normal writes")
	later := polls(2, time.Minute)
	later[len(later)-1].Points[0].Value = 0
	wantIn(t, strings.Join(reasons(t, b, captureOf(slices.Concat(many(0), later))), " "), "binary input 0 of 10.0.1.2 (unit 0) is 0; it had always been 1")
}

func TestOnlyPointsThatMoveTakeRoom(t *testing.T) {
	var excess Excess
	l := valueLearner{places: map[pointKey]int{}, room: 10, excess: &excess}
	for window := range 8 {
		// One rests, one moves at once, and one comes late and moves later.
		for index, value := range []float64{7, float64(window), float64(max(window, 3))}[:min(2+window, 3)] {
			l.add(pointKey{index: uint32(index)}, &traffic.Point{Value: value})
		}
		l.endWindow(window == 0)
	}
	got := lists.Map(l.result(time.Second).columns, func(c column) []float64 { return c.values })
	if !slices.EqualFunc(got, [][]float64{{7}, {0, 1, 2, 3, 4}, {3, 3, 3, 3, 4}}, slices.Equal) {
		t.Errorf("got %v", got)
	}
	wantIn(t, Site{Location: "wire", Traffic: &Traffic{Excess: excess}}.Ignores(Limits), "Left out 3 normal windows", "limit of 100,000,000")
}
