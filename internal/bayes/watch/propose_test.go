package watch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/episode/simulate"
	"credence/internal/seed"
)

// gates returns a model of the nodes a to e. Each of the specs is a node, | for
// OR or & for AND, and its parents.
func gates(specs ...string) *bayes.Model {
	model := entries("a", "b", "c", "d", "e")
	for _, spec := range specs {
		node := &model.Nodes[spec[0]-'a']
		node.Gate, node.Leak = map[byte]bayes.Gate{'|': bayes.OR, '&': bayes.AND}[spec[1]], 0
		for _, parent := range spec[2:] {
			node.Exploits = append(node.Exploits, bayes.Exploit{From: string(parent), Probability: 0.8})
		}
	}
	return model
}

func TestPropose(t *testing.T) {
	for name, c := range map[string]struct {
		truth, expert *bayes.Model
		watched, want string
	}{
		"needless way in":      {gates("c|a", "d|c", "e|b"), gates("c|ab", "d|c", "e|b"), "abcde", "-bc"},
		"needless condition":   {gates("d&ab", "e|c"), gates("d&abc", "e|c"), "abcde", "-cd"},
		"further condition":    {gates("d&abc", "e|c"), gates("d&ab", "e|c"), "abcde", "+cd"},
		"one entry point":      {gates("b|a", "c|b", "d|ac", "e|d"), gates("b|a", "c|b", "d|c", "e|d"), "abcde", "+ad"},
		"unwatched step":       {gates("b|a", "c|b", "d|c"), gates("b|a", "c|b", "d|c"), "acde", ""},
		"unwatched root cause": {gates("b|a", "c|a", "d|c"), gates("b|a", "c|a", "d|c"), "bcde", ""},
	} {
		s := Scenario{Expert: c.expert, Settings: byName(strings.Split(c.watched, "")...)}
		var network []simulate.Station
		for _, node := range c.truth.Nodes {
			network = append(network, simulate.Station{ModelNode: node})
		}
		rng := seed.Rand(1, name)
		for attempt := range 1500 {
			for node, at := range attack(network, map[[2]string]int{}, rng) {
				signal := on(node, 180*attempt)
				signal.Time = signal.Time.Add(at)
				s.Signals = append(s.Signals, signal)
			}
		}
		got := ""
		for _, p := range propose(t, s, 1) {
			got += map[bool]string{true: "+", false: "-"}[p.Add] + p.From + p.To
			if _, err := p.Apply(s.Expert); err != nil {
				t.Error(err)
			}
		}
		if got != c.want || !slices.Equal(s.Expert.Graph().Edges(), c.truth.Graph().Edges()) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDeadSensorDropsNothing(t *testing.T) {
	s := Campaign(1, false)
	s.Signals = slices.DeleteFunc(s.Signals, func(signal Signal) bool { return signal.Message == "DNP3 cold restart" })
	if got := propose(t, s, 1); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestProposeStops(t *testing.T) {
	s := Campaign(1, true)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Propose(ctx, track(t, s.Expert, s.Settings, s.Signals...).History(), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestApplyRefuses(t *testing.T) {
	for want, p := range map[string]Proposal{
		"already": {Add: true, From: "a", To: "b"},
		"no edge": {From: "c", To: "b"}, "no node": {From: "z", To: "b"}, "probability": {Add: true, From: "c", To: "b", Probability: 2},
	} {
		model := gates("b|a")
		if _, err := p.Apply(model); err == nil || !strings.Contains(err.Error(), want) || len(model.Graph().Edges()) != 1 {
			t.Errorf("%+v gives %v", p, err)
		}
	}
}
