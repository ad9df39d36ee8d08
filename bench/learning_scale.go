//go:build linux && bench

package main

import (
	"context"
	"fmt"

	"credence/internal/seed"
)

// scaleSuite runs the built command on a large file, as a user would.
func scaleSuite(ctx context.Context, s *session) report {
	binary := s.buildServer(ctx)
	nodes, rows := sized(s, 2000, 30), sized(s, 100_000, 1000)
	c := s.attackCase(tens(nodes), rows, 0, seed.Rand(s.seed, "scale"))
	learned := runLearn(ctx, binary, c.file, "--threads", "1")
	return report{
		setting: fmt.Sprintf("%d nodes, %d edges and %d rows.", nodes, len(c.truth.Edges()), rows),
		figures: []figure{
			{name: "Seconds, with reading the file", ours: spentSeconds(learned.process), target: 120},
			{name: "Peak memory, MB", ours: peakMB(learned.process), target: 1000},
			{name: "SHD", ours: float64(learned.against(c.truth).SHD)},
		},
	}
}
