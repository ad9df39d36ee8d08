package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

// scoresFolder writes a data set of ready-made scores, which alarm late by so many windows.
func scoresFolder(t *testing.T, late int) string {
	folder := t.TempDir()
	var scenarios []string
	for day := 1; day <= 3; day++ {
		table := "time,score\n"
		for minute := range 30 {
			table += fmt.Sprintf("2024-03-0%dT12:%02d:00Z,%.1f\n", day, minute, 0.1+0.8*float64(min(1, minute/(15+day*late))))
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(day, ".csv")), []byte(table), 0o600); err != nil {
			t.Fatal(err)
		}
		scenarios = append(scenarios, fmt.Sprintf(`{"name": "day %[1]d", "files": [{"path": "%[1]d.csv", "location": "plant"}],
			"attacks": [{"start": "2024-03-0%[1]dT12:15:00Z", "end": "2024-03-0%[1]dT12:30:00Z"}]}`, day))
	}
	if err := os.WriteFile(filepath.Join(folder, "manifest.json"), []byte(`{"scenarios": [`+strings.Join(scenarios, ",")+`]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder
}

func runIn(messages string) string {
	_, line, _ := strings.Cut(messages, "The run is at ")
	return path.Base(strings.Fields(line + " none")[0])
}

func TestLaptopsRunIsPairedWithTheLabs(t *testing.T) {
	s := startServer(t)
	t.Setenv("CREDENCE_TOKEN", OwnerToken)
	spec := func(dataset string) string {
		return WriteFile(t, "spec.json", fmt.Sprintf(`{"kind": "fusion", "dataset": %q, "windows": "1m"}`, dataset))
	}
	labs := spec(scoresFolder(t, 2))
	table, messages, err := tryCommand(t, "run", labs, "--server", s.Base, "--seed", "7")
	if err != nil || ReadSheet(table).Timeless() != command(t, "run", labs, "--seed", "7").Timeless() {
		t.Fatalf("the server's table is not the local one: %v\n%s", err, messages)
	}
	manifest, zip := filepath.Join(scoresFolder(t, 0), "manifest.json"), filepath.Join(t.TempDir(), "run.zip")
	own := command(t, "run", spec(manifest), "--bundle", zip)
	imported := s.ImportBundle(string(must(os.ReadFile(zip)))).ID
	again := API[Run](s, http.StatusCreated, "POST experiments/"+imported+"/again", "").ID
	if s.Trials(imported).Timeless() != own.Timeless() || s.Trials(again).Timeless() != own.Timeless() {
		t.Error("the imported run, or its rerun, has another table")
	}
	differences := s.Call("GET", "api/v1/comparison/tables/differences.csv?run="+runIn(messages)+"&run="+imported, "").Body
	if WantText(t, differences, ",3,paired,"); strings.Contains(differences, "not comparable") {
		t.Error(differences)
	}
	s.Expect("provenance", s.Owner().Get("runs/"+runIn(messages)), http.StatusOK, "with seed 7, in 3 trials")
	_, messages, _ = tryCommand(t, "run", spec(manifest), "--bundle", manifest)
	WantText(t, messages, "is an input")
}

func TestRunOnServerFailsAsALocalOneDoes(t *testing.T) {
	s := startServer(t)
	for _, c := range []struct{ token, spec, want string }{
		{"", `{"kind": "fusion"}`, "needs an API token"},
		{"not-this-one", fmt.Sprintf(`{"kind": "fusion", "dataset": %q}`, scoresFolder(t, 0)), "does not accept the token"},
		{OwnerToken, `{"kind": "learning-sweep", "learners": "boss"}`, `"boss" is not one of`},
		{OwnerToken, `{"kind": "fusion", "dataset": "library:plant"}`, `the library has nothing named "plant"`},
		{OwnerToken, `{"kind": "learn", "samples": "missing.csv"}`, "missing.csv"},
		{OwnerToken, `{"kind": "fusion", "classifiers": "mlp", "time_limit": "1ms"}`, "trials failed; trial 1: "},
	} {
		t.Setenv("CREDENCE_TOKEN", c.token)
		_, messages, err := tryCommand(t, "run", WriteFile(t, "spec.json", c.spec), "--server", s.Base)
		if WantText(t, messages, c.want); err == nil || c.token != "" && strings.Contains(messages, c.token) {
			t.Errorf("%s: got %v, and %s", c.spec, err, messages)
		}
	}
}

func TestInterruptCancelsTheRunOnTheServer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	s := startServer(t, "--no-local-workers", "--workers-addr", "127.0.0.1:0")
	t.Setenv("CREDENCE_TOKEN", OwnerToken)
	process := exec.CommandContext(t.Context(), binary, "run", Example("learning-sweep.json"), "--server", s.Base)
	messages := bufio.NewReader(must(process.StderrPipe()))
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	id := runIn(must(messages.ReadString('\n')))
	_ = process.Process.Signal(os.Interrupt)
	if WantText(t, string(must(io.ReadAll(messages))), "was cancelled"); process.Wait() == nil {
		t.Error("a cancelled run exits with 0")
	}
	s.Await(id, func(r Run) bool { return r.Status == "cancelled" })
}
