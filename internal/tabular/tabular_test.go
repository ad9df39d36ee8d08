package tabular

import (
	"encoding/json"
	"fmt"
	"math"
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
	if table.WriteCSV(&csv) != nil || table.WriteLaTeX(&latex, "50%") != nil {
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
