package nsga

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
)

// lotz asks for leading ones and trailing zeros (Laumanns, Thiele and Zitzler
// 2004). Its front is the strings of ones followed by zeros.
func lotz(t *testing.T, size, least, most int) Problem {
	seen := map[string]bool{}
	return Problem{size, least, most, func(bits []byte) []float64 {
		if key, ones := string(bits), bytes.Count(bits, []byte{1}); seen[key] || ones < least || ones > most {
			t.Errorf("%v is a repeat or out of bounds", bits)
		} else {
			seen[key] = true
		}
		leading, end := slices.Index(append(slices.Clone(bits), 0), 0), size
		for end > 0 && bits[end-1] == 0 {
			end--
		}
		return []float64{float64(size - leading), float64(end)}
	}}
}

func minimise(t *testing.T, problem Problem, settings Settings) (front []Individual) {
	t.Helper()
	if err := Minimise(t.Context(), problem, settings, func(latest []Individual) { front = latest }); err != nil {
		t.Fatal(err)
	}
	return front
}

func TestFindsTheKnownFrontWithinBounds(t *testing.T) {
	for _, c := range [][3]int{{20, 0, 20}, {20, 4, 9}, {2, 1, 2}, {3, 3, 3}} {
		for seed := range uint64(3) {
			size, least, most := c[0], c[1], c[2]
			var got, want [][]float64
			for _, member := range minimise(t, lotz(t, size, least, most), Settings{Population: 40, Generations: 120, Seed: seed}) {
				got = append(got, member.Objectives)
			}
			for ones := most; ones >= least; ones-- {
				want = append(want, []float64{float64(size - ones), float64(ones)})
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%v, seed %d: got %v", c, seed, got)
			}
		}
	}
}

func TestTheSeedDecidesTheSearch(t *testing.T) {
	run := func(seed uint64) []Individual {
		return minimise(t, lotz(t, 30, 0, 30), Settings{Population: 8, Generations: 4, Seed: seed})
	}
	if first := run(1); !reflect.DeepEqual(first, run(1)) || reflect.DeepEqual(first, run(2)) {
		t.Error("equal seeds differ, or different seeds agree")
	}
}

func TestSurvivorsAreSpreadAlongTheFront(t *testing.T) {
	var population []member
	for _, objectives := range [][]float64{{6, 6}, {1, 9}, {5, 5}, {0, 10}, {10, 0}} {
		population = append(population, member{Individual: Individual{Objectives: objectives}})
	}
	want := []Individual{{nil, []float64{0, 10}}, {nil, []float64{5, 5}}, {nil, []float64{10, 0}}}
	if got := firstFront(survivors(population, 3)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestErrors(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	settings, stop := Settings{Population: 4, Generations: 2}, func([]Individual) { cancel() }
	if err := Minimise(ctx, lotz(t, 9, 0, 9), settings, stop); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gives %v", err)
	}
	if err := Minimise(t.Context(), lotz(t, 9, 5, 4), settings, stop); err == nil {
		t.Error("crossed bounds pass")
	}
}
