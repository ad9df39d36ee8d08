//go:build linux && bench

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/method"
)

const defaultLearner = "auto"

var learningPackages = []string{"r-bnlearn", "pyagrum"}

// peerLearner is a method in one of the scripts of bench/peers, which time the bare call.
type peerLearner struct{ title, script, method string }

var (
	bnlearnHillClimb = peerLearner{"bnlearn hill climbing", "bnlearn.R", "hc"}
	bnlearnPC        = peerLearner{"bnlearn PC-stable", "bnlearn.R", "pc"}
	bnlearnChowLiu   = peerLearner{"bnlearn Chow-Liu", "bnlearn.R", "chow-liu"}
	agrumHillClimb   = peerLearner{"pyAgrum hill climbing", "agrum.py", "hc"}
	agrumK2          = peerLearner{"pyAgrum K2", "agrum.py", "k2"}
)

// examplePeer is a learner of examples/methods, which serves where time is not measured.
type examplePeer struct{ title, name, algorithm string }

var (
	bnlearnTabu = examplePeer{"bnlearn tabu", "bnlearn", "tabu"}
	bnlearnMMHC = examplePeer{"bnlearn MMHC", "bnlearn", "mmhc"}
	agrumMIIC   = examplePeer{"pyAgrum MIIC", "pyagrum-miic", ""}
)

// unorderedPeers are the strongest methods that need no order.
var unorderedPeers = []examplePeer{
	{"bnlearn hill climbing, 30 restarts", "bnlearn", "restarts"}, bnlearnTabu, bnlearnMMHC, {"bnlearn PC-stable", "bnlearn", "pc"}, agrumMIIC,
}

// learningCase is a true graph and samples of it, which both sides learn from.
type learningCase struct {
	truth   *bayes.Graph
	samples *bayes.Samples
	// file holds the samples as CSV.
	file string
}

// attempt is how one learner did on one case. A stopped one has no distance.
type attempt struct {
	bayes.Distance
	seconds float64
	stopped bool
	// Of our learner's edges, some are confident, and some of those right.
	edges, confident, right int
}

// newCase shuffles the columns of samples, and writes them for the peers.
func (s *session) newCase(truth *bayes.Graph, samples *bayes.Samples, rng *rand.Rand) learningCase {
	samples = samples.Select(rng.Perm(len(samples.Names())))
	file := must(os.CreateTemp(s.scratch, "*.csv"))
	out := bufio.NewWriter(file)
	cells := make([]string, len(samples.Names()))
	fmt.Fprintln(out, strings.Join(samples.Names(), ","))
	for row := range samples.Rows() {
		for column := range cells {
			cells[column] = samples.Cell(row, column)
		}
		fmt.Fprintln(out, strings.Join(cells, ","))
	}
	check(errors.Join(out.Flush(), file.Close()))
	return learningCase{truth.Over(samples.Names()), samples, file.Name()}
}

// attackCase draws an attack graph and rows of it, with a share of cells flipped.
func (s *session) attackCase(shape bayes.Shape, rows int, flipped float64, rng *rand.Rand) learningCase {
	shape.ORShare = bayes.DefaultORShare
	truth := bayes.Generate(shape, rng)
	samples := truth.Sample(halt.Never, rows, rng)
	if flipped > 0 {
		samples = samples.WithErrors(halt.Never, flipped, flipped, rng)
	}
	return s.newCase(truth.Graph(), samples, rng)
}

// learn runs one of our learners with its default settings, on one thread.
func (c learningCase) learn(ctx context.Context, learner string, order []int, atLeast float64) attempt {
	settings := learn.DefaultSettings()
	settings.Threads = 1
	var result learn.Result
	seconds := timed(atLeast, func() {
		result = must(learn.Learn(ctx, learner, learn.Problem{Samples: c.samples, Order: order}, settings))
	})
	a := attempt{Distance: bayes.Compare(c.truth, result.Graph), seconds: seconds, edges: len(bayes.Diff(result.Graph, result.Graph))}
	for _, p := range result.Probabilities {
		if p.Probability >= confident && result.Graph.HasEdge(p.From, p.To) {
			if a.confident++; c.truth.HasEdge(p.From, p.To) {
				a.right++
			}
		}
	}
	return a
}

// learnAll runs the default learner once on each case.
func learnAll(ctx context.Context, cases []learningCase) []attempt {
	return lists.Map(cases, func(c learningCase) attempt { return c.learn(ctx, defaultLearner, nil, 0) })
}

// peerLearn runs a peer on the cases in one process, until limit CPU seconds
// are spent. Calls are repeated as by timed.
func (s *session) peerLearn(ctx context.Context, peer peerLearner, limit, atLeast float64, cases ...learningCase) []attempt {
	files := lists.Map(cases, func(c learningCase) string { return c.file })
	calls := s.peers.run(ctx, limit, peer.script, append([]string{peer.method, s.peerSeed(), fmt.Sprint(atLeast)}, files...)...)
	attempts := make([]attempt, len(calls))
	for i, call := range calls {
		attempts[i] = attempt{seconds: call.seconds, stopped: call.stopped}
		if !call.stopped {
			attempts[i].Distance = bayes.Compare(cases[i].truth, graphOf(cases[i].truth.Names, call.results))
		}
	}
	return attempts
}

// peerLearnAll runs a peer once on each case, and needs it to finish them all.
func (s *session) peerLearnAll(ctx context.Context, peer examplePeer, cases []learningCase) []attempt {
	learner, _ := must(method.Load(filepath.Join("examples", "methods", "methods.json"), nil)).Find(method.Learner, peer.name)
	call := method.Call{Method: learner, Values: []method.Setting{{Name: "algorithm", Value: peer.algorithm}}, Seed: s.seed}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(len(cases))*peerSeconds*time.Second)
	defer cancel()
	return lists.Map(cases, func(c learningCase) attempt {
		return attempt{Distance: bayes.Compare(c.truth, must(call.Learn(ctx, c.samples)).Graph)}
	})
}

// peerSeed fits the run's seed into R's integers.
func (s *session) peerSeed() string { return fmt.Sprint(s.seed % (1 << 31)) }

// graphOf returns the graph whose edges are the given pairs of names.
func graphOf(names []string, edges [][]string) *bayes.Graph {
	graph, index := bayes.NewGraph(names), lists.Positions(names)
	for _, edge := range edges {
		from, knowsFrom := index[edge[0]]
		to, knowsTo := index[edge[len(edge)-1]]
		if len(edge) != 2 || !knowsFrom || !knowsTo {
			failf("%q is no edge between known nodes", edge)
		}
		graph.AddEdge(from, to)
	}
	return graph
}

func mean[T any](values []T, measure func(T) int) float64 {
	sum := 0
	for _, value := range values {
		sum += measure(value)
	}
	return float64(sum) / float64(len(values))
}
