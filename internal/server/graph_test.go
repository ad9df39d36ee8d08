package server_test

import (
	"fmt"
	"html"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/sharedtest"
	. "credence/internal/site/sitetest"
)

func TestAPIRevisesAndAsksAGraph(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	const model = `{"format": 1, "nodes": [{"name": "A", "gate": "entry", "leak": 0.5},
		{"name": "B", "gate": "OR", "value": 10, "exploits": [{"from": "A", "probability": %v}]}]}`
	graph := fmt.Sprint("graphs/", API[Item](s, http.StatusCreated, "POST graphs?name=Pair", fmt.Sprintf(model, 0.25)).ID)
	API[Item](s, http.StatusCreated, "POST "+graph+"/versions?from=1&note=Worse", fmt.Sprintf(model, 0.75))
	API[Fault](s, http.StatusConflict, "POST "+graph+"/versions?from=1", fmt.Sprintf(model, 0.1))
	API[Fault](s, http.StatusUnprocessableEntity, "POST "+graph+"/versions?from=2", fmt.Sprintf(model, 7))
	if history := API[[]Item](s, http.StatusOK, "GET "+graph+"/versions", ""); len(history) != 2 || history[0].Note != "Worse" {
		t.Errorf("got %+v", history)
	}
	WantText(t, s.Call("GET", "api/v1/graphs", "").Body, "Pair")
	WantText(t, s.Call("GET", "api/v1/"+graph+"?version=1", "").Body, `"probability":0.25`, `"latest":2`)
	WantText(t, s.Call("GET", "api/v1/"+graph+"/export/bif", "").Body, "variable B", "0.75")

	WantText(t, API[apiReport](s, http.StatusOK, "GET "+graph+"/answer?version=1", "").table("posteriors"), "0.125")
	answer := API[apiReport](s, http.StatusOK, "GET "+graph+"/answer?budget=1&evidence=A%3Dtrue", "")
	WantText(t, answer.table("posteriors"), "0.75")
	WantText(t, answer.table("actions"), "B")
	WantText(t, API[Fault](s, http.StatusUnprocessableEntity, "GET "+graph+"/answer?evidence=Z%3Dtrue", "").Error, "Z")
	WantText(t, API[Fault](s, http.StatusUnprocessableEntity, "GET "+graph+"/answer?budget=-1", "").Error, "budget: ")

	for field, query := range map[string]string{"budget": "?budget=-1", "version": "?version=x"} {
		s.Expect("the page", s.Owner().Get(graph+query), http.StatusUnprocessableEntity, field+": ")
	}
	API[watchState](s, http.StatusOK, "POST "+graph+"/watch/rules", `[{"node": "B", "signature": "77"}]`)
	API[Item](s, http.StatusCreated, "POST "+graph+"/versions?from=2", fmt.Sprintf(strings.Replace(model, `"B"`, `"Relay"`, 1), 0.75))
	if rules := API[watchState](s, http.StatusOK, "GET "+graph+"/watch", "").Rules; len(rules) != 1 || !strings.Contains(rules[0].Key, "Relay") {
		t.Errorf("the rules did not follow a renamed node: %v", rules)
	}
}

func TestImportingThroughTheAPI(t *testing.T) {
	t.Parallel()
	const edges = "from,to\nnet,a\na,b\nb,a\n"
	s := Serve(t)
	if refused := s.Call(http.MethodPost, "api/v1/graphs?asset=c", edges); !strings.Contains(refused.Body, "no condition") {
		t.Errorf("got %s", refused.Body)
	}
	s.Call(http.MethodPost, "api/v1/graphs?asset=a&asset=b%3D2.5", edges)
	if nodes := s.ExportedModel("graphs/1").Nodes; nodes[1].Value != 1 || nodes[2].Value != 2.5 {
		t.Errorf("stored %+v", nodes)
	}
	refused := Decode[struct{ Error string }](t, s.Call(http.MethodGet, "api/v1/graphs/1/export/bif", ""), http.StatusUnprocessableEntity)
	if !strings.Contains(refused.Error, "a → b → a") {
		t.Errorf("got %q", refused.Error)
	}

	s.Call(http.MethodPost, "api/v1/graphs", `{"format": 1, "nodes": [{"name": "a", "gate": "entry"}], "notes": ["Cut to break a cycle: b → a."]}`)
	for _, page := range []string{"", "/edit", "/assets", "/watch"} {
		for graph, want := range map[string]bool{"graphs/1": false, "graphs/2": true} {
			if strings.Contains(s.Call(http.MethodGet, graph+page, "").Body, html.EscapeString(bayes.CutWarning)) != want {
				t.Errorf("%s%s: the warning should be there: %v", graph, page, want)
			}
		}
	}
}

func TestExportedGraphsAreImportedThroughTheAPI(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	asia := string(must(os.ReadFile(SharedFiles(t, "networks/asia.bif.gz")[0])))
	first := Decode[struct{ ID int }](t, s.Call(http.MethodPost, "api/v1/graphs?name=asia", asia), http.StatusCreated)
	for format, file := range map[string]string{"bif": "asia.bif", "xmlbif": "asia.bifxml", "json": "asia.json"} {
		exported := s.Call(http.MethodGet, fmt.Sprintf("graphs/%d/export/%s", first.ID, format), "")
		if name := exported.Header.Get("Content-Disposition"); !strings.Contains(name, file) {
			t.Errorf("%s is sent as %s", format, name)
		}
		again := Decode[struct{ ID int }](t, s.Call(http.MethodPost, "api/v1/graphs?name="+format, exported.Body), http.StatusCreated)
		if nodes := s.ExportedModel(fmt.Sprint("graphs/", again.ID)).Nodes; len(nodes) != 8 {
			t.Errorf("%s came back with %d nodes", format, len(nodes))
		}
	}
	if dot := s.Call(http.MethodGet, fmt.Sprintf("graphs/%d/export/dot", first.ID), ""); strings.Count(dot.Body, " -> ") != 8 {
		t.Errorf("DOT: %s", dot.Body)
	}
	Decode[struct{ Error string }](t, s.Call(http.MethodPost, "api/v1/graphs?name=asia", asia), http.StatusConflict)
	Decode[struct{ Error string }](t, s.Call(http.MethodPost, "api/v1/graphs?name=empty", ""), http.StatusUnprocessableEntity)
}

func TestLearnedGraphIsKeptAndServesAsTruthAndPrior(t *testing.T) {
	t.Parallel()
	samples, edges := sharedtest.Path(t, "golden", "learning", "attack-graph.csv"), sharedtest.Path(t, "golden", "learning", "attack-graph.edges.csv")
	s := Serve(t)
	learned := s.Submit(fmt.Sprintf(`{"kind": "learn", "samples": %q}`, samples))
	found := s.Trials(learned.ID).Number(0, "edges")
	Decode[struct{}](t, s.Call("POST", "api/v1/experiments/"+learned.ID+"/keep/graph?name=Learned", ""), 201)

	sweep := s.Trials(s.Submit(`{"kind": "learning-sweep", "truth": "library:Learned", "learners": "k2", "repeats": 2}`).ID)
	if sweep.Number(0, "true_edges") != found {
		t.Errorf("the kept graph has %v edges, and the learned one %v", sweep.Number(0, "true_edges"), found)
	}
	const withPrior = `{"kind": "learn", "samples": %q, "learners": "tabu", "prior": "library:Learned", "prior_strength": 100}`
	guided := s.Trials(s.Submit(fmt.Sprintf(withPrior, samples)).ID)
	if guided.Number(0, "edges") < found {
		t.Errorf("a strong prior of %v edges gave %v", found, guided.Number(0, "edges"))
	}
	itself := s.Trials(s.Submit(`{"kind": "score", "truth": "library:Learned", "learned": "library:Learned"}`).ID)
	other := s.Trials(s.Submit(fmt.Sprintf(`{"kind": "score", "truth": "library:Learned", "learned": %q}`, edges)).ID)
	if itself.Number(0, "shd") != 0 || other.Number(0, "shd") == 0 || other.Number(0, "recall") < 0.7 {
		t.Errorf("against itself %v, against the true edges %v", itself, other)
	}
}

func postFiles(s *Site, path string, files []string) Answer {
	var body strings.Builder
	form := multipart.NewWriter(&body)
	for _, file := range files {
		must(must(form.CreateFormFile("files", filepath.Base(file))).Write(must(os.ReadFile(file))))
	}
	must(0, form.Close())
	return s.Request("POST", path, body.String(), "Authorization", "Bearer "+OwnerToken, "Content-Type", form.FormDataContentType())
}

func TestEverySharedGraphIsImportedAndShowsItsTables(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	imports := slices.Collect(slices.Chunk(append(SharedFiles(t, "networks/*"), SharedFiles(t, "mulval/*/*.xml")...), 1))
	for _, vertices := range SharedFiles(t, "mulval/*/VERTICES.CSV") {
		imports = append(imports, []string{filepath.Join(filepath.Dir(vertices), "ARCS.CSV"), vertices})
	}
	for i, files := range imports {
		graph, next := fmt.Sprint("graphs/", i+1), "/edit"
		if strings.Contains(files[0], "mulval") {
			next = "/assets"
		}
		if got := postFiles(s, "graphs/import", files); got.Header.Get("Location") != "/"+graph+next {
			t.Fatalf("%s: got %d to %q", files[0], got.Status, got.Header.Get("Location"))
		}
		s.Expect(files[0], s.Call("GET", graph+next, ""), http.StatusOK)
		editor := s.Call("GET", graph+"/edit?node="+url.QueryEscape(s.ExportedModel(graph).Nodes[0].Name), "")
		s.Expect(files[0], editor, http.StatusOK, `id="table-probabilities"`, "version 1 of 1")
		if strings.Contains(files[0], "cyclic") {
			WantText(t, editor.Body, `id="no-tables"`, "cycle")
		}
	}
	if listed := API[[]Item](s, http.StatusOK, "GET graphs", ""); len(listed) != len(imports) {
		t.Errorf("the library holds %v after %d imports", listed, len(imports))
	}
}
