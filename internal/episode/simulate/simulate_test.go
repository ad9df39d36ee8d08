package simulate

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func TestNodesFallAsInSamples(t *testing.T) {
	rng := seed.Rand(1)
	model := bayes.Generate(bayes.Shape{Clusters: 2, Nodes: 8, MaxParents: 3, ORShare: 0.5}, rng)
	model.Nodes[0].Leak, model.Nodes[1].Leak = 0.2, 0.2
	checkFalls(t, model)
	for i := range model.Nodes {
		if node := &model.Nodes[i]; node.Gate == bayes.OR {
			for _, from := range append(rng.Perm(len(model.Nodes))[:4], i) {
				node.Exploits = append(node.Exploits, bayes.Exploit{From: model.Nodes[from].Name, Probability: 0.5})
			}
		}
	}
	if !slices.ContainsFunc(model.Flow().Knots, func(k bayes.Knot) bool { return k.End-k.First > 3 }) {
		t.Fatal("the graph has no large knot")
	}
	checkFalls(t, model)
}

func checkFalls(t *testing.T, model *bayes.Model) {
	const attacks = 20000
	rng, families := seed.Rand(2), model.Families()
	stages, samples, falls := stagesOf(model, DefaultSettings(), rng), model.Sample(halt.Never, attacks, rng), make([]int, len(model.Nodes))
	for range attacks {
		times := map[int]float64{}
		for _, step := range walk(stages, len(model.Nodes), rng) {
			falls[step.node]++
			times[step.node] = step.at
			if step.cause == noCause {
				continue
			}
			causes := []int{step.cause}
			if model.Nodes[step.node].Gate == bayes.AND {
				causes = families[step.node]
			}
			for _, cause := range causes {
				if at, fell := times[cause]; !fell || at >= step.at {
					t.Fatalf("%+v does not follow node %d in %v", step, cause, times)
				}
			}
		}
	}
	for node, got := range falls {
		if want := samples.Sets(node)[1].Count(); math.Abs(float64(got-want)) > 0.02*attacks {
			t.Errorf("node %d fell %d times, and %d in the samples", node, got, want)
		}
	}
}

var chain = &bayes.Model{Nodes: []bayes.ModelNode{
	{Name: "routine 1", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "entry", Probability: 1}}},
	{Name: "entry", Gate: bayes.Entry, Leak: 1},
}}

func TestSources(t *testing.T) {
	for _, pivots := range []bool{false, true} {
		alerts := Log(halt.Never, chain, Settings{Attacks: 1, ShortestDelay: time.Hour, LongestDelay: time.Hour, Pivots: pivots}, seed.Rand(1))
		first, last := alerts[0], alerts[len(alerts)-1]
		want := first.Source
		if pivots {
			want = first.Destination
		}
		if first.Signature != "entry" || !strings.HasPrefix(first.Source, "198.18.") || last.Source != want || last.Destination == first.Destination {
			t.Errorf("pivots %v: from %v to %v", pivots, first, last)
		}
	}
}

func TestSizeAndHours(t *testing.T) {
	settings := DefaultSettings()
	settings.Routine = 100
	alerts := Log(halt.Never, chain, settings, seed.Rand(1))
	if share := float64(len(alerts)) / settings.Size(2); share < 0.8 || share > 1.2 {
		t.Errorf("%d alerts, where %v were expected", len(alerts), settings.Size(2))
	}
	signatures, byDay := map[string]bool{}, 0
	for _, alert := range alerts {
		signatures[alert.Signature] = true
		if alert.Time.Hour() >= 8 && alert.Time.Hour() < 18 {
			byDay++
		}
	}
	days := alerts[len(alerts)-1].Time.Sub(alerts[0].Time).Hours() / 24
	if share := float64(byDay) / float64(len(alerts)); len(signatures) != 102 || math.Abs(share-0.825) > 0.02 || math.Round(days) != 30 {
		t.Errorf("%d signatures over %v days, %v of the alerts in office hours", len(signatures), days, share)
	}
}

func TestUtility(t *testing.T) {
	alerts := Utility(1)
	if !slices.Equal(alerts, Utility(1)) || slices.Equal(alerts, Utility(2)) {
		t.Error("the log does not follow from its seed")
	}
	if !slices.IsSortedFunc(alerts, func(a, b Alert) int { return a.Time.Compare(b.Time) }) {
		t.Error("the log is out of order")
	}
	if slices.ContainsFunc(alerts, func(a Alert) bool { return a.Signature == "" || a.Source == "" || a.Destination == "" }) {
		t.Error("the station without a sensor is in the log")
	}
	if got, want := Gather(halt.Never, alerts).Nodes(), len(Stations())-1+len(utilityRoutine); got != want {
		t.Errorf("%d signatures, want %d", got, want)
	}
}
