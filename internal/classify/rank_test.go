package classify

import (
	"math"
	"slices"
	"testing"

	"credence/internal/lists"
	"credence/internal/seed"
)

func TestRankEqualsSorting(t *testing.T) {
	random := seed.Rand(1)
	special := []float64{0, math.Copysign(0, -1), math.MaxFloat64, -math.MaxFloat64, 5e-324, -5e-324}
	for rows := range 300 {
		values := make([]float64, rows)
		for i := range values {
			kinds := []float64{float64(random.IntN(9) - 4), random.NormFloat64(), special[random.IntN(len(special))]}
			values[i] = kinds[random.IntN(1+rows%3)]
		}
		got := rank(values)
		if want := slices.Compact(slices.Sorted(slices.Values(values))); !slices.Equal(got.levels, want) {
			t.Fatalf("the levels are %v, want %v", got.levels, want)
		}
		for row, r := range got.ranks {
			if got.levels[r] != values[row] {
				t.Fatalf("%g has the rank of %g", values[row], got.levels[r])
			}
		}
	}
}

func TestSmallestComeFirst(t *testing.T) {
	random := seed.Rand(1, "smallest")
	for range 500 {
		keys := noisySample(random, 1+random.IntN(60), 1, []float64{0.4, 1e9}[random.IntN(2)]).columns[0]
		indices, n := FirstRows(len(keys)), random.IntN(len(keys)+1)
		moveSmallestFirst(indices, keys, n)
		got := lists.At(keys, indices)
		if slices.Sort(got[:n]); !slices.Equal(got[:n], slices.Sorted(slices.Values(keys))[:n]) || len(lists.Distinct(indices)) != len(keys) {
			t.Fatalf("the first %d of %v are not the smallest", n, got)
		}
	}
}
