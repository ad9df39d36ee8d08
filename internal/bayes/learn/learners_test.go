package learn

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func TestK2KeepsToTheOrderAndTheParentLimit(t *testing.T) {
	for trial, score := range Scores() {
		_, samples := attack(trial, 1000)
		order := seed.Rand(uint64(trial)).Perm(len(samples.Names()))
		settings := DefaultSettings()
		settings.Score, settings.MaxParents = score, 2
		graph := must(Learn(t.Context(), "k2", Problem{Samples: samples, Order: order}, settings)).Graph
		if len(graph.Edges()) == 0 {
			t.Errorf("%s: no edges", score)
		}
		for _, e := range graph.Edges() {
			if slices.Index(order, e.From) > slices.Index(order, e.To) || len(graph.Parents(e.To)) > 2 {
				t.Errorf("%s: edge %v breaks the order or the limit", score, e)
			}
		}
	}
}

func TestAnEstimatedOrderHalvesTheErrorsOfARandomOne(t *testing.T) {
	estimated, random := 0, 0
	for trial := range 30 {
		truth, samples := attack(trial, 2000)
		estimated += bayes.Compare(truth, learned(t, "k2", samples)).SHD
		problem := Problem{Samples: samples, Order: seed.Rand(uint64(trial)).Perm(len(truth.Names))}
		random += bayes.Compare(truth, must(Learn(t.Context(), "k2", problem, DefaultSettings())).Graph).SHD
	}
	if 2*estimated > random {
		t.Errorf("SHD %d with estimated orders, %d with random ones", estimated, random)
	}
}

func TestChowLiuIsRootedAtTheFirstOfTheOrder(t *testing.T) {
	_, samples := attack(1, 1000)
	order := seed.Rand(1).Perm(len(samples.Names()))
	tree := must(Learn(t.Context(), "chow-liu", Problem{Samples: samples, Order: order}, DefaultSettings())).Graph
	for _, e := range tree.Edges() {
		if !tree.Reaches(order[0], e.To) || len(tree.Parents(e.To)) != 1 {
			t.Errorf("edge %v does not lead away from node %d", e, order[0])
		}
	}
}

func TestChowLiuIsRootedByName(t *testing.T) {
	_, samples := attack(1, 1000)
	settings := DefaultSettings()
	for root, name := range samples.Names() {
		settings.Root = name
		tree := must(Learn(t.Context(), "chow-liu", Problem{Samples: samples}, settings)).Graph
		if len(tree.Parents(root)) > 0 || len(tree.Children(root)) == 0 {
			t.Errorf("%s is not the root of %v", name, arrows(tree))
		}
	}
	settings.Root = "nowhere"
	if _, err := Learn(t.Context(), "chow-liu", Problem{Samples: samples}, settings); err == nil || !strings.Contains(err.Error(), "nowhere") {
		t.Errorf("error %v, want one that names the root", err)
	}
}

func TestOraclePCRecoversTheTrueClass(t *testing.T) {
	for trial := range 24 {
		rng := seed.Rand(uint64(trial), "oracle")
		a := bayes.Generate(bayes.Shape{Clusters: 1 + trial%2, Nodes: 12, MaxParents: 2 + trial/2%4}, rng)
		problem := Problem{Samples: a.Sample(halt.Never, 1, rng).Select(rng.Perm(len(a.Nodes))), Oracle: a.Graph()}
		wantArrows(t, must(Learn(t.Context(), "pc", problem, DefaultSettings())).Graph, arrows(a.Graph().CPDAG()))
	}
}

func TestRHatTellsStuckChainsFromMixedOnes(t *testing.T) {
	for rows, stuck := range map[int]bool{8: false, 2000: true} {
		_, samples := attack(1, rows)
		settings := DefaultSettings()
		settings.Steps = 50_000
		result := must(Learn(t.Context(), "mcmc", Problem{Samples: samples}, settings))
		if result.RHat < 1 || math.IsInf(result.RHat, 0) || hasNote(result, "chains disagree") != stuck {
			t.Errorf("%d rows: R-hat %v and the notes %q", rows, result.RHat, result.Notes)
		}
	}
}

func TestThePapersChainReportsItsLastGraph(t *testing.T) {
	truth, samples := attack(1, 1000)
	settings := DefaultSettings()
	settings.LastGraph, settings.BurnIn, settings.Steps = true, 2, 3
	result := must(Learn(t.Context(), "mcmc", Problem{Samples: samples, Knowledge: Knowledge{Prior: truth.Edges()}}, settings))
	if edges := len(result.Graph.Edges()); edges == 0 || edges > 5 || result.Probabilities != nil || result.RHat != 0 {
		t.Errorf("five steps from the empty graph gave %+v", result)
	}
}

func TestPCDirectsAColliderAndWhatFollows(t *testing.T) {
	rng := seed.Rand(1, "collider")
	samples := tabulate([]string{"x", "y", "sum", "echo"}, 5000, func(int) []string {
		x, y := rng.IntN(2), rng.IntN(2)
		sum := noisyCopy(strconv.Itoa(x+y), 3, 0.3, rng)
		return []string{strconv.Itoa(x), strconv.Itoa(y), sum, noisyCopy(sum, 3, 0.3, rng)}
	})
	wantArrows(t, learned(t, "pc", samples), []string{"x>sum", "y>sum", "sum>echo"})
}

// exactPosterior sums over every acyclic graph within the parent limit and the
// constraints.
func exactPosterior(samples *bayes.Samples, k Knowledge, settings Settings) map[bayes.Edge]float64 {
	n, c := len(samples.Names()), &counter{table: newTable(halt.Never, samples)}
	posterior, total := map[bayes.Edge]float64{}, 0.0
	for cells := range 1 << (n * (n - 1)) {
		graph := bayes.NewGraph(samples.Names())
		for i := range n * (n - 1) {
			if from := i % n; cells>>i&1 == 1 {
				graph.AddEdge(from, (from+1+i/n)%n)
			}
		}
		_, allowed := graph.TopologicalOrder()
		score := 0.0
		for node := range n {
			allowed = allowed && len(graph.Neighbours(node)) == 0 && len(graph.Parents(node)) <= settings.MaxParents
			score += c.familyScore(settings.Score, node, graph.Parents(node))
		}
		has := func(e bayes.Edge) bool { return graph.HasEdge(e.From, e.To) }
		for _, e := range k.Required {
			allowed = allowed && has(e)
		}
		for _, e := range k.Prior {
			if has(e) {
				score += k.PriorStrength
			}
		}
		if allowed && !slices.ContainsFunc(k.Forbidden, has) {
			total += math.Exp(score)
			for _, e := range graph.Edges() {
				posterior[e] += math.Exp(score)
			}
		}
	}
	for e := range posterior {
		posterior[e] /= total
	}
	return posterior
}

func TestMCMCReachesTheExactPosterior(t *testing.T) {
	expert := Knowledge{Prior: []bayes.Edge{edge(0, 3)}, PriorStrength: 1.5, Required: []bayes.Edge{edge(2, 1)}, Forbidden: []bayes.Edge{edge(0, 2)}}
	for trial, k := range []Knowledge{{}, {}, expert} {
		names := []string{"d", "b", "c", "a"}[:min(3+trial, 4)]
		rng := seed.Rand(1, names...)
		samples := tabulate(names, 25, func(int) []string {
			row := []string{strconv.Itoa(rng.IntN(2))}
			for i := range len(names) - 1 {
				row = append(row, noisyCopy(row[i], 2, 0.6, rng))
			}
			return row
		})
		settings := DefaultSettings()
		settings.Score, settings.MaxParents, settings.Steps, settings.BurnIn = K2, 2, 300_000, 1000
		want := exactPosterior(samples, k, settings)
		got := must(Learn(t.Context(), "mcmc", Problem{Samples: samples, Knowledge: k}, settings)).Probabilities
		if len(got) != len(want) {
			t.Errorf("%d edges have a probability, want %d", len(got), len(want))
		}
		for _, p := range got {
			if math.Abs(p.Probability-want[p.Edge]) > 0.005 {
				t.Errorf("%d nodes, edge %v: probability %.4f, want %.4f", len(names), p.Edge, p.Probability, want[p.Edge])
			}
		}
	}
}

func TestDAGCountsItsLegalMoves(t *testing.T) {
	const n = 70
	empty := bayes.NewGraph(numbered(n))
	rng, d, next := seed.Rand(1, "dag"), newDAG(empty), newDAG(empty)
	for range 400 {
		if u, v := rng.IntN(n), rng.IntN(n); d.legal(u, v) {
			next.setMoved(d, u, v)
			d, next = next, d
		}
		legal := 0
		for cell := range n * n {
			if d.legal(cell/n, cell%n) {
				legal++
			}
		}
		if d.moves != legal {
			t.Fatalf("%d moves counted, %d legal", d.moves, legal)
		}
	}
}

func TestBadInputIsRefusedByName(t *testing.T) {
	rows := [][]string{{"0", "1"}, {"1", "0"}}
	good := build([]string{"a", "b"}, rows)
	refused := func(want, name string, problem Problem, settings Settings) {
		if _, err := Learn(t.Context(), name, problem, settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
	refused("k2, mcmc", "k3", Problem{Samples: good}, DefaultSettings())
	for want, problem := range map[string]Problem{
		"no rows":        {Samples: build([]string{"a"}, nil)},
		"the limit is":   {Samples: build(numbered(MaxNodes+1), [][]string{numbered(MaxNodes + 1)})},
		`named "a"`:      {Samples: build([]string{"a", "a"}, rows)},
		`"b" twice`:      {Samples: good, Order: []int{1, 1}},
		`leaves out "a"`: {Samples: good, Order: []int{1}},
		"lists column 2": {Samples: good, Order: []int{0, 2}},
	} {
		refused(want, "k2", problem, DefaultSettings())
	}
	for want, spoil := range map[string]func(*Settings){
		"score":       func(s *Settings) { s.Score = "aic" },
		"alpha":       func(s *Settings) { s.Alpha = math.NaN() },
		"threads":     func(s *Settings) { s.Threads = -1 },
		"max_parents": func(s *Settings) { s.MaxParents = 0 },
		"chains":      func(s *Settings) { s.Chains = 0 },
	} {
		settings := DefaultSettings()
		spoil(&settings)
		refused(want, "k2", Problem{Samples: good}, settings)
	}
}

func TestAClimbPointsAnOpenEdgeToTheRarerNode(t *testing.T) {
	for _, names := range [][]string{{"a", "b"}, {"b", "a"}} {
		samples := tabulate(names, 400, func(row int) []string { return []string{strconv.Itoa(row % 2), strconv.Itoa(row % 4 / 3)} })
		got := must(Learn(t.Context(), "hill-climb", Problem{Samples: samples}, DefaultSettings())).Graph
		if !slices.Equal(got.Edges(), []bayes.Edge{{From: 0, To: 1}}) {
			t.Errorf("with the common node called %s, the graph is %v", names[0], arrows(got))
		}
	}
}
