package infer

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/bayestest"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
)

func evidenceOf(findings []bayestest.Finding) []Evidence {
	return lists.Map(findings, func(f bayestest.Finding) Evidence { return Evidence(f) })
}

// tangledCase has closed exploits in every other trial.
func tangledCase(trial uint64) (*bayes.Model, []bayestest.Finding) {
	rng := seed.Rand(trial, "tangle")
	model := bayestest.Tangle(rng, 3+rng.IntN(5), 11)
	for _, node := range model.Nodes {
		for k := range node.Exploits {
			if trial%2 == 1 && rng.IntN(4) == 0 {
				node.Exploits[k].Status = bayes.Patched
			}
		}
	}
	return model, bayestest.Findings(rng, model, 3)
}

func TestCyclesAgreeWithListingEveryWorld(t *testing.T) {
	cyclic := 0
	for trial := range uint64(600) {
		model, findings := tangledCase(trial)
		if model.HasCycles() {
			cyclic++
		}
		want, possible := bayestest.Chances(model, findings)
		check := func(method string, tolerance float64, got [][]float64, err error) {
			if _, refused := errors.AsType[*ImpossibleError](err); refused == possible || err != nil && !refused {
				t.Fatalf("trial %d, %s: possible is %v, and the error %v", trial, method, possible, err)
			}
			for i := 0; i < len(want) && possible; i++ {
				if !within(tolerance, got[i], []float64{1 - want[i], want[i]}) {
					t.Fatalf("trial %d, %s, node %d: got %v, want %v", trial, method, i, got[i], want[i])
				}
			}
		}
		exact, err := solveExactly(t, model, evidenceOf(findings))
		check("by default", 1e-9, exact, err)
		listed, err := withoutTree(t, model, evidenceOf(findings))
		check("listed", 1e-9, listed.Marginals, err)
		if trial%3 == 0 {
			sampled, err := bySampling(t, model, evidenceOf(findings))
			check("sampled", 0.04, sampled.Marginals, err)
		}
	}
	if cyclic < 300 {
		t.Errorf("only %d graphs had a cycle", cyclic)
	}
}

func TestSamplesFollowCycles(t *testing.T) {
	const rows = 20_000
	for trial := range uint64(60) {
		model, _ := tangledCase(trial)
		want, _ := bayestest.Chances(model, nil)
		samples := model.Sample(halt.Never, rows, seed.Rand(trial, "samples"))
		for i := range want {
			if got := float64(samples.Sets(i)[1].Count()) / rows; math.Abs(got-want[i]) > 0.015 {
				t.Fatalf("trial %d, node %d: got %v, want %v", trial, i, got, want[i])
			}
		}
	}
}

// zones returns a row of zones of five hosts that all attack each other, with two ways from each zone into the next.
func zones(count int, entry float64, rng *rand.Rand) *bayes.Model {
	const size = 5
	model := &bayes.Model{Nodes: []bayes.ModelNode{{Name: "0", Gate: bayes.Entry, Leak: entry}}}
	for host := 1; host <= count*size; host++ {
		node, first := bayes.ModelNode{Name: fmt.Sprint(host), Gate: bayes.OR}, 1+(host-1)/size*size
		for other := first; other < first+size; other++ {
			if other != host {
				node.Exploits = append(node.Exploits, bayes.Exploit{From: fmt.Sprint(other), Probability: 0.1 + 0.6*rng.Float64()})
			}
		}
		if host < first+2 {
			node.Exploits = append(node.Exploits, bayes.Exploit{From: fmt.Sprint(max(0, host-3)), Probability: 0.3 + 0.6*rng.Float64()})
		}
		model.Nodes = append(model.Nodes, node)
	}
	return model
}

// TestMarginsHold compares sampling with the junction tree, on graphs with too many worlds to list, and attacks both common and rare.
func TestMarginsHold(t *testing.T) {
	nodes, outside, squares := 0, 0, 0.0
	for trial := range uint64(45) {
		rng := seed.Rand(trial, "zones")
		model := zones(4, []float64{0.8, 0.02, 0.001}[trial%3], rng)
		evidence := evidenceOf(bayestest.Findings(rng, model, 6))
		want, err := solveExactly(t, model, evidence)
		if err != nil {
			continue
		}
		got, err := withoutTree(t, model, evidence)
		if err != nil || got.Exact {
			t.Fatalf("trial %d: %v, exact %v", trial, err, got.Exact)
		}
		for i := range want {
			gap := math.Abs(got.Marginals[i][1] - want[i][1])
			if nodes, squares = nodes+1, squares+gap*gap; gap > got.Margins[i]+1e-9 {
				outside++
			}
		}
	}
	rmse := math.Sqrt(squares / float64(nodes))
	t.Logf("%d of %d outside their margins, RMSE %.4f", outside, nodes, rmse)
	if nodes < 800 || outside > nodes/10 || rmse > 0.01 {
		t.Fail()
	}
}
