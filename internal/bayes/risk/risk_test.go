package risk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/seed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compromised(node int) infer.Evidence {
	return infer.Evidence{Node: node, Likelihood: []float64{0, 1}}
}

func from(parent string, chance float64) bayes.Exploit {
	return bayes.Exploit{From: parent, Probability: chance}
}

func gate(name string, kind bayes.Gate, value float64, exploits ...bayes.Exploit) bayes.ModelNode {
	return bayes.ModelNode{Name: name, Gate: kind, Value: value, Exploits: exploits}
}

func entry(chance float64) bayes.ModelNode {
	return bayes.ModelNode{Name: "entry", Gate: bayes.Entry, Leak: chance}
}

func compile(nodes ...bayes.ModelNode) *infer.Network {
	return must(infer.Compile(&bayes.Model{Nodes: nodes}))
}

// smallCase has parents before children, and evidence that leaks make possible.
func smallCase(rng *rand.Rand) (*infer.Network, []infer.Evidence) {
	nodes := []bayes.ModelNode{entry(0.7)}
	var evidence []infer.Evidence
	for i := 1; i < 5; i++ {
		node := gate(fmt.Sprint(i), []bayes.Gate{bayes.OR, bayes.OR, bayes.AND}[rng.IntN(3)], float64(i/3*rng.IntN(4)))
		node.IsolationCost = float64(rng.IntN(4))
		for range 1 + rng.IntN(2) {
			exploit := from(nodes[rng.IntN(i)].Name, rng.Float64())
			exploit.Name, exploit.PatchCost = []string{"", "", "shared"}[rng.IntN(3)], float64(rng.IntN(3))
			node.Exploits = append(node.Exploits, exploit)
		}
		if rng.IntN(4) == 0 {
			node.Leak = 0.1
			evidence = append(evidence, infer.Evidence{Node: i, Likelihood: [][]float64{{0, 1}, {1, 0}, {1, 4}}[rng.IntN(3)]})
		}
		nodes = append(nodes, node)
	}
	nodes[0].IsolationCost = 3
	return compile(nodes...), evidence
}

// remaining works out the risk after some actions from its definition, by
// following every outcome with and without them.
func remaining(model *bayes.Model, evidence []infer.Evidence, actions ...Action) float64 {
	takes := func(kind Kind, name string) bool {
		return slices.ContainsFunc(actions, func(a Action) bool { return a.Kind == kind && a.Name == name })
	}
	positions := model.Positions()
	before, after := make([]bool, len(model.Nodes)), make([]bool, len(model.Nodes))
	var total, losses float64
	var visit func(i int, weight, loss float64)
	visit = func(i int, weight, loss float64) {
		if weight == 0 || i == len(model.Nodes) {
			total, losses = total+weight, losses+weight*loss
			return
		}
		node := &model.Nodes[i]
		for outcome := range 2 << len(node.Exploits) {
			leaked, w, was, now := outcome&1, weight, 0, 0
			w *= []float64{1 - node.Leak, node.Leak}[leaked]
			for k, e := range node.Exploits {
				works := outcome >> (k + 1) & 1
				w *= []float64{1 - e.Probability, e.Probability}[works]
				if before[positions[e.From]] {
					was += works
				}
				if after[positions[e.From]] && !takes(Isolate, e.From) && !takes(Patch, cmp.Or(e.Name, e.From+" → "+node.Name)) {
					now += works
				}
			}
			needed := 1
			if node.Gate == bayes.AND {
				needed = len(node.Exploits)
			}
			before[i], after[i] = leaked == 1 || was >= needed, leaked == 1 || now >= needed
			for _, e := range evidence {
				if e.Node == i && before[i] {
					w, after[i] = w*e.Likelihood[1], after[i] || e.Likelihood[0] == 0
				} else if e.Node == i {
					w *= e.Likelihood[0]
				}
			}
			if after[i] {
				visit(i+1, w, loss+node.Value)
			} else {
				visit(i+1, w, loss)
			}
		}
	}
	visit(0, 1, 0)
	return losses / total
}

func leastRemaining(model *bayes.Model, evidence []infer.Evidence, budget float64, options []*option, taken ...Action) float64 {
	least := remaining(model, evidence, taken...)
	for i, o := range options {
		if o.Cost <= budget {
			least = min(least, leastRemaining(model, evidence, budget-o.Cost, options[i+1:], append(taken, o.Action)...))
		}
	}
	return least
}

func requireNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestAgreesWithBruteForce(t *testing.T) {
	for trial := range uint64(100) {
		network, evidence := smallCase(seed.Rand(trial, "risk"))
		model, ranking := network.Model(), must(Rank(t.Context(), network, evidence))
		requireNear(t, "baseline", ranking.Baseline, remaining(model, evidence), 1e-9)
		posterior := must(network.Posteriors(t.Context(), evidence))
		sampled := must(analyse(t.Context(), model, evidence, posterior, effort{warmUp: 60, blocks: 64}))
		options := slices.Concat(sampled.isolations(), sampled.patches())
		for _, o := range options {
			want, got := ranking.Baseline-remaining(model, evidence, o.Action), 0.0
			if at := slices.IndexFunc(ranking.Effects, func(e Effect) bool { return e.Action == o.Action }); at >= 0 {
				got = ranking.Effects[at].Removed
			}
			requireNear(t, fmt.Sprint(trial, o.Action), got, want, 1e-9)
			requireNear(t, fmt.Sprint(trial, o.Action, " sampled"), sampled.try(o), want, 0.06)
		}
		plan := must(Best(t.Context(), network, evidence, 2))
		if !ranking.Exact || !plan.Optimal || plan.Cost > 2 {
			t.Fatalf("trial %d: %+v, %+v", trial, ranking, plan)
		}
		requireNear(t, "the plan's risk", plan.Remaining, remaining(model, evidence, plan.Actions...), 1e-9)
		requireNear(t, "the least risk", plan.Remaining, leastRemaining(model, evidence, 2, options), 1e-8)
	}
}

func TestInterveningIsNotObserving(t *testing.T) {
	network := compile(entry(0.5), gate("printer", bayes.OR, 0, from("entry", 0.9)),
		gate("relay", bayes.OR, 10, from("entry", 0.8)), gate("archive", bayes.OR, 1, from("printer", 1)))
	safe := must(network.Posteriors(t.Context(), []infer.Evidence{{Node: 1, Likelihood: []float64{1, 0}}}))
	requireNear(t, "risk with the printer seen safe", Total(network.Model(), safe), 8.0/11, 1e-9)
	effects := must(Rank(t.Context(), network, nil)).Effects
	printer := slices.IndexFunc(effects, func(e Effect) bool { return e.Action == Action{Isolate, "printer", 1} })
	requireNear(t, "risk removed with the printer isolated", effects[printer].Removed, 0.45, 1e-9)
}

func TestWhatIsKnownStays(t *testing.T) {
	network := compile(entry(0.5), gate("host", bayes.OR, 0, from("entry", 0.9)),
		gate("relay", bayes.OR, 10, from("host", 0.8)), gate("breaker", bayes.OR, 1, from("relay", 1)))
	evidence := []infer.Evidence{compromised(1)}
	effect, found, err := BestIsolation(t.Context(), network, evidence, must(network.Posteriors(t.Context(), evidence)))
	if !found || effect.Name != "host" {
		t.Fatalf("got %+v, %v", effect, err)
	}
	requireNear(t, "removed", effect.Removed, 8.8, 1e-9)
	evidence = []infer.Evidence{compromised(2)}
	if effect, found, err := BestIsolation(t.Context(), network, evidence, must(network.Posteriors(t.Context(), evidence))); found || err != nil {
		t.Errorf("after the asset fell: %+v, %v", effect, err)
	}
}

// TestSearchClosesEveryWayIn has a rare asset that no single action protects,
// among many that offer small gains.
func TestSearchClosesEveryWayIn(t *testing.T) {
	nodes := []bayes.ModelNode{entry(1e-6), gate("relay", bayes.OR, 1e9), {Name: "office", Gate: bayes.Entry, Leak: 0.5, Value: 1}}
	nodes[0].IsolationCost = 100
	for i := range 100 {
		nodes = append(nodes, gate(fmt.Sprint("desk", i), bayes.OR, 1, from("office", 0.5)))
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		nodes = append(nodes, gate(name, bayes.OR, 0, from("entry", 1)))
		nodes[1].Exploits = append(nodes[1].Exploits, from(name, 1))
	}
	plan := must(Best(t.Context(), compile(nodes...), nil, 5))
	if plan.Optimal || plan.Cost != 5 {
		t.Errorf("got %+v", plan)
	}
	requireNear(t, "removed", plan.Removed, 1000.25, 1e-6)
}

func TestPathsCountWhatANDGatesNeed(t *testing.T) {
	network := compile(entry(0.5), gate("key", bayes.OR, 0, from("entry", 0.2)), gate("shell", bayes.OR, 0, from("entry", 0.9)),
		gate("admin", bayes.AND, 0, from("key", 1), from("shell", 1)), gate("relay", bayes.OR, 1, from("admin", 1), from("entry", 0.3)))
	for _, c := range []struct {
		evidence []infer.Evidence
		want     []Path
	}{
		{nil, []Path{{4, []int{0, 4}, nil, 0.15}, {4, []int{0, 1, 3, 4}, []int{2}, 0.09}}},
		{[]infer.Evidence{compromised(1)}, []Path{{4, []int{1, 3, 4}, []int{2}, 0.9}, {4, []int{0, 2, 3, 4}, []int{1}, 0.9}}},
		{[]infer.Evidence{{Node: 1, Likelihood: []float64{1, 0}}}, []Path{{4, []int{0, 4}, nil, 0.3 * 4 / 9}}},
	} {
		paths := Paths(network.Model(), must(network.Posteriors(t.Context(), c.evidence)), c.evidence, 2)
		if len(paths) != len(c.want) {
			t.Fatalf("got %v, want %v", paths, c.want)
		}
		for i, path := range paths {
			requireNear(t, fmt.Sprint(path), path.Probability, c.want[i].Probability, 1e-9)
			if path.Probability = c.want[i].Probability; !reflect.DeepEqual(path, c.want[i]) {
				t.Errorf("got %v, want %v", path, c.want[i])
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	tables := compile(bayes.ModelNode{Name: "t", Gate: bayes.Table, States: []string{"only"}, Probabilities: []float64{1}})
	if _, err := Rank(t.Context(), tables, nil); !errors.Is(err, ErrTables) {
		t.Errorf("tables: %v", err)
	}
	network := compile(entry(0.5), gate("relay", bayes.OR, 1, from("entry", 0.5)))
	if _, err := Best(t.Context(), network, nil, math.NaN()); err == nil {
		t.Error("a budget that is no number passed")
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Best(stopped, network, nil, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
