//go:build linux && bench

package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"credence/internal/bayes"
)

func TestVerdicts(t *testing.T) {
	for want, f := range map[string]figure{
		"|0.25||||≤ 0.2|**missed**":                {ours: 0.25, target: 0.2},
		"|13|p|26|0.5×|≤ 0.5×|met":                 {ours: 13, peer: "p", theirs: 26, target: 0.5},
		"|1|p|0||≤ 1×|**missed**":                  {ours: 1, peer: "p", target: 1},
		"|2|p|30|15× as fast|≥ 20×|**missed**":     {ours: 2, peer: "p", theirs: 30, speedUp: true, target: 20},
		"|0.0123|p|> 60|> 4862× as fast|≥ 20×|met": {ours: 0.01234, peer: "p", theirs: 60, lowerBound: true, speedUp: true, target: 20},
		"|7|||||":                   {ours: 7},
		"|0.6||||≥ 0.62|**missed**": {ours: 0.6, target: 0.62, bound: noLess},
		"|1||||0|**missed**":        {ours: 1, bound: zero},
		"|0||||0|met":               {bound: zero},
	} {
		if got := strings.Join(f.cells(), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTableOmitsWhatRepeatsOrIsEmpty(t *testing.T) {
	shd := figure{name: "SHD", ours: 1}
	got := report{setting: "One graph.", figures: []figure{shd.beside("p", 2), shd.beside("q", 4), {name: "F1", ours: 1}}}.markdown()
	want := "One graph.\n\n| Figure | Credence | Peer | Peer's figure | Ratio |\n| --- | --: | --- | --: | --: |\n" +
		"| SHD | 1 | p | 2 | 0.5× |\n|  |  | q | 4 | 0.25× |\n| F1 | 1 |  |  |  |\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestParseCalls(t *testing.T) {
	got, err := parseCalls("start\t1\na\tb\nseconds\t0.5\nstart\t2\n")
	want := []peerCall{{seconds: 0.5, results: [][]string{{"a", "b"}}}, {seconds: -2, stopped: true}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestScoresOfALog(t *testing.T) {
	learned := readEdges([]byte("from,to,confidence,gate\na,b,0.9,OR\nc,b,0.95,OR\nroutine,a,,OR\nc,d,0.89,OR\n"))
	c := logCase{truth: []edge{{from: "a", to: "b"}, {from: "b", to: "c"}, {from: "c", to: "d"}, {from: "d", to: "silent"}}, learning: learning{edges: learned}}
	sure, right := calibration(c)
	if d := c.distance(); d.SHD != 3 || d.F1 != 0.5 || sure != 0.5 || right != 0.5 || overEmpty([]bayes.Distance{d}) != 0.75 {
		t.Errorf("got %+v, with %v confident and %v of those right", d, sure, right)
	}
}

func TestEverySuiteHasItsOwnSection(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(filepath.Join("..", manual))); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"STALE\n", "FRESH\n"} {
		for _, s := range suites {
			if err := writeSection(folder, s.name, text); err != nil {
				t.Fatal(err)
			}
		}
	}
	var got string
	for _, path := range append(must(filepath.Glob(filepath.Join(folder, "*.md"))), must(filepath.Glob(filepath.Join(folder, "*", "*.md")))...) {
		got += string(readFile(path))
	}
	if stale, fresh := strings.Count(got, "STALE"), strings.Count(got, "FRESH"); stale > 0 || fresh != len(suites) {
		t.Errorf("%d suites left %d stale sections and %d fresh ones", len(suites), stale, fresh)
	}
	if err := writeSection(folder, "unknown", ""); err == nil {
		t.Error("a suite without markers was written")
	}
}
