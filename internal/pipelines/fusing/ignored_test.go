package fusing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"credence/internal/experiment"
)

// labWithBriefSignal gives the master of scenario a a second signal, which is read in only ten rows.
func labWithBriefSignal(t *testing.T) string {
	manifest := lab(t, func(all scenarios) { all[0].Files[0].Path = "wider.csv" })
	table, err := os.ReadFile(filepath.Join(filepath.Dir(manifest), "t.csv"))
	check(t, err)
	lines := strings.Fields(string(table))
	for i := range lines {
		switch lines[i] += ","; {
		case i == 0:
			lines[i] += "spare"
		case i <= 10:
			lines[i] += fmt.Sprint(i * i % 7)
		}
	}
	check(t, os.WriteFile(filepath.Join(filepath.Dir(manifest), "wider.csv"), []byte(strings.Join(lines, "\n")), 0o600))
	return manifest
}

func TestAnEvaluationSaysWhatItsBaselinesLeftOut(t *testing.T) {
	manifest := labWithBriefSignal(t)
	page := said(t, Evaluation, "dataset", manifest, "classifiers", "baseline")
	for _, want := range []string{"Scoring a: Left out column spare of master: the baseline has no such signal", "Scoring b: Left out signal spare of master"} {
		if strings.Count(page, want) != 1 {
			t.Errorf("want %q once in\n%s", want, page)
		}
	}
	if page := said(t, Training, "dataset", manifest, "classifiers", "baseline"); !strings.Contains(page, "\nLeft out signal spare of master") {
		t.Errorf("training said\n%s", page)
	}
	if page := said(t, Evaluation, "dataset", lab(t, func(scenarios) {}), "classifiers", "baseline"); strings.Contains(page, "Left out") {
		t.Errorf("with nothing left out, got\n%s", page)
	}
}

// cutShort leaves a file of a lab only its first rows, under the name short.csv.
func cutShort(t *testing.T, manifest string) string {
	table, err := os.ReadFile(filepath.Join(filepath.Dir(manifest), "t.csv"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(filepath.Dir(manifest), "short.csv"), []byte(strings.Join(strings.Fields(string(table))[:11], "\n")), 0o600))
	return manifest
}

func TestALackOfNormalDataIsLaidToTheRightScenarios(t *testing.T) {
	const lack = "a baseline needs at least 64 rows (1m4s), and there are "
	for _, c := range []struct {
		kind   *experiment.Kind
		change func(scenarios)
		want   string
	}{
		{Evaluation, func(s scenarios) { s[0].Files[1].Path = "short.csv" }, `Left out location router of "b": ` + lack + "10 in the other scenarios."},
		{Training, func(s scenarios) { s[0].Files[1].Path, s[1].Files[1].Path = "short.csv", "short.csv" }, "Left out location router: " + lack + "20."},
		{Evaluation, func(s scenarios) { s[0].Files[0].Path, s[0].Files[1].Path = "short.csv", "short.csv" }, "refused: dataset: no window would count"},
		{Evaluation, func(s scenarios) { s[0].Files[0].Path, s[0].Files[1].Path = "short.csv", "short.csv" }, "scenario b: in the other scenarios, there is"},
	} {
		if got := said(t, c.kind, "dataset", cutShort(t, lab(t, c.change)), "classifiers", "baseline"); !strings.Contains(got, c.want) {
			t.Errorf("want %q in:\n%s", c.want, got)
		}
	}
}
