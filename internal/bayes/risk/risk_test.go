package risk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/bayestest"
	"credence/internal/bayes/infer"
	"credence/internal/lists"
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

func advise(t *testing.T, network *infer.Network, evidence []infer.Evidence, request Request) Advice {
	t.Helper()
	return must(Advise(t.Context(), network, evidence, must(network.Posteriors(t.Context(), evidence)), request))
}

func namesOf(steps []Step) []string {
	return lists.Map(steps, func(s Step) string { return s.String() })
}

// remaining works out the risk after some actions from their definitions.
func remaining(model *bayes.Model, findings []bayestest.Finding, byCVE bool, actions ...Action) (loss float64) {
	model = model.Clone()
	for _, node := range model.Nodes {
		for k, e := range node.Exploits {
			name := cmp.Or(e.Name, e.From+" → "+node.Name)
			if byCVE {
				name, _, _ = strings.Cut(name, " on ")
			}
			if slices.ContainsFunc(actions, func(a Action) bool { return a.Kind == Isolate && a.Name == e.From || a.Kind == Patch && a.Name == name }) {
				node.Exploits[k].Status = bayes.Patched
			}
		}
	}
	chances, _ := bayestest.Chances(model, findings)
	for i, chance := range chances {
		loss += chance * model.Nodes[i].Value
	}
	return loss
}

func least(loss func(...Action) float64, budget float64, options []*option, taken ...Action) float64 {
	lowest := loss(taken...)
	for i, o := range options {
		if o.Cost <= budget {
			lowest = min(lowest, least(loss, budget-o.Cost, options[i+1:], append(taken, o.Action)...))
		}
	}
	return lowest
}

// requirePromisesKept applies each part of the order to a copy of the graph, and asks that afresh.
func requirePromisesKept(t *testing.T, network *infer.Network, evidence []infer.Evidence, advice Advice) *infer.Network {
	t.Helper()
	applied := network
	for i, step := range advice.Steps {
		model := network.Model().Clone()
		advice.Apply(model, i+1)
		applied = must(infer.Compile(model))
		requireNear(t, step.String(), Total(model, must(applied.Posteriors(t.Context(), evidence))), step.Remaining, 1e-9)
	}
	return applied
}

func requireNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestAgreesWithListingEveryWorld(t *testing.T) {
	steps := 0
	for trial := range uint64(200) {
		rng := seed.Rand(trial, "risk")
		model := bayestest.Tangle(rng, 4+rng.IntN(3), 8)
		findings := bayestest.Findings(rng, model, 2)
		if _, possible := bayestest.Chances(model, findings); !possible {
			continue
		}
		if exploits := model.Node("2").Exploits; trial%4 == 0 {
			exploits[0].Status = bayes.Patched
		}
		network, evidence := must(infer.Compile(model)), lists.Map(findings, func(f bayestest.Finding) infer.Evidence { return infer.Evidence(f) })
		request := Request{Budget: 2, Isolating: trial%2 == 0, Scope: Scope{ByCVE: trial%3 == 0}}
		loss := func(actions ...Action) float64 { return remaining(model, findings, request.ByCVE, actions...) }
		advice := advise(t, network, evidence, request)
		requireNear(t, "baseline", advice.Baseline, loss(), 1e-9)

		sampled := must(analyse(t.Context(), network, evidence, must(network.Posteriors(t.Context(), evidence)), effort{warmUp: 60, blocks: 64}))
		allowed, isolations := sampled.patches(request.Scope), sampled.isolations(request.Scope)
		for _, o := range slices.Concat(allowed, isolations) {
			want, got := advice.Baseline-loss(o.Action), 0.0
			if at := slices.IndexFunc(advice.Effects, func(e Effect) bool { return e.Action == o.Action }); at >= 0 {
				got = advice.Effects[at].Removed
			}
			requireNear(t, fmt.Sprint(trial, o.Action), got, want, 1e-9)
			requireNear(t, fmt.Sprint(trial, o.Action, " sampled"), sampled.try(o), want, 0.06*advice.Baseline+1e-9)
		}
		if request.Isolating {
			allowed = append(allowed, isolations...)
		}
		taken, spent := lists.Map(advice.Steps, func(s Step) Action { return s.Action }), 0.0
		for i, step := range advice.Steps {
			requireNear(t, fmt.Sprint(trial, step), step.Remaining, loss(taken[:i+1]...), 1e-9)
			if spent += step.Cost; i < advice.Planned && spent > 2 || !slices.ContainsFunc(advice.Effects, func(e Effect) bool { return e.Action == step.Action }) {
				t.Fatalf("trial %d: %+v", trial, advice)
			}
		}
		if steps += len(taken); !advice.Exact || !advice.Optimal {
			t.Fatalf("trial %d: %+v", trial, advice)
		}
		requireNear(t, "the plan's risk", loss(taken[:advice.Planned]...), least(loss, 2, allowed), 1e-8)
		if len(taken) < orderLength {
			everything := lists.Map(allowed, func(o *option) Action { return o.Action })
			requireNear(t, fmt.Sprint(trial, " the risk at the order's end"), loss(taken...), loss(everything...), 1e-8)
		}
		requirePromisesKept(t, network, evidence, advice)
	}
	if steps < 200 {
		t.Errorf("only %d steps were checked", steps)
	}
}

func TestSampledPromisesAreKeptTwiceOver(t *testing.T) {
	rng := seed.Rand(1, "large")
	model := bayestest.Tangle(rng, 150, 1000)
	for i := range model.Nodes {
		if node := &model.Nodes[i]; node.Gate == bayes.OR {
			node.Exploits = append(node.Exploits, from(fmt.Sprint(rng.IntN(150)), 0.4))
		}
	}
	network, evidence := must(infer.Compile(model)), []infer.Evidence{compromised(model.Positions()["40"]), infer.Soft(model.Positions()["90"], 1, 2, 0.9)}
	for range 2 {
		advice := advise(t, network, evidence, Request{Budget: 3})
		if last := advice.Steps[len(advice.Steps)-1]; len(advice.Steps) < orderLength || last.Margin == 0 || last.Remaining >= advice.Baseline {
			t.Fatalf("got %+v", advice.Steps)
		}
		network = requirePromisesKept(t, network, evidence, advice)
	}
}

func TestInterveningIsNotObserving(t *testing.T) {
	network := compile(entry(0.5), gate("printer", bayes.OR, 0, from("entry", 0.9)),
		gate("relay", bayes.OR, 10, from("entry", 0.8)), gate("archive", bayes.OR, 1, from("printer", 1)))
	safe := must(network.Posteriors(t.Context(), []infer.Evidence{{Node: 1, Likelihood: []float64{1, 0}}}))
	requireNear(t, "risk with the printer seen safe", Total(network.Model(), safe), 8.0/11, 1e-9)
	effects := advise(t, network, nil, Request{}).Effects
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

func TestAlertsAndWhatLedToThemAreNotPrevented(t *testing.T) {
	network := compile(entry(0.5), gate("web", bayes.OR, 3, from("entry", 0.5)),
		gate("relay", bayes.OR, 10, from("web", 0.8)), gate("breaker", bayes.OR, 1, from("relay", 0.5)))
	advice := advise(t, network, []infer.Evidence{{Node: 2, Likelihood: []float64{0.1, 1}}}, Request{Budget: 5})
	const relay = 0.2 / (0.2 + 0.08)
	requireNear(t, "the risk that stays", advice.Steps[len(advice.Steps)-1].Remaining, 13*relay, 1e-9)
}

func TestAPathStartsAtAnAlertBehindAPatch(t *testing.T) {
	network := compile(entry(1), gate("web", bayes.OR, 0, bayes.Exploit{From: "entry", Probability: 0.5, Status: bayes.Patched}),
		gate("relay", bayes.OR, 1, from("web", 0.5)))
	alert := []infer.Evidence{{Node: 1, Likelihood: []float64{1, 3}}}
	paths := Paths(network, must(network.Posteriors(t.Context(), alert)), alert, 2)
	if len(paths) != 1 || !slices.Equal(paths[0].Nodes, []int{1, 2}) {
		t.Fatalf("got %v", paths)
	}
	requireNear(t, "its probability", paths[0].Probability, 0.375, 1e-9)
}

func TestScope(t *testing.T) {
	named := func(parent, name string) bayes.Exploit {
		return bayes.Exploit{From: parent, Name: name, Probability: 0.5}
	}
	legacy := bayes.Exploit{From: "a", Probability: 0.5, Status: bayes.Unpatchable}
	network := compile(entry(1), gate("a", bayes.OR, 0, named("entry", "CVE-2020-0001 on a")),
		gate("b", bayes.OR, 1, named("entry", "cve-2020-0001 on b")), gate("plc", bayes.OR, 9, legacy))
	for _, c := range []struct {
		request Request
		want    []string
	}{
		{Request{}, []string{"patch CVE-2020-0001 on a", "patch cve-2020-0001 on b"}},
		{Request{Scope: Scope{ByCVE: true}}, []string{"patch CVE-2020-0001"}},
		{Request{Scope: Scope{Without: []string{"Patch cve-2020-0001 on A"}}}, []string{"patch cve-2020-0001 on b"}},
		{Request{Scope: Scope{Without: []string{"patch CVE-2020-0001"}}, Isolating: true}, []string{"isolate a"}},
		{Request{Scope: Scope{Without: []string{"patch CVE-2020-0001", "isolate a"}}, Isolating: true}, []string{}},
	} {
		if got := namesOf(advise(t, network, nil, c.request).Steps); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.request, got, c.want)
		}
	}
}

// TestSearchClosesEveryWayIn has a rare asset in a zone that no single patch protects, with
// its ways in at different hosts, among many assets that offer small gains.
func TestSearchClosesEveryWayIn(t *testing.T) {
	nodes := []bayes.ModelNode{entry(1e-6), {Name: "office", Gate: bayes.Entry, Leak: 0.5, Value: 1}}
	for i := range 100 {
		nodes = append(nodes, gate(fmt.Sprint("desk", i), bayes.OR, 1, from("office", 0.5)))
	}
	for i := range 7 {
		host := gate(fmt.Sprint("host", i), bayes.OR, float64(i/6)*1e9)
		for other := range 7 {
			host.Exploits = append(host.Exploits, from(fmt.Sprint("host", other), 1))
		}
		if i < 4 {
			host.Exploits = append(host.Exploits, from("entry", 1))
		}
		nodes = append(nodes, host)
	}
	for budget, first := range map[float64]int{5: 0, 2: 2} {
		advice := advise(t, compile(nodes...), nil, Request{Budget: budget})
		want := []string{"patch entry → host0", "patch entry → host1", "patch entry → host2", "patch entry → host3"}
		if advice.Optimal || advice.Planned != int(budget) || !slices.Equal(namesOf(advice.Steps[first:first+4]), want) {
			t.Fatalf("got %q", namesOf(advice.Steps))
		}
		requireNear(t, "the risk left", advice.Steps[5].Remaining, 25, 0.5)
	}
}

func TestPathsTakeDetoursAndNoCircles(t *testing.T) {
	network := compile(entry(1), gate("hmi", bayes.OR, 1, from("entry", 0.1), from("jump", 0.9), from("both", 1)),
		gate("jump", bayes.OR, 0, from("entry", 0.5), from("hmi", 1)), gate("key", bayes.OR, 0, from("hmi", 1)),
		gate("both", bayes.AND, 0, from("entry", 1), from("key", 1)))
	paths := Paths(network, must(network.Posteriors(t.Context(), nil)), nil, 3)
	if want := []Path{{1, []int{0, 2, 1}, nil, 0.45}, {1, []int{0, 1}, nil, 0.1}}; !reflect.DeepEqual(paths, want) {
		t.Errorf("got %v", paths)
	}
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
		paths := Paths(network, must(network.Posteriors(t.Context(), c.evidence)), c.evidence, 2)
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
	if _, err := Advise(t.Context(), tables, nil, infer.Posterior{}, Request{}); !errors.Is(err, ErrTables) {
		t.Errorf("tables: %v", err)
	}
	network := compile(entry(0.5), gate("relay", bayes.OR, 1, from("entry", 0.5)))
	posterior := must(network.Posteriors(t.Context(), nil))
	if _, err := Advise(t.Context(), network, nil, posterior, Request{Budget: math.NaN()}); err == nil {
		t.Error("a budget that is no number passed")
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Advise(stopped, network, nil, posterior, Request{Budget: 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// TestOrderPrefersOneCutBeforeManyAssets has assets that two patches each would protect, all behind five doors.
func TestOrderPrefersOneCutBeforeManyAssets(t *testing.T) {
	nodes := []bayes.ModelNode{entry(0.8)}
	for i := range 30 {
		host := gate(fmt.Sprint("host", i), bayes.OR, float64(i/20))
		for other := range 30 {
			host.Exploits = append(host.Exploits, bayes.Exploit{From: fmt.Sprint("host", other), Name: fmt.Sprint(other%2, " on ", i), Probability: 0.5})
		}
		if i < 5 {
			host.Exploits = append(host.Exploits, from("entry", 0.99))
		}
		nodes = append(nodes, host)
	}
	if steps := advise(t, compile(nodes...), nil, Request{}).Steps; len(steps) != 5 || steps[4].Remaining != 0 {
		t.Errorf("got %q", namesOf(steps))
	}
	steps := advise(t, compile(nodes...), nil, Request{Budget: 2}).Steps
	if marks := lists.Map(steps, func(s Step) bool { return s.Superseded }); !slices.Equal(marks, []bool{true, true, false, false, false, false, false}) {
		t.Errorf("of %q, superseded are %v", namesOf(steps), marks)
	}
}

func TestWithinACutTheBestComesFirst(t *testing.T) {
	network := compile(entry(1), gate("relay", bayes.OR, 1, from("entry", 0.7), from("side", 0.9)), gate("side", bayes.OR, 0, from("entry", 1)))
	if steps := advise(t, network, nil, Request{Budget: 2}).Steps; math.Abs(steps[0].Remaining-0.7) > 1e-9 {
		t.Errorf("got %+v", steps)
	}
}
