package report

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"testing"

	"credence/internal/menu"
)

// R's t.test on the sleep data's differences gives 0.7001142 to 2.4598858.
func TestMeanHasStudentsInterval(t *testing.T) {
	got := Mean([]float64{1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4, math.NaN()})
	if math.Abs(got.Low-0.7001142) > 1e-6 || math.Abs(got.High-2.4598858) > 1e-6 || !got.ExcludesZero() {
		t.Errorf("got %+v", got)
	}
	if one := Mean([]float64{3}); one.ExcludesZero() || one.String() != "3" {
		t.Errorf("one value gave %+v", one)
	}
}

func TestLabelsStayTextInDOT(t *testing.T) {
	dot := Graph{Nodes: []Node{{Label: `a"]; x [label="\N &lt;`}}}.DOT()
	if want := `label="a\"]; x\n[label=\"\\N\n&amp;lt;"`; !strings.Contains(dot, want) {
		t.Errorf("want %s in\n%s", want, dot)
	}
}

func TestUnitsAreAveragedInTheOrderOfTheirFirstItems(t *testing.T) {
	items := [][2]float64{{2, 1}, {2, 3}, {5, math.NaN()}, {1, 7}, {2, 5}, {1, 9}, {6, 4}}
	units, means := ByUnit(items, func(item [2]float64) float64 { return item[0] }, func(item [2]float64) float64 { return item[1] })
	if got := fmt.Sprint(units, means); got != "[2 5 1 6] [3 NaN 8 4]" {
		t.Errorf("got %s", got)
	}
}

func TestALongControlOffersItsChoiceItsNeighboursAndBothEnds(t *testing.T) {
	items := make([]int, 100_000)
	for i := range items {
		items[i] = i
	}
	_, control := Choose(url.Values{"n": {"77777"}}, "n", "N", items, 0, menu.Plain)
	for _, want := range []int{0, 77776, 77777, 77778, 99999} {
		if len(control.Options) > MaxOptions || !slices.Contains(control.Options, menu.Plain(want)) {
			t.Errorf("want %d among %d options", want, len(control.Options))
		}
	}
}
