// Package parallel shares numbered items of work among threads.
package parallel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"credence/internal/halt"
)

// Each calls work for the items 0 to n-1 on up to so many threads, or for 0 on one
// per core. Each thread hires a worker of its own. It starts no item after ctx ends,
// and then returns its error. An item may check a halt.Signal of ctx. Its outcome must
// not depend on the other items.
func Each[W any](ctx context.Context, threads, n int, hire func() W, work func(worker W, item int)) error {
	var next atomic.Int64
	drain := func() {
		defer halt.Catch(new(error)) // Each returns the context's error itself.
		worker := hire()
		for item := int(next.Add(1)) - 1; item < n && ctx.Err() == nil; item = int(next.Add(1)) - 1 {
			work(worker, item)
		}
	}
	cores := runtime.GOMAXPROCS(0)
	var others sync.WaitGroup
	var fault atomic.Pointer[string]
	for range min(n, cores, cmp.Or(threads, cores)) - 1 {
		others.Go(func() {
			// A panic here would end the process; the caller's may be recovered.
			defer func() {
				if cause := recover(); cause != nil {
					fault.Store(new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
				}
			}()
			drain()
		})
	}
	drain()
	others.Wait()
	if cause := fault.Load(); cause != nil {
		panic(*cause)
	}
	return ctx.Err()
}
