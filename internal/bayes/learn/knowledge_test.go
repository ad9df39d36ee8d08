package learn

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func edge(from, to int) bayes.Edge { return bayes.Edge{From: from, To: to} }

func hasNote(result Result, text string) bool {
	return slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, text) })
}

// contrary returns consistent knowledge that has nothing to do with the samples,
// except that it forbids true edges.
func contrary(truth *bayes.Graph, trial int) Knowledge {
	rng, n := seed.Rand(uint64(trial), "knowledge"), len(truth.Names)
	order, k := rng.Perm(n), Knowledge{PriorStrength: float64(3 * trial)}
	if trial%2 == 1 {
		k.Tiers = make([]int, n)
		for place, node := range order {
			k.Tiers[node] = (1+3*place/n)*min(rng.IntN(4), 1) - 1
		}
	}
	for range 5 {
		a, b := rng.IntN(n-1), rng.IntN(n-1)
		k.Required = append(k.Required, edge(order[min(a, b)], order[max(a, b)+1]))
		k.Prior = append(k.Prior, edge(min(a, b), max(a, b)+1))
	}
	for _, e := range truth.Edges() {
		for _, way := range []bayes.Edge{e, edge(e.To, e.From)} {
			if rng.IntN(3) == 0 && !slices.Contains(k.Required, way) {
				k.Forbidden = append(k.Forbidden, way)
			}
		}
	}
	return k
}

// selected returns the problem with its columns in another order.
func selected(p Problem, columns []int) Problem {
	place, k := bayes.Places(columns), &p.Knowledge
	p.Samples = p.Samples.Select(columns)
	for _, edges := range []*[]bayes.Edge{&k.Prior, &k.Required, &k.Forbidden} {
		*edges = slices.Clone(*edges)
		for i, e := range *edges {
			(*edges)[i] = edge(place[e.From], place[e.To])
		}
	}
	tiers := slices.Clone(k.Tiers)
	for column, tier := range k.Tiers {
		tiers[place[column]] = tier
	}
	k.Tiers = tiers
	return p
}

func checkConstraints(t *testing.T, name string) {
	for trial := range 8 {
		truth, samples := attack(trial, 400)
		if trial%3 == 2 {
			samples = hide(samples, 0.1, seed.Rand(1, "hide"))
		}
		k, settings := contrary(truth, trial), DefaultSettings()
		settings.Segregate = trial >= 4
		problem := Problem{Samples: samples, Knowledge: k}
		graph := must(Learn(t.Context(), name, problem, settings)).Graph
		if _, ok := graph.TopologicalOrder(); !ok || len(graph.Edges()) <= len(k.Required) {
			t.Errorf("trial %d: a cycle, or nothing learned: %v", trial, arrows(graph))
		}
		for _, e := range k.Required {
			if !graph.Directed(e.From, e.To) {
				t.Errorf("trial %d: the required edge %v is missing", trial, e)
			}
		}
		for _, e := range graph.Edges() {
			if slices.Contains(k.Forbidden, e) || k.Tiers != nil && 0 <= k.Tiers[e.To] && k.Tiers[e.To] < k.Tiers[e.From] {
				t.Errorf("trial %d: the edge %v is ruled out", trial, e)
			}
		}
		shuffled := selected(problem, seed.Rand(1).Perm(len(truth.Names)))
		wantArrows(t, must(Learn(t.Context(), name, shuffled, settings)).Graph, arrows(graph))
	}
}

// coins returns two independent columns, a copy of the first and a constant.
func coins() *bayes.Samples {
	return tabulate([]string{"x", "other", "copy", "constant"}, 400, func(r int) []string {
		return []string{strconv.Itoa(r % 2), strconv.Itoa(r / 2 % 2), strconv.Itoa(r % 2), "1"}
	})
}

func checkRequiredAtAConstant(t *testing.T, name string) {
	for _, ends := range [][2]int{{0, 2}, {2, 0}} {
		k := Knowledge{Required: []bayes.Edge{edge(ends[0], 3), edge(3, ends[1])}}
		graph := must(Learn(t.Context(), name, Problem{Samples: coins(), Knowledge: k}, DefaultSettings())).Graph
		if _, ok := graph.TopologicalOrder(); !ok || !graph.Directed(ends[0], 3) || !graph.Directed(3, ends[1]) {
			t.Errorf("got %v, want the required edges and no cycle", arrows(graph))
		}
	}
}

func checkRequiredPastTheLimit(t *testing.T, name string) {
	_, samples := attack(1, 400)
	k, settings := Knowledge{Required: []bayes.Edge{edge(1, 0), edge(2, 0), edge(3, 0)}}, DefaultSettings()
	settings.MaxParents = 2
	graph := must(Learn(t.Context(), name, Problem{Samples: samples, Knowledge: k}, settings)).Graph
	if !graph.Directed(1, 0) || !graph.Directed(2, 0) || !graph.Directed(3, 0) {
		t.Errorf("parents %v, want 1, 2 and 3", graph.Parents(0))
	}
}

// A required parent counts toward the limit even if it lies in another part, or never varies.
func checkLimitWithUnseenParents(t *testing.T, name string) {
	if name == "pc" || name == "chow-liu" {
		return // they have no parent limit
	}
	const far, constant, child = 3, 4, 5
	for _, states := range []int{2, 3} { // gates, and full tables
		rng := seed.Rand(1, "unseen")
		samples := tabulate(numbered(6), 2000, func(int) []string {
			a, b, c := rng.IntN(2), rng.IntN(4)/3, rng.IntN(4)/3
			return []string{strconv.Itoa(a), strconv.Itoa(b), strconv.Itoa(c), strconv.Itoa(rng.IntN(2)), "1", strconv.Itoa(min(a+b+c, states-1))}
		})
		settings := DefaultSettings()
		settings.MaxParents = 2
		for _, k := range []Knowledge{
			{Required: []bayes.Edge{edge(far, child)}, Parts: []int{0, 0, 0, 1, 1, 0}},
			{Required: []bayes.Edge{edge(constant, child)}},
		} {
			k.Tiers, k.Prior = []int{0, 0, 0, 0, 0, 1}, []bayes.Edge{edge(0, child)} // the start keeps the chains of MCMC together
			graph := must(Learn(t.Context(), name, Problem{Samples: samples, Knowledge: k}, settings)).Graph
			if parents := graph.Parents(child); len(parents) != 2 || !slices.Contains(parents, k.Required[0].From) {
				t.Errorf("%d states, %+v: parents %v, want the required one and one more", states, k, parents)
			}
		}
	}
}

func checkPrior(t *testing.T, name string) {
	for strength, want := range map[float64]bool{0: false, 50: true} {
		k := Knowledge{Prior: []bayes.Edge{edge(0, 1)}, PriorStrength: strength}
		result := must(Learn(t.Context(), name, Problem{Samples: coins(), Knowledge: k}, DefaultSettings()))
		if result.Graph.Adjacent(0, 1) != want && !hasNote(result, "changed nothing") {
			t.Errorf("strength %v: got %v and the notes %q", strength, arrows(result.Graph), result.Notes)
		}
	}
}

func checkSegregation(t *testing.T, name string) {
	rng := seed.Rand(1, "parts")
	samples := tabulate(numbered(8), 2000, func(int) []string {
		row := []string{strconv.Itoa(rng.IntN(2))}
		for i := range 7 {
			row = append(row, noisyCopy(row[i], 2, 0.4, rng))
		}
		return row
	})
	k := Knowledge{Parts: []int{7, 7, 7, 7, 2, 2, 2, 2}}
	result := must(Learn(t.Context(), name, Problem{Samples: samples, Knowledge: k}, DefaultSettings()))
	for node := range 7 {
		if !result.Graph.Adjacent(node, node+1) || len(undirected(result.Graph).Edges()) > 2*9 {
			t.Fatalf("got %v, want the chain through both parts, and little else", arrows(result.Graph))
		}
	}
}

func TestDetectedPartsAreTheSeparateNetworks(t *testing.T) {
	rng := seed.Rand(1, "separate")
	samples := tabulate(numbered(12), 1000, func(int) []string {
		row := []string{strconv.Itoa(rng.IntN(2)), strconv.Itoa(rng.IntN(2)), strconv.Itoa(rng.IntN(2))}
		for i := range 9 {
			row = append(row, noisyCopy(row[i], 2, 0.3, rng))
		}
		return row
	})
	settings := DefaultSettings()
	settings.Segregate = true
	result := must(Learn(t.Context(), "k2", Problem{Samples: samples}, settings))
	if !hasNote(result, "3. They are (v000, v003, v006, v009), (v001, v004, v007, v010), (v002, v005, v008, v011).") {
		t.Errorf("notes %q", result.Notes)
	}
}

func TestContradictionsAreNamed(t *testing.T) {
	loop := []bayes.Edge{edge(3, 0), edge(0, 1), edge(1, 2), edge(2, 0)}
	for want, problem := range map[string]Problem{
		"required edges form a cycle: x → other → copy → x": {Knowledge: Knowledge{Required: loop}},
		"cycle: other → x → other":                          {Knowledge: Knowledge{Required: []bayes.Edge{edge(0, 1), edge(1, 0)}}},
		"oracle's edges form a cycle":                       {Oracle: bayes.NewGraph(coins().Names(), loop...)},
		"oracle's nodes":                                    {Oracle: bayes.NewGraph(numbered(4))},
		"x → other is both required and forbidden":          {Knowledge: Knowledge{Required: loop[:2], Forbidden: loop[1:]}},
		"x → other leads from tier 5 down to tier 0":        {Knowledge: Knowledge{Required: loop[:2], Tiers: []int{5, 0, -1, -1}}},
		"constant → x goes against the order":               {Knowledge: Knowledge{Required: loop[:2]}, Order: []int{0, 1, 2, 3}},
		"joins columns 0 and 4":                             {Knowledge: Knowledge{Forbidden: []bayes.Edge{edge(0, 4)}}},
		"tiers for 1 columns":                               {Knowledge: Knowledge{Tiers: []int{1}}},
		"parts for 1 columns":                               {Knowledge: Knowledge{Parts: []int{1}}},
		"strength":                                          {Knowledge: Knowledge{PriorStrength: math.NaN()}},
	} {
		problem.Samples = coins()
		_, err := Learn(t.Context(), "hill-climb", problem, DefaultSettings())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func TestGatesFollowTheCallersColumns(t *testing.T) {
	names := []string{"c", "b", "a", "constant", "d"}
	result := Result{Graph: bayes.NewGraph(names, edge(3, 4))}
	result.merge(halt.Never, Result{
		Graph: bayes.NewGraph([]string{"a", "b", "c", "d"}, edge(0, 2), edge(1, 2), edge(2, 3)),
		Gates: []bayes.NodeGate{{Gate: bayes.Entry, Leak: 0.8}, {}, {Gate: bayes.OR, Exploits: []float64{0.1, 0.2}}, {Gate: bayes.OR, Exploits: []float64{0.3}}},
	}, []int{2, 1, 0, 4})
	want := []bayes.NodeGate{{Gate: bayes.OR, Exploits: []float64{0.2, 0.1}}, {}, {Gate: bayes.Entry, Leak: 0.8}, {}, {}}
	if !reflect.DeepEqual(result.Gates, want) {
		t.Errorf("gates %+v, want %+v", result.Gates, want)
	}
}

func TestAPriorOfNoStrengthDirectsWhatSamplesCannot(t *testing.T) {
	for _, name := range []string{"k2", "hill-climb", "tabu"} {
		for want, e := range map[string]bayes.Edge{"x>copy": edge(0, 2), "copy>x": edge(2, 0)} {
			problem := Problem{Samples: coins(), Knowledge: Knowledge{Prior: []bayes.Edge{e}}}
			wantArrows(t, must(Learn(t.Context(), name, problem, DefaultSettings())).Graph, []string{want})
		}
	}
}

func TestPCFollowsRequiredEdgesByMeeksFourthRule(t *testing.T) {
	oracle := bayes.NewGraph(coins().Names(), edge(0, 1), edge(0, 2), edge(0, 3), edge(1, 2), edge(2, 3))
	problem := Problem{Samples: coins(), Oracle: oracle, Knowledge: Knowledge{Required: []bayes.Edge{edge(1, 2)}}}
	graph := must(Learn(t.Context(), "pc", problem, DefaultSettings())).Graph
	if !graph.Directed(2, 3) || !graph.Directed(0, 3) || !graph.Undirected(0, 1) || !graph.Undirected(0, 2) {
		t.Errorf("got %v, want only the required edge and those into the last node directed", arrows(graph))
	}
}

func TestWhatCannotApplyIsNoted(t *testing.T) {
	settings := DefaultSettings()
	settings.Root = "constant"
	k := Knowledge{Prior: []bayes.Edge{edge(0, 1)}, Tiers: []int{1, 0, -1, -1}}
	result := must(Learn(t.Context(), "chow-liu", Problem{Samples: coins(), Knowledge: k, Oracle: bayes.NewGraph(coins().Names())}, settings))
	for _, want := range []string{"Only PC reads an oracle", "not the root", "x → other"} {
		if !hasNote(result, want) {
			t.Errorf("no note with %q in %q", want, result.Notes)
		}
	}
}
