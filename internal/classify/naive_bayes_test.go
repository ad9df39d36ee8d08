package classify

import (
	"math"
	"slices"
	"testing"

	"credence/internal/seed"
)

func TestNaiveBayesEqualsScikitLearn(t *testing.T) {
	train, test := goldenSample(t, "train.csv"), goldenSample(t, "test.csv")
	names, expected := readGolden(t, "expected.csv")
	for _, name := range []string{"gnb", "bnb"} {
		c := Named(name)
		for row, got := range scores(t, c, train, test) {
			if want := expected[slices.Index(names, name)][row]; math.Abs(got-want) > 1e-6 {
				t.Errorf("%s, row %d: got %g, want %g", name, row, got, want)
			}
		}
	}
}

func TestNaiveBayesIgnoresAnOffset(t *testing.T) {
	for _, name := range []string{"gnb", "bnb"} {
		c := Named(name)
		s := randomSample(seed.Rand(1), 300)
		want := scores(t, c, s, s)
		for row := range s.attack {
			s.columns[3][row] += 1e9
		}
		for row, got := range scores(t, c, s, s) {
			if math.Abs(got-want[row]) > 1e-4 {
				t.Fatalf("%s, row %d: got %g, want %g", name, row, got, want[row])
			}
		}
	}
}
