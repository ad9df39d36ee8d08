package bundle_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestBundlesRerunToTheSameNumbersElsewhere(t *testing.T) {
	from, to := Serve(t, WithSlots(2)), Serve(t, WithSlots(1))
	manifest := from.Uploaded("manifest.json", from.UploadedTestbed())
	for _, spec := range []string{SmallSweepNamed("Sweep"), `{"kind": "fusion", "classifiers": "dt", "dataset": "` + manifest + `"}`} {
		id := from.Finish(spec)
		moved := to.ImportBundle(from.BundleOf(id)).ID
		if got, want := to.Call("GET", "runs/"+moved+"/results.json", "").Body, from.Call("GET", "runs/"+id+"/results.json", "").Body; got != want {
			t.Errorf("the import has\n%.2000s\nand the original\n%.2000s", got, want)
		}
		to.Expect("the imported run", to.Call("GET", "runs/"+moved, ""), http.StatusOK, ">imported<", `id="inspect"`)
		again := Decode[Run](t, to.Call("POST", "api/v1/experiments/"+moved+"/again", ""), http.StatusCreated).ID
		if got, want := to.Trials(again).Timeless(), from.Trials(id).Timeless(); got != want {
			t.Errorf("the rerun has\n%s\nand the original\n%s", got, want)
		}
		to.Expect("the verdict", to.Call("GET", "api/v1/experiments/"+again+"/agreement", ""), http.StatusOK, `"same":true`)
	}
}

func TestBadBundlesNameTheCauseAndLeaveNothing(t *testing.T) {
	from, to := Serve(t), Serve(t)
	input := from.Uploaded("samples.csv", "a,b\n"+strings.Repeat("0,0\n1,1\n1,0\n", 20))
	whole := from.BundleOf(from.Finish(`{"kind": "learn", "learners": ["k2"], "samples": "` + input + `"}`))
	changed := func(old, replacement string) string {
		return Altered(whole, func(name, content string) (string, string) {
			return strings.Replace(name, old, replacement, 1), strings.Replace(content, old, replacement, 1)
		})
	}
	for cause, bundle := range map[string]string{
		"not a whole zip":                       whole[:len(whole)/2],
		"a path that leads out of it":           changed("inputs/", "../"),
		"has no bundle.json":                    changed("bundle.json", "other.json"),
		"trials.jsonl is missing":               changed("trials.jsonl", "other.jsonl"),
		"format 3; this one reads up to 2":      changed(`"format": 2`, `"format": 3`),
		"a newer Credence made this run":        changed(`"kind_version": `, `"kind_version": 9`),
		"trials.jsonl: it does not match":       changed(`"number":1`, `"number":2`),
		input[7:71] + ": it does not match":     changed("1,0\n", "1,1\n"),
		"holds 1 of its 2 trials":               changed(`"trials": 1,`, `"trials": 2,`),
		"a run has 1 to 100000":                 changed(`"trials": 1,`, `"trials": 100001,`),
		"bundle.json is past its limit":         changed(`"format"`, strings.Repeat(" ", 17<<20)+`"format"`),
		"which is not in the bundle":            changed(input, WriteFile(t, "samples.csv", "a,b\n")),
		"a row does not fit the trial and the ": changed(`"name": "edges",`, `"name": "x"}, {"name": "edges",`),
	} {
		to.Expect(cause, to.Call("POST", "api/v1/bundles", bundle), http.StatusUnprocessableEntity, cause)
	}
	WantText(t, to.Call("GET", "runs", "").Body, "No runs")
	if blobs := must(os.ReadDir(to.Data + "/blobs")); len(blobs) != 1 {
		t.Errorf("left behind: %v", blobs)
	}
	WantNoFiles(t, to.Data+"/blobs/incoming")
}
