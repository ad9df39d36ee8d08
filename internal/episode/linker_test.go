package episode

import (
	"slices"
	"testing"
)

type seen struct {
	at             float64
	node           int32
	source, target string
}

func TestLinking(t *testing.T) {
	for name, c := range map[string]struct {
		byTime bool
		alerts []seen
		want   []int
	}{
		"a shared source":          {alerts: []seen{{0, 0, "x", "a"}, {50, 1, "x", "b"}}, want: []int{0, 0}},
		"a pivot":                  {alerts: []seen{{0, 0, "x", "a"}, {50, 1, "a", "b"}, {99, 2, "b", "c"}}, want: []int{0, 0, 0}},
		"attackers of one victim":  {alerts: []seen{{0, 0, "x", "a"}, {1, 0, "y", "a"}, {2, 1, "x", "a"}, {3, 1, "y", "a"}}, want: []int{0, 1, 0, 1}},
		"a gap":                    {alerts: []seen{{0, 0, "x", "a"}, {101, 1, "x", "a"}}, want: []int{0, 1}},
		"repeats do not prolong":   {alerts: []seen{{0, 0, "x", "a"}, {60, 0, "x", "a"}, {120, 0, "x", "a"}}, want: []int{0, 0, 1}},
		"a host and its neighbour": {alerts: []seen{{0, 0, "", "a"}, {1, 1, "", "b"}, {2, 1, "", "c"}, {3, 2, "", "a"}}, want: []int{0, 0, 1, 0}},
		"a host's own sensor":      {alerts: []seen{{0, 0, "x", "c"}, {1, 1, "", "c"}, {2, 1, "", "d"}, {3, 0, "y", "d"}}, want: []int{0, 0, 1, 1}},
		"a late alert":             {alerts: []seen{{900, 0, "x", "a"}, {0, 1, "x", "a"}, {910, 2, "x", "a"}, {5, 2, "x", "a"}}, want: []int{0, 1, 0, 1}},
		"a busy attacker is scanned": {
			alerts: []seen{{0, 0, "x", "a"}, {1, 0, "x", "b"}, {2, 0, "x", "c"}, {3, 1, "y", "x"}, {9, 2, "x", "a"}}, want: []int{0, 0, 0, 1, 0},
		},
		"time alone": {true, []seen{{0, 0, "", "c"}, {1, 1, "", "d"}, {2, 2, "x", "e"}, {3, 2, "y", "e"}, {4, 3, "", ""}}, []int{0, 0, 0, 1, 1}},
	} {
		linker := Linker[string]{Gap: 100, ByTime: c.byTime, Neighbours: map[string][]string{"a": {"b"}, "b": {"a"}}}
		var got []int
		for _, a := range c.alerts {
			episode, _ := linker.Link(a.at, a.node, a.source, a.target)
			got = append(got, episode)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: episodes %v, want %v", name, got, c.want)
		}
	}
}

func TestIdleHostsAreForgotten(t *testing.T) {
	linker := Linker[int]{Gap: 10}
	for i := 1; i <= 200_000; i++ {
		linker.Link(float64(i), 0, i, -i)
	}
	if len(linker.hosts) > 40_000 {
		t.Errorf("%d hosts are kept", len(linker.hosts))
	}
}

func TestAFloodOfHostsIsBoundedAndSparesAnAttack(t *testing.T) {
	const attacker, victim = -1, -2
	linker := Linker[int]{Gap: 10, MaxHosts: 1 << 15}
	linker.Link(0, 0, attacker, victim)
	linker.Link(0, 1, attacker, victim)
	for i := 1; i <= 200_000; i++ {
		linker.Link(1, 0, i, 0)
	}
	if pivot, _ := linker.Link(2, 2, victim, 0); pivot != 0 || len(linker.hosts) > linker.MaxHosts {
		t.Errorf("the pivot is in episode %d, and %d hosts are kept", pivot, len(linker.hosts))
	}
}
