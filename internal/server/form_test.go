package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"credence/internal/auth"
	"credence/internal/bayes"
	"credence/internal/bayes/watch"
	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/monitor"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/runs"
	"credence/internal/tabular"
	"credence/internal/workbench"
)

type filesSpec struct {
	experiment.Common
	Logs []experiment.Input `json:"logs" label:"Logs" optional:"true" group:"Data" shelf:"graphs"`
}

type fileRow struct {
	Name    string `json:"name" label:"Name"`
	Content string `json:"content" label:"Content"`
}

// The kind "files" reads its files, and offers a graph whose rule watches the node that the query names.
func init() {
	pipelines.Kinds = append(pipelines.Kinds, experiment.Define(experiment.Definition[filesSpec, struct{}, fileRow, string]{
		Name: "files", Title: "Files", Defaults: func() filesSpec { return filesSpec{} },
		Plan: func(context.Context, experiment.Env, filesSpec) (experiment.Plan[struct{}], error) {
			return experiment.Plan[struct{}]{Trials: make([]struct{}, 1)}, nil
		},
		Run: func(ctx context.Context, env experiment.Env, spec filesSpec, _ struct{}) (rows []fileRow, _ string, _ error) {
			for _, log := range spec.Logs {
				rows = append(rows, fileRow{log.Name, string(must(os.ReadFile(must(env.Path(ctx, log)))))})
			}
			return rows, "", nil
		},
		Report: func(experiment.View[filesSpec, struct{}, fileRow, string]) (report.Page, error) {
			pick := func(value string) report.Pick { return report.Pick{Key: "edge", Value: value, Show: "why"} }
			return report.Page{Sections: []report.Section{{
				ID: "why", Folded: true,
				Chains: []report.Chain{{Start: "<scan>", Steps: []report.Step{{Text: "62%", To: "login", Pick: pick("a&b#")}}}},
				Graphs: []report.Graph{{Nodes: make([]report.Node, 2), Edges: []report.Edge{{To: 1, EdgePaint: report.EdgePaint{Pick: pick("drawn")}}}}},
				Tables: []report.Table{{
					ID: "rows", Table: tabular.Of([]fileRow{{Name: "row"}}), Pick: func(row []tabular.Cell) report.Pick { return pick(row[0].String()) },
				}},
				Keepsakes: []report.Keepsake{{ID: "graph"}},
			}}}, nil
		},
		Keep: map[string]func(experiment.View[filesSpec, struct{}, fileRow, string]) (experiment.Keepsake, error){
			"graph": func(view experiment.View[filesSpec, struct{}, fileRow, string]) (experiment.Keepsake, error) {
				if view.Query.Get("node") != "scan" {
					return experiment.Keepsake{}, refusal.Errorf("rule 1 names no node")
				}
				settings := watch.DefaultSettings()
				settings.Rules = []watch.Rule{{Node: "scan", Signature: "Nmap", Reliability: 0.9}}
				model := bayes.Model{Nodes: []bayes.ModelNode{{Name: "scan", Gate: bayes.Entry}}}
				return experiment.Keepsake{Shelf: "graphs", Content: must(json.Marshal(model)), Watch: must(json.Marshal(settings))}, nil
			},
		},
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const ownerToken = "the-owner's-token-in-these-tests"

type testSite struct {
	Config
	t       *testing.T
	handler http.Handler
}

func startSite(t *testing.T) testSite {
	folder := t.TempDir()
	database := must(db.Open(t.Context(), filepath.Join(folder, "test.db")))
	t.Cleanup(func() { database.Close() })
	blobs := must(blob.Open(filepath.Join(folder, "blobs")))
	shelves := library.New(database, blobs)
	runner := must(jobs.Start(t.Context(), jobs.Config{DB: database, Blobs: blobs, Library: shelves, Folder: folder, Slots: 1}))
	t.Cleanup(runner.Close)
	graphs := workbench.NewLibrary(shelves)
	monitors := monitor.New(database, blobs, graphs)
	t.Cleanup(monitors.Close)
	config := Config{Auth: auth.New(database, ownerToken), Runner: runner, Runs: runs.New(runner), Library: shelves, Graphs: graphs, Monitors: monitors}
	return testSite{config, t, New(config)}
}

// call checks that the answer has the status, and each of the texts.
func (s testSite) call(route, contentType, body string, status int, texts ...string) *httptest.ResponseRecorder {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, answer := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+ownerToken)
	request.Header.Set("Content-Type", contentType)
	if s.handler.ServeHTTP(answer, request); answer.Code != status {
		s.t.Fatalf("%s: status %d, %.500s", route, answer.Code, answer.Body)
	}
	for _, text := range texts {
		if !strings.Contains(answer.Body.String(), text) {
			s.t.Errorf("%s lacks %s in\n%s", route, text, answer.Body)
		}
	}
	return answer
}

const formType = "application/x-www-form-urlencoded"

// run submits the form, waits for the run, and returns its ID.
func (s testSite) run(logs ...string) string {
	s.t.Helper()
	id := filepath.Base(s.call("POST /new/files", formType, url.Values{"logs": logs}.Encode(), http.StatusSeeOther).Header().Get("Location"))
	for {
		_, changed, err := s.Runs.Watch(s.t.Context(), must(s.Runs.Get(s.t.Context(), id)))
		if must(changed, err) == nil {
			return id
		}
		<-changed
	}
}

// upload sends files that hold their own names, and returns the form's values for them.
func (s testSite) upload(names ...string) (values []string) {
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for _, name := range names {
		fmt.Fprint(must(parts.CreateFormFile("upload", name)), name)
	}
	parts.Close()
	items := s.call("POST /new/files/files/logs", parts.FormDataContentType(), body.String(), http.StatusOK).Body.String()
	for _, match := range regexp.MustCompile(`name="logs" value="([^"]+)"`).FindAllStringSubmatch(items, -1) {
		values = append(values, match[1])
	}
	return values
}

func TestUploadsAndAFolderMakeOneList(t *testing.T) {
	s, folder := startSite(t), t.TempDir()
	must(0, os.WriteFile(filepath.Join(folder, "c.log"), []byte("on the server"), 0o600))
	logs := append(s.upload("a/eve.json", "b/eve.json"), folder)
	s.call("POST /new/files", formType, url.Values{"logs": logs, "seed": {"x"}}.Encode(), http.StatusUnprocessableEntity, logs...)

	id := s.run(logs...)
	rows := "1,a/eve.json,a/eve.json,\n1,b/eve.json,b/eve.json,\n1," + filepath.Base(folder) + "/c.log,on the server,\n"
	s.call("GET /api/v1/experiments/"+id+"/trials.csv", "", "", http.StatusOK, rows)
	s.call("GET /new/files?clone="+id, "", "", http.StatusOK, logs[0], logs[1], "/c.log")

	spec := must(must(pipelines.Restore([]byte(`{"kind": "files"}`))).Kind().FromForm(url.Values{"logs": {t.TempDir()}}))
	if _, err := s.Runs.Plan(person.With(t.Context(), person.User{Role: person.Member}), spec); !strings.Contains(fmt.Sprint(err), "only an admin") {
		t.Errorf("a member who names a folder gets %v", err)
	}
}

func TestPicksLeadFromThePagesOwnPlace(t *testing.T) {
	s := startSite(t)
	id := s.run(s.upload("a")...)
	s.call("GET /runs/"+id+"?edge=row&other=1", "", "", http.StatusOK, `<details id="why"`, "&lt;scan&gt;",
		`data-link="runs/`+id+`?edge=a%26b%23&amp;other=1#why"`, id+`?edge=drawn\u0026other=1#why`, `<tr aria-current="true" data-link="runs/`+id+`?edge=row`)
	s.call("GET /api/v1/experiments/"+id+"/report", "", "", http.StatusOK, `"steps":[{"text":"62%","to":"login","pick":{"key":"edge"`)
}

func TestAGraphIsKeptWithItsRulesOrNotAtAll(t *testing.T) {
	s := startSite(t)
	id := s.run(s.upload("a")...)
	s.call("POST /api/v1/experiments/"+id+"/keep/graph?name=Kept&node=absent", "", "", http.StatusUnprocessableEntity, "rule 1")
	if to := s.call("POST /runs/"+id+"/keep/graph?node=scan", formType, "name=Kept", http.StatusNoContent).Header().Get("HX-Redirect"); to != "/graphs/1" {
		t.Errorf("keeping leads to %s", to)
	}
	s.call("GET /graphs/1/watch", "", "", http.StatusOK, "Nmap")
	s.call("GET /new/files?clone="+s.run("library:kept"), "", "", http.StatusOK, "<span>Kept</span>")
	// Once stored, such a spec could not be read back.
	s.call("POST /new/files", formType, "logs=library:kept&logs=library:KEPT", http.StatusUnprocessableEntity, "Kept twice")
}
