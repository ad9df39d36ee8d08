package noisy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/bayestest"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
	"credence/internal/lists"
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

// trouble describes the alerts of a test: each sensor's rates, and the share of busy rows with five times the false alerts.
type trouble struct {
	sensors [6]rates
	busy    float64
}

func even(falseAlert, miss float64) (t trouble) {
	for node := range t.sensors {
		t.sensors[node] = rates{falseAlert, miss}
	}
	return t
}

func noisyProblem(truth *bayes.Model, rows int, t trouble) Problem {
	rng := seed.Rand(1, "samples")
	samples := truth.Sample(halt.Never, rows, rng)
	p := Problem{Terms: gates.Free(samples.Names(), 4), Rows: rows}
	p.Seed = 1
	busy := lists.Map(bayes.AllRows(rows), func(uint64) uint64 { return bayes.Toss(t.busy, rng) })
	for node := range p.Names {
		alerts, quiets, r := bayes.AllRows(rows), bayes.AllRows(rows), t.sensors[node%6]
		for w, on := range samples.Sets(node)[1] {
			wrongly := busy[w]&bayes.Toss(5*r[falseAlert], rng) | bayes.Toss(r[falseAlert], rng)&^busy[w]
			alerts[w] &= on&^bayes.Toss(r[miss], rng) | wrongly&^on
			quiets[w] &^= alerts[w]
		}
		p.Alerts, p.Quiets = append(p.Alerts, alerts), append(p.Quiets, quiets)
	}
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

func checkDiamond(t *testing.T, r *Result, trouble trouble) {
	t.Helper()
	truth := diamond()
	if bayes.Compare(truth.Graph(), r.Graph).SHD > 1 || r.Busy != nil {
		t.Fatalf("under %v, learned %v and %v", trouble, r.Edges, r.Busy)
	}
	for node, want := range truth.Nodes {
		if !slices.Equal(r.Graph.Parents(node), truth.Graph().Parents(node)) {
			continue
		}
		fit, sensor := r.Gates[node], trouble.sensors[node]
		// A leaf's misses cannot be told from its exploits' failing.
		if math.Abs(*fit.FalseAlert-sensor[falseAlert]) > 0.03 || node < 3 && math.Abs(*fit.Miss-sensor[miss]) > 0.05 {
			t.Errorf("node %d has the rates %.3f and %.3f, want %v", node, *fit.FalseAlert, *fit.Miss, sensor)
		}
		// The more is missed, the less sure are the chances.
		near := func(a, b float64) bool { return math.Abs(a-b) < 0.1+trouble.sensors[0][miss]/3 }
		if fit.Gate != want.Gate || !near(fit.Leak, want.Leak) || !slices.EqualFunc(fit.Exploits, want.Chances(), near) {
			t.Errorf("node %d is %+v, want %+v", node, fit, want)
		}
	}
}

func TestRecoversGraphGatesAndEachSensorsRates(t *testing.T) {
	uneven := trouble{sensors: [6]rates{{0.01, 0.25}, {0.1, 0.02}, {0.003, 0.15}, {0.05, 0.1}, {0.02, 0.05}, {0.08, 0.1}}}
	for _, trouble := range []trouble{even(0.08, 0.01), even(0.01, 0.08), uneven} {
		checkDiamond(t, mustLearn(t, noisyProblem(diamond(), 8000, trouble)), trouble)
	}
}

func TestEmptyCellsAreNotMisses(t *testing.T) {
	p, rng := noisyProblem(diamond(), 6000, even(0.02, 0.02)), seed.Rand(1, "empty")
	for node := range p.Names {
		for w := range p.Alerts[node] {
			empty := bayes.Toss(0.25, rng)
			p.Alerts[node][w] &^= empty
			p.Quiets[node][w] &^= empty
		}
	}
	checkDiamond(t, mustLearn(t, p), even(0.02, 0.02))
}

func TestABusyHourIsNoEdge(t *testing.T) {
	nothing, busy := &bayes.Model{}, even(0.04, 0)
	for node := range 12 {
		nothing.Nodes = append(nothing.Nodes, bayes.ModelNode{Name: fmt.Sprint(node), Gate: bayes.Entry})
	}
	busy.busy = 0.25
	r := mustLearn(t, noisyProblem(nothing, 4000, busy))
	if len(r.Graph.Edges()) > 0 || r.Busy == nil || math.Abs(r.Busy.Share-0.25) > 0.07 || math.Abs(r.Busy.Factor-5) > 1 {
		t.Errorf("learned %v and %+v", r.Graph.Edges(), r.Busy)
	}
}

func TestGatesKeepTheirChancesWithoutTheirEdges(t *testing.T) {
	truth, trouble := diamond(), even(0.02, 0.1)
	p := noisyProblem(truth, 4000, trouble)
	d := newData(halt.Never, newTable(halt.Never, &p, bayes.Indices(p.Rows)), p.Terms)
	known := draw{sensors: trouble.sensors[:], falseShares: make([]float64, 6), busy: Busy{0.2, 8}}
	want, _ := bayestest.Chances(truth, nil)
	for node, gate := range describe(*d, bayes.NewGraph(p.Names), []draw{known}, 1) {
		if math.Abs(gate.Leak-want[node]) > 0.06 {
			t.Errorf("node %d has the chance %v, want %v", node, gate.Leak, want[node])
		}
	}
}

func TestCompressingKeepsEveryCount(t *testing.T) {
	rare := diamond()
	rare.Nodes[0].Leak = 0.02
	p := noisyProblem(rare, 50_000, even(0.01, 0.1))
	table := newTable(halt.Never, &p, bayes.Indices(p.Rows))
	if 64*len(table.all) > p.Rows/10 || table.both(table.all, table.all) != float64(p.Rows) {
		t.Errorf("%d words stand for %v rows", len(table.all), table.both(table.all, table.all))
	}
	for a := range p.Alerts {
		for b := range p.Alerts {
			if table.both(table.alerts[a], table.quiets[b]) != float64(p.Alerts[a].Overlap(p.Quiets[b])) {
				t.Errorf("the counts of %d and %d differ", a, b)
			}
		}
	}
}

func TestOnlyUncausedAlertsRaiseDoubt(t *testing.T) {
	for want, trouble := range map[bool]trouble{false: {}, true: even(0.02, 0)} {
		if p := noisyProblem(diamond(), 2000, trouble); p.Suits(diamond().Families()) != want {
			t.Errorf("under %v, the model suits: %v", trouble, !want)
		}
	}
}

func TestHonoursConstraintsOnAnyThreads(t *testing.T) {
	p := noisyProblem(diamond(), 500, even(0.03, 0.03))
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
		p, calls := noisyProblem(diamond(), 500, even(0.03, 0.03)), 0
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
	const rows, calm, missed, observed, share, factor = 1 << 15, 0.1, 0.25, 0b101010, 0.25, 5
	truth := diamond()
	d := &data{table: table{all: bayes.AllRows(rows), heavy: rows / 64}, stop: halt.Never}
	d.alerts, d.quiets = d.newWorld(6), d.newWorld(6)
	c := newChain(d, 1)
	c.busy.share, c.busy.factors = share, slices.Repeat([]float64{factor}, 6)
	for node, n := range truth.Nodes {
		copy([]world{d.quiets, d.alerts}[observed>>node&1][node], d.all)
		f := family{shape: shape{parents: truth.Graph().Parents(node)}, drawn: parameters{[maxInputs]float64{n.Leak}, rates{calm * (1 + share*(factor-1)), missed}}}
		if copy(f.drawn.chance[:], n.Chances()); n.Gate == bayes.AND {
			f.and, f.drawn.chance[0] = true, n.Chances()[0]*n.Chances()[1]
		}
		c.setFamily(node, f)
	}
	c = c.onto(d)
	for range 30 {
		c.stir(func(int) {})
	}
	var want [6]float64
	total := 0.0
	// The highest bit of a state says that the row is busy.
	for state := range 2 << 6 {
		weight, wrongly := [2]float64{1 - share, share}[state>>6], [2]float64{calm, calm * factor}[state>>6]
		for node, n := range truth.Nodes {
			off, on := 1-n.Leak, 1.0
			for j, parent := range truth.Graph().Parents(node) {
				works := n.Chances()[j] * float64(state>>parent&1)
				off, on = off*(1-works), on*works
			}
			if n.Gate == bayes.AND {
				off = 1 - on
			}
			weight *= [2][2]float64{{off * (1 - wrongly), off * wrongly}, {(1 - off) * missed, (1 - off) * (1 - missed)}}[state>>node&1][observed>>node&1]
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
