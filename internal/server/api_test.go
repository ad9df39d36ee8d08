package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	. "credence/internal/site/sitetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type apiReport struct {
	Answer   string
	Sections []struct {
		Tables []struct {
			ID   string
			Rows [][]json.RawMessage
		}
	}
}

// table returns the rows of a table, as JSON.
func (r apiReport) table(id string) string {
	for _, section := range r.Sections {
		for _, table := range section.Tables {
			if table.ID == id {
				return string(must(json.Marshal(table.Rows)))
			}
		}
	}
	return ""
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	sent := s.Call("GET", "api/v1/openapi.json", "")
	document := Decode[struct {
		Paths      map[string]map[string]struct{ Summary string }
		Components struct{ Schemas map[string]json.RawMessage }
	}](t, sent, http.StatusOK)

	routes := slices.DeleteFunc(everyRoute(), func(r *echo.Route) bool { return !strings.HasPrefix(r.Path, "/api") })
	if len(routes) == 0 {
		t.Fatal("no routes under /api")
	}
	for _, route := range routes {
		path := regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}")
		if document.Paths[path][strings.ToLower(route.Method)].Summary == "" {
			t.Errorf("%s %s is not described", route.Method, path)
		}
	}
	for _, reference := range regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllStringSubmatch(sent.Body, -1) {
		if document.Components.Schemas[reference[1]] == nil {
			t.Errorf("the schema %s is missing", reference[1])
		}
	}
	for _, kind := range API[[]struct {
		Name     string
		Defaults map[string]json.RawMessage
	}](s, http.StatusOK, "GET kinds", "") {
		for field := range kind.Defaults {
			WantText(t, string(document.Components.Schemas["Spec-"+kind.Name]), `"`+field+`":{`)
		}
	}
	WantText(t, string(document.Components.Schemas["Spec-fusion"]), `"dempster"`, `"maximum"`, `"type":"integer"`, "A duration from 10ms to 24h.")
}

func TestAPIPlansAndSteersRuns(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	type preset struct{ Spec json.RawMessage }
	presets := API[[]preset](s, http.StatusOK, "GET presets", "")
	spec := string(presets[slices.IndexFunc(presets, func(p preset) bool { return strings.Contains(string(p.Spec), `"kind":"fusion"`) })].Spec)
	plan := API[struct{ Trials int }](s, http.StatusOK, "POST experiments/plan", spec)
	started := s.Submit(spec)
	s.Trials(started.ID)
	if plan.Trials != started.Total {
		t.Errorf("planned %d trials, and ran %d", plan.Trials, started.Total)
	}
	if stored := API[json.RawMessage](s, http.StatusOK, "GET experiments/"+started.ID+"/spec.json", ""); string(must(json.Marshal(stored))) != spec {
		t.Errorf("sent %s, and got back %s", spec, stored)
	}
	if fault := API[Fault](s, http.StatusUnprocessableEntity, "POST experiments/plan", `{"kind": "fusion", "rules": "x"}`); fault.Problems[0].Field != "rules" {
		t.Errorf("got %+v", fault)
	}
	API[Fault](s, http.StatusNotFound, "POST experiments/none/pause", "")

	long := s.Submit(`{"kind": "learning-sweep", "repeats": 500}`).ID
	Eventually(t, "a busy worker", func() bool { return strings.Contains(s.Call("GET", "api/v1/workers", "").Body, long) })
	for _, step := range [][2]string{{"pause", "paused"}, {"resume", "queued running"}, {"cancel", "cancelled"}} {
		if got := API[Run](s, http.StatusOK, "POST experiments/"+long+"/"+step[0], ""); !strings.Contains(step[1], got.Status) {
			t.Errorf("after %s: %+v", step[0], got)
		}
	}

	hurried := s.Submit(`{"kind": "fusion", "classifiers": "rf", "time_limit": "1ms"}`).ID
	s.Await(hurried, func(r Run) bool { return r.Status == "failed" })
	if got := API[Run](s, http.StatusOK, "POST experiments/"+hurried+"/retry", ""); got.Status == "failed" {
		t.Errorf("after retry: %+v", got)
	}
}

func TestAPIReportsAndKeepsADetector(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	id := s.Finish(QuickFusion)
	report := API[apiReport](s, http.StatusOK, "GET experiments/"+id+"/report", "")
	summary := ReadSheet(s.Call("GET", "api/v1/experiments/"+id+"/tables/summary.csv", "").Body)
	if report.Answer == "" {
		t.Error("the report has no answer")
	}
	WantText(t, report.table("summary"), summary[1]...)
	kept := API[Item](s, http.StatusCreated, "POST experiments/"+id+"/keep/detector?name=Night", "")
	if listed := API[[]Item](s, http.StatusOK, "GET detectors", ""); !slices.Equal(listed, []Item{kept}) {
		t.Errorf("kept %+v, and listed %+v", kept, listed)
	}
	file := s.Call("GET", fmt.Sprintf("api/v1/detectors/%d/detector.json", kept.ID), "").Body
	again := API[Item](s, http.StatusCreated, "POST uploads?name=x", file)
	WantText(t, kept.Input, strings.TrimSuffix(again.Input, "x"))

	query := url.Values{"hypotheses": {"a, b"}, "sources": {"One: a: 0.5\nTwo: a: 0.5"}}
	WantText(t, API[apiReport](s, http.StatusOK, "GET calculator?"+query.Encode(), "").table("masses"), "0.75")
	WantText(t, API[Fault](s, http.StatusUnprocessableEntity, "GET calculator?hypotheses=a,b", "").Error, "sources: ")
}

func TestAPIBuildsADataSet(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	scenario := func(name string, day int) string {
		table := "time,load\n"
		for second := range 600 {
			table += fmt.Sprintf("2024-03-0%dT10:%02d:%02dZ,%d\n", day, second/60, second%60, second%7+second/300*20)
		}
		return fmt.Sprintf(`{"name": %q, "files": [{"path": %q, "location": "relay"}],
			"attacks": [{"start": "2024-03-0%[3]dT10:05:00Z", "end": "2024-03-0%[3]dT10:09:59Z"}]}`,
			name, API[Item](s, http.StatusCreated, "POST uploads?name=relay.csv", table).Input, day)
	}
	type dataset struct {
		Item
		Unreadable, Unjudged []string
	}
	for path, cause := range map[string]string{"relay.csv": "upload it first", "sha256:" + strings.Repeat("0", 64) + "/gone.csv": "file 1"} {
		bad := fmt.Sprintf(`{"scenarios": [{"name": "A", "files": [{"path": %q}]}]}`, path)
		fault := API[Fault](s, http.StatusUnprocessableEntity, "POST datasets?name=Lab", bad)
		t.Log(fault.Error)
		WantText(t, fault.Error, cause)
	}
	first := API[dataset](s, http.StatusCreated, "POST datasets?name=Lab", `{"scenarios": [`+scenario("Monday", 4)+`]}`)
	WantText(t, strings.Join(first.Unjudged, " "), "second scenario")
	path := fmt.Sprint("datasets/", first.ID)
	second := API[dataset](s, http.StatusOK, "PUT "+path, `{"scenarios": [`+scenario("Monday", 4)+","+scenario("Tuesday", 5)+`]}`)
	if second.Version != first.Version+1 || second.Unreadable != nil || second.Unjudged != nil {
		t.Fatalf("got %+v", second)
	}
	WantText(t, s.Call("GET", "api/v1/"+path, "").Body, "Tuesday", `"kind":"features"`)
	if listed := API[[]Item](s, http.StatusOK, "GET datasets", ""); !slices.Equal(listed, []Item{second.Item}) {
		t.Errorf("listed %+v", listed)
	}
	s.Finish(`{"kind": "fusion", "classifiers": "dt", "dataset": "library:Lab"}`)
}

func TestBadSpecsNameTheCauseAndLeaveNoRun(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	for spec, cause := range map[string]string{
		``:                                     "line 1",
		"{\n\"kind\": \"fusion\",\n}":          "line 3",
		`[]`:                                   "JSON object",
		`{"kind": "sweep"}`:                    "kind: must be one of",
		`{"kind": "fusion", "rule": "x"}`:      "rule: is not a field",
		`{"kind": "fusion", "rules": ["x"]}`:   "rules: ",
		`{"kind": "fusion", "windows": ["0"]}`: "windows: ",
		`{"kind": "fusion", "dataset": "/no/such/folder"}`:                   "dataset: ",
		`{"kind": "fusion", "dataset": "sha256:../../credence.db/x"}`:        "dataset: ",
		`{"kind": "fusion", "rules": ["cautious"], "masses": "dogmatic"}`:    "masses: ",
		`{"kind": "learning-sweep", "nodes": [2.5]}`:                         "nodes: ",
		`{"kind": "learning-sweep", "nodes": [5000], "clusters": [1000]}`:    "nodes: ",
		`{"kind": "learning-sweep", "repeats": 100000}`:                      "at most 100000",
		`{"kind": "learning-sweep", "seed": 1, "seed": 2}`:                   "seed: is given twice",
		`{"kind": "fusion", "name": "` + strings.Repeat("x", 300<<10) + `"}`: "at most 256 KiB",
	} {
		got := s.Call("POST", "api/v1/experiments", spec)
		if got.Status != http.StatusUnprocessableEntity || !strings.Contains(got.Body, cause) {
			t.Errorf("%.80s: got %d %s, want %q", spec, got.Status, got.Body, cause)
		}
	}
	WantText(t, s.Call("GET", "runs", "").Body, "No runs")
}
