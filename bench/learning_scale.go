//go:build linux && bench

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"credence/internal/bayes"
	"credence/internal/ingest"
	"credence/internal/seed"
)

// scaleSuite runs the built command on a large file, as a user would.
func scaleSuite(ctx context.Context, s *session) (report, error) {
	binary, err := s.buildServer(ctx)
	if err != nil {
		return report{}, err
	}
	nodes, rows := sized(s, 2000, 30), sized(s, 100_000, 1000)
	c, err := s.attackCase(tens(nodes), rows, 0, seed.Rand(s.seed, "scale"))
	if err != nil {
		return report{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, binary, "learn", c.file, "--threads", "1")
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return report{}, fmt.Errorf("credence learn: %w", err)
	}
	edges, err := ingest.ReadEdges("the output of credence learn", bytes.NewReader(output))
	if err != nil {
		return report{}, err
	}
	pairs := make([][]string, len(edges))
	for i, edge := range edges {
		pairs[i] = []string{edge.From, edge.To}
	}
	learned, err := graphOf(c.truth.Names, pairs)
	if err != nil {
		return report{}, err
	}
	// Linux counts KiB, and starts a child's peak at its parent's, so a small
	// figure may be too high.
	peak := float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
	return report{
		setting: fmt.Sprintf("%d nodes, %d edges and %d rows.", nodes, len(c.truth.Edges()), rows),
		figures: []figure{
			{name: "Seconds, with reading the file", ours: spentSeconds(command.ProcessState), target: 120},
			{name: "Peak memory, MB", ours: peak, target: 1000},
			{name: "SHD", ours: float64(bayes.Compare(c.truth, learned).SHD)},
		},
	}, nil
}
