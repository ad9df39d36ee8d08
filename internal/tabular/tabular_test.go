package tabular

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type entry struct {
	Name  string  `json:"name" label:"Name"`
	Value float64 `json:"value" label:"Value_%"`
}

func TestTextStaysTextInExports(t *testing.T) {
	table := Of([]entry{{"=1+1", -2}, {`[\input{x}] & $`, math.NaN()}, {"-1", math.Inf(1)}})
	var csv, latex strings.Builder
	asIs := func(_ string, cell Cell) Cell { return cell }
	if table.Stream().WriteCSV(t.Context(), &csv) != nil || table.Stream().WriteLaTeX(t.Context(), &latex, "50%", asIs) != nil {
		t.Fatal("cannot write")
	}
	if want := "name,value\n'=1+1,-2\n[\\input{x}] & $,\n-1,\n"; csv.String() != want {
		t.Errorf("got %q", csv.String())
	}
	for _, want := range []string{`{[}\textbackslash{}input\{x\}{]} \& \$`, `Value\_\%`, `\caption{50\%}`} {
		if !strings.Contains(latex.String(), want) {
			t.Errorf("want %s in\n%s", want, latex.String())
		}
	}
}

func TestNumbersSortAsNumbersAndBlanksLast(t *testing.T) {
	table := Of([]entry{{"a", 10}, {"b", math.NaN()}, {"c", 9}})
	for descending, want := range map[bool]string{false: "[[c 9] [a 10] [b ]]", true: "[[a 10] [c 9] [b ]]"} {
		if got := fmt.Sprint(table.Sorted(1, descending).Rows); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestASortOnDiskAgreesWithOneInMemory(t *testing.T) {
	cells := rapid.SampledFrom([]Cell{{}, Number(9), Number(10), Number(0.1), Text("9"), Text("a\n")})
	rapid.Check(t, func(rt *rapid.T) {
		table := Table{Rows: rapid.SliceOf(rapid.SliceOfN(cells, 2, 2)).Draw(rt, "rows")}
		selection := Selection{Sorted: true, Descending: rapid.Bool().Draw(rt, "descending")}
		var got [][]Cell
		err := sortOnDisk(table.Stream().Rows(t.Context()), selection.compare, 3, func(row []Cell, _ error) bool {
			got = append(got, row)
			return true
		})
		if want := table.Select(selection).Rows; err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			rt.Fatalf("got %v and %v, want %v", got, err, want)
		}
	})
}

func TestAStreamThatFailsIsNotWrittenAsWhole(t *testing.T) {
	broken := errors.New("broken")
	stream := StreamOf(func(context.Context) iter.Seq2[entry, error] {
		return func(yield func(entry, error) bool) { _ = yield(entry{"a", 1}, nil) && yield(entry{}, broken) }
	})
	for _, selection := range []Selection{{}, {Sorted: true}, {Filters: []Filter{{0, "b"}}}} {
		if err := stream.Select(selection).WriteCSV(t.Context(), io.Discard); !errors.Is(err, broken) {
			t.Errorf("%+v gives %v", selection, err)
		}
	}
}

func TestCellsSurviveJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := [2]Cell{Number(rapid.Float64().Draw(t, "number")), Text(rapid.String().Draw(t, "text"))}
		var after [2]Cell
		encoded, err := json.Marshal(before)
		if err != nil || json.Unmarshal(encoded, &after) != nil || before != after {
			t.Fatalf("%v became %v by %s: %v", before, after, encoded, err)
		}
	})
}
