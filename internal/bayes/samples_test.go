package bayes

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"credence/internal/seed"
)

func TestBuilderKeepsEveryCell(t *testing.T) {
	values := []string{"1", "", "0", "high", "10", "é"}
	rng, b := seed.Rand(1), NewSamplesBuilder([]string{"a", "b", "c"})
	var rows [][]string
	var snapshots []*Samples
	for r := range 200 {
		snapshots = append(snapshots, b.Samples())
		// The last column meets new states late.
		rows = append(rows, []string{values[rng.IntN(3)], values[rng.IntN(6)], values[rng.IntN(1+r/40)]})
		if err := b.Add(rows[r]); err != nil {
			t.Fatal(err)
		}
	}
	for n, s := range snapshots {
		if s.Rows() != n {
			t.Fatalf("%d rows, want %d", s.Rows(), n)
		}
		for r, row := range rows[:n] {
			if got := []string{s.Cell(r, 0), s.Cell(r, 1), s.Cell(r, 2)}; !slices.Equal(got, row) {
				t.Fatalf("row %d of %d is %q, want %q", r, n, got, row)
			}
		}
	}
	if got := b.Samples().States(0); !slices.Equal(got, []string{"0", "1"}) {
		t.Errorf("states %q, want 0 and 1", got)
	}
}

func TestBuilderRefusesBadRowsWithoutATrace(t *testing.T) {
	b := NewSamplesBuilder([]string{"flag", "id"})
	for i := range MaxStates {
		if err := b.Add([]string{"0", strconv.Itoa(i)}); err != nil {
			t.Fatal(err)
		}
	}
	if err, ok := errors.AsType[*TooManyStatesError](b.Add([]string{"1", "more"})); !ok || err.Column != "id" {
		t.Errorf("error %v, want one about the column id", err)
	}
	if b.Add([]string{"1"}) == nil {
		t.Error("a short row was accepted")
	}
	if s := b.Samples(); s.Rows() != MaxStates || len(s.States(0)) != 1 {
		t.Errorf("%d rows and the states %q remain", s.Rows(), s.States(0))
	}
}
