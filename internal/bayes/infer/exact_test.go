package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/seed"
)

// mixedModel draws gates and tables with many zeros, often disconnected.
func mixedModel(rng *rand.Rand) *bayes.Model {
	chance := func() float64 { return min(1, max(0, 1.4*rng.Float64()-0.2)) }
	model, density, tables := &bayes.Model{}, rng.Float64(), float64(rng.IntN(3))/2
	for cells := 1; cells < 1500 && rng.IntN(25) > 0; {
		node := bayes.ModelNode{Name: fmt.Sprint("n", len(model.Nodes)), Gate: []bayes.Gate{bayes.AND, bayes.OR}[rng.IntN(2)]}
		if rng.Float64() < tables {
			node.Gate, node.States = bayes.Table, []string{"a", "b", "c", "d"}[:1+rng.IntN(4)]
		} else {
			node.Leak = chance()
		}
		rows := 1
		for _, parent := range model.Nodes {
			switch {
			case rng.Float64() > density:
			case node.Gate == bayes.Table:
				node.Parents, rows = append(node.Parents, parent.Name), rows*len(parent.StateNames())
			case parent.Gate != bayes.Table:
				for range 1 + rng.IntN(2) {
					node.Exploits = append(node.Exploits, bayes.Exploit{From: parent.Name, Probability: chance()})
				}
			}
		}
		for ; node.Gate == bayes.Table && rows > 0; rows-- {
			row := make([]float64, len(node.States))
			for range 3 {
				row[rng.IntN(len(row))] += 0.332 + 0.001*rng.Float64()
			}
			node.Probabilities = append(node.Probabilities, row...)
		}
		model.Nodes, cells = append(model.Nodes, node), cells*len(node.StateNames())
	}
	rng.Shuffle(len(model.Nodes), reflect.Swapper(model.Nodes))
	return model
}

func chanceOfState(model *bayes.Model, positions map[string]int, states []int, i int) float64 {
	node := &model.Nodes[i]
	if node.Gate == bayes.Table {
		row, sum := 0, 0.0
		for _, parent := range node.Parents {
			row = row*len(model.Nodes[positions[parent]].StateNames()) + states[positions[parent]]
		}
		values := node.Probabilities[row*len(node.States):][:len(node.States)]
		for _, p := range values {
			sum += p
		}
		return values[states[i]] / sum
	}
	all, none := 1.0, 1.0
	for _, exploit := range node.Exploits {
		p := exploit.Probability * float64(states[positions[exploit.From]])
		all, none = all*p, none*(1-p)
	}
	if node.Gate == bayes.AND && len(node.Exploits) > 0 {
		none = 1 - all
	}
	safe := none * (1 - node.Leak)
	return []float64{safe, 1 - safe}[states[i]]
}

// bruteForce sums the joint distribution. It reports whether the evidence can hold.
func bruteForce(model *bayes.Model, evidence []Evidence) ([][]float64, bool) {
	positions, states, sums := model.Positions(), make([]int, len(model.Nodes)), make([][]float64, len(model.Nodes))
	cells, total := 1, 0.0
	for i := range sums {
		sums[i] = make([]float64, len(model.Nodes[i].StateNames()))
		cells *= len(sums[i])
	}
	for cell := range cells {
		for i := range states {
			states[i], cell = cell%len(sums[i]), cell/len(sums[i])
		}
		p := 1.0
		for _, e := range evidence {
			p *= e.Likelihood[states[e.Node]]
		}
		for i := 0; i < len(states) && p > 0; i++ {
			p *= chanceOfState(model, positions, states, i)
		}
		for i, state := range states {
			sums[i][state] += p
		}
		total += p
	}
	for _, sum := range sums {
		bayes.Normalise(sum)
	}
	return sums, total > 0
}

func solveExactly(t *testing.T, model *bayes.Model, evidence []Evidence) ([][]float64, error) {
	t.Helper()
	network, err := Compile(model)
	if err != nil {
		t.Fatal(err)
	}
	posterior, err := network.Posteriors(t.Context(), evidence)
	if err == nil && !posterior.Exact {
		t.Fatal("the answer is not exact")
	}
	return posterior.Marginals, err
}

func within(tolerance float64, got, want []float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

func TestExactAgreesWithEnumeration(t *testing.T) {
	for trial := range uint64(500) {
		rng := seed.Rand(trial, "exact")
		model := mixedModel(rng)
		var evidence []Evidence
		for range min(len(model.Nodes), rng.IntN(5)) {
			node := rng.IntN(len(model.Nodes))
			states := len(model.Nodes[node].StateNames())
			evidence = append(evidence, Soft(node, rng.IntN(states), states, min(1, 2*rng.Float64())))
		}
		want, possible := bruteForce(model, evidence)
		if trial%3 == 0 && len(evidence) > 0 {
			// These cancel out, but only logarithms can hold their product.
			node := evidence[0].Node
			for state := range model.Nodes[node].StateNames() {
				tiny := Soft(node, state, len(evidence[0].Likelihood), 1e-200)
				evidence = append(evidence, tiny, tiny)
			}
		}
		got, err := solveExactly(t, model, evidence)
		if possible {
			if err != nil || !within(1e-9, slices.Concat(got...), slices.Concat(want...)) {
				t.Fatalf("trial %d: got %v, %v; want %v", trial, got, err, want)
			}
			continue
		}
		conflict, ok := errors.AsType[*ImpossibleError](err)
		if !ok {
			t.Fatalf("trial %d: got %v for impossible evidence", trial, err)
		}
		if _, possible := bruteForce(model, conflict.Evidence); possible {
			t.Fatalf("trial %d: %v, but it can", trial, err)
		}
		for i, e := range conflict.Evidence {
			_, possible := bruteForce(model, slices.Delete(slices.Clone(conflict.Evidence), i, i+1))
			if !possible || !strings.Contains(err.Error(), model.Nodes[e.Node].Name+"=") {
				t.Fatalf("trial %d: piece %d is needless or unnamed in: %v", trial, i, err)
			}
		}
	}
}

func TestWideGatesStayExact(t *testing.T) {
	const parents = 2000
	model := &bayes.Model{Nodes: []bayes.ModelNode{{Name: "any", Gate: bayes.OR}, {Name: "all", Gate: bayes.AND}}}
	for i := range parents {
		name := fmt.Sprint(i)
		model.Nodes = append(model.Nodes, bayes.ModelNode{Name: name, Gate: bayes.Entry, Leak: 0.1})
		model.Nodes[0].Exploits = append(model.Nodes[0].Exploits, bayes.Exploit{From: name, Probability: 0.001})
		model.Nodes[1].Exploits = append(model.Nodes[1].Exploits, bayes.Exploit{From: name, Probability: 0.5})
	}
	// The evidence has probability 0.05^2000.
	got, err := solveExactly(t, model, []Evidence{Hard(1, 1, 2)})
	if safe := math.Pow(0.999, parents); err != nil || !within(1e-9, got[0], []float64{safe, 1 - safe}) {
		t.Errorf("got %v, %v", got[:min(1, len(got))], err)
	}
}

func TestDenseGraphsAreApproximatedAndQueriesStop(t *testing.T) {
	for nodes, exact := range map[int]bool{20: true, 300: false} {
		shape := bayes.Shape{Clusters: 1, Nodes: nodes, MaxParents: 5, ORShare: 1}
		network, err := Compile(bayes.Generate(shape, seed.Rand(1, "dense")))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := network.Posteriors(t.Context(), nil); err != nil || got.Exact != exact || len(got.Marginals) != nodes {
			t.Errorf("%d nodes: exact is %v, with error %v", nodes, got.Exact, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := network.Posteriors(ctx, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%d nodes: got %v after cancelling", nodes, err)
		}
	}
}
