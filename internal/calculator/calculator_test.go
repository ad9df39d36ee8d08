package calculator

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

func TestSpellingsGiveOneResult(t *testing.T) {
	want, err := Report(Input{"a, b, c", "a: 0.5, b|c: 0.25\nb: 0.5"})
	if err != nil {
		t.Fatal(err)
	}
	for _, in := range []Input{
		{"a b c", "\r\n A = .5 ; C | B = 25 %,\r\n;;\r\nb 0.5\r\n"},
		{"{a; b; c}", "a: 0,5, {b, c}: 0,25, *: 0,25\nSource 2: b: 1, Discount: 50%"},
		{"a,b,c,", "Source 1: a 0.5,b|c:2.5e-1\ndiscount: 0.5, b:\t1"},
	} {
		if got, err := Report(in); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %v, %v", in, got, err)
		}
	}
}

func TestProblemsNameTheLineAndTheCause(t *testing.T) {
	for in, want := range map[Input]string{
		{"a", "a: 1"}:                               "name 2 to 8",
		{"a b c d e f g h i", "a: 1"}:               "not 9",
		{"a, A", "a: 1"}:                            "named twice",
		{"a, discount", "a: 1"}:                     "cannot name",
		{"a, b", " "}:                               "Give each source a line",
		{"a, b", "a: 1\n\nc: 1"}:                    `Line 3: "c" is not among`,
		{"a, b", "a: 0.7, b: 0.4"}:                  "Line 1: the masses sum to 1.1",
		{"a, b", "a: 60"}:                           "between 0 and 1",
		{"a, b", "a: NaN"}:                          "between 0 and 1",
		{"a, b", "a: high"}:                         "not a number",
		{"a, b", "a"}:                               "needs a hypothesis",
		{"a, b", ": 1"}:                             "no hypothesis",
		{"a, b", "a: 0.1 b: 0.2"}:                   "comma missing",
		{"a, b", "a: 0.1, A: 0.2"}:                  "two masses",
		{"a, b", "a: 1, discount: 0, discount: 1"}:  "more than one discount",
		{"a, b", strings.Repeat("a: 0.1\n", 5_000)}: "Line 101: the calculator takes at most 100",
	} {
		_, err := Report(in)
		if reason, _ := refusal.Reason(err); !strings.Contains(reason, want) {
			t.Errorf("%.40q gives %v, want %q", in, err, want)
		}
	}
}

func TestExamples(t *testing.T) {
	// The first hypothesis's mass, worked out from each rule's definition.
	wants := map[string]struct {
		rule string
		mass float64
	}{
		"lying":      {"conjunctive", 0.01 * (0.9*0.9 - 0.1*0.2)},
		"discounted": {"yager", 0.505 * (0.9*0.9 - 0.1*0.2)},
		"zadeh":      {"pcr6", 0.99*0.99/2 + 0.99*0.99*0.01},
		"sets":       {"dempster", 0.45 / 0.95},
		"conflict":   {"murphy", 0.5},
	}
	for _, example := range Examples {
		page, err := Report(InputOf(example.Query()))
		if err != nil {
			t.Fatal(err)
		}
		table, _ := page.Table("masses")
		want := wants[example.ID]
		got := rowNamed(table, split(example.Hypotheses, ",")[0])[table.Index(want.rule)].Float()
		if !(math.Abs(got-want.mass) < 1e-12) {
			t.Errorf("%s: %s gives %g, want %g", example.ID, want.rule, got, want.mass)
		}
	}
}

func TestRoundingDoesNotHideTotalConflict(t *testing.T) {
	page, err := Report(Input{"a, b, c", "a: 0.7, b: 0.2, a|b: 0.1\nc: 1"})
	if err != nil {
		t.Fatal(err)
	}
	table, _ := page.Table("decisions")
	if note := rowNamed(table, "Dempster")[table.Index("note")].String(); !strings.Contains(note, "total conflict") {
		t.Errorf("Dempster's note is %q", note)
	}
}

func TestConjunctiveRuleShowsItsConflict(t *testing.T) {
	for sources, want := range map[string]string{
		"a: 0.99, c: 0.01\nb: 0.99, c: 0.01": "0.9999", "a: 0.9999, c: 0.0001\nb: 0.999, c: 0.001": "0.9999999", "a: 1\nb: 1": "1.000",
	} {
		page, err := Report(Input{"a, b, c", sources})
		if err != nil {
			t.Fatal(err)
		}
		for id, at := range map[string][2]string{"masses": {"empty set (conflict)", "conjunctive"}, "decisions": {"Conjunctive", "conflict_kept"}} {
			table, _ := page.Table(id)
			column := table.Index(at[1])
			if got := (tabular.Profile{}).Formatter(table.Columns[column])(rowNamed(table, at[0])[column]); got != want {
				t.Errorf("%q: the %s show %s, want %s", sources, id, got, want)
			}
		}
	}
}

func rowNamed(table report.Table, first string) []tabular.Cell {
	return table.Select(tabular.Selection{Filters: []tabular.Filter{{Value: first}}}).Rows[0]
}
