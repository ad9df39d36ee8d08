package learn

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func build(names []string, rows [][]string) *bayes.Samples {
	b := bayes.NewSamplesBuilder(names)
	for _, row := range rows {
		if err := b.Add(row); err != nil {
			panic(err)
		}
	}
	return b.Samples()
}

// tabulate builds samples from a function that is called once per row.
func tabulate(names []string, rows int, row func(r int) []string) *bayes.Samples {
	all := make([][]string, rows)
	for r := range all {
		all[r] = row(r)
	}
	return build(names, all)
}

// hide returns the samples with a share of their cells unobserved.
func hide(s *bayes.Samples, share float64, rng *rand.Rand) *bayes.Samples {
	return tabulate(s.Names(), s.Rows(), func(r int) []string {
		row := make([]string, len(s.Names()))
		for column := range row {
			if rng.Float64() >= share {
				row[column] = s.Cell(r, column)
			}
		}
		return row
	})
}

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("v%03d", i)
	}
	return names
}

// noisyCopy returns value, or with the given chance a random one of the states.
func noisyCopy(value string, states int, noise float64, rng *rand.Rand) string {
	if rng.Float64() < noise {
		return strconv.Itoa(rng.IntN(states))
	}
	return value
}

func attack(trial, rows int) (*bayes.Graph, *bayes.Samples) {
	rng := seed.Rand(uint64(trial), "attack")
	a := bayes.Generate(bayes.Shape{Clusters: 2, Nodes: 8, MaxParents: 2 + trial%3, ORShare: bayes.DefaultORShare}, rng)
	return a.Graph(), a.Sample(halt.Never, rows, rng)
}

// arrows lists the edges by name, sorted.
func arrows(g *bayes.Graph) []string {
	var list []string
	for _, e := range g.Edges() {
		list = append(list, g.Names[e.From]+">"+g.Names[e.To])
	}
	slices.Sort(list)
	return list
}

// learned runs a learner with its defaults, and checks what holds of any result.
func learned(t *testing.T, name string, samples *bayes.Samples) *bayes.Graph {
	t.Helper()
	graph := must(Learn(t.Context(), name, Problem{Samples: samples}, DefaultSettings())).Graph
	if _, ok := graph.TopologicalOrder(); !ok {
		t.Fatalf("a cycle in %v", arrows(graph))
	}
	if !slices.Equal(graph.Names, samples.Names()) {
		t.Fatalf("nodes %v, want %v", graph.Names, samples.Names())
	}
	return graph
}

// TestEveryLearner holds each registered learner to the same checks.
func TestEveryLearner(t *testing.T) {
	for _, learner := range All() {
		for name, check := range map[string]func(*testing.T, string){
			"finds a chain":           checkChain,
			"finds attack edges":      checkAttackGraphs,
			"column order":            checkColumnOrder,
			"threads":                 checkThreads,
			"cancellation":            checkCancellation,
			"degenerate columns":      checkDegenerateColumns,
			"constraints":             checkConstraints,
			"required at a constant":  checkRequiredAtAConstant,
			"required past the limit": checkRequiredPastTheLimit,
			"unseen parents":          checkLimitWithUnseenParents,
			"prior":                   checkPrior,
			"segregation":             checkSegregation,
			"a single row":            checkSingleRow,
		} {
			t.Run(learner.Name+"/"+name, func(t *testing.T) { check(t, learner.Name) })
		}
	}
}

func checkChain(t *testing.T, name string) {
	rng := seed.Rand(1, "chain")
	samples := tabulate([]string{"b", "d", "a", "c"}, 3000, func(int) []string {
		row := []string{strconv.Itoa(rng.IntN(3))}
		for i := range 3 {
			row = append(row, noisyCopy(row[i], 3, 0.4, rng))
		}
		return row
	})
	for _, share := range []float64{0, 0.2} {
		got := undirected(learned(t, name, hide(samples, share, rng)))
		wantArrows(t, got, []string{"b>d", "d>b", "d>a", "a>d", "a>c", "c>a"})
	}
}

func checkAttackGraphs(t *testing.T, name string) {
	for _, share := range []float64{0, 0.1} {
		precision := 0.0
		for trial := range 3 {
			truth, samples := attack(trial, 2000)
			got := learned(t, name, hide(samples, share, seed.Rand(1, "hide")))
			precision += bayes.Compare(undirected(truth), undirected(got)).Precision / 3
		}
		if precision < 0.7 {
			t.Errorf("with %v of the cells unobserved, only %.2f of the joined pairs are true", share, precision)
		}
	}
}

func checkColumnOrder(t *testing.T, name string) {
	for trial := range 6 {
		_, samples := attack(trial, 20+100*trial) // Few rows make many ties.
		shuffled := samples.Select(seed.Rand(uint64(trial)).Perm(len(samples.Names())))
		wantArrows(t, learned(t, name, shuffled), arrows(learned(t, name, samples)))
	}
}

func checkThreads(t *testing.T, name string) {
	for trial := range 4 {
		_, samples := attack(trial, 500)
		one, many := DefaultSettings(), DefaultSettings()
		one.Threads, many.Threads = 1, 8
		a := must(Learn(t.Context(), name, Problem{Samples: samples}, one))
		b := must(Learn(t.Context(), name, Problem{Samples: samples}, many))
		if !reflect.DeepEqual(a, b) {
			t.Errorf("one thread gives %v, and several %v", arrows(a.Graph), arrows(b.Graph))
		}
	}
}

// fuse is a context that ends after it has been asked a number of times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func checkCancellation(t *testing.T, name string) {
	_, samples := attack(1, 1000)
	run := func(after int64) (left int64, err error) {
		ctx := &fuse{Context: t.Context()}
		ctx.left.Store(after)
		_, err = Learn(ctx, name, Problem{Samples: samples}, DefaultSettings())
		return ctx.left.Load(), err
	}
	const plenty = 1 << 40
	checks := plenty - must(run(plenty))
	if checks < int64(len(samples.Names())) {
		t.Fatalf("the context was asked only %d times", checks)
	}
	for tenth := range int64(10) {
		if left, err := run(checks * tenth / 10); !errors.Is(err, context.Canceled) || left < -100 {
			t.Errorf("cancelled after %d tenths: error %v, %d checks later", tenth, err, -left)
		}
	}
}

func checkDegenerateColumns(t *testing.T, name string) {
	rng := seed.Rand(1, "degenerate")
	names := []string{"constant", "empty", "twin", "other twin", "early", "late"}
	samples := tabulate(names, 400, func(r int) []string {
		twin := strconv.Itoa(rng.IntN(2))
		row := []string{"1", "", twin, twin, "", ""}
		row[4+r/200] = strconv.Itoa(rng.IntN(2)) // These two are never observed together.
		return row
	})
	got := undirected(learned(t, name, samples))
	if len(got.Neighbours(0))+len(got.Neighbours(1)) > 0 || !got.Adjacent(2, 3) {
		t.Errorf("got %v, want the twins joined, and no edge at the constant and empty columns", arrows(got))
	}
}

func checkSingleRow(t *testing.T, name string) {
	_, samples := attack(1, 1)
	wantArrows(t, learned(t, name, samples), nil)
}
