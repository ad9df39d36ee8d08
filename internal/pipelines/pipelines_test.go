package pipelines

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"credence/internal/pipelines/experiment"
	"credence/internal/tabular"
)

func encode(t *testing.T, spec experiment.Spec, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := spec.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestSpecsSurviveStorageAndForms(t *testing.T) {
	var specs []experiment.Spec
	for _, kind := range Kinds {
		specs = append(specs, kind.Defaults())
	}
	for _, preset := range Presets {
		spec, err := preset.Spec()
		if err != nil {
			t.Fatalf("%s: %v", preset.ID, err)
		}
		specs = append(specs, spec)
	}
	for _, spec := range specs {
		want := encode(t, spec, nil)
		restored, err := Restore([]byte(experiment.Indent([]byte(want))))
		if got := encode(t, restored, err); got != want {
			t.Errorf("stored %s, restored %s", want, got)
		}
		submitted, err := spec.Kind().FromForm(experiment.FormOf(spec))
		if got := encode(t, submitted, err); got != want {
			t.Errorf("shown %s, submitted %s", want, got)
		}
	}
}

func TestKindsAreWellFormed(t *testing.T) {
	for _, kind := range Kinds {
		for _, field := range kind.Fields {
			if field.Help == "" {
				t.Errorf("%s.%s has no help", kind.Name, field.Name)
			}
		}
		for i, column := range kind.Columns {
			if (tabular.Table{Columns: kind.Columns}).Index(column.Name) != i {
				t.Errorf("%s has two columns %s", kind.Name, column.Name)
			}
		}
	}
}

func TestSpecsAsPeopleTypeThem(t *testing.T) {
	clean, err := Restore([]byte(`{"kind": "fusion", "rules": ["cautious"], "windows": ["1m"], "seed": 7}`))
	want := encode(t, clean, err)
	typed, err := Restore([]byte("\ufeff{\r\n\"Kind\": \"Fusion\", \"rules\": \"Cautious\", \"windows\": 60, \"seed\": \"7\", \"dataset\": null}"))
	if got := encode(t, typed, err); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	sweep, _ := Find("learning-sweep")
	if _, err := sweep.FromForm(url.Values{"samples": {"1,500"}}); err == nil || !strings.Contains(err.Error(), "one number or two") {
		t.Errorf("1,500 gave %v", err)
	}
}

func TestATrialDoesNotDependOnItsPlaceInTheSweep(t *testing.T) {
	lastRow := func(document string) []tabular.Cell {
		spec, err := Restore([]byte(document))
		if err != nil {
			t.Fatal(err)
		}
		plan, err := spec.Plan(t.Context(), experiment.Env{})
		if err != nil {
			t.Fatal(err)
		}
		row := spec.Run(t.Context(), experiment.Env{}, 1, plan.Trials[len(plan.Trials)-1]).Rows[0]
		return row[:(tabular.Table{Columns: spec.Kind().Columns}).Index("seconds")]
	}
	alone := lastRow(`{"kind": "learning-sweep", "nodes": [9], "learners": ["mcmc"]}`)
	among := lastRow(`{"kind": "learning-sweep", "nodes": [4, 9], "learners": ["pc", "mcmc"]}`)
	if !slices.Equal(alone, among) {
		t.Errorf("%v alone, %v among others", alone, among)
	}
}
