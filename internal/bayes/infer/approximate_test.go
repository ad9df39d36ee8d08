package infer

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"credence/internal/bayes"
	"credence/internal/seed"
)

// withoutTree answers as if the graph were too wide.
func withoutTree(t *testing.T, model *bayes.Model, evidence []Evidence) (Posterior, error) {
	t.Helper()
	network, err := Compile(model)
	if err != nil {
		t.Fatal(err)
	}
	network.tree = nil
	return network.Posteriors(t.Context(), evidence)
}

// bySampling also adds so many entry points that the worlds cannot be listed.
func bySampling(t *testing.T, model *bayes.Model, evidence []Evidence) (Posterior, error) {
	t.Helper()
	padded := model.Clone()
	for i := range 20 {
		padded.Nodes = append(padded.Nodes, bayes.ModelNode{Name: fmt.Sprint("padding ", i), Gate: bayes.Entry, Leak: 0.5})
	}
	return withoutTree(t, padded, evidence)
}

// requireNearExact compares an estimate with the junction tree.
func requireNearExact(t *testing.T, model *bayes.Model, evidence []Evidence, tolerance float64) {
	t.Helper()
	want, exactErr := solveExactly(t, model, evidence)
	got, err := bySampling(t, model, evidence)
	if exactErr != nil {
		var conflict *ImpossibleError
		if !errors.As(err, &conflict) {
			t.Fatalf("got %v, want %v", err, exactErr)
		}
		if _, err := solveExactly(t, model, conflict.Evidence); err == nil {
			t.Fatalf("the evidence is possible in: %v", conflict)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	for i := range want {
		if !within(tolerance, got.Marginals[i], want[i]) {
			t.Fatalf("%s: got %v, want %v", model.Nodes[i].Name, got.Marginals[i], want[i])
		}
	}
}

func TestApproximateAgreesWithExactOnGates(t *testing.T) {
	for trial := range uint64(150) {
		rng := seed.Rand(trial, "gates")
		model := bayes.Generate(bayes.Shape{Clusters: 2, Nodes: 10, MaxParents: 4, ORShare: 0.7}, rng)
		for i := range model.Nodes {
			if node := &model.Nodes[i]; len(node.Exploits) > 0 {
				node.Leak = []float64{0, 0, 0.1}[rng.IntN(3)]
				node.Exploits[0].Probability = []float64{0, 0.3, 0.6, 0.6, 1, 1}[rng.IntN(6)]
			}
		}
		var evidence []Evidence
		for range rng.IntN(6) {
			evidence = append(evidence, Evidence{rng.IntN(20), [][]float64{{0, 1}, {1, 0}, {0.1, 0.9}, {3, 1}}[rng.IntN(4)]})
		}
		t.Run(fmt.Sprint(trial), func(t *testing.T) { requireNearExact(t, model, evidence, 0.06) })
	}
}

func TestApproximateIsExactOnTablesWithoutLoops(t *testing.T) {
	model := &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "a", Gate: bayes.Entry, Leak: 0.3},
		{Name: "b", Gate: bayes.Entry, Leak: 0.6},
		{Name: "both", Gate: bayes.AND, Leak: 0.1, Exploits: []bayes.Exploit{{From: "a", Probability: 0.9}, {From: "b", Probability: 0.5}}},
		{Name: "load", Gate: bayes.Table, States: []string{"low", "middle", "high"}, Probabilities: []float64{0.2, 0.5, 0.3}},
		{Name: "trip", Gate: bayes.Table, States: []string{"no", "yes"}, Parents: []string{"both", "load"},
			Probabilities: []float64{1, 0, 0.9, 0.1, 0.7, 0.3, 1, 0, 0.4, 0.6, 0.2, 0.8}},
	}}
	tripped := Evidence{4, []float64{0, 1}}
	requireNearExact(t, model, []Evidence{tripped, {0, []float64{1, 2}}}, 1e-9)
	requireNearExact(t, model, []Evidence{tripped, {3, []float64{1, 0, 0}}}, 1e-9)
}

func TestApproximateSharesOutRareCauses(t *testing.T) {
	model := &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "a", Gate: bayes.Entry, Leak: 1e-6},
		{Name: "b", Gate: bayes.Entry, Leak: 4e-6},
		{Name: "c", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "a", Probability: 0.5}, {From: "b", Probability: 0.5}}},
	}}
	requireNearExact(t, model, []Evidence{{2, []float64{0, 1}}}, 0.1)
	first, err := bySampling(t, model, nil)
	if err != nil || !within(1e-9, first.Marginals[2], []float64{1 - 2.5e-6, 2.5e-6}) {
		t.Fatalf("a rare node has %v, %v", first, err)
	}
	if again, _ := bySampling(t, model, nil); !reflect.DeepEqual(first, again) {
		t.Error("two runs differ")
	}
}
