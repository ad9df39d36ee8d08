package memo

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestBudgetDropsTheLeastRecent(t *testing.T) {
	cache := NewWeighed[string](10, 6, func(text string) int { return len(text) })
	for _, step := range []struct {
		key  string
		kept []string
	}{
		{"aa", []string{"aa"}},
		{"bbbb", []string{"aa", "bbbb"}},
		{"aa", []string{"bbbb", "aa"}},
		{"c", []string{"aa", "c"}},
		{"past the budget", []string{"past the budget"}},
		{"d", []string{"d"}},
	} {
		got, err := cache.Get(t.Context(), step.key, func(context.Context) (string, error) { return step.key, nil })
		if kept := cache.values.Keys(); err != nil || got != step.key || !slices.Equal(kept, step.kept) {
			t.Fatalf("%q gives %q, %v and keeps %q, want %q", step.key, got, err, kept, step.kept)
		}
	}
}

func TestWorkStopsWithItsLastCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := New[int, string](1)
		var started, stopped atomic.Int32
		ask := func() context.CancelFunc {
			ctx, leave := context.WithCancel(t.Context())
			go cache.Get(ctx, 1, func(ctx context.Context) (string, error) { //nolint:errcheck // it is cancelled
				started.Add(1)
				<-ctx.Done()
				stopped.Add(1)
				return "cut short", nil
			})
			synctest.Wait()
			return leave
		}
		for wanted, leave := range []context.CancelFunc{ask(), ask()} {
			leave()
			synctest.Wait()
			if started.Load() != 1 || int(stopped.Load()) != wanted {
				t.Fatalf("after %d of 2 callers left, %d computations started and %d stopped", wanted+1, started.Load(), stopped.Load())
			}
		}
		if got, err := cache.Get(t.Context(), 1, func(context.Context) (string, error) { return "whole", nil }); got != "whole" || err != nil {
			t.Errorf("a later caller gets %q, %v", got, err)
		}
	})
}

func TestRestDropsOnlyLargeInputs(t *testing.T) {
	cache := Inputs[int, []byte](1)
	for size, kept := range map[int]int{1: 1, maxIdleBytes: 0} {
		_, err := cache.Get(t.Context(), size, func(context.Context) ([]byte, error) { return make([]byte, size), nil })
		if Rest(); err != nil || cache.values.Len() != kept {
			t.Errorf("of an input of %d bytes, %d are kept: %v", size, cache.values.Len(), err)
		}
	}
}
