//go:build linux && bench

package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/lists"
	"credence/internal/seed"
)

// A race sets one of our learners against the fastest of its peers.
type race struct {
	title, learner string
	peers          []peerLearner
	trueOrder      bool
	// small and large are the least speed-ups at 20 nodes and above.
	small, large float64
	// asGood asks for an SHD no higher than the peer's, above 20 nodes.
	asGood bool
}

// bnlearn has no K2, and pyAgrum neither PC nor Chow-Liu.
var races = []race{
	{title: "K2 given the true order", learner: "k2", peers: []peerLearner{agrumK2}, trueOrder: true, small: 10, large: 20, asGood: true},
	{title: "Hill climbing", learner: "hill-climb", peers: []peerLearner{bnlearnHillClimb, agrumHillClimb}, small: 10, large: 20, asGood: true},
	{title: "PC", learner: "pc", peers: []peerLearner{bnlearnPC}, small: 10, large: 20, asGood: true},
	{title: "Chow-Liu", learner: "chow-liu", peers: []peerLearner{bnlearnChowLiu}, small: 10, large: 10},
	{title: "Default learner", learner: defaultLearner, peers: []peerLearner{bnlearnHillClimb}, large: 10},
}

// startUpSeconds is ample for a peer to start and read its samples.
const startUpSeconds = 5

func speedSuite(ctx context.Context, s *session) report {
	result := report{packages: learningPackages}
	var sizes []string
	for _, size := range sized(s, [][2]int{{20, 1000}, {100, 10000}, {300, 10000}}, [][2]int{{20, 300}}) {
		nodes, rows := size[0], size[1]
		sizes = append(sizes, fmt.Sprintf("%d nodes with %d rows", nodes, rows))
		c := s.attackCase(tens(nodes), rows, 0, seed.Rand(s.seed, "speed", fmt.Sprint(nodes)))
		t := track{s, c, map[peerLearner]attempt{}, &result}
		for _, r := range races {
			t.run(ctx, r)
		}
	}
	result.setting = "One graph of each size: " + strings.Join(sizes, ", ") + "."
	return result
}

// tens is the shape of the timed graphs: clusters of ten nodes.
func tens(nodes int) bayes.Shape { return bayes.Shape{Clusters: nodes / 10, Nodes: 10, MaxParents: 3} }

// track holds the races on one case, so that no peer runs twice.
type track struct {
	*session
	learningCase
	attempts map[peerLearner]attempt
	report   *report
}

func (t track) run(ctx context.Context, r race) {
	var order []int
	if r.trueOrder {
		order, _ = t.truth.TopologicalOrder()
		check(os.WriteFile(t.file+".order", []byte(strings.Join(lists.At(t.truth.Names, order), "\n")+"\n"), 0o600))
	}
	ours := t.learn(ctx, r.learner, order, steadySeconds)
	peer := t.fastest(ctx, r.peers)
	theirs, nodes := t.attempts[peer], len(t.truth.Names)
	name := fmt.Sprintf("%s, %d nodes", r.title, nodes)
	speed := figure{name: name + ", seconds", ours: ours.seconds, peer: peer.title, theirs: theirs.seconds, speedUp: true, target: r.small}
	errs := figure{name: name + ", SHD", ours: float64(ours.SHD), peer: peer.title, theirs: float64(theirs.SHD)}
	if nodes > 20 {
		speed.target = r.large
		if r.asGood {
			errs.target = 1
		}
	}
	if theirs.stopped {
		speed.lowerBound, errs = true, figure{name: errs.name, ours: errs.ours}
		t.report.notes = append(t.report.notes,
			fmt.Sprintf("At %d nodes, %s was stopped: its time and the ratio are lower bounds, and it has no SHD.", nodes, peer.title))
	}
	t.report.figures = append(t.report.figures, speed, errs)
}

// fastest runs the peers in turn, and stops each once it has lost.
func (t track) fastest(ctx context.Context, peers []peerLearner) peerLearner {
	best, limit := peers[0], float64(peerSeconds)
	for _, peer := range peers {
		if _, ran := t.attempts[peer]; !ran {
			t.attempts[peer] = t.peerLearn(ctx, peer, limit+startUpSeconds, steadySeconds, t.learningCase)[0]
		}
		if t.attempts[peer].seconds < t.attempts[best].seconds {
			best = peer
		}
		limit = min(limit, t.attempts[best].seconds)
	}
	return best
}

// scaleSuite runs the built command on a large file, as a user would, and then the search alone on one thread and on two.
func scaleSuite(ctx context.Context, s *session) report {
	binary := s.buildServer(ctx)
	nodes, rows := sized(s, 2000, 30), sized(s, 100_000, 1000)
	c := s.attackCase(tens(nodes), rows, 0, seed.Rand(s.seed, "scale"))
	large := runLearn(ctx, binary, c.file, "--threads", "2")

	middling := s.attackCase(tens(sized(s, 300, 30)), rows/10, 0, seed.Rand(s.seed, "threads"))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	seconds, differing := [2]float64{math.Inf(1), math.Inf(1)}, 0.0
	settings, problem := learn.DefaultSettings(), learn.Problem{Samples: middling.samples}
	first := must(learn.Learn(ctx, defaultLearner, problem, settings))
	for i := range 10 {
		settings.Threads = 1 + i%2
		started := time.Now()
		learned := must(learn.Learn(ctx, defaultLearner, problem, settings))
		seconds[i%2] = min(seconds[i%2], time.Since(started).Seconds())
		if !slices.Equal(learned.Probabilities, first.Probabilities) {
			differing++
		}
	}
	return report{
		setting: fmt.Sprintf("%d nodes, %d edges and %d rows on two threads. Threads are compared on %d nodes and %d rows in memory, by the best of five.",
			nodes, len(c.truth.Edges()), rows, len(middling.truth.Names), rows/10),
		figures: []figure{
			{name: "Seconds, with reading the file", ours: large.elapsed.Seconds(), target: 20},
			{name: "Peak memory, MB", ours: peakMB(large.process), target: 1000},
			{name: "SHD", ours: float64(large.against(c.truth).SHD)},
			{name: "Two threads, seconds", ours: seconds[1], peer: "one thread", theirs: seconds[0], speedUp: true, target: 1.6},
			{name: "Runs whose result depends on the threads", ours: differing, bound: zero},
		},
	}
}
