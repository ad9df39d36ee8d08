package halt

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortsStopWithinABoundOfComparisons(t *testing.T) {
	for _, sort := range []func(Signal, []int, func(a, b int) int){Sort[int], SortStable[int]} {
		list := rand.New(rand.NewPCG(1, 1)).Perm(50_000)
		ctx, cancel := context.WithCancel(t.Context())
		comparisons := 0
		err := func() (err error) {
			defer Catch(&err)
			sort(On(ctx), list, func(a, b int) int { comparisons++; cancel(); return a - b })
			return nil
		}()
		if cancel(); !errors.Is(err, context.Canceled) || comparisons > 1<<16 {
			t.Errorf("got %v after %d comparisons", err, comparisons)
		}
		if sort(Never, list, cmp.Compare); !slices.IsSorted(list) {
			t.Error("the list is not sorted")
		}
	}
}

func TestCatchLetsOtherPanicsPass(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "a fault" {
			t.Errorf("got %v", cause)
		}
	}()
	defer Catch(new(error))
	panic("a fault")
}
