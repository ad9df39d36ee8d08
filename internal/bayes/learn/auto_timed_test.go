package learn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"credence/internal/bayes"
	"credence/internal/episode"
	"credence/internal/episode/simulate"
	"credence/internal/halt"
	"credence/internal/seed"
)

func problemOf(log *episode.Log) Problem {
	set := must(log.Episodes(context.Background(), episode.Settings{NetworkOf: []int{0}}))
	return Problem{Samples: set.Samples(), Episodes: set}
}

func simulated(model *bayes.Model, trial int, change func(*simulate.Settings)) []simulate.Alert {
	settings := simulate.DefaultSettings()
	settings.Routine = 3
	change(&settings)
	return simulate.Log(halt.Never, model, settings, seed.Rand(uint64(trial), "log"))
}

func generated(trial, nodes int) *bayes.Model {
	shape := bayes.Shape{Clusters: 2, Nodes: nodes, MaxParents: 2, ORShare: bayes.DefaultORShare}
	return bayes.Generate(shape, seed.Rand(uint64(trial), "graph"))
}

func gated(name string, gate bayes.Gate, chance float64, parents ...string) bayes.ModelNode {
	node := bayes.ModelNode{Name: name, Gate: gate}
	for _, parent := range parents {
		node.Exploits = append(node.Exploits, bayes.Exploit{From: parent, Probability: chance})
	}
	if gate == bayes.Entry {
		node.Leak = chance
	}
	return node
}

// diamond's nodes are in the order of their names, as those of a log are.
var diamond = &bayes.Model{Nodes: []bayes.ModelNode{
	gated("a", bayes.Entry, 1), gated("b", bayes.OR, 1, "a"), gated("c", bayes.OR, 0.7, "b"), gated("d", bayes.OR, 0.6, "b"),
	gated("e", bayes.AND, 0.9, "c", "d"), gated("f", bayes.OR, 0.5, "e"),
}}

func TestLogsGiveTheirGraphs(t *testing.T) {
	for _, pivots := range []bool{false, true} {
		wrong, edges := 0, 0
		for trial := range 3 {
			model := generated(trial, 8)
			alerts := simulated(model, trial, func(s *simulate.Settings) { s.Pivots = pivots })
			learned := learnAuto(t, problemOf(simulate.Gather(halt.Never, alerts))).Graph
			wrong, edges = wrong+bayes.Compare(model.Graph().Over(learned.Names), learned).SHD, edges+len(model.Graph().Edges())
		}
		if float64(wrong) > 0.3*float64(edges) {
			t.Errorf("pivots %v: SHD %d, with %d true edges", pivots, wrong, edges)
		}
	}
}

func TestALongLogGivesFewExtraEdges(t *testing.T) {
	model := generated(1, 10)
	alerts := simulated(model, 1, func(s *simulate.Settings) { s.Attacks, s.Routine = 4000, 0 })
	learned := learnAuto(t, problemOf(simulate.Gather(halt.Never, alerts))).Graph
	if wrong := bayes.Compare(model.Graph().Over(learned.Names), learned).SHD; wrong > 8 {
		t.Errorf("SHD %d, with %d true edges", wrong, len(model.Graph().Edges()))
	}
}

// missing returns a log of the model whose sensors miss the given shares of the steps.
func missing(model *bayes.Model, trial int, misses map[string]float64) Problem {
	rng, missed := seed.Rand(1, "misses"), map[[3]string]bool{}
	alerts := simulated(model, trial, func(s *simulate.Settings) { s.Attacks, s.Miss, s.Routine = 600, 0, 0 })
	return problemOf(simulate.Gather(halt.Never, slices.DeleteFunc(alerts, func(a simulate.Alert) bool {
		step := [3]string{a.Signature, a.Source, a.Destination}
		if _, decided := missed[step]; !decided {
			missed[step] = rng.Float64() < misses[a.Signature]
		}
		return missed[step]
	})))
}

func TestLogsGiveTheGatesChancesAndMissesOfAKnownGraph(t *testing.T) {
	const trials = 4
	misses, truth := map[string]float64{"a": 0.1, "b": 0.3, "c": 0.1, "d": 0.1, "e": 0.2}, diamond.Graph()
	known := Knowledge{Required: truth.Edges()}
	for from := range truth.Names {
		for to := range truth.Names {
			if !truth.HasEdge(from, to) {
				known.Forbidden = append(known.Forbidden, edge(from, to))
			}
		}
	}
	meanErrors := map[string]float64{}
	for trial := range trials {
		problem := missing(diamond, trial, misses)
		problem.Knowledge = known
		for node, got := range learnAuto(t, problem).Gates {
			want := diamond.Nodes[node]
			miss, told := misses[want.Name]
			if got.Gate != want.Gate || got.False == nil || told != (got.Miss != nil) {
				t.Fatalf("trial %d, node %s: got %+v", trial, want.Name, got)
			}
			if meanErrors["the leak of "+want.Name] += math.Abs(got.Leak-want.Leak) / trials; told {
				meanErrors["the misses of "+want.Name] += math.Abs(*got.Miss-miss) / trials
			}
			for k, exploit := range want.Exploits {
				meanErrors[exploit.From+" → "+want.Name] += math.Abs(got.Exploits[k]-exploit.Probability) / trials
			}
		}
	}
	for what, mean := range meanErrors {
		if mean > 0.1 {
			t.Errorf("%s: off by %.2f", what, mean)
		}
	}
}

var fourSteps = &bayes.Model{Nodes: []bayes.ModelNode{
	gated("a", bayes.Entry, 1), gated("b", bayes.OR, 1, "a"), gated("c", bayes.OR, 0.8, "b"), gated("d", bayes.OR, 0.8, "c"),
}}

func TestAMissedStepOfALogSeldomMakesAShortcut(t *testing.T) {
	const trials = 8
	wrong := 0
	for trial := range trials {
		wrong += bayes.Compare(fourSteps.Graph(), learnAuto(t, missing(fourSteps, trial, map[string]float64{"c": 0.4})).Graph).SHD
	}
	if wrong > trials/4 {
		t.Errorf("%d wrong edges in %d logs", wrong, trials)
	}
}

func TestRoutineAlertsInOfficeHoursGiveNoEdge(t *testing.T) {
	alerts := simulated(&bayes.Model{}, 1, func(s *simulate.Settings) { s.Routine = 10 })
	for _, hosts := range []string{"sources and targets", "targets alone"} {
		if graph := learnAuto(t, problemOf(simulate.Gather(halt.Never, alerts))).Graph; len(graph.Edges()) > 0 {
			t.Errorf("%s: found %v", hosts, arrows(graph))
		}
		for i := range alerts {
			alerts[i].Source = ""
		}
	}
}

func TestLogsGiveOneResultForAnyRowOrderAndThreads(t *testing.T) {
	alerts := simulated(generated(1, 5), 1, func(s *simulate.Settings) { s.Attacks = 150 })
	learnOn := func(threads int) (*episode.Set, string) {
		problem, settings := problemOf(simulate.Gather(halt.Never, alerts)), DefaultSettings()
		settings.Threads = threads
		result := must(Learn(t.Context(), "auto", problem, settings))
		text := fmt.Sprint(arrows(result.Graph), result.Probabilities)
		for _, gate := range result.Gates {
			text += fmt.Sprint(gate.Exploits, string(must(json.Marshal(gate))))
		}
		return problem.Episodes, text
	}
	episodes, want := learnOn(1)
	seed.Rand(1).Shuffle(len(alerts), func(i, j int) { alerts[i], alerts[j] = alerts[j], alerts[i] })
	if shuffled, got := learnOn(4); got != want || !reflect.DeepEqual(shuffled, episodes) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestLogsHonourConstraints(t *testing.T) {
	for trial := range 8 {
		model := generated(trial, 5)
		problem := problemOf(simulate.Gather(halt.Never, simulated(model, trial, func(s *simulate.Settings) { s.Attacks = 120 })))
		names, settings := problem.Samples.Names(), DefaultSettings()
		k := contrary(model.Graph().Over(names), trial)
		problem.Knowledge, settings.Segregate, settings.MaxParents = k, trial >= 4, 1+trial%3
		result, required := must(Learn(t.Context(), "auto", problem, settings)), bayes.NewGraph(names, k.Required...)
		checkTimedResult(t, result)
		for _, e := range k.Required {
			if !result.Graph.Directed(e.From, e.To) {
				t.Errorf("trial %d: the required edge %v is missing", trial, e)
			}
		}
		for _, e := range result.Graph.Edges() {
			limit := max(settings.MaxParents, len(required.Parents(e.To)))
			if settings.Segregate { // a part does not see the required edges that come from others
				limit = settings.MaxParents + len(required.Parents(e.To))
			}
			if slices.Contains(k.Forbidden, e) || descends(k.Tiers, e.From, e.To) || len(result.Graph.Parents(e.To)) > limit {
				t.Errorf("trial %d: the edge %v is ruled out", trial, e)
			}
		}
	}
}

func TestLogsFollowAnOrderAPriorAndParts(t *testing.T) {
	plain := missing(fourSteps, 0, map[string]float64{"b": 0.1, "c": 0.1})
	ordered, parted, advised := plain, plain, plain
	ordered.Order = []int{3, 0, 1, 2}
	if graph := learnAuto(t, ordered).Graph; len(graph.Parents(3)) > 0 || !graph.HasEdge(1, 2) {
		t.Errorf("with d first: %v", arrows(graph))
	}
	parted.Knowledge.Parts = []int{0, 0, 1, 1}
	wantArrows(t, learnAuto(t, parted).Graph, arrows(fourSteps.Graph()))
	advised.Knowledge = Knowledge{Prior: []bayes.Edge{edge(0, 3)}, PriorStrength: 1000}
	wantArrows(t, learnAuto(t, advised).Graph, []string{"a>b", "a>d", "b>c", "c>d"})
	advised.Knowledge.PriorStrength = 0
	wantArrows(t, learnAuto(t, advised).Graph, arrows(fourSteps.Graph()))
}

func TestLearningFromLogsCanBeCancelled(t *testing.T) {
	problem := problemOf(simulate.Gather(halt.Never, simulated(diamond, 1, func(s *simulate.Settings) { s.Attacks = 50 })))
	for after := int64(0); ; after = 2*after + 1 {
		ctx := &fuse{Context: t.Context()}
		ctx.left.Store(after)
		_, err := Learn(ctx, "auto", problem, DefaultSettings())
		if ended := ctx.left.Load() < 0; ended != errors.Is(err, context.Canceled) {
			t.Errorf("after %d checks: %v", after, err)
		} else if !ended {
			return
		}
	}
}

// checkTimedResult checks what holds of any result from episodes.
func checkTimedResult(t rapid.TB, result Result) {
	t.Helper()
	if cycle := result.Graph.Cycle(); cycle != nil {
		t.Errorf("a cycle: %v", cycle)
	}
	var shares []float64
	for _, p := range result.Probabilities {
		shares = append(shares, p.Probability)
	}
	for _, gate := range result.Gates {
		if shares = append(append(shares, gate.Leak), gate.Exploits...); gate.False == nil {
			continue
		}
		if shares = append(shares, *gate.False); gate.Miss != nil {
			shares = append(shares, *gate.Miss)
		}
	}
	if slices.ContainsFunc(shares, func(share float64) bool { return !(share >= 0 && share <= 1) }) {
		t.Errorf("not all are probabilities: %+v", result)
	}
}

func TestDegenerateLogsGiveNoEdge(t *testing.T) {
	type alert struct {
		at                   float64
		node, source, target string
	}
	name := strconv.Itoa
	for title, c := range map[string]struct {
		alerts int
		alert  func(i int) alert
	}{
		"one alert":          {1, func(int) alert { return alert{0, "a", "x", "h"} }},
		"one signature":      {100, func(i int) alert { return alert{float64(100 * i), "a", name(i % 7), name(i % 5)} }},
		"one instant":        {100, func(i int) alert { return alert{0, name(i % 4), "", ""} }},
		"no linked episode":  {100, func(i int) alert { return alert{float64(i), name(i % 4), name(i), "h"} }},
		"one huge episode":   {300, func(i int) alert { return alert{float64(i), name(i), "x", "h"} }},
		"centuries in a log": {4, func(i int) alert { return alert{float64(i/2)*6e10 - 3e10, name(i % 2), "x", "h"} }},
	} {
		var log episode.Log
		for i := range c.alerts {
			a := c.alert(i)
			log.Add(0, a.at, a.node, a.source, a.target)
		}
		result := learnAuto(t, problemOf(&log))
		if checkTimedResult(t, result); len(result.Graph.Edges()) > 0 {
			t.Errorf("%s: found %v", title, arrows(result.Graph))
		}
	}
}

func TestAnySmallLogGivesAValidModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tick, apart := rapid.SampledFrom([]float64{0, 1e-3, 1, 70, 3000}).Draw(t, "tick"), rapid.SampledFrom([]float64{0, 100, 1e5}).Draw(t, "apart")
		host := rapid.SampledFrom([]string{"", "x", "y", "z"}[:rapid.IntRange(1, 4).Draw(t, "hosts")])
		var log episode.Log
		// Each alert comes again in later rounds, so that there are edges to find.
		for range rapid.IntRange(1, 10).Draw(t, "kinds") {
			at, node := tick*float64(rapid.IntRange(0, 5).Draw(t, "at")), rapid.SampledFrom(numbered(5)).Draw(t, "node")
			source, target := host.Draw(t, "source"), host.Draw(t, "target")
			for round := range rapid.IntRange(1, 20).Draw(t, "rounds") {
				log.Add(0, at+apart*float64(round), node, source, target)
			}
		}
		problem, settings := problemOf(&log), DefaultSettings()
		if settings.Segregate = rapid.Bool().Draw(t, "segregate"); len(problem.Episodes.Nodes) > 1 && rapid.Bool().Draw(t, "required") {
			problem.Knowledge.Required = []bayes.Edge{edge(1, 0)}
		}
		result := must(Learn(t.Context(), "auto", problem, settings))
		checkTimedResult(t, result)
		if _, err := FitModel(t.Context(), problem.Samples, result.Graph, result.Gates); err != nil {
			t.Error(err)
		}
	})
}

func TestChattySignaturesInWorkingHoursGiveNoChain(t *testing.T) {
	for _, hosts := range []int{0, 5, 30} {
		var log episode.Log
		rng := seed.Rand(1, fmt.Sprint(hosts))
		for range 20_000 {
			at, host := 86400*float64(rng.IntN(5))+8*3600+10*3600*rng.Float64(), ""
			if hosts > 0 {
				host = fmt.Sprint("host ", rng.IntN(hosts))
			}
			log.Add(0, at, fmt.Sprint("routine ", rng.IntN(1+rng.IntN(20))), "", host)
		}
		result, err := Learn(t.Context(), "auto", problemOf(&log), DefaultSettings())
		if err != nil {
			t.Fatal(err)
		}
		if edges := result.Graph.Edges(); len(edges) > 1 {
			t.Errorf("%d hosts: %d edges", hosts, len(edges))
		}
	}
}

func TestLogsShowAnANDOfTwoEntryPoints(t *testing.T) {
	model := &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "a", Gate: bayes.Entry, Leak: 0.7}, {Name: "b", Gate: bayes.Entry, Leak: 0.6},
		gated("c", bayes.AND, 0.9, "a", "b"), gated("d", bayes.OR, 0.7, "c"),
	}}
	const trials = 12
	var wrong []string
	for trial := range trials {
		log := simulate.Gather(halt.Never, simulated(model, trial, func(s *simulate.Settings) { s.Routine = 0 }))
		result, err := Learn(t.Context(), "auto", problemOf(log), DefaultSettings())
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(result.Graph.Edges(), result.Gates[2].Gate); got != "[{0 2} {1 2} {2 3}]AND" {
			wrong = append(wrong, got)
		}
	}
	t.Log(wrong)
	// A member that is often missed can pass for a bystander.
	if len(wrong) > trials/4 {
		t.Errorf("%d of %d trials are wrong: %q", len(wrong), trials, wrong)
	}
}
