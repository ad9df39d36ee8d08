package omission

import (
	"slices"
	"testing"
)

func TestOmissionsAreJoinedWordedAndFoundAgain(t *testing.T) {
	var list List
	list.Add(Of("column", "a", "text").In("plant.csv"))
	list.Add(Of("line", "2", "it has no time."))
	list.Add(Of("column", "b", "text").In("plant.csv"))
	list.Add(Omission{What: "row", Count: 3, Why: "no score"})
	list.Add(Omission{What: "row", Count: 1, Why: "no score"})
	want := []string{"Left out 2 columns (a, b) of plant.csv: text.", "Left out line 2: it has no time.", "Left out 4 rows: no score."}
	if got := list.Notes(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	omissions, others := Split([]string{"Times are taken as UTC.", want[0], "a.log: " + want[1]})
	if len(omissions) != 2 || !slices.Equal(others, []string{"Times are taken as UTC."}) {
		t.Errorf("got %q and %q", omissions, others)
	}
}
