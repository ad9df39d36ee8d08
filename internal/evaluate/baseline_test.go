package evaluate

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"credence/internal/detect"
	"credence/internal/format/testbedfile"
	"credence/internal/fusion"
	"credence/internal/sharedtest"
	"credence/internal/testbed"
)

func openMitM(t *testing.T, input testbed.Input) *testbed.Dataset {
	t.Helper()
	dataset, err := testbedfile.Open(t.Context(), sharedtest.Path(t, "mitm"), testbedfile.Options{Input: input})
	if err != nil {
		t.Fatal(err)
	}
	return dataset
}

// evaluate returns the counts over all scorable scenarios, by rule.
func countByRule(t *testing.T, dataset *testbed.Dataset, settings Settings) map[string]Counts {
	t.Helper()
	coverage, err := Cover(dataset, settings)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]Counts{}
	fusing := dempsterSettings()
	for _, name := range coverage.Scenarios {
		scores := score(t, dataset, name, settings)
		for _, fusing.Rule = range fusion.RuleChoices.Values() {
			counts[fusing.Rule] = counts[fusing.Rule].Add(judge(t, scores, fusing).Counts)
		}
	}
	return counts
}

func TestMeetsTheScikitLearnBaseline(t *testing.T) {
	header, rows := sharedtest.CSV(t, "golden", "fusion-baseline.csv")
	// Two splits by two architectures, for each of the paper's seven classifiers.
	if want := 2 * 2 * 7; len(rows) != want {
		t.Fatalf("the baseline has %d rows, want %d", len(rows), want)
	}
	dataset := openMitM(t, testbed.Tables)
	for _, row := range rows {
		t.Run(strings.Join(row[:3], "/"), func(t *testing.T) {
			t.Parallel()
			settings := treeSettings()
			settings.Split, settings.Architecture, settings.Classifier = Split(row[0]), detect.Architecture(row[1]), row[2]
			want := map[string]float64{}
			for _, rule := range []string{"dempster", "disjunctive", "cautious"} {
				f1, err := strconv.ParseFloat(row[slices.Index(header, "f1_"+rule)], 64)
				if err != nil {
					t.Fatal(err)
				}
				want[rule] = f1
			}
			checkBaseline(t, dataset, settings, want)
		})
	}
}

// checkBaseline holds the F1 of the settings' seed, and the mean F1 with the
// seeds after it, to the baseline of each rule.
func checkBaseline(t *testing.T, dataset *testbed.Dataset, settings Settings, want map[string]float64) {
	seeds := 3
	if settings.Split == SplitScenario && (settings.Classifier == "svc" || settings.Classifier == "rf") {
		seeds = 1 // These take most of the time.
	}
	got := map[string][]float64{}
	for range seeds {
		for rule, counts := range countByRule(t, dataset, settings) {
			if counts.Windows() != 505 || counts.Attacks() != 208 {
				t.Fatalf("%d windows with %d attacks, want 505 with 208", counts.Windows(), counts.Attacks())
			}
			got[rule] = append(got[rule], counts.F1())
		}
		settings.Seed++
	}
	for rule, baseline := range want {
		t.Logf("%s: F1 by seed %.3f, scikit-learn %.3f", rule, got[rule], baseline)
		if min(got[rule][0], stat.Mean(got[rule], nil)) < baseline-0.05 {
			t.Errorf("%s: F1 is more than 0.05 lower", rule)
		}
	}
}

func TestTreesOnTheRealTables(t *testing.T) {
	dataset, settings := openMitM(t, testbed.Tables), treeSettings()
	for settings.Seed = range 5 {
		if f1 := countByRule(t, dataset, settings)["dempster"].F1(); f1 < 0.70 {
			t.Errorf("seed %d: F1 is %.3f", settings.Seed, f1)
		}
	}
	for labels, want := range map[Labels]int{LabelIntervals: 12, LabelAlerts: 14} {
		settings.Labels = labels
		got, err := Cover(dataset, settings)
		if err != nil || len(got.Scenarios) != want {
			t.Errorf("%s: got %v, without %v, error %v", labels, got.Scenarios, got.LeftOut, err)
		}
	}
}
