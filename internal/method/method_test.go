//go:build unix

package method

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"credence/internal/bayes"
	"credence/internal/classify"
)

func load(t *testing.T, content string) (Set, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "methods.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, []string{"k2"})
}

// script returns a method that is a line of shell, with the files as $1 and $2.
func script(t *testing.T, line string) Call {
	t.Helper()
	command, _ := json.Marshal([]string{"sh", "-c", line, "sh"})
	set, err := load(t, `{"learners": [{"name": "mine", "settings": {"Depth": 3, "rate": 0.5}, "command": `+string(command)+`}]}`)
	if err != nil {
		t.Fatal(err)
	}
	return Call{Method: set[0], Seed: 7, Values: []Setting{{"rate", "$HOME; 1"}, {"undeclared", "1"}}}
}

var samples = bayes.BinarySamples([]string{"a", "b, c"}, 2, [][]int{{0}, {}})

func TestABadFileNamesItsFault(t *testing.T) {
	for content, want := range map[string]string{
		`{"learner": []}`: `unknown field "learner"`,
		`{"learners": [{"name": "K2", "command": ["x"]}]}`:                       "has the name of another method",
		`{"learners": [{"name": "my own", "command": ["x"]}]}`:                   "needs a name of",
		`{"classifiers": [{"name": "a"}]}`:                                       `the classifier "a" needs a command`,
		`{"learners": [{"name": "a", "command": "python a.py"}]}`:                `"command": ["python", "mine.py"]`,
		`{"learners": [{"name": "a", "command": ["x"], "settings": {"=": 1}}]}`:  "a setting whose name",
		`{"learners": [{"name": "a", "command": ["x"], "settings": {"n": []}}]}`: "[] is not a number",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", content, err)
		}
	}
}

func TestALearnerGetsItsSamplesAndACleanEnvironment(t *testing.T) {
	t.Setenv("CREDENCE_TOKEN", "secret")
	call := script(t, `cat "$1" > seen; env | grep CREDENCE | sort >> seen; printf 'From;To;confidence\n"B, C";a;0,5\n'`)
	learned, err := call.Learn(t.Context(), samples)
	if err != nil || !learned.Graph.Directed(1, 0) || learned.Probabilities[0].Probability != 0.5 {
		t.Fatal(learned, err)
	}
	const want = "a,\"b, c\"\n1,0\n0,0\nCREDENCE_SEED=7\nCREDENCE_SETTING_DEPTH=3\nCREDENCE_SETTING_RATE=$HOME; 1\n"
	if seen, _ := os.ReadFile(filepath.Join(call.folder, "seen")); string(seen) != want {
		t.Errorf("it saw %q", seen)
	}
}

func TestAFailureHasTheLastWords(t *testing.T) {
	for line, want := range map[string]string{
		`seq 9999 >&2; echo out of luck >&2; exit 3`: "9999 out of luck",
		`echo warming up >&2`:                        "mine printed nothing, not even a header. Its last words: warming up",
		`printf 'from,to\na,z\n'`:                    `line 2: "a" → "z" does not join`,
		`echo hello`:                                 "expected a header with the columns from and to",
		`yes`:                                        "printed more than 256 MiB",
	} {
		if _, err := script(t, line).Learn(t.Context(), samples); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func TestAClassifierScoresEveryRow(t *testing.T) {
	table, _ := classify.NewTable([][]float64{{0.25, 0.5, 1}})
	training := classify.Training{Table: table, Attack: []bool{false, true, true}, Rows: []int{0, 1}}
	for line, want := range map[string]string{
		`test "$(cat "$1")" = "$(printf 'x,label\n0.25,0\n0.5,1')" && sed s/x/score/ "$2"`: "",
		`printf 'score\n1\n'`:      "each of 2 rows, and printed 1",
		`printf 'score\n1\n2\n'`:   `"2" is not a score from 0 to 1`,
		`printf 'score\nnan\n1\n'`: `"nan" is not a score`,
		`printf '0\n1\n'`:          "expected a header with the column score",
	} {
		scores, err := script(t, line).Classify(t.Context(), []string{"x"}, training, table, []int{2, 0})
		if want == "" && (err != nil || scores[0] != 1 || scores[1] != 0.25) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gives %v, %v", line, scores, err)
		}
	}
}

func TestCancellingEndsTheChildren(t *testing.T) {
	call := script(t, `echo thinking >&2; sleep 600 > held & wait`)
	pipe := filepath.Join(call.folder, "held")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		// Opening waits for the child, and reading for its end.
		held, err := os.Open(pipe)
		if cancel(); err == nil {
			_, err = io.ReadAll(held)
		}
		ended <- err
	}()
	if _, err := call.Learn(ctx, samples); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "thinking") {
		t.Errorf("got %v", err)
	}
	select {
	case err := <-ended:
		if err != nil {
			t.Error(err)
		}
	case <-time.After(time.Minute):
		t.Error("the child lives on")
	}
}

func TestLastWordsStartWithAWholeLine(t *testing.T) {
	var said tail
	fmt.Fprint(&said, strings.Repeat("noise ", 200)+"\nValueError: no\n")
	if got := said.quote("it failed").Error(); got != "it failed. Its last words: ValueError: no" {
		t.Errorf("got %q", got)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"learners": [{"name": "mine", "version": 2, "command": ["python", "mine.py"], "settings": {"least": 0.5, "mode": "a"}}]}`)
	f.Add(`{"classifiers": [{"name": "mine", "command": "python mine.py"}]}`)
	path := filepath.Join(f.TempDir(), "methods.json")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		set, err := Load(path, nil)
		if err != nil && strings.Contains(err.Error(), "Go struct") {
			t.Errorf("the message speaks of Go: %v", err)
		}
		for _, m := range set {
			if !IsName(m.Name) || len(m.command) == 0 {
				t.Errorf("%+v was accepted", m)
			}
		}
	})
}
