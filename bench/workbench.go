//go:build linux && bench

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/seed"
)

// plant describes hosts in a row of zones. Each has some weaknesses, which hosts of its zone can use, and a few hosts of the zone before.
type plant struct {
	name string
	// The exploits' chances run from low to high.
	low, high float64
	// named gives a host three CVEs, one for each of its exploits in turn. Otherwise every exploit is patched by itself.
	named bool
}

const (
	plantZones = 5
	// plantDoors is how many exploits lead into each zone.
	plantDoors = 15
)

var plants = []plant{{"likely exploits", 0.3, 0.95, true}, {"unlikely exploits", 0.02, 0.25, false}}

// workbenchSuite asks networks with cycles, and times advice on large graphs.
func workbenchSuite(ctx context.Context, s *session) report {
	hosts, worlds, nodes := sized(s, 200, 50), sized(s, 40_000, 500), sized(s, 5000, 200)
	result := report{setting: fmt.Sprintf("%d hosts in %d zones with %d exploits. The reference keeps %d worlds.", hosts, plantZones, 20*hosts, worlds)}
	for _, p := range plants {
		rng := seed.Rand(s.seed, "plant", p.name)
		model := p.model(hosts, 20*hosts, rng)
		for _, findings := range []int{0, 6} {
			name := fmt.Sprintf("%s, %d findings", p.name, findings)
			result.figures = append(result.figures, plantFigures(ctx, name, newAttacker(model, findings, rng), worlds)...)
		}
	}
	w := serve(ctx, s.buildServer(ctx), s.seed)
	defer w.stop()
	for _, cluster := range []int{10, 100, nodes} {
		c := newAskedGraph(bayes.Shape{Clusters: nodes / cluster, Nodes: cluster, MaxParents: 4}, s.seed)
		result.figures = append(result.figures, askFigures(ctx, w, fmt.Sprintf("%d×%d nodes", nodes/cluster, cluster), c.model)...)
	}
	return result
}

func (p plant) model(hosts, exploits int, rng *rand.Rand) *bayes.Model {
	size := hosts / plantZones
	model := &bayes.Model{Format: bayes.NewestModelFormat, Nodes: []bayes.ModelNode{{Name: "internet", Gate: bayes.Entry, Leak: 0.8}}}
	for h := range hosts {
		node := bayes.ModelNode{Name: fmt.Sprint("host ", h), Substation: fmt.Sprint("zone ", h/size), Gate: bayes.OR}
		if rng.IntN(10) == 0 || h == hosts-1 {
			node.Value = float64((1 + h/size) * (1 + rng.IntN(10)))
		}
		model.Nodes = append(model.Nodes, node)
	}
	for e := range exploits {
		zone := e % plantZones
		from, to := 1+zone*size+rng.IntN(size), &model.Nodes[1+zone*size+rng.IntN(size)]
		if e < plantDoors*plantZones {
			from = max(0, from-size)
		}
		exploit := bayes.Exploit{From: model.Nodes[from].Name, Probability: p.low + (p.high-p.low)*rng.Float64()}
		if p.named {
			exploit.Name = fmt.Sprintf("CVE-2020-%04d on %s", len(to.Exploits)%3, to.Name)
		}
		to.Exploits = append(to.Exploits, exploit)
	}
	return model
}

func plantFigures(ctx context.Context, name string, a *attacker, worlds int) []figure {
	var network *infer.Network
	var posterior infer.Posterior
	var advice risk.Advice
	asking := timed(0, func() {
		network = must(infer.Compile(a.model))
		posterior = must(network.Posteriors(ctx, a.evidence))
	})
	advising := timed(0, func() { advice = must(risk.Advise(ctx, network, a.evidence, posterior, risk.Request{Budget: 2})) })
	squares := 0.0
	for i, chance := range a.chances(worlds) {
		miss := chance - posterior.Marginals[i][1]
		squares += miss * miss
	}
	left := advice.Baseline
	if len(advice.Steps) > 0 {
		left = advice.Steps[min(10, len(advice.Steps))-1].Remaining
	}
	return []figure{
		{name: "Posteriors, " + name + ", seconds", ours: asking, target: 1},
		{name: "Posteriors, " + name + ", RMSE", ours: math.Sqrt(squares / float64(len(a.model.Nodes))), target: 0.01},
		{name: fmt.Sprintf("Order of %d patches, %s, seconds", len(advice.Steps), name), ours: asking + advising, target: 3},
		{name: "Share of the risk that up to ten of them remove", ours: 1 - left/advice.Baseline},
	}
}

// attacker is the reference for a graph of OR gates, and shares no code with the product's inference. It walks
// the graph, trying each exploit once, and keeps the walks that agree with the evidence.
type attacker struct {
	model    *bayes.Model
	evidence []infer.Evidence
	onward   [][]bayes.EdgeProbability
	rng      *rand.Rand
}

// newAttacker takes its findings from an attack that reached the second zone.
func newAttacker(model *bayes.Model, findings int, rng *rand.Rand) *attacker {
	a, positions := &attacker{model: model, onward: make([][]bayes.EdgeProbability, len(model.Nodes)), rng: rng}, model.Positions()
	for to, node := range model.Nodes {
		for _, exploit := range node.Exploits {
			from := positions[exploit.From]
			a.onward[from] = append(a.onward[from], bayes.EdgeProbability{Edge: bayes.Edge{From: from, To: to}, Probability: exploit.Probability})
		}
	}
	fallen := a.walk()
	for !slices.Contains(fallen[1+len(fallen)/plantZones:], true) {
		fallen = a.walk()
	}
	for _, i := range rng.Perm(len(fallen))[:findings] {
		likelihood := []float64{1, 0}
		if fallen[i] {
			slices.Reverse(likelihood)
		}
		a.evidence = append(a.evidence, infer.Evidence{Node: i, Likelihood: likelihood})
	}
	return a
}

func (a *attacker) walk() []bool {
	fallen := make([]bool, len(a.onward))
	fallen[0] = a.rng.Float64() < a.model.Nodes[0].Leak
	for queue := []int{0}; fallen[0] && len(queue) > 0; queue = queue[1:] {
		for _, edge := range a.onward[queue[0]] {
			if !fallen[edge.To] && a.rng.Float64() < edge.Probability {
				fallen[edge.To], queue = true, append(queue, edge.To)
			}
		}
	}
	return fallen
}

func (a *attacker) chances(worlds int) []float64 {
	chances := make([]float64, len(a.onward))
	for kept := 0; kept < worlds; {
		fallen := a.walk()
		if slices.ContainsFunc(a.evidence, func(e infer.Evidence) bool { return fallen[e.Node] != (e.Likelihood[1] > 0) }) {
			continue
		}
		kept++
		for i := range fallen {
			if fallen[i] {
				chances[i] += 1 / float64(worlds)
			}
		}
	}
	return chances
}

// askFigures times the Ask page by the clock, on a graph that the server has not yet compiled.
func askFigures(ctx context.Context, w *server, name string, model *bayes.Model) []figure {
	page := fmt.Sprintf("/graphs/%d?budget=2", decode[struct{ ID int }](w.postJSON("graphs", must(json.Marshal(model)))).ID)
	seconds := func(path string) float64 {
		start := time.Now()
		w.exchange(ctx, http.MethodGet, path, "", nil, io.Discard)
		return time.Since(start).Seconds()
	}
	return []figure{
		{name: "Ask page with a plan for a budget of 2, " + name + ", seconds", ours: seconds(page), target: 5},
		{name: "The next page of its table of actions, seconds", ours: seconds(page + "&actions:page=2"), target: 0.2},
	}
}
