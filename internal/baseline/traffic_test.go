package baseline

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/testbed"
	"credence/internal/traffic"
)

var (
	master, stranger = netip.MustParseAddrPort("10.0.0.1:50000"), netip.MustParseAddrPort("10.0.0.66:50000")
	stations         = []netip.AddrPort{netip.MustParseAddrPort("10.0.1.1:20000"), netip.MustParseAddrPort("10.0.1.2:20000")}
)

func message(at time.Duration, from, to netip.AddrPort, role traffic.Role, function string, points ...traffic.Point) traffic.Message {
	mac := func(host netip.AddrPort) traffic.MAC {
		return traffic.MAC{2, 0, 0, 0, host.Addr().As4()[2], host.Addr().As4()[3]}
	}
	return traffic.Message{
		Time: int64(at), Protocol: "DNP3", Src: from, Dst: to, SrcMAC: mac(from), DstMAC: mac(to), Role: role, Length: 20, Points: points,
		Function: traffic.Function{Name: function, Commands: function == "DIRECT_OPERATE"},
	}
}

// polls has each station asked every 5 s, for a breaker's state and a voltage.
func polls(pollSeed uint64, length time.Duration) (all []traffic.Message) {
	random := seed.Rand(pollSeed, "polls")
	for at := time.Duration(0); at < length; at += 5 * time.Second {
		for _, station := range stations {
			points := []traffic.Point{{Kind: traffic.BinaryInput, Value: 1}, {Kind: traffic.AnalogInput, Index: 3, Value: 230 + random.NormFloat64()}}
			delay := time.Duration(20+random.IntN(10)) * time.Millisecond
			all = append(all, message(at, master, station, traffic.Request, "READ"), message(at+delay, station, master, traffic.Response, "RESPONSE", points...))
		}
	}
	return all
}

func captureOf(messages []traffic.Message) *testbed.Sensor {
	slices.SortStableFunc(messages, func(a, b traffic.Message) int { return cmp.Compare(a.Time, b.Time) })
	return &testbed.Sensor{Location: "wire", Traffic: func(_ context.Context, visit func(*traffic.Message)) error {
		for i := range messages {
			visit(&messages[i])
		}
		return nil
	}}
}

func TestEachViewOfTraffic(t *testing.T) {
	const onset = 5 * time.Minute
	b := learn(t, captureOf(polls(1, time.Hour)), Settings{})
	trip := traffic.Point{Type: "g12v1", Kind: traffic.RelayCommand, Index: 7, Opens: true}
	with := func(more ...traffic.Message) func([]traffic.Message) []traffic.Message {
		return func(all []traffic.Message) []traffic.Message { return append(all, more...) }
	}
	ask := func(from netip.AddrPort, function string, points ...traffic.Point) func([]traffic.Message) []traffic.Message {
		return with(message(onset, from, stations[0], traffic.Request, function, points...))
	}
	answers := func(change func(*traffic.Message)) func([]traffic.Message) []traffic.Message {
		return func(all []traffic.Message) []traffic.Message {
			for i, m := range all {
				if m.Time >= int64(onset) && m.Src == stations[0] {
					change(&all[i])
				}
			}
			return all
		}
	}
	packet := message(onset, stations[0], stations[1], traffic.Packet, "")
	packet.Protocol = "TCP"
	knock := message(onset, master, stations[0], traffic.Packet, "")
	knock.Length, knock.Opens = 0, true
	briefly := func(point int, value float64) func([]traffic.Message) []traffic.Message {
		return answers(func(m *traffic.Message) {
			if m.Time < int64(onset+time.Second) {
				m.Points[point].Value = value
			}
		})
	}
	for _, c := range []struct {
		want    string
		windows int
		change  func([]traffic.Message) []traffic.Message
	}{
		{"", 0, with()},
		{"", 0, with(knock, knock, knock)},
		{"10.0.0.1 sent 10.0.1.1 100 packets within 15s; the most had been 0", 1, with(slices.Repeat([]traffic.Message{knock}, 100)...)},
		{"binary input 0 of 10.0.1.1 (unit 0) was briefly 0, and then 1", 1, briefly(0, 0)},
		{"analog input 3 of 10.0.1.1 (unit 0) was briefly 260, and then 2", 1, briefly(1, 260)},
		{"", 0, briefly(1, 233.5)},
		{"10.0.0.66 tripped relay 7 of 10.0.1.1; it has never sent a request before", 1, ask(stranger, "DIRECT_OPERATE", trip)},
		{"10.0.0.1 tripped relay 7 of 10.0.1.1; it has never sent a command before", 1, ask(master, "DIRECT_OPERATE", trip)},
		{"10.0.0.1 sent DNP3 COLD_RESTART to 10.0.1.1; it has never used that function", 1, ask(master, "COLD_RESTART")},
		{"10.0.1.1 talked to 10.0.1.2 on TCP port 20000; the two have never talked before", 1, with(packet)},
		{"10.0.0.1 sent 10.0.1.1 103 messages within 15s; the most had been 3", 1, with(slices.Repeat(polls(1, onset+1)[4*60:][:1], 100)...)},
		{"10.0.1.1 answers 10.0.0.1 after", 20, answers(func(m *traffic.Message) { m.Time += int64(time.Second) })},
		{"frames of 10.0.1.1 bear the MAC address 02:06:00:00:01:01, where it had 02:00:00:00:01:01", 20, answers(func(m *traffic.Message) { m.SrcMAC[1] = 6 })},
		{"binary input 0 of 10.0.1.1 (unit 0) is 0; it had always been 1", 1, answers(func(m *traffic.Message) { m.Points[0].Value = 0 })},
		{"10.0.1.1 has sent 10.0.0.1 nothing for 1m15s", 16, func(all []traffic.Message) []traffic.Message {
			return slices.DeleteFunc(all, func(m traffic.Message) bool { return m.Time >= int64(onset) && m.Src == stations[0] })
		}},
	} {
		all := lists.Where(reasons(t, b, captureOf(c.change(polls(2, 2*onset)))), func(r string) bool { return r != "" })
		if len(all) != c.windows || !strings.Contains(strings.Join(all, ""), c.want) {
			t.Errorf("want %q in %d windows, got %q", c.want, c.windows, all)
		}
	}
}

func TestWrittenValues(t *testing.T) {
	writing := func(value func(n int) float64) *testbed.Sensor {
		all := polls(1, time.Hour)
		for n := range 60 {
			points := []traffic.Point{{Kind: traffic.SetPoint, Index: 1, Value: value(n)}, {Kind: traffic.SetPoint, Index: 2, Value: float64(n) * value(0)}}
			all = append(all, message(time.Duration(n)*time.Minute, master, stations[0], traffic.Request, "DIRECT_OPERATE", points...))
		}
		return captureOf(all)
	}
	b := learn(t, writing(func(n int) float64 { return float64(1 + n%5) }), Settings{})
	got := lists.Distinct(reasons(t, b, writing(func(n int) float64 { return 6 + 9494*float64(n/59) })))
	if want := "10.0.0.1 wrote 9500 to set-point 1 of 10.0.1.1; that point had only been given 1 to 5"; !slices.Equal(got, []string{"", want}) {
		t.Errorf("got %q", got)
	}
	if said := b.Sites[0].Ignores(Talk); !strings.Contains(said, "for 1 set-point") {
		t.Errorf("of the heartbeat it says %q", said)
	}
}

func TestACommandIsToldAsGiven(t *testing.T) {
	for want, p := range map[string]traffic.Point{
		"closed relay 7":               {Type: "g12v1", Value: 0x41},
		"operated relay 7":             {Type: "g12v1", Value: 1},
		"sent OFF to double command 7": {Type: "double command", Value: 1, Opens: true},
		"sent ON to single command 7":  {Type: "single command", Value: 1},
	} {
		p.Kind, p.Index = traffic.RelayCommand, 7
		if got := Describe(new(message(0, master, stations[0], traffic.Request, "DIRECT_OPERATE", p)), nil); got != "10.0.0.1 "+want+" of 10.0.1.1" {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}

func TestWhatKeepsTurningUpIsNoAlarm(t *testing.T) {
	browsing := func(pollSeed uint64) *testbed.Sensor {
		all := polls(pollSeed, time.Hour)
		for minute := range byte(60) {
			site := netip.AddrPortFrom(netip.AddrFrom4([4]byte{198, 51, byte(pollSeed), minute}), 443)
			all = append(all, message(time.Duration(minute)*time.Minute, master, site, traffic.Packet, ""))
		}
		return captureOf(all)
	}
	b := learn(t, browsing(1), Settings{})
	if knows := b.Sites[0].Ignores(Talk); alarming(reasons(t, b, browsing(2))) > 0 || !strings.Contains(knows, "raise no alarm: a new public address") {
		t.Errorf("it knows %q, and raises %q", knows, lists.Distinct(reasons(t, b, browsing(2))))
	}
}

func TestPeekingChangesNothing(t *testing.T) {
	b, later := learn(t, captureOf(polls(1, time.Hour)), Settings{}), polls(2, 10*time.Minute)
	later[201].Points[1].Value = 300
	var peeked Reading
	w := b.Sites[0].Watch(b.Window, func(r Reading) {
		if peeked.Findings[Limits].Reason != r.Findings[Limits].Reason || peeked.Findings[Relations].Strength != r.Findings[Relations].Strength {
			t.Fatalf("peeked %v, and then got %v", peeked, r)
		}
	})
	for i := range later {
		w.Message(&later[i])
		peeked, _ = w.Peek(later[i].Time + int64(b.Window))
	}
}
