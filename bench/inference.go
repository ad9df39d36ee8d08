//go:build linux && bench

package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/format/netfile"
	"credence/internal/halt"
	"credence/internal/seed"
)

// inferenceSeconds caps pyAgrum's CPU time on one query.
const inferenceSeconds = 45

// inferenceRace is one model, and the speed-up to reach on it.
type inferenceRace struct {
	name   string
	model  *bayes.Model
	target float64
}

func sharedNetwork(name string) string {
	return filepath.Join("..", "shared", "files", "networks", name+".bif.gz")
}

// inferenceSuite times exact inference beside pyAgrum, which reads our exports.
func inferenceSuite(ctx context.Context, s *session) report {
	var races []inferenceRace
	for _, name := range sized(s, []string{"alarm", "hepar2", "andes", "munin1"}, []string{"alarm"}) {
		races = append(races, inferenceRace{name, must(netfile.Open(ctx, sharedNetwork(name))), 2})
	}
	for _, shape := range sized(s, []bayes.Shape{tens(100), tens(300), {Clusters: 10, Nodes: 20, MaxParents: 5}}, []bayes.Shape{tens(20)}) {
		shape.ORShare = bayes.DefaultORShare
		name := fmt.Sprintf("Attack graph of %d×%d nodes, parent limit %d", shape.Clusters, shape.Nodes, shape.MaxParents)
		races = append(races, inferenceRace{name, bayes.Generate(shape, seed.Rand(s.seed, "inference", name)), 10})
	}
	most := sized(s, 4, len(exports))
	result := report{setting: fmt.Sprintf("Means of %d queries on each network, or fewer once pyAgrum has spent 10 s on it.", most), packages: []string{"pyagrum"}}
	difference := figure{name: "Largest difference between posteriors, in millionths", target: 1}
	for _, race := range races {
		speed := figure{name: race.name + ", seconds", peer: "pyAgrum LazyPropagation", speedUp: true, target: race.target}
		queries := 0
		for ; queries < most && speed.theirs < 10; queries++ {
			ours, theirs, gap := race.run(ctx, s, queries)
			speed.ours += ours
			speed.theirs += theirs.seconds
			speed.lowerBound = speed.lowerBound || theirs.stopped
			difference.ours = max(difference.ours, 1e6*gap)
		}
		speed.ours, speed.theirs = speed.ours/float64(queries), speed.theirs/float64(queries)
		result.figures = append(result.figures, speed)
		if speed.lowerBound {
			result.notes = append(result.notes, "On "+race.name+", pyAgrum ran out of time or memory in a query, whose posteriors are not compared.")
		}
	}
	result.figures = append(result.figures, difference)
	return result
}

var exports = []struct {
	file  string
	write func(io.Writer, *bayes.Model) error
}{{"network.bif", netfile.WriteBIF}, {"network.bifxml", netfile.WriteXMLBIF}}

// run answers one query on both sides, and returns the largest gap between them.
func (r inferenceRace) run(ctx context.Context, s *session, query int) (seconds float64, theirs peerCall, gap float64) {
	export := exports[query%len(exports)]
	path := filepath.Join(s.scratch, export.file)
	writeFile(path, func(w io.Writer) { check(export.write(w, r.model)) })
	evidence, texts := r.observe(s, query)
	var ours infer.Posterior
	seconds = timed(steadySeconds, func() { ours = must(must(infer.Compile(r.model)).Posteriors(ctx, evidence)) })
	if !ours.Exact {
		failf("the answer on %s is not exact", r.name)
	}
	theirs = s.peers.run(ctx, inferenceSeconds, "inference.py", append([]string{fmt.Sprint(steadySeconds), path}, texts...)...)[0]
	if theirs.stopped = len(theirs.results) == 0; !theirs.stopped {
		gap = r.largestGap(ours, theirs.results)
	}
	return seconds, theirs, gap
}

// observe reveals one node in twenty of a row drawn from the model.
func (r inferenceRace) observe(s *session, query int) (evidence []infer.Evidence, texts []string) {
	rng := seed.Rand(s.seed, "inference", r.name, fmt.Sprint(query))
	row := r.model.Sample(halt.Never, 1, rng)
	for _, i := range rng.Perm(len(r.model.Nodes))[:(len(r.model.Nodes)+19)/20] {
		node := &r.model.Nodes[i]
		states := node.States
		if node.Gate != bayes.Table {
			states = []string{"0", "1"}
		}
		state := slices.Index(states, row.Cell(0, i))
		evidence, texts = append(evidence, infer.Hard(i, state, len(states))), append(texts, fmt.Sprint(node.Name, "=", state))
	}
	return evidence, texts
}

func (r inferenceRace) largestGap(ours infer.Posterior, theirs [][]string) (gap float64) {
	positions := r.model.Positions()
	for _, fields := range theirs {
		node, known := positions[fields[1]]
		if !known || len(fields[2:]) != len(ours.Marginals[node]) {
			failf("pyAgrum read %q as another node", fields[1])
		}
		delete(positions, fields[1])
		for state, text := range fields[2:] {
			gap = max(gap, math.Abs(parseNumber(text)-ours.Marginals[node][state]))
		}
	}
	if len(positions) > 0 {
		failf("pyAgrum left out %d nodes", len(positions))
	}
	return gap
}
