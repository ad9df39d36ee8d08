package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
)

// api makes a call, such as "GET kinds", that must answer with the status.
func api[T any](s *server, status int, call, body string) T {
	s.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	return decode[T](s.t, s.call(method, "api/v1/"+path, body), status)
}

type apiFault struct {
	Error    string
	Problems []struct{ Field string }
}

type apiItem struct {
	ID, Version       int
	Name, Note, Input string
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
	s := startServer(t)
	sent := s.call("GET", "api/v1/openapi.json", "")
	document := decode[struct {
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
	for _, reference := range regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllStringSubmatch(sent.body, -1) {
		if document.Components.Schemas[reference[1]] == nil {
			t.Errorf("the schema %s is missing", reference[1])
		}
	}
	for _, kind := range api[[]struct {
		Name     string
		Defaults map[string]json.RawMessage
	}](s, http.StatusOK, "GET kinds", "") {
		for field := range kind.Defaults {
			wantText(t, string(document.Components.Schemas["Spec-"+kind.Name]), `"`+field+`":{`)
		}
	}
	wantText(t, string(document.Components.Schemas["Spec-fusion"]), `"dempster"`, `"maximum"`, `"type":"integer"`, "A duration from 10ms to 24h.")
}

func TestAPIPlansAndSteersRuns(t *testing.T) {
	s := startServer(t)
	spec := string(api[[]struct{ Spec json.RawMessage }](s, http.StatusOK, "GET presets", "")[0].Spec)
	plan := api[struct{ Trials int }](s, http.StatusOK, "POST experiments/plan", spec)
	started := s.submit(spec)
	s.trials(started.ID)
	if plan.Trials != started.Total {
		t.Errorf("planned %d trials, and ran %d", plan.Trials, started.Total)
	}
	if stored := api[json.RawMessage](s, http.StatusOK, "GET experiments/"+started.ID+"/spec.json", ""); string(must(json.Marshal(stored))) != spec {
		t.Errorf("sent %s, and got back %s", spec, stored)
	}
	if fault := api[apiFault](s, http.StatusUnprocessableEntity, "POST experiments/plan", `{"kind": "fusion", "rules": "x"}`); fault.Problems[0].Field != "rules" {
		t.Errorf("got %+v", fault)
	}
	api[apiFault](s, http.StatusNotFound, "POST experiments/none/pause", "")

	long := s.submit(`{"kind": "learning-sweep", "repeats": 500}`).ID
	eventually(t, "a busy worker", func() bool { return strings.Contains(s.call("GET", "api/v1/workers", "").body, long) })
	for _, step := range [][2]string{{"pause", "paused"}, {"resume", "queued running"}, {"cancel", "cancelled"}} {
		if got := api[run](s, http.StatusOK, "POST experiments/"+long+"/"+step[0], ""); !strings.Contains(step[1], got.Status) {
			t.Errorf("after %s: %+v", step[0], got)
		}
	}

	hurried := s.submit(`{"kind": "fusion", "classifiers": "rf", "time_limit": "1ms"}`).ID
	s.await(hurried, func(r run) bool { return r.Status == "failed" })
	if got := api[run](s, http.StatusOK, "POST experiments/"+hurried+"/retry", ""); got.Status == "failed" {
		t.Errorf("after retry: %+v", got)
	}
}

func TestAPIReportsAndKeepsADetector(t *testing.T) {
	s := startServer(t)
	id := s.submit(quickFusion).ID
	s.trials(id)
	report := api[apiReport](s, http.StatusOK, "GET experiments/"+id+"/report", "")
	summary := readSheet(s.call("GET", "api/v1/experiments/"+id+"/tables/summary.csv", "").body)
	if report.Answer == "" {
		t.Error("the report has no answer")
	}
	wantText(t, report.table("summary"), summary[1]...)
	kept := api[apiItem](s, http.StatusCreated, "POST experiments/"+id+"/keep/detector?name=Night", "")
	if listed := api[[]apiItem](s, http.StatusOK, "GET detectors", ""); !slices.Equal(listed, []apiItem{kept}) {
		t.Errorf("kept %+v, and listed %+v", kept, listed)
	}
	file := s.call("GET", fmt.Sprintf("api/v1/detectors/%d/detector.json", kept.ID), "").body
	again := api[apiItem](s, http.StatusCreated, "POST uploads?name=x", file)
	wantText(t, kept.Input, strings.TrimSuffix(again.Input, "x"))

	query := url.Values{"hypotheses": {"a, b"}, "sources": {"One: a: 0.5\nTwo: a: 0.5"}}
	wantText(t, api[apiReport](s, http.StatusOK, "GET calculator?"+query.Encode(), "").table("masses"), "0.75")
	wantText(t, api[apiFault](s, http.StatusUnprocessableEntity, "GET calculator?hypotheses=a,b", "").Error, "sources: ")
}

func TestAPIBuildsADataSet(t *testing.T) {
	s := startServer(t)
	scenario := func(name string, day int) string {
		table := "time,load\n"
		for second := range 600 {
			table += fmt.Sprintf("2024-03-0%dT10:%02d:%02dZ,%d\n", day, second/60, second%60, second%7+second/300*20)
		}
		return fmt.Sprintf(`{"name": %q, "files": [{"path": %q, "location": "relay"}],
			"attacks": [{"start": "2024-03-0%[3]dT10:05:00Z", "end": "2024-03-0%[3]dT10:09:59Z"}]}`,
			name, api[apiItem](s, http.StatusCreated, "POST uploads?name=relay.csv", table).Input, day)
	}
	type dataset struct {
		apiItem
		Unreadable, Unjudged []string
	}
	for path, cause := range map[string]string{"relay.csv": "upload it first", "sha256:" + strings.Repeat("0", 64) + "/gone.csv": "file 1"} {
		bad := fmt.Sprintf(`{"scenarios": [{"name": "A", "files": [{"path": %q}]}]}`, path)
		fault := api[apiFault](s, http.StatusUnprocessableEntity, "POST datasets?name=Lab", bad)
		t.Log(fault.Error)
		wantText(t, fault.Error, cause)
	}
	first := api[dataset](s, http.StatusCreated, "POST datasets?name=Lab", `{"scenarios": [`+scenario("Monday", 4)+`]}`)
	wantText(t, strings.Join(first.Unjudged, " "), "second scenario")
	path := fmt.Sprint("datasets/", first.ID)
	second := api[dataset](s, http.StatusOK, "PUT "+path, `{"scenarios": [`+scenario("Monday", 4)+","+scenario("Tuesday", 5)+`]}`)
	if second.Version != first.Version+1 || second.Unreadable != nil || second.Unjudged != nil {
		t.Fatalf("got %+v", second)
	}
	wantText(t, s.call("GET", "api/v1/"+path, "").body, "Tuesday", `"kind":"features"`)
	if listed := api[[]apiItem](s, http.StatusOK, "GET datasets", ""); !slices.Equal(listed, []apiItem{second.apiItem}) {
		t.Errorf("listed %+v", listed)
	}
	s.trials(s.submit(`{"kind": "fusion", "classifiers": "dt", "dataset": "library:Lab"}`).ID)
}

func TestAPIRevisesAndAsksAGraph(t *testing.T) {
	s := startServer(t)
	const model = `{"format": 1, "nodes": [{"name": "A", "gate": "entry", "leak": 0.5},
		{"name": "B", "gate": "OR", "value": 10, "exploits": [{"from": "A", "probability": %v}]}]}`
	graph := fmt.Sprint("graphs/", api[apiItem](s, http.StatusCreated, "POST graphs?name=Pair", fmt.Sprintf(model, 0.25)).ID)
	api[apiItem](s, http.StatusCreated, "POST "+graph+"/versions?from=1&note=Worse", fmt.Sprintf(model, 0.75))
	api[apiFault](s, http.StatusConflict, "POST "+graph+"/versions?from=1", fmt.Sprintf(model, 0.1))
	api[apiFault](s, http.StatusUnprocessableEntity, "POST "+graph+"/versions?from=2", fmt.Sprintf(model, 7))
	if history := api[[]apiItem](s, http.StatusOK, "GET "+graph+"/versions", ""); len(history) != 2 || history[0].Note != "Worse" {
		t.Errorf("got %+v", history)
	}
	wantText(t, s.call("GET", "api/v1/graphs", "").body, "Pair")
	wantText(t, s.call("GET", "api/v1/"+graph+"?version=1", "").body, `"probability":0.25`, `"latest":2`)
	wantText(t, s.call("GET", "api/v1/"+graph+"/export/bif", "").body, "variable B", "0.75")

	wantText(t, api[apiReport](s, http.StatusOK, "GET "+graph+"/answer?version=1", "").table("posteriors"), "0.125")
	answer := api[apiReport](s, http.StatusOK, "GET "+graph+"/answer?budget=1&evidence=A%3Dtrue", "")
	wantText(t, answer.table("posteriors"), "0.75")
	wantText(t, answer.table("actions"), "B")
	wantText(t, api[apiFault](s, http.StatusUnprocessableEntity, "GET "+graph+"/answer?evidence=Z%3Dtrue", "").Error, "Z")
	wantText(t, api[apiFault](s, http.StatusUnprocessableEntity, "GET "+graph+"/answer?budget=-1", "").Error, "budget: ")

	for field, query := range map[string]string{"budget": "?budget=-1", "version": "?version=x"} {
		s.expect("the page", s.owner().get(graph+query), http.StatusUnprocessableEntity, field+": ")
	}
	api[watchState](s, http.StatusOK, "POST "+graph+"/watch/rules", `[{"node": "B", "signature": "77"}]`)
	api[apiItem](s, http.StatusCreated, "POST "+graph+"/versions?from=2", fmt.Sprintf(strings.Replace(model, `"B"`, `"Relay"`, 1), 0.75))
	if rules := api[watchState](s, http.StatusOK, "GET "+graph+"/watch", "").Rules; len(rules) != 1 || !strings.Contains(rules[0].Key, "Relay") {
		t.Errorf("the rules did not follow a renamed node: %v", rules)
	}
}

type watchState struct {
	Version, Received int
	EpisodeGap        string `json:"episode_gap"`
	Rules, Proposals  []struct{ Key string }
	Nodes             []struct {
		Probabilities []float64
		Alerts        int
	}
}

func TestAPIWatchesAStreamOfAlerts(t *testing.T) {
	s := startServer(t)
	api[apiItem](s, http.StatusCreated, "POST graphs?name=Stuxnet", string(must(os.ReadFile(example("stuxnet.graph.json")))))
	api[apiFault](s, http.StatusUnprocessableEntity, "POST graphs/1/watch/rules", `[{"node": "A", "reliability": 0.9}]`)
	for _, bad := range []string{`80`, `"high"`, `"120%"`} {
		api[apiFault](s, http.StatusUnprocessableEntity, "POST graphs/1/watch/rules", `[{"node": "A", "signature": "77", "reliability": `+bad+`}]`)
	}
	before := decode[watchState](t, s.request("POST", "api/v1/graphs/1/watch/rules", `[{"node": "A", "signature": "77", "reliability": "90%"}]`,
		"Authorization", "Bearer "+ownerToken, "Content-Type", "application/x-www-form-urlencoded"), http.StatusOK)

	log, sensor := io.Pipe()
	defer sensor.Close()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.base+postAlerts, io.MultiReader(strings.NewReader(eveLine), log)))
	request.Header.Set("Authorization", "Bearer "+ownerToken)
	receipt := make(chan string, 1)
	go func() {
		defer close(receipt)
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			receipt <- string(must(io.ReadAll(response.Body)))
		}
	}()
	var after watchState
	eventually(t, "an alert of a stream that is still open", func() bool {
		after = api[watchState](s, http.StatusOK, "GET graphs/1/watch", "")
		return after.Received == 1
	})
	sensor.Close()
	wantText(t, <-receipt, `"alerts":1`)
	if after.Nodes[0].Alerts != 1 || after.Nodes[0].Probabilities[1] <= before.Nodes[0].Probabilities[1] {
		t.Errorf("from %+v to %+v", before.Nodes[0], after.Nodes[0])
	}

	api[watchState](s, http.StatusOK, "PUT graphs/1/watch/gap?gap=90s", "")
	api[watchState](s, http.StatusOK, "DELETE graphs/1/alerts", "")
	last := api[watchState](s, http.StatusOK, "DELETE graphs/1/watch/rules?key="+url.QueryEscape(before.Rules[0].Key), "")
	if last.EpisodeGap != "1m30s" || last.Received+len(last.Rules) != 0 {
		t.Errorf("got %+v", last)
	}
}

func TestAPIAcceptsAProposal(t *testing.T) {
	s := startServer(t)
	s.call("POST", "graphs/examples/campaign", "")
	var state watchState
	eventually(t, "a proposal", func() bool {
		state = api[watchState](s, http.StatusOK, "GET graphs/1/watch", "")
		return len(state.Proposals) > 0
	})
	if accepted := api[watchState](s, http.StatusOK, "POST graphs/1/watch/accept?key="+state.Proposals[0].Key, ""); accepted.Version != state.Version+1 {
		t.Errorf("from version %d to %d", state.Version, accepted.Version)
	}
}
