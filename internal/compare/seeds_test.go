package compare

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"credence/internal/experiment"
	"credence/internal/pipelines"
)

// swept runs a sweep of three small graphs.
func swept(t *testing.T, fields string) Run {
	t.Helper()
	text := `{"kind": "learning-sweep", "nodes": [4], "max_parents": [2], "samples": [200], "repeats": 3, ` + fields + `}`
	spec, err := pipelines.Parse(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := spec.Plan(t.Context(), experiment.Env{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	outcomes, err := experiment.RunHere(t.Context(), spec, plan, experiment.Env{Threads: 1}, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return Run{Kind: spec.Kind(), Spec: []byte(text), Results: experiment.ResultsOf(spec.Kind(), outcomes)}
}

func TestListedSeedsPairWithTheirLike(t *testing.T) {
	both := swept(t, `"learners": ["k2"], "seed": [1, 2]`)
	for seeds, want := range map[string]string{"2": "3 paired", "[2, 1]": "6 paired", "[2, 3]": "3 paired", "3": "9 unpaired", "[3, 4]": "12 unpaired"} {
		_, read := compared(t, nil, both, swept(t, `"learners": ["k2"], "seed": `+seeds))
		got := fmt.Sprintf("%s %s", read("units"), read("pairing"))
		if got != want || read("pairing").String() == "paired" && read("verdict").String() != same {
			t.Errorf("against %s: got %s and %s, want %s", seeds, got, read("verdict"), want)
		}
	}
}

func TestALoneLearnerIsHeldAgainstTheChosenOne(t *testing.T) {
	lone := swept(t, `"learners": ["chow-liu"]`)
	_, got := compared(t, url.Values{"where.learner": {"k2"}}, swept(t, `"learners": ["k2", "pc"]`), lone)
	_, want := compared(t, nil, swept(t, `"learners": ["k2"]`), lone)
	if got("units").Float() != 3 || got("difference") != want("difference") {
		t.Errorf("the difference is %s over %s graphs, want %s over 3", got("difference"), got("units"), want("difference"))
	}
}

func TestOwnSettingsThatDifferAreShown(t *testing.T) {
	a, b := toyRun(1, losses("m", "", firstDrug...)), toyRun(1, losses("m", "", secondDrug...))
	a.Spec, b.Spec = []byte(`{"mine.least": 0.1}`), []byte(`{"mine.least": 0.8}`)
	result, _ := compared(t, nil, a, b)
	table, _ := result.Table("specs")
	if len(table.Rows) != 1 || !strings.Contains(strings.Join(result.Support, " "), "mine.least (0.8 against 0.1)") {
		t.Errorf("the specs differ in %v, and the answer says %q", table.Rows, result.Support)
	}
}
