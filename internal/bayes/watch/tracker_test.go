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
	"credence/internal/format/alertlog"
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
	signal := FromAlert("IDS", alertlog.Alert{
		Signature: "1:2010935", Message: "ET SCAN Suspicious inbound to MSSQL", Class: "Potentially Bad Traffic",
		Source: alertlog.End{Host: "10.0.0.9"}, Destination: alertlog.End{Host: "::ffff:10.0.1.5"},
	})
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
		if got := tracker.Observe(signal) != nil; got != want || tracker.Seen() != 2 || (tracker.Unmatched() == 0) != want {
			t.Errorf("%+v matches: %v, with %d unmatched", rule, got, tracker.Unmatched())
		}
	}
	both := withRules(Rule{Node: "a", Host: "10.0.0.9", Reliability: 1}, Rule{Node: "b", Host: "10.0.1.5", Reliability: 1})
	if got := track(t, entries("a", "b"), both).Observe(signal); !slices.Equal(got, []int{1}) {
		t.Errorf("got %v, want only the target", got)
	}
}

func TestExactlyTakesOnlyItsOwnText(t *testing.T) {
	texts := []string{"rule-1", "rule-10", "GPL ICMP_INFO PING *NIX", "GPL ICMP_INFO PING BSD UNIX", `"quoted"`, "quoted", "x" + strings.Repeat("é", maxTextBytes)}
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

func TestReadRules(t *testing.T) {
	want := []Rule{{"a", "ids", "1:5", "", "10.0.0.0/8", 0.75}, {"b", "", "cold restart", "", "", DefaultReliability}}
	for _, text := range []string{
		"node,sensor,signature,host,reliability\na,ids,1:5,10.0.0.0/8,0.75\nb,,cold restart,,\n",
		"\ufeffOur rules\r\n\r\nHost;NODE;Sensor;Signature;Reliability\r\n10.0.0.0/8;a;ids;1:5;0,75\r\n;;;;\r\n;b;;cold restart;\r\n",
		"node\tsensor\tsignature\thost\treliability\na\tids\t1:5\t10.0.0.0/8\t75 %\nb\t\tcold restart\t\t\n",
	} {
		if got, err := ReadRules("rules.csv", strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	got, err := ReadRules("rules.csv", strings.NewReader("node,signature,class\n"+`a,"""Nmap""",Scan`))
	if err != nil || !slices.Equal(got, []Rule{{Node: "a", Signature: Exactly("Nmap"), Class: "Scan", Reliability: DefaultReliability}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{
		"asset,host\na,b\n": "column node", "node,host\n": "no rules", "node,host\na,b\n,c\n": "no node",
		"node,host\na,10.0.*\n": "line 2", "node,host,reliability\na,b,75\n": "no reliability",
	} {
		if _, err := ReadRules("rules.csv", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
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
