package watch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// from is a signal that a source sent to a host.
func from(source, host string, minute int) Signal {
	signal := on(host, minute)
	signal.Source = source
	return signal
}

// nodesOf spells an episode's nodes, which are named from a on.
func nodesOf(e Episode) (names string) {
	for _, node := range e.Nodes {
		names += string(rune('a' + node))
	}
	return names
}

func TestEpisodes(t *testing.T) {
	model := entries("a", "b", "c", "d")
	model.Nodes[3].Value = 50
	attack := []Signal{from("x", "b", 0), from("x", "a", 1)}
	then := func(signals ...Signal) []Signal { return slices.Concat(attack, signals) }
	for name, c := range map[string]struct {
		signals []Signal
		byHost  bool
		// listed begins with the episode that is shown, and has the ended ones in brackets.
		listed, graver string
	}{
		"none":                      {},
		"unordered":                 {signals: []Signal{on("a", 5), on("b", 0), on("a", 35)}, listed: "ba"},
		"gap":                       {signals: []Signal{on("a", 0), on("x", 20), on("b", 40)}, listed: "b (a)"},
		"straggler":                 {signals: []Signal{on("a", 0), on("b", 40), on("c", 1)}, listed: "b (ac)", graver: "ac"},
		"old signal":                {signals: []Signal{on("a", 0), on("b", -9999), on("a", 1)}, listed: "a (b)"},
		"wrong clock":               {signals: append([]Signal{on("a", 0), on("b", 9999)}, slices.Repeat([]Signal{on("a", 1)}, returnAfter)...), listed: "a b"},
		"a routine alert elsewhere": {signals: then(from("y", "c", 2)), listed: "ba c"},
		"a pivot":                   {signals: then(from("y", "b", 2), from("a", "c", 3)), listed: "bac b"},
		"an alert an hour late":     {signals: then(from("x", "d", -60)), listed: "ba (d)", graver: ""},
		"a log an hour late":        {signals: then(slices.Repeat([]Signal{from("y", "c", -60)}, 3*returnAfter)...), listed: "ba c"},
		"the attack has ended":      {signals: then(from("y", "c", 60)), listed: "c (ba)", graver: "ba"},
		"value, then the latest":    {signals: []Signal{from("x", "d", 0), from("y", "a", 1), from("z", "b", 2)}, listed: "d b a"},
		"a sensor without sources":  {signals: then(on("c", 2)), listed: "bac"},
		"apart by host":             {signals: []Signal{on("a", 0), on("c", 1), on("b", 2)}, byHost: true, listed: "ab c"},
	} {
		settings := byName("a", "b", "c", "d")
		settings.ByHost, settings.Neighbours = c.byHost, [][2]string{{"A", "B"}}
		v := track(t, model, settings, c.signals...).View("")
		var listed []string
		for _, e := range v.Listed {
			listed = append(listed, fmt.Sprintf(map[bool]string{true: "%s", false: "(%s)"}[e.Open], nodesOf(e)))
		}
		graver := ""
		if v.Graver != nil {
			graver = nodesOf(*v.Graver)
		}
		shown, _, _ := strings.Cut(c.listed, " ")
		if got := strings.Join(listed, " "); got != c.listed || graver != c.graver || nodesOf(v.Shown) != shown || len(v.Evidence) != len(shown) {
			t.Errorf("%s: shows %q of %q, and %q is graver", name, nodesOf(v.Shown), got, graver)
		}
	}
}

func TestAChoiceOutlivesItsRules(t *testing.T) {
	model := entries("a", "b", "c")
	signals := []Signal{from("x", "a", 0), from("y", "a", 0), from("x", "b", 1), from("y", "b", 2), from("x", "c", 3), from("y", "c", 500)}
	id := track(t, model, byName("a", "b"), signals[:4]...).View("").Shown.ID
	for watched, want := range map[string]string{"abc": "ab", "bc": "b"} {
		v := track(t, model, byName(strings.Split(watched, "")...), signals...).View(id)
		if !v.Chosen || nodesOf(v.Shown) != want || !slices.Equal(v.Shown.Sources.Names, []string{"y"}) {
			t.Errorf("with rules for %s, %s is %+v", watched, id, v.Shown)
		}
	}
	for _, gone := range []string{id, "nonsense"} {
		if v := track(t, model, byName("c"), signals...).View(gone); v.Chosen || !v.Shown.Open {
			t.Errorf("%s is %+v", gone, v.Shown)
		}
	}
}

func TestAFloodIsBoundedAndHidesNoAttack(t *testing.T) {
	const flood = 3 * maxHosts
	tracker := track(t, entries("a", "b", "c", "d"), byName("a", "b", "c", "d"), from("x", "a", 0), from("x", "b", 1))
	for i := range flood {
		tracker.Observe(from(fmt.Sprint("source", i), "d", 2))
	}
	tracker.Observe(from("x", "c", 3))
	v := tracker.View("")
	if nodesOf(v.Shown) != "abc" || v.Kept != maxEpisodes+1 || v.Dropped != flood-maxEpisodes || len(v.Listed) != openListed {
		t.Errorf("shows %+v; %d are kept, %d dropped and %d listed", v.Shown, v.Kept, v.Dropped, len(v.Listed))
	}
	if len(tracker.matcher.remembered) > maxRemembered {
		t.Errorf("%d matches are remembered", len(tracker.matcher.remembered))
	}
}

func TestEpisodesAreBoundedInSize(t *testing.T) {
	names, settings := make([]string, 2*maxTestimonies/maxEpisodes), DefaultSettings()
	for i := range names {
		names[i] = fmt.Sprint(i)
		settings.Rules = append(settings.Rules, Rule{Node: names[i], Reliability: 0.5})
	}
	tracker := track(t, entries(names...), settings)
	for i := range maxEpisodes {
		tracker.Observe(on("a", 60*i))
	}
	for i := range 2 * maxNames {
		signal := on(fmt.Sprint("host", i), 60*maxEpisodes)
		signal.Sensor = signal.Host
		tracker.Observe(signal)
	}
	v := tracker.View("")
	if v.Kept > maxEpisodes/2+1 || len(v.Readings[0].Sensors) != maxWitnesses || len(v.Shown.Hosts.Names) != maxNames || !v.Shown.Hosts.More {
		t.Errorf("%d are kept; the last has %+v and %+v", v.Kept, v.Shown.Hosts, v.Readings[0])
	}
}
