package gates

import (
	"math"
	"slices"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func scorerOf(samples *bayes.Samples) *Scorer {
	on := make([]bayes.Bits, len(samples.Names()))
	for node := range on {
		on[node] = samples.Sets(node)[1]
	}
	return NewScorer(on, samples.Rows())
}

// gateSamples draws entries, one per exploit, and then a gate of them.
func gateSamples(gate bayes.Gate, rows int, exploits ...float64) *bayes.Samples {
	a, last := &bayes.Model{}, bayes.ModelNode{Name: "gate", Gate: gate}
	for i, chance := range exploits {
		name := "abc"[i : i+1]
		a.Nodes = append(a.Nodes, bayes.ModelNode{Name: name, Gate: bayes.Entry, Leak: 0.5})
		last.Exploits = append(last.Exploits, bayes.Exploit{From: name, Probability: chance})
	}
	a.Nodes = append(a.Nodes, last)
	return a.Sample(halt.Never, rows, seed.Rand(1, "gate"))
}

func TestFitRecoversTheGate(t *testing.T) {
	for _, c := range []struct {
		gate     bayes.Gate
		exploits []float64
		parents  []int
		leak     float64
	}{
		{bayes.OR, []float64{0.2, 0.6, 0.9}, []int{0, 1, 2}, 0},
		{bayes.OR, []float64{0.2, 0.6, 0.9}, []int{0, 1}, 0.45}, // The third parent shows as a leak.
		{bayes.AND, []float64{0.7, 0.7, 0.7}, []int{0, 1, 2}, 0},
	} {
		fit := scorerOf(gateSamples(c.gate, 50_000, c.exploits...)).Fit(3, c.parents)
		near := func(a, b float64) bool { return math.Abs(a-b) < 0.02 }
		if fit.Gate != c.gate || !near(fit.Leak, c.leak) || !slices.EqualFunc(fit.Exploits, c.exploits[:len(c.parents)], near) {
			t.Errorf("got %+v, want %+v", fit, c)
		}
	}
}

func TestNoisyORAgreesWithQuadrature(t *testing.T) {
	const rows, steps = 200, 300
	s := scorerOf(gateSamples(bayes.OR, rows, 0.4, 0.8))
	density := func(p float64) float64 {
		return (exploitSuccesses-1)*math.Log(p) + (exploitFailures-1)*math.Log(1-p) - s.priors[1].logNorm - math.Log(steps)
	}
	want := math.Inf(-1)
	for i := range steps * steps {
		p := [2]float64{(float64(i/steps) + 0.5) / steps, (float64(i%steps) + 0.5) / steps}
		likelihood := 1.0
		for row := range rows {
			quiet := 1.0
			for parent, exploit := range p {
				if s.on[parent].Has(row) {
					quiet *= 1 - exploit
				}
			}
			if s.on[2].Has(row) {
				quiet = 1 - quiet
			}
			likelihood *= quiet
		}
		want = logAdd(want, math.Log(likelihood)+density(p[0])+density(p[1]))
	}
	if got := s.Score(2, []int{0, 1}) - math.Log(1-andShare); math.Abs(got-want) > 0.1 {
		t.Errorf("the Laplace step gives %v, and quadrature %v", got, want)
	}
}

func TestScoreIgnoresParentOrderAndEarlierCalls(t *testing.T) {
	rng := seed.Rand(1, "families")
	samples := bayes.Generate(bayes.Shape{Clusters: 1, Nodes: 12, MaxParents: 4, ORShare: 0.8}, rng).Sample(halt.Never, 700, rng)
	used := scorerOf(samples)
	for range 500 {
		nodes := rng.Perm(12)[:2+rng.IntN(6)]
		got := used.Score(nodes[0], nodes[1:])
		slices.Reverse(nodes[1:])
		if want := scorerOf(samples).Score(nodes[0], nodes[1:]); !(math.Abs(got-want) < 1e-6) {
			t.Fatalf("family %v scores %v and %v", nodes, got, want)
		}
	}
}

// On three related nodes the posterior can be summed over all orders and parents.
func TestSearchMatchesTheExactPosterior(t *testing.T) {
	fromA := []bayes.Exploit{{From: "a", Probability: 0.9}}
	a := &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "a", Gate: bayes.Entry, Leak: 0.5}, {Name: "b", Gate: bayes.OR, Exploits: fromA}, {Name: "c", Gate: bayes.OR, Exploits: fromA},
	}}
	s, prior := scorerOf(a.Sample(halt.Never, 30, seed.Rand(1, "exact"))), newParentPrior(3, 2)
	weight := func(child, earlier int, parents []int) float64 {
		return math.Exp(s.Score(child, parents)+prior.anywhere[len(parents)]) * prior.nearby[earlier][len(parents)]
	}
	want, total := map[bayes.Edge]float64{}, 0.0
	for _, o := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for _, second := range [][]int{nil, {o[0]}} {
			for _, third := range [][]int{nil, {o[0]}, {o[1]}, {o[0], o[1]}} {
				w := weight(o[0], 0, nil) * weight(o[1], 1, second) * weight(o[2], 2, third)
				total += w
				for i, parents := range [][]int{second, third} {
					for _, parent := range parents {
						want[bayes.Edge{From: parent, To: o[i+1]}] += w
					}
				}
			}
		}
	}
	terms := Free(a.Graph().Names, 2)
	terms.Seed = 1
	found, err := Search(t.Context(), Problem{Terms: terms, NewScorer: func() FamilyScorer { return s.Fork() }, Start: []int{2, 1, 0}, Effort: 50_000_000})
	if err != nil {
		t.Fatal(err)
	}
	got := map[bayes.Edge]float64{}
	for _, e := range found.Edges {
		got[e.Edge] = e.Probability
	}
	for edge, w := range want {
		if math.Abs(got[edge]-w/total) > 0.03 {
			t.Errorf("edge %v has probability %.3f, want %.3f", edge, got[edge], w/total)
		}
	}
}

func TestConsensusWeighsBothDirectionsAndAvoidsCycles(t *testing.T) {
	belief := func(from, to int, p float64) bayes.EdgeProbability {
		return bayes.EdgeProbability{Edge: bayes.Edge{From: from, To: to}, Probability: p}
	}
	terms, edges := Free([]string{"a", "b", "c", "d"}, 2), []bayes.EdgeProbability{
		belief(0, 1, 0.9), belief(1, 2, 0.8), belief(2, 0, 0.7), // A cycle.
		belief(2, 3, 0.45), belief(0, 3, 0.45), belief(3, 2, 0.4),
	}
	want := []bayes.Edge{{From: 0, To: 1}, {From: 1, To: 2}, {From: 2, To: 3}}
	if got := terms.Consensus(halt.Never, edges).Edges(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Each of three parents is likelier than not, though no graph has more than two.
func TestConsensusKeepsToTheLimitOnParents(t *testing.T) {
	terms := Free([]string{"a", "b", "c", "d"}, 2)
	var edges []bayes.EdgeProbability
	for from, p := range []float64{0.7, 0.65, 0.6} {
		edges = append(edges, bayes.EdgeProbability{Edge: bayes.Edge{From: from, To: 3}, Probability: p})
	}
	if got := terms.Consensus(halt.Never, edges).Parents(3); !slices.Equal(got, []int{0, 1}) {
		t.Errorf("the parents are %v, want the likeliest two", got)
	}
}
