package fusion

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"testing"

	"credence/internal/sharedtest"
	"credence/internal/testbed"
)

func openMitM(t *testing.T) *testbed.Dataset {
	t.Helper()
	dataset, err := testbed.Open(t.Context(), sharedtest.Path(t, "mitm"))
	if err != nil {
		t.Fatal(err)
	}
	return dataset
}

// evaluate returns the counts over all scorable scenarios, by rule.
func evaluate(t *testing.T, dataset *testbed.Dataset, settings ScoreSettings) map[string]Counts {
	t.Helper()
	names, _, err := Scorable(dataset, settings)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]Counts{}
	fusing := DefaultFuseSettings()
	for _, name := range names {
		scores := score(t, dataset, name, settings)
		for _, fusing.Rule = range RuleChoices.Names() {
			counts[fusing.Rule] = counts[fusing.Rule].Add(Tally(fuse(t, scores, fusing)))
		}
	}
	return counts
}

func readBaseline(t *testing.T) (header []string, rows [][]string) {
	t.Helper()
	file, err := os.Open(sharedtest.Path(t, "golden", "fusion-baseline.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records[0], records[1:]
}

// The seed breaks ties between splits and so moves F1; its mean is compared.
func TestMeetsTheScikitLearnBaseline(t *testing.T) {
	const seeds = 5
	dataset := openMitM(t)
	header, rows := readBaseline(t)
	rows = slices.DeleteFunc(rows, func(row []string) bool { return !slices.Contains(ClassifierChoices.Names(), row[2]) })
	if len(rows) == 0 {
		t.Fatal("the baseline has none of the classifiers")
	}
	for _, row := range rows {
		settings := ScoreSettings{Split: Split(row[0]), Architecture: Architecture(row[1]), Classifier: row[2], Labels: LabelIntervals}
		mean := map[string]float64{}
		for settings.Seed = range seeds {
			for rule, counts := range evaluate(t, dataset, settings) {
				if counts.Windows() != 505 || counts.Attacks() != 208 {
					t.Fatalf("%v: %d windows with %d attacks, want 505 with 208", row[:3], counts.Windows(), counts.Attacks())
				}
				mean[rule] += counts.F1() / seeds
			}
		}
		for _, rule := range []string{"dempster", "disjunctive", "cautious"} {
			want, err := strconv.ParseFloat(row[slices.Index(header, "f1_"+rule)], 64)
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%v %s: F1 %.3f, scikit-learn %.3f", row[:3], rule, mean[rule], want)
			if mean[rule] < want-0.05 {
				t.Errorf("%v %s: F1 is more than 0.05 lower", row[:3], rule)
			}
		}
	}
}

func TestDefaultsOnTheRealData(t *testing.T) {
	dataset, settings := openMitM(t), DefaultScoreSettings()
	for settings.Seed = range 5 {
		if f1 := evaluate(t, dataset, settings)["dempster"].F1(); f1 < 0.70 {
			t.Errorf("seed %d: F1 is %.3f", settings.Seed, f1)
		}
	}
	for labels, want := range map[Labels]int{LabelIntervals: 12, LabelAlerts: 14} {
		settings.Labels = labels
		names, skipped, err := Scorable(dataset, settings)
		if err != nil || len(names) != want || len(skipped) != 14-want {
			t.Errorf("%s: got %v, skipped %v, error %v", labels, names, skipped, err)
		}
	}
}
