package fusing

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/duration"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/refusal"
)

var noon = time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)

type scenarios = []testbedfile.ManifestScenario

// lab writes two scenarios of ten minutes, each with two tables, a log and an attack, and returns the manifest's path.
func lab(t *testing.T, change func(scenarios)) string {
	table := "time,delay\n"
	for second := range 600 {
		table += fmt.Sprintf("%d,%d\n", noon.Unix()+int64(second), second%7+50*(second/200%2))
	}
	var manifest testbedfile.Manifest
	for _, name := range []string{"a", "b"} {
		manifest.Scenarios = append(manifest.Scenarios, testbedfile.ManifestScenario{
			Name: name, Attacks: []testbedfile.ManifestAttack{{Start: noon.Add(200 * time.Second), End: noon.Add(399 * time.Second)}},
			Files: []testbedfile.ManifestFile{{Path: "t.csv", Location: "master"}, {Path: "t.csv", Location: "router"}, {Path: "ids.log", Year: 2024, Zone: "UTC"}},
		})
	}
	change(manifest.Scenarios)
	encoded, err := json.Marshal(manifest)
	check(t, err)
	folder := t.TempDir()
	for name, content := range map[string]string{
		"manifest.json": string(encoded), "t.csv": table,
		"ids.log": "03/04-12:04:00.000000  [**] [1:2:3] ARP spoof [**] [Priority: 2] {TCP} 10.0.0.1:1 -> 10.0.0.2:2\n",
	} {
		check(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return filepath.Join(folder, "manifest.json")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// said runs a spec, and returns its page with all that a user reads first: the refusal, or the notes and the answer.
func said(t *testing.T, kind *experiment.Kind, fields ...string) string {
	var settings []experiment.Setting
	for pair := range slices.Chunk(fields, 2) {
		settings = append(settings, experiment.Setting{Name: pair[0], Texts: pair[1:]})
	}
	spec, err := kind.New(settings)
	check(t, err)
	plan, err := spec.Plan(t.Context(), experiment.Env{})
	if err != nil {
		return "refused: " + err.Error()
	}
	outcomes, err := experiment.RunHere(t.Context(), spec, plan, experiment.Env{Threads: 1}, func() {})
	check(t, err)
	page, err := spec.Report(t.Context(), experiment.ResultsOf(kind, outcomes), nil)
	check(t, err)
	return strings.Join(slices.Concat(plan.Notes, page.Warnings, []string{page.Answer}, page.Support), "\n")
}

func shorten(s *testbedfile.ManifestScenario) { s.Attacks[0].End = s.Attacks[0].Start.Add(time.Second) }

func TestARunSaysWhatItLeavesOutOrRefuses(t *testing.T) {
	typo, same := func(s scenarios) { s[1].Files[1].Location = "ruoter" }, func(scenarios) {}
	for _, c := range []struct {
		want   string
		change func(scenarios)
		fields []string
	}{
		{`Left out sensor ruoter of "b"`, typo, nil},
		{"1 faulty sensor of 1:", typo, []string{"faults", "inverted"}},
		{`refused: faulty: no location "ruoter" takes part`, typo, []string{"faults", "inverted", "faulty", "ruoter"}},
		{`Left out sensor snort alerts of "b"`, func(s scenarios) { s[1].Files[2].Location = "snort" }, nil},
		{"in their place.\nAdaptive discounting, Baseline of normal operation reaches", func(s scenarios) { s[1].Attacks = s[1].Attacks[:0] }, nil},
		{`Left out attack 2024-03-04T12:03:20Z of "a": too short`, func(s scenarios) { shorten(&s[0]) }, nil},
		{"refused: windows: no window would count", func(s scenarios) { shorten(&s[0]); shorten(&s[1]) }, nil},
		{"of 2 attacks", func(s scenarios) { shorten(&s[0]); shorten(&s[1]) }, []string{"windows", "1s"}},
		{`Left out file t.csv of the fusion in "a"`, func(s scenarios) { s[0].Files[1].Offset = duration.Duration(time.Hour) }, nil},
		{"With every sensor healthy", same, []string{"faults", "inverted"}},
		{"with master faulty, master in 4 of 4", same, []string{"faults", "inverted", "faulty", "Master", "trusted", "ROUTER"}},
		{"refused: min_features: must be at most 1", same, []string{"selections", "nsga2", "min_features", "30"}},
		{"refused: false_alarms_per_hour", func(s scenarios) { s[1].Attacks = nil }, []string{"splits", "time", "false_alarms_per_hour", "1"}},
	} {
		if got := said(t, Evaluation, append(c.fields, "classifiers", "dt", "dataset", lab(t, c.change))...); !strings.Contains(got, c.want) {
			t.Errorf("want %q in:\n%s", c.want, got)
		}
	}
}

func TestBadClassifierSettingsNameTheirField(t *testing.T) {
	for _, bad := range [][]string{
		{"max_depth", "-1"}, {"trees", "10001"}, {"neighbours", "-1"}, {"c", "NaN"}, {"gamma", "Inf"}, {"iterations", "-1"},
		{"layers", "5", "0"}, append([]string{"layers"}, slices.Repeat([]string{"1"}, 11)...),
	} {
		spec, err := Evaluation.New([]experiment.Setting{{Name: bad[0], Texts: bad[1:]}})
		if err == nil {
			_, err = spec.Plan(t.Context(), experiment.Env{})
		}
		if len(refusal.All(err).Of(bad[0])) != 1 {
			t.Errorf("%v gives %v", bad, err)
		}
	}
}

func TestADetectorSaysWhatItLeavesOutOrRefuses(t *testing.T) {
	_, file := trained(t, "", "classifiers", "dt", "dataset", lab(t, func(scenarios) {}))
	path := filepath.Join(t.TempDir(), "detector.json")
	check(t, os.WriteFile(path, file, 0o600))
	rename := func(file int, location string) string {
		return lab(t, func(s scenarios) { s[0].Files[file].Location, s[1].Files[file].Location = location, location })
	}
	for want, dataset := range map[string]string{
		"detector.json finds 2 incidents":     rename(0, "Master"),
		`Left out log snort alerts of "a"`:    rename(2, "snort"),
		"refused: dataset: scenario a":        rename(1, "relay"),
		"refused: dataset: choose a data set": "",
	} {
		if got := said(t, Detection, "detector", path, "dataset", dataset, "simulate", "false"); !strings.HasPrefix(got, want) {
			t.Errorf("want %q at the start of:\n%s", want, got)
		}
	}
}

func TestAlertLogsAloneAreEvaluatedOrRefused(t *testing.T) {
	table := "time,signature,host\n"
	for second := range 600 {
		table += fmt.Sprintf("%d,%s,web\n", noon.Unix()+int64(second), []string{"Login", "Shell"}[second/200%2])
	}
	for want, content := range map[string]string{
		"With every sensor healthy": table,
		"which is over 366 days":    table + "946684800,Login,web\n",
	} {
		path := lab(t, func(s scenarios) {
			s[0].Files = []testbedfile.ManifestFile{{Path: "t.csv"}}
			s[1].Files = s[0].Files
		})
		check(t, os.WriteFile(filepath.Join(filepath.Dir(path), "t.csv"), []byte(content), 0o600))
		if got := said(t, Evaluation, "classifiers", "dt", "faults", "silent", "dataset", path); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestRowsAnHourApartAreJudgedByTheHourAndTheirLabelsAreRemarkedOn(t *testing.T) {
	text := "time,level,label\n"
	for row := range 500 {
		attack := row % 100 / 90
		text += fmt.Sprintf("%d,%d,%d\n", 1_700_000_000+3600*row, row%7+100*attack, attack)
	}
	path := filepath.Join(t.TempDir(), "hourly.csv")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	if got := said(t, Evaluation, "dataset", path, "label_column", "label", "classifiers", "gnb"); !strings.Contains(got, "misses 0 of 5 attacks") {
		t.Errorf("the evaluation says %s", got)
	}
	if note, _ := trained(t, "", "dataset", path, "label_column", "label", "classifiers", "gnb"); !strings.Contains(note, "It scored F1 1") {
		t.Errorf("its detector has the note %s", note)
	}
	if got := said(t, Baseline, "files", path); !strings.Contains(got, "every row is learned as normal") {
		t.Errorf("the baseline says %s", got)
	}
}
