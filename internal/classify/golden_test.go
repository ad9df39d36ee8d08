package classify

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"credence/internal/sharedtest"
)

func readGolden(t *testing.T, name string) (header []string, columns [][]float64) {
	t.Helper()
	header, records := sharedtest.CSV(t, "golden", "classifiers", name)
	columns = make([][]float64, len(header))
	for _, record := range records {
		for i, cell := range record {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				t.Fatal(err)
			}
			columns[i] = append(columns[i], value)
		}
	}
	return header, columns
}

func goldenSample(t *testing.T, name string) sample {
	_, columns := readGolden(t, name)
	s := sample{columns: columns[:len(columns)-1]}
	for _, target := range columns[len(columns)-1] {
		s.attack = append(s.attack, target == 1)
	}
	return s
}

func TestAccuracyMatchesScikitLearn(t *testing.T) {
	train, test := goldenSample(t, "train.csv"), goldenSample(t, "test.csv")
	names, expected := readGolden(t, "expected.csv")
	for _, name := range []string{"svc", "knn", "dt", "rf", "gnb", "bnb", "mlp"} {
		c := Named(name)
		got := accuracy(scores(t, c, train, test), test.attack)
		want := accuracy(expected[slices.Index(names, c.Name)], test.attack)
		t.Logf("%s: accuracy %.3f, scikit-learn %.3f", c.Name, got, want)
		if math.Abs(got-want) > 0.03 {
			t.Errorf("%s is more than 0.03 from scikit-learn", c.Name)
		}
	}
}
