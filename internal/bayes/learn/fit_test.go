package learn

import (
	"math"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func TestFitModelRecoversWhatWasSampled(t *testing.T) {
	gated := []bayes.ModelNode{
		{Name: "a", Gate: bayes.Entry, Leak: 0.6},
		{Name: "b", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "a", Probability: 0.3}}},
	}
	tabled := []bayes.ModelNode{
		{Name: "a", Gate: bayes.Table, States: []string{"x", "y", "z"}, Probabilities: []float64{0.2, 0.3, 0.5}},
		{Name: "b", Gate: bayes.Table, States: []string{"no", "yes"}, Parents: []string{"a"}, Probabilities: []float64{0.9, 0.1, 0.5, 0.5, 0.2, 0.8}},
	}
	parameters := func(nodes []bayes.ModelNode) (all []float64) {
		for _, node := range nodes {
			all = append(append(append(all, node.Leak), node.Chances()...), node.Probabilities...)
		}
		return all
	}
	for _, nodes := range [][]bayes.ModelNode{gated, tabled} {
		truth := &bayes.Model{Nodes: nodes}
		fitted, err := FitModel(t.Context(), truth.Sample(halt.Never, 40_000, seed.Rand(1)), truth.Graph(), nil)
		if err != nil {
			t.Fatal(err)
		}
		got := parameters(fitted.Nodes)
		for i, want := range parameters(nodes) {
			if math.Abs(got[i]-want) > 0.02 {
				t.Fatalf("got %v, want %v", got, parameters(nodes))
			}
		}
	}
}
