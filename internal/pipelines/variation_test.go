package pipelines

import (
	"slices"
	"strings"
	"testing"

	"credence/internal/experiment"
	"credence/internal/lists"
)

// columnsOf runs a spec, and returns a function that gives a column of its fused or learned results.
func columnsOf(t *testing.T, document string) func(name string) []string {
	t.Helper()
	spec, err := Parse(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := spec.Plan(t.Context(), experiment.Env{})
	if err != nil {
		t.Fatal(err)
	}
	outcomes, _ := experiment.RunHere(t.Context(), spec, plan, experiment.Env{Threads: 2}, func() {})
	if _, err := spec.Report(t.Context(), experiment.ResultsOf(spec.Kind(), outcomes), nil); err != nil {
		t.Fatal(err)
	}
	table := experiment.TableOf(spec.Kind(), outcomes)
	return func(name string) []string {
		return lists.Map(outcomes, func(o experiment.Outcome) string { return o.Error + o.Rows[0][table.Index(name)].String() })
	}
}

func TestListsSurviveStorageAndForms(t *testing.T) {
	for _, document := range []string{
		`{"kind": "fusion", "trees": [10, 100], "layers": [[5, 2], [20]], "seed": [18446744073709551615, 2], "split_at_mean": [true, false]}`,
		`{"kind": "learn", "learners": ["PC", "mine"], "score": ["k2", "BIC"], "alpha": [0.01, 0.05], "mine.mode": ["a b", 2], "mine.depth": 3}`,
	} {
		spec, err := Parse(strings.NewReader(document))
		want := encode(t, spec, err)
		restored, err := Restore([]byte(want))
		if got := encode(t, restored, err); got != want || !strings.Contains(want, `"layers":["5x2","20x"]`) && !strings.Contains(want, `"mine.mode":["a b",2]`) {
			t.Errorf("stored %s, restored %s", want, got)
		}
		submitted, err := spec.Kind().FromForm(experiment.FormOf(spec))
		if got := encode(t, submitted, err); got != want {
			t.Errorf("shown %s, submitted %s", want, got)
		}
	}
}

func TestAListedValueGivesWhatItGivesAlone(t *testing.T) {
	for kind, measure := range map[string]string{
		`"learning-sweep", "learners": "pc", "repeats": 1, "nodes": 8, "max_parents": 2, "alpha": `: "f1",
		`"fusion", "classifiers": "dt", "rules": "dempster", "max_depth": `:                         "f1",
	} {
		first, second := "0.4", "0.0001"
		if strings.Contains(kind, "fusion") {
			first, second = "3", "1"
		}
		listed := columnsOf(t, `{"seed": [3, 4], "kind": `+kind+"["+first+", "+second+"]}")
		alone := columnsOf(t, `{"seed": 4, "kind": `+kind+second+"}")(measure)
		if all := listed(measure); len(all) != 4*len(alone) || !slices.Equal(all[3*len(alone):], alone) || slices.Equal(all[2*len(alone):3*len(alone)], alone) {
			t.Errorf("%s gives %v for %v, and alone %v", kind, all, listed("settings"), alone)
		}
	}
}

func TestChoosingAvoidsABadSetting(t *testing.T) {
	for document, want := range map[string]string{
		`{"kind": "learning-sweep", "learners": "tabu", "repeats": 2, "nodes": 10, "max_parents": 4, "parent_limit": [1, 6], "choose": true}`: "parent_limit=6",
		`{"kind": "fusion", "classifiers": "mlp", "rules": "dempster", "layers": [1], "iterations": [1, 20], "choose": true}`:                 "iterations=20",
	} {
		column := columnsOf(t, document)
		if right := lists.Where(column("chosen"), func(chosen string) bool { return chosen == want }); 2*len(right) <= len(column("chosen")) {
			t.Errorf("%s chose %v", document, column("chosen"))
		}
	}
}
