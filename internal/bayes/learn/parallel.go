package learn

import (
	"context"

	"credence/internal/halt"
	"credence/internal/parallel"
)

// each calls work for the items 0 to n-1, on the task's threads, each of which
// has a counter of its own.
func (t *task) each(ctx context.Context, n int, work func(c *counter, item int)) {
	halt.Raise(parallel.Each(ctx, t.Threads, n, func() *counter { return &counter{table: t.table} }, work))
}
