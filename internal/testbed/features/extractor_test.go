package features_test

import (
	"math"
	"net/netip"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"credence/internal/testbed"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

// naming turns small numbers into a network's addresses and clock.
type naming struct {
	offset byte
	ipv6   bool
	epoch  int64
}

func (n naming) endpoint(host byte, port uint16) netip.AddrPort {
	ip := netip.AddrFrom4([4]byte{10, 0, 0, host + n.offset})
	if n.ipv6 {
		ip = netip.AddrFrom16([16]byte{0xfd, 15: host + n.offset})
	}
	return netip.AddrPortFrom(ip, port+uint16(n.offset))
}

func (n naming) mac(card byte) traffic.MAC { return traffic.MAC{2, 5: card + n.offset} }

// step is an event in terms of no particular network.
type step struct {
	at                         time.Duration
	from, to, card             byte
	arp, commands, retransmits bool
	role                       traffic.Role
	points                     []traffic.Point
}

func (n naming) events(steps []step) []traffic.Message {
	events := make([]traffic.Message, len(steps))
	for i, s := range steps {
		events[i] = traffic.Message{
			Time: n.epoch + int64(s.at),
			Src:  n.endpoint(s.from, uint16(s.from)), Dst: n.endpoint(s.to, uint16(s.to)),
			SrcMAC: n.mac(s.card), DstMAC: n.mac(s.to),
		}
		if s.arp {
			events[i].Role, events[i].Claimed = traffic.Claim, n.mac(s.card)
			continue
		}
		m := &events[i]
		m.SrcUnit, m.DstUnit, m.Role, m.Function.Commands = uint16(s.from+n.offset), uint16(s.to+n.offset), s.role, s.commands
		m.Retransmission, m.Points = s.retransmits, s.points
	}
	return events
}

func drawSteps(t *rapid.T) []step {
	small := rapid.ByteRange(0, 2)
	point := rapid.Custom(func(t *rapid.T) traffic.Point {
		return traffic.Point{
			Kind:  traffic.PointKind(rapid.ByteRange(0, byte(traffic.SetPoint)).Draw(t, "kind")),
			Value: rapid.SampledFrom([]float64{0, 1, -3, 129, math.MaxFloat64, -math.MaxFloat64, math.Inf(1), math.NaN()}).Draw(t, "value"),
		}
	})
	var now time.Duration
	steps := make([]step, rapid.IntRange(1, 120).Draw(t, "steps"))
	for i := range steps {
		now += time.Duration(rapid.IntRange(-50, 4000).Draw(t, "gap")) * time.Millisecond
		steps[i] = step{
			at: now, from: small.Draw(t, "from"), to: small.Draw(t, "to"), card: small.Draw(t, "card"),
			arp: small.Draw(t, "arp") == 0, commands: rapid.Bool().Draw(t, "commands"), retransmits: rapid.Bool().Draw(t, "again"),
			role:   rapid.SampledFrom([]traffic.Role{traffic.Request, traffic.Receipt, traffic.Response, traffic.Report}).Draw(t, "role"),
			points: rapid.SliceOfN(point, 0, 2).Draw(t, "points"),
		}
	}
	return steps
}

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func requirePrefix(t *rapid.T, part, whole *features.Table, shift int64) {
	for row, at := range part.Times {
		if at+shift != whole.Times[row] {
			t.Fatalf("row %d is at %d, want %d", row, whole.Times[row], at+shift)
		}
	}
	for i, values := range part.Values {
		if !slices.EqualFunc(values, whole.Values[i][:len(values)], same) {
			t.Fatalf("%s: %v does not begin %v", features.Columns[i].Name, values, whole.Values[i])
		}
	}
}

func TestRowsDependOnlyOnThePast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := naming{}.events(drawSteps(t))
		cut := rapid.IntRange(0, len(events)).Draw(t, "cut")
		requirePrefix(t, features.Extract(events[:cut]), features.Extract(events), 0)
	})
}

func TestRowsIgnoreAddressesAndClocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := drawSteps(t)
		other := naming{rapid.Byte().Draw(t, "offset"), rapid.Bool().Draw(t, "ipv6"), rapid.Int64Range(0, 2e18).Draw(t, "epoch")}
		requirePrefix(t, features.Extract(naming{}.events(steps)), features.Extract(other.events(steps)), other.epoch)
	})
}

func TestEveryMessageGivesOneBoundedRowInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := drawSteps(t)
		table := features.Extract(naming{}.events(steps))
		messages := len(slices.DeleteFunc(steps, func(s step) bool { return s.arp }))
		if len(table.Times) != messages || !slices.IsSorted(table.Times) {
			t.Fatalf("%d messages gave the times %v", messages, table.Times)
		}
		for i, values := range table.Values {
			if len(values) != messages || slices.ContainsFunc(values, func(v float64) bool { return math.IsInf(v, 0) }) {
				t.Fatalf("%s is %v", features.Columns[i].Name, values)
			}
		}
	})
}

func column(steps []step, name string) []float64 {
	i := slices.IndexFunc(features.Columns[:], func(c testbed.Feature) bool { return c.Name == name })
	return features.Extract(naming{}.events(steps)).Values[i]
}

func TestWorkedExample(t *testing.T) {
	const master, outstation, intruder, ms = 1, 2, 9, time.Millisecond
	ask := func(at time.Duration, points ...traffic.Point) step {
		return step{at: at, from: master, to: outstation, card: master, commands: points != nil, points: points}
	}
	answer := func(at time.Duration, card byte, points ...traffic.Point) step {
		return step{at: at, from: outstation, to: master, card: card, role: traffic.Response, points: points}
	}
	trip := ask(31000*ms, traffic.Point{Kind: traffic.RelayCommand, Opens: true}, traffic.Point{Kind: traffic.SetPoint, Value: 50})
	again := ask(32000*ms, traffic.Point{Kind: traffic.SetPoint, Value: 40})
	again.retransmits = true
	steps := []step{
		{arp: true, from: master, to: outstation, card: master},
		{arp: true, from: outstation, to: master, card: outstation},
		ask(0),
		answer(10*ms, outstation, traffic.Point{Kind: traffic.AnalogInput, Value: 100}, traffic.Point{Kind: traffic.BinaryInput, Value: 1}),
		{at: 29000 * ms, arp: true, from: outstation, to: master, card: intruder},
		ask(30000 * ms),
		answer(30040*ms, intruder, traffic.Point{Kind: traffic.AnalogInput, Value: 25}, traffic.Point{Kind: traffic.BinaryInput, Value: 0}),
		trip, again,
		answer(200000*ms, outstation),
	}
	nan := math.NaN()
	for name, want := range map[string][]float64{
		"response_ms":       {nan, 10, nan, 40, nan, nan, nan},
		"response_ratio":    {nan, 1, nan, 4, nan, nan, nan},
		"latest_delay_ms":   {0, 0, 0, 30, 30, 30, 30},
		"mac_changed":       {0, 0, 0, 1, 0, 0, 0},
		"path_changed":      {0, 0, 0, 1, 1, 1, 0},
		"mac_switches":      {0, 0, 0, 1, 2, 2, 0},
		"address_conflicts": {0, 0, 1, 2, 2, 2, 0},
		"retransmissions":   {0, 0, 0, 0, 0, 1, 0},
		"flows":             {1, 1, 1, 1, 1, 1, 1},
		"messages":          {1, 2, 1, 2, 3, 4, 1},
		"commands":          {0, 0, 0, 0, 1, 1, 0},
		"opens_breaker":     {0, 0, 0, 0, 1, 0, 0},
		"analog_jump":       {0, 0, 0, 0.75, 0, 0, 0},
		"binary_changes":    {0, 0, 0, 1, 0, 0, 0},
		"set_point_jump":    {0, 0, 0, 0, 0, 0.2, 0},
	} {
		near := func(a, b float64) bool { return same(a, b) || math.Abs(a-b) < 1e-12 }
		if got := column(steps, name); !slices.EqualFunc(got, want, near) {
			t.Errorf("%s = %v, want %v", name, got, want)
		}
	}
}

func TestBaselineIsTheQuietResponseTime(t *testing.T) {
	// The capture begins under attack, has a quiet spell, and ends in a long attack.
	delays := slices.Concat(slices.Repeat([]time.Duration{30}, 20), slices.Repeat([]time.Duration{10}, 30), slices.Repeat([]time.Duration{30}, 1000))
	var steps []step
	for i, delay := range delays {
		at := time.Duration(i) * time.Second
		steps = append(steps, step{at: at, from: 1, to: 2, role: traffic.Request},
			step{at: at + delay*time.Millisecond, from: 2, to: 1, role: traffic.Response})
	}
	for name, want := range map[string]float64{"response_ratio": 3, "recent_delay_ms": 20} {
		if got := column(steps, name)[len(steps)-1]; got != want {
			t.Errorf("last %s = %v, want %v", name, got, want)
		}
	}
}
