package noisy

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
	"credence/internal/seed"
)

// diamond is an attack graph with an entry, OR gates and an AND gate.
func diamond() *bayes.Model {
	type exploits = []bayes.Exploit
	return &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "a", Gate: bayes.Entry, Leak: 0.7},
		{Name: "b", Gate: bayes.OR, Exploits: exploits{{From: "a", Probability: 0.6}}},
		{Name: "c", Gate: bayes.OR, Exploits: exploits{{From: "a", Probability: 0.7}}},
		{Name: "d", Gate: bayes.AND, Exploits: exploits{{From: "b", Probability: 0.8}, {From: "c", Probability: 0.8}}},
		{Name: "e", Gate: bayes.OR, Exploits: exploits{{From: "b", Probability: 0.4}, {From: "c", Probability: 0.7}}},
		{Name: "f", Gate: bayes.OR, Exploits: exploits{{From: "e", Probability: 0.6}}},
	}}
}

func noisyProblem(t *testing.T, rows int, falseAlert, miss float64) Problem {
	t.Helper()
	rng := seed.Rand(1, "samples")
	samples := diamond().Sample(halt.Never, rows, rng).WithErrors(halt.Never, falseAlert, miss, rng)
	p := Problem{Terms: gates.Free(samples.Names(), 4), Rows: rows}
	p.Seed = 1
	for node := range p.Names {
		p.Quiets, p.Alerts = append(p.Quiets, samples.Sets(node)[0]), append(p.Alerts, samples.Sets(node)[1])
	}
	return withPlainParents(t, p)
}

func withPlainParents(t *testing.T, p Problem) Problem {
	t.Helper()
	found, err := gates.Search(t.Context(), gates.Problem{
		Terms: gates.Free(p.Names, p.MaxParents), Scorer: gates.NewScorer(p.Alerts, p.Rows), Start: seed.Rand(1).Perm(len(p.Names)), Effort: 1e6,
	})
	if err != nil {
		t.Fatal(err)
	}
	p.Parents = found.Best
	return p
}

func mustLearn(t *testing.T, p Problem) *Result {
	t.Helper()
	r, err := Learn(t.Context(), p)
	if err != nil || r == nil {
		t.Fatalf("Learn returned %v, %v", r, err)
	}
	return r
}

func checkDiamond(t *testing.T, r *Result, falseAlert, miss float64) {
	t.Helper()
	truth := diamond()
	if bayes.Compare(truth.Graph(), r.Graph).SHD > 1 {
		t.Fatalf("at rates %v and %v, learned %v", falseAlert, miss, r.Edges)
	}
	if math.Abs(r.FalseAlert-falseAlert) > 0.015 || math.Abs(r.Miss-miss) > 0.025 {
		t.Errorf("rates are %.3f and %.3f, want %v and %v", r.FalseAlert, r.Miss, falseAlert, miss)
	}
	for node, want := range truth.Nodes {
		if !slices.Equal(r.Graph.Parents(node), truth.Graph().Parents(node)) {
			continue
		}
		near := func(a, b float64) bool { return math.Abs(a-b) < 0.08 }
		if fit := r.Gates[node]; fit.Gate != want.Gate || !near(fit.Leak, want.Leak) || !slices.EqualFunc(fit.Exploits, want.Chances(), near) {
			t.Errorf("node %d is %+v, want %+v", node, fit, want)
		}
	}
}

func TestRecoversGraphGatesAndRates(t *testing.T) {
	for _, rates := range [][2]float64{{0.08, 0.01}, {0.01, 0.08}} {
		checkDiamond(t, mustLearn(t, noisyProblem(t, 4000, rates[0], rates[1])), rates[0], rates[1])
	}
}

func TestEmptyCellsAreNotMisses(t *testing.T) {
	p, rng := noisyProblem(t, 4000, 0.02, 0.02), seed.Rand(1, "empty")
	for node := range p.Names {
		for w := range p.Alerts[node] {
			empty := randomRows(rng, 2)
			p.Alerts[node][w] &^= empty
			p.Quiets[node][w] &^= empty
		}
	}
	checkDiamond(t, mustLearn(t, p), 0.02, 0.02)
}

// randomRows sets each bit with probability 2^-halvings.
func randomRows(rng *rand.Rand, halvings int) uint64 {
	word := ^uint64(0)
	for range halvings {
		word &= rng.Uint64()
	}
	return word
}

func TestDeclinesCleanSamplesAndOtherNetworks(t *testing.T) {
	clean, parity, rng := noisyProblem(t, 2048, 0, 0), noisyProblem(t, 2048, 0, 0), seed.Rand(1, "parity")
	for w := range parity.Alerts[0] {
		for node := range parity.Names {
			on := randomRows(rng, 2)
			if node >= 2 {
				on = parity.Alerts[node-1][w] ^ parity.Alerts[node-2][w] ^ randomRows(rng, 4)
			}
			parity.Alerts[node][w], parity.Quiets[node][w] = on, ^on
		}
	}
	for name, p := range map[string]Problem{"clean": clean, "parity": withPlainParents(t, parity)} {
		if r, err := Learn(t.Context(), p); r != nil || err != nil {
			t.Errorf("%s: Learn returned %v, %v", name, r, err)
		}
	}
}

func TestHonoursConstraintsOnAnyThreads(t *testing.T) {
	p := noisyProblem(t, 500, 0.03, 0.03)
	place := []int{0, 2, 1, 3, 4, 5}
	p.Required[5] = []int{3}
	p.Allowed = func(from, to int) bool { return place[from] < place[to] && (from != 1 || to != 3) }
	p.LogPrior = func(from, to int) float64 {
		if from == 0 && to == 4 {
			return 50
		}
		return 0
	}
	p.Threads = 1
	r := mustLearn(t, p)
	if !r.Graph.HasEdge(3, 5) || !r.Graph.HasEdge(0, 4) {
		t.Errorf("a required or favoured edge is missing from %v", r.Graph.Edges())
	}
	for _, e := range r.Edges {
		if !p.Allowed(e.From, e.To) {
			t.Errorf("%v breaks a constraint", e)
		}
	}
	if p.Threads = 4; !reflect.DeepEqual(r, mustLearn(t, p)) {
		t.Error("the result depends on the threads")
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	// The prior is asked once per parent scored, so it can cancel at any stage.
	for _, after := range []int{1, 20_000} {
		ctx, cancel := context.WithCancel(t.Context())
		p, calls := noisyProblem(t, 500, 0.03, 0.03), 0
		p.Threads, p.LogPrior = 1, func(_, _ int) float64 {
			if calls++; calls == after {
				cancel()
			}
			return 0
		}
		if _, err := Learn(ctx, p); !errors.Is(err, context.Canceled) || calls > after+1000 {
			t.Errorf("cancelled at call %d, returned %v at call %d", after, err, calls)
		}
		cancel()
	}
}

// The imputed states must follow the posterior that enumeration gives.
func TestImputationMatchesEnumeration(t *testing.T) {
	const rows, falseAlert, miss, observed = 1 << 15, 0.2, 0.25, 0b101010
	truth, all := diamond(), bayes.AllRows(rows)
	d := &data{rows: rows, all: all}
	d.alerts, d.quiets = d.newWorld(6), d.newWorld(6)
	for node := range 6 {
		copy([]world{d.quiets, d.alerts}[observed>>node&1][node], all)
	}
	c := newChain(d, 1)
	c.sensor = newSensor(falseAlert, miss)
	for sweep := range 30 {
		for node, n := range truth.Nodes {
			f := family{parents: truth.Graph().Parents(node), chance: [maxInputs]float64{n.Leak}}
			if copy(f.chance[:], n.Chances()); n.Gate == bayes.AND {
				f.kind, f.chance[0] = and, n.Chances()[0]*n.Chances()[1]
			}
			if sweep == 0 {
				c.setFamily(node, f)
			}
			c.weigh(node)
			c.impute(node)
		}
	}
	var want [6]float64
	total := 0.0
	for state := range 1 << 6 {
		weight := 1.0
		for node, n := range truth.Nodes {
			off, on := 1-n.Leak, 1.0
			for j, parent := range truth.Graph().Parents(node) {
				works := n.Chances()[j] * float64(state>>parent&1)
				off, on = off*(1-works), on*works
			}
			if n.Gate == bayes.AND {
				off = 1 - on
			}
			weight *= [2][2]float64{{off * (1 - falseAlert), off * falseAlert}, {(1 - off) * miss, (1 - off) * (1 - miss)}}[state>>node&1][observed>>node&1]
		}
		total += weight
		for node := range want {
			want[node] += weight * float64(state>>node&1)
		}
	}
	for node := range want {
		if got := float64(c.state[node].Count()) / rows; math.Abs(got-want[node]/total) > 0.02 {
			t.Errorf("node %d is on in %.3f of the rows, want %.3f", node, got, want[node]/total)
		}
	}
}
