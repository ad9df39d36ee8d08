package episode

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

type row struct {
	log                  int
	at                   float64
	node, source, target string
}

func setOf(t *testing.T, rows []row, settings Settings) *Set {
	t.Helper()
	var log Log
	for _, r := range rows {
		log.Add(r.log, r.at, r.node, r.source, r.target)
	}
	if settings.NetworkOf == nil {
		settings.NetworkOf = []int{0}
	}
	set, err := log.Episodes(t.Context(), settings)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// told writes each step as its node and its number of alerts, and parts episodes with a bar.
func told(set *Set) string {
	var episodes []string
	for _, e := range set.Episodes {
		var steps []string
		for _, step := range e.Steps {
			steps = append(steps, fmt.Sprint(set.Nodes[step.Node], step.Alerts))
		}
		episodes = append(episodes, strings.Join(steps, " "))
	}
	return strings.Join(episodes, " | ")
}

func TestEpisodes(t *testing.T) {
	twoLogs, twoHosts := []row{{0, 0, "a", "x", "h"}, {1, 5, "b", "x", "h"}}, []row{{0, 0, "a", "", "h"}, {0, 5, "b", "", "i"}}
	for name, c := range map[string]struct {
		rows     []row
		settings Settings
		want     string
	}{
		"identical rows all count":   {rows: []row{{0, 0, "a", "x", "h"}, {0, 0, "a", "x", "h"}, {0, 5, "b", "x", "h"}}, want: "a2 b1"},
		"rows out of order":          {rows: []row{{0, 5, "a", "x", "h"}, {0, 0, "b", "x", "h"}}, want: "b1 a1"},
		"letter case":                {rows: []row{{0, 0, "scan", "x", "PLC"}, {0, 1, "Scan", "X", "plc"}, {0, 5, "trip", "Plc", ""}}, want: "Scan2 trip1"},
		"one network":                {twoLogs, Settings{NetworkOf: []int{0, 0}}, "a1 b1"},
		"two networks":               {twoLogs, Settings{NetworkOf: []int{0, 1}}, "a1 | b1"},
		"a log that is left out":     {twoLogs, Settings{NetworkOf: []int{-1, 0}}, "b1"},
		"hosts without a link":       {twoHosts, Settings{}, "a1 | b1"},
		"neighbours":                 {twoHosts, Settings{Links: [][2]string{{"I", "h"}, {"h", "unknown"}}}, "a1 b1"},
		"edges between hosts sought": {twoHosts, Settings{AcrossHosts: true}, "a1 b1"},
		"no hosts":                   {rows: []row{{0, 0, "a", "", ""}, {0, 5, "b", "", ""}, {0, 1e6, "a", "", ""}}, want: "a1 b1 | a1"},
	} {
		if got := told(setOf(t, c.rows, c.settings)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRoundsCutAnEpisodeWhereANodeComesAgain(t *testing.T) {
	set := setOf(t, []row{{0, 0, "a", "x", "h"}, {0, 30, "a", "x", "h"}, {0, 40, "b", "x", "h"}, {0, 200, "a", "x", "h"}, {0, 210, "b", "x", "h"}}, Settings{})
	rounds := set.Rounds(halt.Never).Episodes
	if told(set) != "a3 b2" || set.RepeatShare() != 0.5 || len(rounds) != 2 || rounds[1].Steps[0].At != 200 || rounds[1].Steps[1].At != 210 {
		t.Errorf("%s, with the rounds %+v", told(set), rounds)
	}
}

// worked has a, b and c in order three times, and then a with b, b before a, and c alone.
var worked = []row{
	{0, 0, "a", "1", ""}, {0, 10, "b", "1", ""}, {0, 20, "c", "1", ""},
	{0, 1, "a", "2", ""}, {0, 21, "b", "2", ""}, {0, 22, "c", "2", ""},
	{0, 2, "a", "3", ""}, {0, 32, "b", "3", ""}, {0, 33, "c", "3", ""},
	{0, 3, "a", "4", ""}, {0, 3, "b", "4", ""},
	{0, 4, "b", "5", ""}, {0, 9, "a", "5", ""}, {0, 12, "c", "5", ""},
	{0, 5, "c", "6", ""},
}

func TestMeetingsAndChains(t *testing.T) {
	index, ab, bc := setOf(t, worked, Settings{}).Index(), bayes.Edge{From: 0, To: 1}, bayes.Edge{From: 1, To: 2}
	var delays []float64
	for _, meeting := range index.Meetings(ab) {
		delays = append(delays, meeting.Delay())
	}
	if !slices.Equal(delays, []float64{10, 20, 30, 0, -5}) || len(index.Visits(2)) != 5 {
		t.Errorf("b comes %v after a, and c is in %d episodes", delays, len(index.Visits(2)))
	}
	for _, c := range []struct {
		edges []bayes.Edge
		want  []Chain
	}{
		{[]bayes.Edge{ab}, []Chain{{[]int{0, 1}, 4}}},
		{[]bayes.Edge{{From: 1, To: 0}}, nil},
	} {
		if got := index.Chains(halt.Never, bayes.NewGraph(index.Nodes, c.edges...), 5); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: chains %v, want %v", c.edges, got, c.want)
		}
	}
	// One episode more makes the whole path worth more than its halves.
	index = setOf(t, append(slices.Clone(worked), row{0, 6, "a", "7", ""}, row{0, 7, "b", "7", ""}, row{0, 8, "c", "7", ""}), Settings{}).Index()
	if got, want := index.Chains(halt.Never, bayes.NewGraph(index.Nodes, ab, bc), 5), []Chain{{[]int{0, 1, 2}, 4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("chains %v, want %v", got, want)
	}
}

func TestSamplesHoldTheLinkedEpisodesAndAQuietRow(t *testing.T) {
	samples := setOf(t, worked, Settings{}).Samples()
	var rows []string
	for r := range samples.Rows() {
		rows = append(rows, samples.Cell(r, 0)+samples.Cell(r, 1)+samples.Cell(r, 2))
	}
	if want := []string{"111", "111", "111", "110", "111", "000"}; !slices.Equal(rows, want) {
		t.Errorf("got %v, want %v", rows, want)
	}
}

func TestTheGapFollowsTheDelays(t *testing.T) {
	for _, delay := range []float64{5, 100, 1000, 8000} {
		rng := seed.Rand(1)
		var rows []row
		for attack := range 200 {
			at, source := 30*86400*rng.Float64(), fmt.Sprint(attack)
			rows = append(rows, row{0, at, "a", source, "h"}, row{0, at + delay*(0.5+rng.Float64()), "b", source, "i"})
		}
		if set := setOf(t, rows, Settings{}); set.Gap > max(minGap, 25*delay) || len(set.Linked()) != 200 {
			t.Errorf("delays near %v s: a gap of %v s links %d attacks of 200", delay, set.Gap, len(set.Linked()))
		}
	}
}
