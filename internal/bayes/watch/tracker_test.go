package watch

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/bayes"
	"credence/internal/seed"
)

var noon = time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)

func entries(names ...string) *bayes.Model {
	model := &bayes.Model{}
	for _, name := range names {
		model.Nodes = append(model.Nodes, bayes.ModelNode{Name: name, Gate: bayes.Entry, Leak: 0.3})
	}
	return model
}

func withRules(rules ...Rule) Settings {
	s := DefaultSettings()
	s.Rules = rules
	return s
}

// byName watches each of the nodes for signals that have its name as their host.
func byName(names ...string) Settings {
	s := DefaultSettings()
	for _, name := range names {
		s.Rules = append(s.Rules, Rule{Node: name, Host: name, Reliability: 0.9})
	}
	return s
}

func on(host string, minute int) Signal {
	return Signal{Time: noon.Add(time.Duration(minute) * time.Minute), Sensor: "ids", Host: host, Score: 1}
}

func TestMatching(t *testing.T) {
	signal := Signal{
		Sensor: "IDS", Signature: "1:2010935", Message: "ET SCAN Suspicious inbound to MSSQL", Class: "Potentially Bad Traffic",
		Source: "10.0.0.9", Host: "::ffff:10.0.1.5", Score: 1,
	}
	for rule, want := range map[Rule]bool{
		{}: true, {Sensor: " ids"}: true, {Sensor: "zeek"}: false, {Sensor: "*", Signature: "*", Host: "*"}: true,
		{Signature: "1:2010935"}: true, {Signature: "2010935"}: true, {Signature: "1:201093"}: false,
		{Signature: "1:2010935:3"}: true, {Signature: "[1:2010935:3]"}: true, {Signature: `"1:2010935:3"`}: true, {Signature: "1:201093:5"}: false,
		{Signature: "1:201*"}: true, {Signature: "201*"}: false, {Signature: "scan*mssql"}: true, {Signature: "mssql*scan"}: false,
		{Host: "10.0.1.5"}: true, {Host: "10.0.1.7/24"}: true, {Host: "10.0.0.9"}: true, {Host: "10.0.2.0/24"}: false, {Host: "hmi"}: false,
		{Signature: `"et scan suspicious inbound to mssql"`}: true, {Signature: `"ET SCAN"`}: false, {Signature: `"ET SCAN*"`}: false, {Signature: `""`}: false,
		{Signature: `"1:2010935"`, Host: "10.0.1.5/32"}: true, {Signature: `"1:201093"`, Host: "10.0.1.5"}: false, {Signature: `"`}: false,
		{Class: "potentially bad traffic"}: true, {Class: "bad"}: false, {Class: "*"}: true, {Class: "Misc activity", Host: "10.0.1.5"}: false,
	} {
		rule.Node, rule.Reliability = "A", 1
		tracker := track(t, entries("a"), withRules(rule), signal)
		if got := tracker.Observe(signal) != nil; got != want || tracker.Seen != 2 || (tracker.Unmatched == 0) != want {
			t.Errorf("%+v matches: %v, with %d unmatched", rule, got, tracker.Unmatched)
		}
	}
	both := withRules(Rule{Node: "a", Host: "10.0.0.9", Reliability: 1}, Rule{Node: "b", Host: "10.0.1.5", Reliability: 1})
	if got := track(t, entries("a", "b"), both).Observe(signal); !slices.Equal(got, []int{1}) {
		t.Errorf("got %v, want only the target", got)
	}
}

func TestExactlyTakesOnlyItsOwnText(t *testing.T) {
	tooLong := "x" + strings.Repeat("é", maxTextBytes)
	texts := []string{"rule-1", "rule-10", "GPL ICMP_INFO PING *NIX", "GPL ICMP_INFO PING BSD UNIX", `"quoted"`, "quoted", tooLong}
	settings := DefaultSettings()
	for _, text := range texts {
		settings.Rules = append(settings.Rules, Rule{Node: text, Signature: Exactly(text), Reliability: 1})
	}
	tracker := track(t, entries(texts...), settings)
	for node, text := range texts {
		kept := Signal{Message: text, Score: 1}
		kept.Shorten()
		for _, signal := range []Signal{kept, {Signature: text, Score: 1}} {
			if got := tracker.Observe(signal); !slices.Equal(got, []int{node}) {
				t.Errorf("%.30q speaks for %v", text, got)
			}
		}
	}
}

func TestFusion(t *testing.T) {
	model := entries("a")
	model.Nodes = append(model.Nodes, bayes.ModelNode{Name: "b", Gate: bayes.Table, States: []string{"Yes", "No"}})
	settings := withRules(Rule{Node: "a", Host: "a", Reliability: 0.8}, Rule{Node: "b", Host: "b", Reliability: 1})
	tracker := track(t, model, settings, on("a", 0), on("a", 1), on("b", 2),
		Signal{Sensor: "IDS", Host: "a", Score: 1}, Signal{Sensor: "detector", Host: "a", Score: 0.5}, Signal{Sensor: "broken", Host: "a", Score: math.NaN()})
	reading, evidence := tracker.View("").Readings[0], tracker.View("").Evidence
	if reading.Alerts != 4 || !slices.Equal(reading.Sensors, []string{"detector", "ids"}) || math.Abs(reading.Belief-(1-0.2*0.6)) > 1e-12 {
		t.Errorf("got %+v", reading)
	}
	if a := evidence[0].Likelihood; math.Abs(a[0]-0.2*0.6) > 1e-12 || a[1] != 1 {
		t.Errorf("a has the likelihoods %v", a)
	}
	if b := evidence[1].Likelihood; b[0] != 1 || b[1] <= 0 || b[1] > 0.001 {
		t.Errorf("b has the likelihoods %v", b)
	}
}

func TestValidate(t *testing.T) {
	model := entries("a")
	model.Nodes = append(model.Nodes, bayes.ModelNode{Name: "load", Gate: bayes.Table, States: []string{"low", "high"}})
	for want, settings := range map[string]Settings{
		"gap":             {},
		`no node "z"`:     byName("z"),
		"has low, high":   byName("load"),
		"reliability":     withRules(Rule{Node: "a"}),
		`"10.0.0.256"`:    withRules(Rule{Node: "a", Host: "10.0.0.256", Reliability: 1}),
		`"10.0.0.0/33" i`: withRules(Rule{Node: "a", Host: "10.0.0.0/33", Reliability: 1}),
	} {
		if err := settings.Validate(model); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// The index may only spare work: a signal speaks for the nodes of the rules that match it alone.
func TestTheIndexLosesNoRule(t *testing.T) {
	rng := seed.Rand(1, "index")
	pick := func(texts ...string) string { return texts[rng.IntN(len(texts))] }
	var patterns []pattern
	var names []string
	settings := DefaultSettings()
	for node := range 2000 {
		names = append(names, fmt.Sprint("n", node))
		rule := Rule{
			Node: names[node], Reliability: 1, Sensor: pick("", "", "ids", "*"), Class: pick("", "", "", "scan"),
			Host: pick("", "", "plc", "10.0.1.5", "10.0.1.7/24", "10.0.0.0/8", "0.0.0.0/0", "2001:db8::/32"),
			Signature: pick("", "*", `""`, "7", "1:7", "2010935", "1:2010935", "[1:2010935:3]", `"1:2010935:3"`, "1:201*5",
				"scan*inbound to mssql", "é", "suspicious inbound", `"Café scan"`),
		}
		settings.Rules, patterns = append(settings.Rules, rule), append(patterns, newPattern(rule, node))
	}
	tracker := track(t, entries(names...), settings)
	for range 500 {
		s := Signal{
			Sensor: pick("ids", "zeek"), Class: pick("", "Scan"), Host: pick("", "PLC", "10.0.1.5", "10.9.9.9", "2001:db8::1"), Score: 1,
			Signature: pick("", "1:7", "1:2010935", "1:2010935:3"), Message: pick("", "Café scan", "ET SCAN Suspicious inbound to MSSQL", "see [1:2010935:3]"),
		}
		var want []int
		for _, p := range patterns {
			named := (p.sensor == "" || p.sensor == s.Sensor) && (p.class == "" || p.class == fold(s.Class))
			if named && p.matchesSignature(s.Signature, fold(s.Message)) && (p.host == host{} || p.host.covers(parseHost(s.Host))) {
				want = append(want, p.node)
			}
		}
		if got := tracker.Observe(s); !slices.Equal(got, want) {
			t.Fatalf("%+v speaks for %d nodes, want %d", s, len(got), len(want))
		}
	}
}

func TestASignalMeetsFewOfManyRules(t *testing.T) {
	for kind, rule := range map[string]func(int) Rule{
		"ids":     func(i int) Rule { return Rule{Signature: fmt.Sprint("1:", 2000000+i), Sensor: "ids"} },
		"numbers": func(i int) Rule { return Rule{Signature: fmt.Sprint(i), Host: "10.0.0.0/8"} },
		"words":   func(i int) Rule { return Rule{Signature: fmt.Sprint("et*inbound to port ", i)} },
		"ranges":  func(i int) Rule { return Rule{Host: fmt.Sprintf("10.%d.%d.0/24", i/256, i%256), Signature: "scan"} },
		"sensors": func(i int) Rule { return Rule{Sensor: fmt.Sprint("ids", i)} },
	} {
		x := newMatcher(nil, nil).index
		for i := range MaxRules {
			x.add(newPattern(rule(i), 0), i)
		}
		met := x.candidates("ids", "", "1:2000077", "et scan inbound to port 77", parseHost("10.0.77.1"), host{})
		if len(met) > MaxRules/50 {
			t.Errorf("%s: a signal meets %d rules", kind, len(met))
		}
	}
}

func BenchmarkObserve(b *testing.B) {
	s := Campaign(1, true)
	tracker := track(b, s.Expert, s.Settings)
	for i := 0; b.Loop(); i++ {
		tracker.Observe(s.Signals[i%len(s.Signals)])
	}
}

// BenchmarkObserveKeptGraph has 500 rules of the kinds that a learned graph gets, and hosts that never repeat.
func BenchmarkObserveKeptGraph(b *testing.B) {
	const nodes = 500
	address := func(i int) string { return netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}).String() }
	names, settings := make([]string, nodes), DefaultSettings()
	for i := range names {
		names[i] = fmt.Sprint("ET SCAN Suspicious inbound to port ", i)
		rule := []Rule{{Signature: Exactly(names[i])}, {Class: names[i]}, {Host: address(i)}, {Signature: Exactly(names[0]), Host: address(i)}}[i%4]
		rule.Node, rule.Reliability = names[i], DefaultReliability
		settings.Rules = append(settings.Rules, rule)
	}
	tracker := track(b, entries(names...), settings)
	for i := 0; b.Loop(); i++ {
		tracker.Observe(Signal{Time: noon, Message: names[i%nodes], Class: names[i%nodes], Host: address(2 * i), Source: address(2*i + 1), Score: 1})
	}
}
