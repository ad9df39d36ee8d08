package pipelines

import (
	"slices"
	"strings"
	"testing"

	"credence/internal/experiment"
	"credence/internal/refusal"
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

func TestTypedNumbersAreReadAsMeantOrQuestioned(t *testing.T) {
	const question = "one number or two"
	for _, test := range []struct{ kind, field, typed, want string }{
		{"learning-sweep", "samples", "1.000", "1000"},
		{"learning-sweep", "samples", "1.000, 2.500; 1'000'000 10\u202f500", "1000, 2500, 1000000, 10500"},
		{"learning-sweep", "samples", "10 500", question},
		{"learning-sweep", "samples", "50, 1,500", question},
		{"learning-sweep", "samples", "100,000", question},
		{"learning-sweep", "samples", "10, 500", "10, 500"},
		{"learning-sweep", "samples", "100,200,500 1000", "100, 200, 500, 1000"},
		{"learning-sweep", "nodes", "5,10 100 200", "5, 10, 100, 200"},
		{"learning-sweep", "nodes", "10 000", question},
		{"learning-sweep", "mcmc_steps", "10 500", "10500"},
		{"learning-sweep", "seed", "1,000", "1000"},
		{"learning-sweep", "or_share", "1.000", "1"},
		{"learning-sweep", "false_alerts", "0,0.1,0.125 0.25", "0, 0.1, 0.125, 0.25"},
		{"fusion", "false_alarms_per_hour", "0,5", question},
		{"fusion", "windows", "1,5 s", question},
		{"fusion", "windows", "1m 30s", question},
		{"fusion", "windows", "5 s,30s 1m", "5s, 30s, 1m"},
	} {
		kind, _ := Find(test.kind)
		form := experiment.FormOf(kind.Defaults())
		form.Set(test.field, test.typed)
		spec, err := kind.FromForm(form)
		if err != nil && (test.want != question || !strings.Contains(err.Error(), question)) {
			t.Errorf("%s %q: %v", test.field, test.typed, err)
		} else if err == nil && experiment.FormOf(spec).Get(test.field) != test.want {
			t.Errorf("%s %q gave %v, want %s", test.field, test.typed, experiment.FormOf(spec)[test.field], test.want)
		}
	}
	spec, err := Restore([]byte(`{"kind": "learning-sweep", "samples": 1.000}`))
	if got := encode(t, spec, err); !strings.Contains(got, `"samples":[1]`) {
		t.Errorf("a JSON number changed its meaning: %s", got)
	}
}

func TestProblemsNameAFieldAsTheirReaderKnowsIt(t *testing.T) {
	_, unreadable := Restore([]byte(`{"kind": "learning-sweep", "false_alerts": 2}`))
	spec, _ := Restore([]byte(`{"kind": "learning-sweep", "clusters": 1000, "nodes": 5000}`))
	_, unplannable := spec.Plan(t.Context(), experiment.Env{})
	for names, err := range map[[2]string]error{{"false_alerts: ", "False-alert rate: "}: unreadable, {"nodes: ", "Nodes per cluster: "}: unplannable} {
		problems := refusal.All(err)
		if !strings.HasPrefix(problems.Error(), names[0]) || !strings.HasPrefix(problems.ForPage(), names[1]) {
			t.Errorf("got %q and %q, want %q", problems.Error(), problems.ForPage(), names)
		}
	}
}

func FuzzSpec(f *testing.F) {
	f.Add(`{"kind": "learning-sweep", "seed": [1, 2], "alpha": [0.01, 0.2], "learners": ["pc", "mine"], "mine.least": [0.1, "a b"]}`)
	f.Add(`{"kind": "fusion", "windows": ["15s", "1m"], "trees": [3, 9], "choose": true}`)
	f.Add(`{"kind": "triage", "simulated": true, "false_alarms_per_day": 0.5}`)
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := Parse(strings.NewReader(text))
		if err != nil {
			return
		}
		stored := encode(t, spec, nil)
		if again, err := Restore([]byte(stored)); encode(t, again, err) != stored {
			t.Errorf("%s does not survive storage", stored)
		}
	})
}
