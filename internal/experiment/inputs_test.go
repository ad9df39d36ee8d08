package experiment

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type logsSpec struct {
	Common
	Logs []Input `json:"logs" label:"Logs" optional:"true"`
}

var logsKind = Define(Definition[logsSpec, struct{}, struct{}, string]{
	Name: "logs", Defaults: func() logsSpec { return logsSpec{} },
	Plan: func(context.Context, Env, logsSpec) (Plan[struct{}], error) {
		return Plan[struct{}]{Trials: make([]struct{}, 1)}, nil
	},
})

func TestAFolderInAListStandsForItsFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	files := []string{"a/z.log", "a/sub/eve.json", "a/b.log", "a/.hidden", "a/.git/config", "b/eve.json", "empty/.keep"}
	for i := range MaxListLength + 1 {
		files = append(files, fmt.Sprint("many/", i))
	}
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for logs, want := range map[string]string{
		`""`:                               "",
		`"a/"`:                             "a/b.log a/sub/eve.json a/z.log",
		`["b/eve.json", "a/sub"]`:          "eve.json sub/eve.json",
		`["b/eve.json", "a/sub/eve.json"]`: "b/eve.json a/sub/eve.json",
		`["sha256:aa/x/y", "absent"]`:      "x/y absent",
		`["b", "./b/eve.json"]`:            "logs: lists ./b/eve.json twice",
		`["b", "empty"]`:                   "logs: the folder empty holds no files",
		`"many"`:                           "logs: takes at most 1000 files",
	} {
		settings, err := ReadSettings(strings.NewReader(`{"logs": ` + logs + `}`))
		if err != nil {
			t.Fatal(err)
		}
		spec, err := logsKind.New(settings)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		if _, err := spec.Plan(t.Context(), Env{}); err != nil {
			got = append(got, err.Error())
		} else {
			for _, input := range Inputs(spec) {
				got = append(got, input.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", logs, got, want)
		}
	}
}

func TestAListOfFilesSurvivesAForm(t *testing.T) {
	want := []string{"sha256:aa/one, two.log", "sha256:bb/team/eve.json"}
	spec, err := logsKind.FromForm(url.Values{"logs": append(want, "")})
	if err != nil {
		t.Fatal(err)
	}
	if got := FormOf(spec)["logs"]; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
