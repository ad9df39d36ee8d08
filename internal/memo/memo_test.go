package memo

import (
	"context"
	"slices"
	"testing"
)

func TestBudgetDropsTheLeastRecent(t *testing.T) {
	cache := NewWeighed(10, 6, func(text string) int { return len(text) })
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
