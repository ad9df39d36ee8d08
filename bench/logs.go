//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/format/samplefile"
	"credence/internal/lists"
)

// confident is the confidence from which an edge should be right.
const confident = 0.9

// logBench runs the built command on alert logs.
type logBench struct {
	*session
	program string
}

func logsSuite(ctx context.Context, s *session) report {
	b, r := logBench{s, s.buildServer(ctx)}, report{packages: learningPackages}
	for _, part := range []func(context.Context, *report){b.simulated, b.routineAlone, b.telecom, b.large, b.penetrationTests} {
		part(ctx, &r)
	}
	return r
}

// logCase is a log with a true graph, and what the default learner made of it.
type logCase struct {
	// args name the log to the command.
	args  []string
	truth []edge
	learning
}

// learnLog runs the default learner, and reads the true edges from a file.
func (b logBench) learnLog(ctx context.Context, truthFile string, args ...string) logCase {
	return logCase{args, readEdges(readFile(truthFile)), runLearn(ctx, b.program, args...)}
}

func (c logCase) graph() *bayes.Graph { return graphWith(c.truth, nil) }

func (c logCase) distance() bayes.Distance { return c.against(c.graph()) }

func confidentEdges(edges []edge) []edge {
	return lists.Where(edges, func(e edge) bool { return e.confidence >= confident })
}

// common counts the edges that stand in both lists, in the same direction.
func common(some, others []edge) int {
	return len(lists.Where(some, func(e edge) bool {
		return slices.ContainsFunc(others, func(other edge) bool { return other.from == e.from && other.to == e.to })
	}))
}

// calibration returns the share of all edges that are confident, and the share
// of those that are right.
func calibration(cases ...logCase) (sure, right float64) {
	edges, sureEdges, rightEdges := 0, 0, 0
	for _, c := range cases {
		claimed := confidentEdges(c.edges)
		edges, sureEdges, rightEdges = edges+len(c.edges), sureEdges+len(claimed), rightEdges+common(claimed, c.truth)
	}
	return float64(sureEdges) / float64(max(edges, 1)), float64(rightEdges) / float64(max(sureEdges, 1))
}

// rivals sets a figure beside those of the classic learners and of the best peer,
// which all read the logs' episodes.
func (b logBench) rivals(ctx context.Context, ours figure, cases []logCase, measure func([]bayes.Distance) float64) []figure {
	var figures []figure
	for _, name := range sized(b.session, []string{"k2", "mcmc", "chow-liu", "pc", "tabu"}, []string{"k2"}) {
		distances := lists.Map(cases, func(c logCase) bayes.Distance {
			return runLearn(ctx, b.program, slices.Concat(c.args, []string{"--algorithm", name})...).against(c.graph())
		})
		figures = append(figures, ours.beside(must(learn.Find(name)).Title+" on the episodes", measure(distances)))
	}
	return append(figures, b.bestPeer(ctx, ours, cases, measure))
}

// bestPeer tells from the bound of our figure whether higher is better.
func (b logBench) bestPeer(ctx context.Context, ours figure, cases []logCase, measure func([]bayes.Distance) float64) (best figure) {
	tables := lists.Map(cases, func(c logCase) learningCase { return b.episodeTable(ctx, c) })
	for i, peer := range sized(b.session, unorderedPeers, []examplePeer{bnlearnMMHC, agrumMIIC}) {
		distances := lists.Map(b.peerLearnAll(ctx, peer, tables), func(a attempt) bayes.Distance { return a.Distance })
		if theirs := measure(distances); i == 0 || (theirs > best.theirs) == (ours.bound == noLess) {
			best = ours.beside(peer.title+" on the episodes", theirs)
		}
	}
	return best
}

// episodeTable has the command export a log's episodes.
func (b logBench) episodeTable(ctx context.Context, c logCase) learningCase {
	folder := must(os.MkdirTemp(b.scratch, "episodes"))
	path := filepath.Join(folder, "episodes.csv")
	runLearn(ctx, b.program, slices.Concat(c.args, []string{"--algorithm", "chow-liu", "--episodes", path})...)
	samples, _, err := samplefile.ReadSamples(ctx, path, bytes.NewReader(readFile(path)), samplefile.Meaning{})
	check(err)
	return learningCase{graphWith(c.truth, samples.Names()), samples, path}
}
