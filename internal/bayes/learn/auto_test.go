package learn

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func learnAuto(t *testing.T, problem Problem) Result {
	t.Helper()
	return must(Learn(t.Context(), "auto", problem, DefaultSettings()))
}

func TestAutoBeatsTabuAndKnowsWhenItIsSure(t *testing.T) {
	var ours, theirs int
	var claimed, right float64
	for trial := range 9 {
		truth, samples := attack(trial, 1000)
		result := learnAuto(t, Problem{Samples: samples})
		if result.Noise != nil {
			t.Errorf("clean samples were found noisy: %+v", result.Noise)
		}
		ours += bayes.Compare(truth, result.Graph).SHD
		theirs += bayes.Compare(truth, learned(t, "tabu", samples)).SHD
		for _, e := range result.Probabilities {
			if e.Probability > 0.5 {
				claimed += e.Probability
				if truth.HasEdge(e.From, e.To) {
					right++
				}
			}
		}
	}
	if 3*ours > 2*theirs {
		t.Errorf("%d wrong edges, against tabu search's %d", ours, theirs)
	}
	if math.Abs(right/claimed-1) > 0.1 {
		t.Errorf("the confidences promise %.0f right edges, and there are %.0f", claimed, right)
	}
}

// mixedSamples has the gates or(a, b) and and(a, b). With odd set, it also has a
// node that a causes and b prevents, and a three-state one that depends on a.
func mixedSamples(odd bool) *bayes.Samples {
	rng := seed.Rand(1, "mixed")
	chance := func(p float64) bool { return rng.Float64() < p }
	cell := map[bool]string{false: "0", true: "1"}
	samples := tabulate([]string{"b", "a", "or", "and", "next", "unless", "level"}, 5000, func(int) []string {
		a, b := chance(0.6), chance(0.6)
		or, level := a && chance(0.8) || b && chance(0.4), rng.IntN(3)
		if a && chance(0.5) {
			level = 2
		}
		return []string{
			cell[b], cell[a], cell[or], cell[a && b && chance(0.49)], cell[or && chance(0.5)],
			cell[a && chance(0.8) && (!b || chance(0.2))], strconv.Itoa(level),
		}
	})
	if odd {
		return samples
	}
	return samples.Select([]int{0, 1, 2, 3, 4})
}

func TestAutoReportsGatesAndTablesWhereTheyDoNotFit(t *testing.T) {
	result := learnAuto(t, Problem{Samples: mixedSamples(true)})
	wantArrows(t, result.Graph, []string{"a>or", "b>or", "a>and", "b>and", "or>next", "a>unless", "b>unless", "a>level"})
	near := func(a, b float64) bool { return math.Abs(a-b) < 0.04 }
	for node, want := range []bayes.NodeGate{
		{Gate: bayes.Entry, Leak: 0.6},
		{Gate: bayes.Entry, Leak: 0.6},
		{Gate: bayes.OR, Exploits: []float64{0.4, 0.8}},
		{Gate: bayes.AND, Exploits: []float64{0.7, 0.7}},
		{Gate: bayes.OR, Exploits: []float64{0.5}},
		{},
		{},
	} {
		if got := result.Gates[node]; got.Gate != want.Gate || !near(got.Leak, want.Leak) || !slices.EqualFunc(got.Exploits, want.Exploits, near) {
			t.Errorf("%s is %+v, want %+v", result.Graph.Names[node], got, want)
		}
	}
}

func TestAutoKeepsAGivenOrder(t *testing.T) {
	result := learnAuto(t, Problem{Samples: mixedSamples(false), Order: []int{4, 3, 2, 1, 0}})
	if len(result.Probabilities) == 0 || slices.ContainsFunc(result.Probabilities, func(e bayes.EdgeProbability) bool { return e.From < e.To }) {
		t.Errorf("got %v, want edges that follow the order", result.Probabilities)
	}
}

func TestAutoFindsNoise(t *testing.T) {
	_, clean := attack(0, 2000)
	result := learnAuto(t, Problem{Samples: clean.WithErrors(halt.Never, 0.04, 0.04, seed.Rand(1, "flips"))})
	if n := result.Noise; n == nil || math.Abs(n.FalseAlert-0.04) > 0.02 || math.Abs(n.Miss-0.04) > 0.02 {
		t.Errorf("got the rates %+v, want 0.04", n)
	}
}

// Small graphs keep to one thread, and a table among the gates makes the search revise its scores.
func TestAutoSharesALargerSearchAmongThreads(t *testing.T) {
	rng := seed.Rand(1, "threads")
	drawn := bayes.Generate(bayes.Shape{Clusters: 4, Nodes: 10, MaxParents: 3, ORShare: bayes.DefaultORShare}, rng).Sample(halt.Never, 1000, rng)
	samples := tabulate(append(drawn.Names(), "either"), drawn.Rows(), func(row int) (cells []string) {
		for node := range drawn.Names() {
			cells = append(cells, drawn.Cell(row, node))
		}
		return append(cells, map[bool]string{true: "0", false: "1"}[cells[0] == cells[10]])
	})
	one, many := DefaultSettings(), DefaultSettings()
	one.Threads, many.Threads = 1, 8
	a, b := must(Learn(t.Context(), "auto", Problem{Samples: samples}, one)), must(Learn(t.Context(), "auto", Problem{Samples: samples}, many))
	if !reflect.DeepEqual(a, b) {
		t.Errorf("one thread gives %v, and several %v", arrows(a.Graph), arrows(b.Graph))
	}
}
