package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"credence/internal/experiment"
	"credence/internal/pipelines/fusing"
	"credence/internal/pipelines/learning"
	"credence/internal/tabular"
)

var toy = &experiment.Kind{Name: "toy", Defaults: learning.Score.Defaults, Design: experiment.Design{
	Unit: "unit", Units: []string{"unit"}, Method: "method", Headline: "loss", Lower: []string{"loss"},
	Apart: []experiment.Stratum{{Column: "fault"}},
}}

type toyRow struct {
	Unit   int     `json:"unit" label:"Unit" role:"parameter"`
	Method string  `json:"method" label:"Method" role:"parameter"`
	Fault  string  `json:"fault" label:"Fault" role:"parameter"`
	Loss   float64 `json:"loss" label:"Loss"`
	Time   float64 `json:"seconds" label:"Seconds"`
	Error  string  `json:"error" label:"Error"`
}

func toyRun(seed int, rows ...[]toyRow) Run {
	results := experiment.Results{Frame: tabular.Of(slices.Concat(rows...)).Frame()}
	return Run{Name: "toy", Kind: toy, Spec: fmt.Appendf(nil, `{"seed": %d}`, seed), Results: results}
}

func losses(method, fault string, values ...float64) (rows []toyRow) {
	for unit, loss := range values {
		rows = append(rows, toyRow{Unit: unit, Method: method, Fault: fault, Loss: loss})
	}
	return rows
}

// compared returns a comparison, and how to read its first line of differences.
func compared(t *testing.T, query url.Values, runs ...Run) (Comparison, func(column string) tabular.Cell) {
	t.Helper()
	result, err := Compare(t.Context(), runs, query)
	if err != nil {
		t.Fatal(err)
	}
	table, _ := result.Table("differences")
	return result, func(column string) tabular.Cell { return table.Rows[0][table.Index(column)] }
}

// Student's sleep data, whose intervals are the examples of R's t.test.
var (
	firstDrug  = []float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0}
	secondDrug = []float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}
)

func TestIntervalsAreThoseOfTheSleepData(t *testing.T) {
	first, second := losses("m", "", firstDrug...), losses("m", "", secondDrug...)
	for name, test := range map[string]struct {
		baseline, other Run
		low, high       float64
		verdict         string
	}{
		"paired":         {toyRun(1, second), toyRun(1, first), -2.4598858, -0.7001142, better},
		"another seed":   {toyRun(1, second), toyRun(2, first), -3.3654832, 0.2054832, unclear},
		"another method": {toyRun(1, second), toyRun(1, losses("n", "", firstDrug...)), -2.4598858, -0.7001142, better},
		"more rows of the same units": {
			toyRun(1, second, losses("n", "", secondDrug...)), toyRun(1, first, losses("n", "", firstDrug...)), -2.4598858, -0.7001142, better,
		},
		"faults, failures and unmatched rows": {
			toyRun(1, second, losses("m", "lie", 90, 70), []toyRow{{Unit: 10, Method: "m", Loss: 50}, {Unit: 11, Method: "m", Loss: 50}}),
			toyRun(1, losses("m", "lie", 1, 2), first, losses("n", "", 30),
				[]toyRow{{Unit: 10, Method: "m", Loss: math.NaN()}, {Unit: 11, Method: "m", Error: "failed"}}),
			-2.4598858, -0.7001142, better,
		},
		"a faulty run beside a sound one": {toyRun(1, second), toyRun(1, losses("m", "lie", firstDrug...)), -2.4598858, -0.7001142, incomparable},
	} {
		_, read := compared(t, nil, test.baseline, test.other)
		if off := math.Abs(read("low").Float()-test.low) + math.Abs(read("high").Float()-test.high); !(off < 1e-6) || read("verdict").String() != test.verdict {
			t.Errorf("%s: got %v to %v, %v", name, read("low"), read("high"), read("verdict"))
		}
	}
}

func TestAnyRunsAndSelectionGiveAnAnswer(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	for range 500 {
		var runs []Run
		for range 1 + rng.IntN(4) {
			var rows []toyRow
			for range rng.IntN(6) {
				losses := []float64{0, 1, 2, math.NaN()}
				rows = append(rows, toyRow{rng.IntN(3), pick("m", "n"), pick("", "", "lie"), losses[rng.IntN(4)], math.NaN(), pick("", "", "failed")})
			}
			runs = append(runs, toyRun(rng.IntN(2), rows))
			if rng.IntN(5) == 0 {
				runs[len(runs)-1].Kind = &experiment.Kind{Defaults: toy.Defaults, Name: "other", Design: []experiment.Design{{}, toy.Design}[rng.IntN(2)]}
			}
		}
		query := url.Values{}
		for _, key := range []string{"x", "panels", "rows", "columns", "metric", "baseline", "where.method", "where.fault"} {
			query.Set(key, pick("", "run", "unit", "method", "fault", "seconds", "B", "n", "lie"))
		}
		result, _ := compared(t, query, runs...)
		if text := result.Answer + strings.Join(result.Support, " "); result.Answer == "" || strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
			t.Fatalf("%v: %s", query, text)
		}
	}
}

func TestListsOfFilesAreTheSameDataUnderAnyNamesAndOrder(t *testing.T) {
	kind := *toy
	kind.Fields = []experiment.Field{{Name: "table", Widget: experiment.File}, {Name: "logs", Widget: experiment.Files, List: true}}
	kind.Design.Data, kind.Design.Fixed = []string{"table", "logs"}, []string{"table", "logs"}
	run := func(seed int, logs string, values []float64) Run {
		r := toyRun(seed, losses("m", "", values...))
		r.Kind, r.Spec = &kind, fmt.Appendf(nil, `{"seed": %d, "table": "", "logs": [%s]}`, seed, logs)
		return r
	}
	for logs, want := range map[string]string{`"sha256:bb/y", "sha256:aa/x"`: better, `"sha256:aa/a", "sha256:cc/b"`: incomparable} {
		_, read := compared(t, nil, run(1, `"sha256:aa/a", "sha256:bb/b"`, secondDrug), run(2, logs, firstDrug))
		if got := read("verdict").String(); got != want {
			t.Errorf("%s: got %s, want %s", logs, got, want)
		}
	}
}

func TestAnswerNamesTheRunThatClearlyDiffers(t *testing.T) {
	baseline, erratic := toyRun(1, losses("m", "", 5, 5, 5, 5)), toyRun(1, losses("m", "", -20, 20, -10, 10))
	for want, values := range map[string][]float64{"“B: toy” is worse": {7, 7.1, 7.2, 7}, "“B: toy” is better": {4, 4.1, 4.2, 4}} {
		result, _ := compared(t, nil, baseline, toyRun(1, losses("m", "", values...)), erratic)
		if !strings.HasPrefix(result.Answer, want) || !strings.Contains(strings.Join(result.Support, " "), "No clear difference between “C: toy”") {
			t.Errorf("want %s, got %s %s", want, result.Answer, result.Support)
		}
	}
}

func TestUnpairedRunsUseAllTheirRepeats(t *testing.T) {
	result, read := compared(t, nil, toyRun(1, losses("m", "", firstDrug[:3]...)), toyRun(7, losses("m", "", secondDrug...)))
	if read("units").Float() != 13 || math.Abs(read("mean").Float()-2.33) > 1e-9 || len(result.Warnings) != 1 {
		t.Errorf("got a mean of %v over %v units, and %q", read("mean"), read("units"), result.Warnings)
	}
}

func TestFieldsThatChangeTheDataMakeRunsIncomparable(t *testing.T) {
	const lie = `"faults": ["lie"], `
	for _, test := range []struct {
		kind            *experiment.Kind
		baseline, other string
		unlike          bool
	}{
		{fusing.Evaluation, lie + `"faulty": ["router"]`, lie + `"faulty": ["master"]`, true},
		{fusing.Evaluation, lie + `"fault_from": 0`, lie + `"fault_from": 0.9`, true},
		{fusing.Evaluation, lie + `"fault_to": 1`, lie + `"fault_to": 0.1`, true},
		{fusing.Evaluation, lie + `"faulty": ["router", "master"]`, lie + `"faulty": ["master", "router"]`, false},
		{fusing.Evaluation, `"trees": 10`, lie + `"faulty": ["master"]`, false},
		{learning.Sweep, `"repeats": 5`, `"data": "samples"`, false},
		{learning.Sweep, `"repeats": 5`, `"data": "pivots"`, true},
	} {
		kind := *test.kind
		kind.Draw = nil
		run := func(fields string) Run {
			r := toyRun(1, losses("m", "", firstDrug...))
			r.Kind, r.Spec = &kind, []byte("{"+fields+"}")
			return r
		}
		result, read := compared(t, nil, run(test.baseline), run(test.other))
		if (read("verdict").String() == incomparable) != test.unlike || strings.Contains(result.Answer, incomparable) != test.unlike {
			t.Errorf("%s against %s: %s", test.other, test.baseline, result.Answer)
		}
	}
}

func TestAnAlarmBudgetStoredAsTextPairsWithANumber(t *testing.T) {
	run := func(budget tabular.Cell, f1 ...float64) Run {
		type row struct {
			Scenario int          `json:"scenario" label:"Scenario" role:"parameter"`
			Budget   tabular.Cell `json:"alarm_budget" label:"Budget" role:"parameter"`
			F1       float64      `json:"f1" label:"F1"`
			Rule     string       `json:"rule" label:"Rule" role:"parameter"`
			Recall   float64      `json:"recall" label:"Recall"`
		}
		var rows []row
		for scenario, value := range f1 {
			rows = append(rows, row{scenario, budget, value, "dempster", value})
		}
		return Run{Name: "run", Kind: fusing.Evaluation, Spec: []byte(`{}`), Results: experiment.Results{Frame: tabular.Of(rows).Frame()}}
	}
	want, _ := compared(t, nil, run(tabular.Number(0.5), firstDrug...), run(tabular.Number(0.5), secondDrug...))
	got, _ := compared(t, nil, run(tabular.Text("0.5"), firstDrug...), run(tabular.Number(0.5), secondDrug...))
	wanted, _ := want.Table("differences")
	found, _ := got.Table("differences")
	if got.Answer != want.Answer || len(got.Sections) != len(want.Sections) || !reflect.DeepEqual(found.Table, wanted.Table) {
		t.Errorf("got %q with %v, want %q with %v", got.Answer, found.Table, want.Answer, wanted.Table)
	}
}
