package samplefile

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"credence/internal/bayes"
)

// readColumn reads one column, whose cells come in a shuffled order.
func readColumn(t *testing.T, rows int, cell func(i int) string, meaning Meaning) (*bayes.Samples, []string, []int) {
	t.Helper()
	file, order := "load,a\n", rand.New(rand.NewPCG(1, 2)).Perm(rows)
	for _, i := range order {
		file += cell(i) + ",1\n"
	}
	samples, notes, err := ReadSamples(t.Context(), "f", strings.NewReader(file), meaning)
	if err != nil {
		t.Fatal(err)
	}
	return samples, notes, order
}

func TestContinuousColumnsAreCut(t *testing.T) {
	halves := func(i int) string { return fmt.Sprint(float64(i) / 2) }
	for want, c := range map[string]struct {
		rows, bins int
		cell       func(i int) string
	}{
		"up to 1 (3); over 1 to 2.5 (3); over 2.5 (3)":                 {9, 0, halves},
		"up to 149.5 (300); over 149.5 (300)":                          {600, 2, halves},
		"up to 1299 (300); over 1299 to 1599 (300); over 1599 (300)":   {900, 0, func(i int) string { return fmt.Sprint(1000 + i) }},
		"up to 0 (800); over 0 to 50 (100); over 50 (100)":             {1000, 0, func(i int) string { return halves(max(0, i-799)) }},
		"up to -50.5 (100); over -50.5 to -0.5 (100); over -0.5 (800)": {1000, 0, func(i int) string { return halves(min(0, i-200)) }},
		"up to -0.5 (100); over -0.5 to 0 (800); over 0 (100)":         {1000, 0, func(i int) string { return halves(min(0, i-100) + max(0, i-899)) }},
		"up to 74.5 (150); over 74.5 (150)":                            {900, 2, func(i int) string { return []string{halves(i), "", "None"}[i/300] }},
	} {
		_, notes, _ := readColumn(t, c.rows, c.cell, Meaning{Bins: c.bins})
		if got := strings.ReplaceAll(strings.Join(notes, " "), " of the rows", ""); !strings.Contains(got, `"load" into: `+want+".") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestEachRowLiesInItsNamedState(t *testing.T) {
	// Whole numbers that repeat first crowd the column, and fractions then fill it.
	value := func(i int) float64 { return float64(1000+i/4) + float64(i%50/49)/2 }
	samples, _, order := readColumn(t, 2000, func(i int) string { return fmt.Sprint(value(i)) }, Meaning{Bins: 20})
	for row, i := range order {
		low, high, state := 0.0, 1e9, samples.Cell(row, 0)
		_, _ = fmt.Sscanf(state, "up to %g", &high)
		_, _ = fmt.Sscanf(state, "over %g to %g", &low, &high)
		if state == "" || value(i) <= low || value(i) > high || len(samples.States(0)) != 20 {
			t.Fatalf("%v is %q of %q", value(i), state, samples.States(0))
		}
	}
}

func TestCutThatMeansCompromisedIsStillTold(t *testing.T) {
	samples, notes, _ := readColumn(t, 9, func(i int) string { return fmt.Sprint(i, ".5") }, Meaning{Compromised: []string{"over 6"}})
	if told := strings.Join(HiddenCuts(samples, notes), " "); !strings.Contains(told, "over 3 to 6") || !strings.Contains(told, `"over 6" means compromised`) {
		t.Errorf("states %q, told %q", samples.States(0), told)
	}
}
