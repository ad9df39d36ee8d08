package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestEachItemIsDoneOnceByAWorkerOfItsThread(t *testing.T) {
	for _, c := range []struct{ threads, items int }{{0, 500}, {1, 500}, {2, 500}, {8, 3}, {2, 0}} {
		var hired atomic.Int64
		done := make([]int, c.items)
		err := Each(t.Context(), c.threads, c.items, func() *int { hired.Add(1); return new(int) }, func(own *int, item int) { *own++; done[item]++ })
		if err != nil || !slices.Equal(done, slices.Repeat([]int{1}, c.items)) || c.threads > 0 && int(hired.Load()) > c.threads {
			t.Errorf("%+v: %d workers did %v: %v", c, hired.Load(), done, err)
		}
	}
}

func TestNoItemStartsAfterTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	done := 0
	err := Each(ctx, 1, 10, func() int { return 0 }, func(int, int) { done++; cancel() })
	if done != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d items were done: %v", done, err)
	}
}

func TestAPanicOnAnyThreadReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for faulty := range 2 {
		var cause any
		// Each item waits for the other, so that they are on two threads.
		meet := make(chan struct{})
		func() {
			defer func() { cause = recover() }()
			_ = Each(t.Context(), 2, 2, func() int { return 0 }, func(_, item int) {
				select {
				case meet <- struct{}{}:
				case <-meet:
				}
				if item == faulty {
					panic("broken")
				}
			})
		}()
		if !strings.HasPrefix(fmt.Sprint(cause), "broken") {
			t.Errorf("item %d: recovered %v", faulty, cause)
		}
	}
}
