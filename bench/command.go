//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// onOneThread runs a command to its end.
func onOneThread(command *exec.Cmd) *os.ProcessState {
	var messages bytes.Buffer
	command.Stderr, command.Env = &messages, append(os.Environ(), "GOMAXPROCS=1")
	if err := command.Run(); err != nil {
		failf("%s: %w\n%s", command.Path, err, &messages)
	}
	return command.ProcessState
}

// edge is a row of a table of edges. A number that the row lacks is 0.
type edge struct {
	from, to                            string
	confidence, causeFirst, effectFirst float64
}

// learning is the outcome of one `credence learn`.
type learning struct {
	edges   []edge
	process *os.ProcessState
	elapsed time.Duration
}

// runLearn runs the built command, as a user would.
func runLearn(ctx context.Context, program string, args ...string) learning {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, append([]string{"learn"}, args...)...)
	var messages bytes.Buffer
	command.Stderr = &messages
	started := time.Now()
	output, err := command.Output()
	elapsed := time.Since(started)
	if err != nil {
		failf("credence learn %s: %w\n%s", args, err, bytes.TrimSpace(messages.Bytes()))
	}
	return learning{readEdges(output), command.ProcessState, elapsed}
}

// readEdges reads a table whose first columns are from and to.
func readEdges(table []byte) []edge {
	rows := must(csv.NewReader(bytes.NewReader(table)).ReadAll())
	if len(rows) == 0 || slices.Index(rows[0], "from") != 0 || slices.Index(rows[0], "to") != 1 {
		failf("a table of edges must start with the columns from and to")
	}
	edges := make([]edge, len(rows)-1)
	for i, row := range rows[1:] {
		e := &edges[i]
		e.from, e.to = row[0], row[1]
		for name, number := range map[string]*float64{"confidence": &e.confidence, "cause_first": &e.causeFirst, "effect_first": &e.effectFirst} {
			if column := slices.Index(rows[0], name); column >= 0 && row[column] != "" {
				*number = parseNumber(row[column])
			}
		}
	}
	return edges
}

// graphWith returns the graph of some edges, over their ends and the given nodes.
func graphWith(edges []edge, nodes []string) *bayes.Graph {
	names := slices.Clone(nodes)
	for _, e := range edges {
		names = append(names, e.from, e.to)
	}
	slices.Sort(names)
	return graphOf(slices.Compact(names), lists.Map(edges, func(e edge) []string { return []string{e.from, e.to} }))
}

// against measures the edges. One at a node that the truth lacks is extra.
func (l learning) against(truth *bayes.Graph) bayes.Distance {
	learned := graphWith(l.edges, truth.Names)
	return bayes.Compare(truth.Over(learned.Names), learned)
}

// peakMB returns the most memory that an ended process held. Linux counts KiB,
// and starts a child's peak at its parent's, so a small figure may be too high.
func peakMB(process *os.ProcessState) float64 {
	return float64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// resetPeak takes a folder under /proc. See proc_pid_clear_refs(5).
func resetPeak(process string) { check(os.WriteFile(process+"/clear_refs", []byte("5"), 0)) }
