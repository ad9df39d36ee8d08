//go:build linux && bench

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The features that every interface times with the same work.
const (
	learningRows  = "Learning, more rows"
	learningNodes = "Learning, more nodes (quadratic)"
	sweeping      = "Sweep"
)

var storedInput = regexp.MustCompile(`sha256:[0-9a-f]{64}/[\w.]+`)

func (v *visit) sweepSpec(learner string) string {
	const shape = `"clusters": 2, "nodes": 5, "max_parents": 2, "samples": 500`
	return fmt.Sprintf(`{"kind": "learning-sweep", "seed": %d, "learners": [%q, "pc"], "repeats": %d, %s}`, v.seed, learner, v.trials/2, shape)
}

func selectionSpec(dataset string) string {
	return fmt.Sprintf(`{"kind": "fusion", "dataset": %q, "classifiers": "dt", "selections": "nsga2", "population": 4, "generations": 1}`, dataset)
}

// fileJob is a job that begins with a file, so a server's time includes its upload. The spec has a place for the stored file.
type fileJob struct {
	name, file, spec string
	command          []string
}

func (v *visit) fileJobs() []fileJob {
	detector := filepath.Join(v.data, "normal.json")
	return []fileJob{
		{"Fusion, more scenarios", v.scenarios, `{"kind": "fusion", "dataset": %q}`, []string{"fuse"}},
		{"Fusion, more scenarios, split by time with a budget", v.scenarios, `{"kind": "fusion", "dataset": %q, "splits": "time", "false_alarms_per_hour": 2}`,
			[]string{"fuse", "--split", "time", "--false-alarms", "2"}},
		{"Fusion of a labelled table", v.labelled, `{"kind": "fusion", "dataset": %q, "label_column": "label"}`, []string{"fuse", "--label-column", "label"}},
		{"Fusion with an own method", v.labelled, `{"kind": "fusion", "dataset": %q, "label_column": "label", "classifiers": "idle"}`,
			[]string{"fuse", "--label-column", "label", "--methods", v.methods, "--classifier", "idle"}},
		{"Triage", v.log, `{"kind": "triage", "logs": %q}`, []string{"triage"}},
		{"Learning from a log", v.log, `{"kind": "learn", "learners": "auto", "logs": %q}`, []string{"learn"}},
		{"Baseline", v.normal, `{"kind": "baseline", "name": "Normal", "files": %q}`, []string{"baseline", "--save-detector", detector}},
		{"Detection by a baseline", v.labelled, `{"kind": "detect", "detector": "library:Normal", "files": %q}`, []string{"detect", detector}},
	}
}

func commandTour(v *visit) {
	specFile := func(name, spec string) string {
		path := filepath.Join(v.data, name)
		check(os.WriteFile(path, []byte(spec), 0o600))
		return path
	}
	detector := filepath.Join(v.data, "detector.json")
	v.command("Start-up (constant)", 1.5, "--version")
	v.command("Import of a capture", linear, "extract", filepath.Join(v.dataset, v.manifest.Scenarios[0].Files[0].Path))
	v.command(learningRows, linear, "learn", v.long)
	v.command(learningNodes, quadratic, "learn", v.wide)
	v.command("Inference", linear, "infer", v.graph, "--evidence", v.evidence)
	v.command("Fusion and training a detector", linear, "fuse", v.dataset, "--save-detector", detector)
	v.command("Detection", linear, "detect", detector, v.dataset)
	v.command("Selection", linear, "run", specFile("selection.json", selectionSpec(v.dataset)))
	v.command(sweeping, linear, "run", specFile("sweep.json", v.sweepSpec("k2")))
	for _, job := range v.fileJobs() {
		v.command(job.name, linear, append(job.command, job.file)...)
	}
}

// timeRuns times each kind of run, and returns the ids of two sweeps.
func (v *visit) timeRuns(
	through string, run func(spec string) string, keep func(id string), upload func(file string) string, long string,
) (first, second string) {
	const dataset, learn = "library:Lab", `{"kind": "learn", "learners": "auto", "samples": %q}`
	fusion, wide := "", upload(v.wide)
	v.time(learningRows+through, linear, func() { run(fmt.Sprintf(learn, long)) })
	v.time(learningNodes+through, quadratic, func() { run(fmt.Sprintf(learn, wide)) })
	v.time("Fusion"+through, linear, func() { fusion = run(fmt.Sprintf(`{"kind": "fusion", "dataset": %q}`, dataset)) })
	v.time("Training a detector"+through, linear, func() { keep(fusion) })
	v.time("Detection"+through, linear, func() { run(`{"kind": "detect", "detector": "library:Trained", "dataset": "library:Lab"}`) })
	for _, job := range v.fileJobs() {
		v.time(job.name+through, linear, func() { run(fmt.Sprintf(job.spec, upload(job.file))) })
	}
	v.time("Selection"+through, linear, func() { run(selectionSpec(dataset)) })
	v.time(sweeping+through, linear, func() { first = run(v.sweepSpec("k2")) })
	return first, run(v.sweepSpec("hill-climb"))
}

func apiTour(v *visit) {
	upload := func(file string) string { return v.post("uploads?name="+filepath.Base(file), readFile(file)) }
	var long string
	var bundle answer
	v.start()
	v.time("Import of samples, API", linear, func() {
		long = upload(v.long)
		v.post("experiments/plan", fmt.Appendf(nil, `{"kind": "learn", "samples": %q}`, long))
	})
	v.time("Import of a graph, API", linear, func() { v.post("graphs?name=Grid", readFile(v.graph)) })
	v.time("Inference with actions, API", linear, func() { v.get(api + "graphs/1/answer?budget=2&evidence=" + url.QueryEscape(v.evidence)) })
	v.time("Import of a data set, API", linear, func() {
		manifest := v.manifest
		manifest.Scenarios = slices.Clone(manifest.Scenarios)
		for i := range manifest.Scenarios {
			files := slices.Clone(manifest.Scenarios[i].Files)
			for j := range files {
				files[j].Path = upload(filepath.Join(v.dataset, files[j].Path))
			}
			manifest.Scenarios[i].Files = files
		}
		v.post("datasets?name=Lab", must(json.Marshal(manifest)))
	})
	keep := func(id string) { v.post("experiments/"+id+"/keep/detector?name=Trained", nil) }
	first, second := v.timeRuns(", API", v.runByAPI, keep, upload, long)
	v.time("Comparison, API", linear, func() { v.get(api + "comparison/tables/differences.csv?run=" + first + "&run=" + second) })
	v.time("Export of a CSV file, API", linear, func() { v.get(api + "experiments/" + first + "/trials.csv") })
	v.time("Export of a bundle, API", linear, func() { bundle = v.get(api + "experiments/" + first + "/bundle.zip") })
	v.time("Import of a bundle, API", linear, func() { v.post("bundles", bundle.body) })
}

func pageTour(v *visit) {
	upload := func(file string) string {
		return string(storedInput.Find(v.postFile("/new/learn/files/samples", nil, file, readFile(file)).body))
	}
	var long string
	var bundle answer
	v.start()
	v.time("Import of samples, page", linear, func() {
		long = upload(v.long)
		v.postForm("/new/learn/count", url.Values{"samples": {long}, "learners": {"auto"}})
	})
	v.time("Import of a graph, page", linear, func() { v.postFile("/graphs/import", nil, v.graph, readFile(v.graph)) })
	v.time("Inference with actions, page", linear, func() { v.get("/graphs/1?budget=2&evidence=" + url.QueryEscape(v.evidence)) })
	v.time("Import of a data set, page", linear, func() {
		const page = "/datasets/2/" // the library's second item
		v.postForm("/datasets", url.Values{"name": {"Lab"}})
		for i, scenario := range v.manifest.Scenarios {
			number := fmt.Sprint(i + 1)
			if i > 0 {
				v.postForm(page+"add-scenario", nil)
			}
			for _, file := range scenario.Files {
				v.postFile(page+"files", url.Values{"scenario": {number}, "location": {file.Location}}, file.Path, readFile(filepath.Join(v.dataset, file.Path)))
			}
			start, end := scenario.Attacks[0].Start.Format(time.RFC3339), scenario.Attacks[0].End.Format(time.RFC3339)
			v.postForm(page+"mark-attack", url.Values{"scenario": {number}, "start": {start}, "end": {end}})
		}
	})
	keep := func(id string) {
		// The page leads to the training's run, unless that ends soon.
		if next := v.postForm("/runs/"+id+"/keep/detector?name=Trained", nil).path; strings.HasPrefix(next, "/runs/") {
			v.await(path.Base(next), math.MaxInt, calmly)
		}
	}
	first, second := v.timeRuns(", page", v.runByForm, keep, upload, long)
	v.time("Comparison, page", linear, func() { v.get("/compare?run=" + first + "&run=" + second) })
	v.time("Export of a CSV file, page", linear, func() { v.get("/runs/" + first + "/tables/trials.csv") })
	v.time("Export of a bundle, page", linear, func() { bundle = v.get("/runs/" + first + "/bundle.zip") })
	v.time("Import of a bundle, page", linear, func() { v.postFile("/import", nil, "run.zip", bundle.body) })
}

func startTour(v *visit) {
	v.start()
	v.runByAPI(fmt.Sprintf(`{"kind": "learning-sweep", "repeats": %d, %s}`, copiedTrials, tinyTrials))
	v.stop()
	copyRun(v.ctx, filepath.Join(v.data, "credence.db"), v.runs, 1)
	v.time("Start-up on a data folder, home page", linear, func() {
		v.start()
		v.get("/")
	})
}
