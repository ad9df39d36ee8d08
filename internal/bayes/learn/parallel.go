package learn

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// each calls work for the items 0 to n-1, on the task's threads, each of which
// has a counter of its own. It starts no item after ctx ends, and then returns
// its error. An item's outcome must not depend on the other items.
func (t *task) each(ctx context.Context, n int, work func(c *counter, item int)) error {
	var next atomic.Int64
	drain := func() {
		c := &counter{table: t.table}
		for item := int(next.Add(1)) - 1; item < n && ctx.Err() == nil; item = int(next.Add(1)) - 1 {
			work(c, item)
		}
	}
	cores := runtime.GOMAXPROCS(0)
	var others sync.WaitGroup
	for range min(n, cores, cmp.Or(t.Threads, cores)) - 1 {
		others.Go(drain)
	}
	drain()
	others.Wait()
	return ctx.Err()
}
