package fusing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
