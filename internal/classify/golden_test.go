package classify

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"credence/internal/sharedtest"
)

func readGolden(t *testing.T, name string) (header []string, columns [][]float64) {
	t.Helper()
	file, err := os.Open(sharedtest.Path(t, "golden", "classifiers", name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	columns = make([][]float64, len(records[0]))
	for _, record := range records[1:] {
		for i, cell := range record {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				t.Fatal(err)
			}
			columns[i] = append(columns[i], value)
		}
	}
	return records[0], columns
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
	for _, c := range Classifiers() {
		got := accuracy(scores(t, c, train, test), test.attack)
		want := accuracy(expected[slices.Index(names, c.Name)], test.attack)
		t.Logf("%s: accuracy %.3f, scikit-learn %.3f", c.Name, got, want)
		if math.Abs(got-want) > 0.03 {
			t.Errorf("%s is more than 0.03 from scikit-learn", c.Name)
		}
	}
}
