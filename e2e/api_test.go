package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
)

func TestAPIAndCommandAgreeOnAnyThreadCount(t *testing.T) {
	s := startServer(t, "--threads", "3")
	for _, name := range []string{"learning-sweep.json", "fusion.json"} {
		served := s.trials(s.submit(string(must(os.ReadFile(example(name))))).ID)
		if local := command(t, "run", example(name), "--threads", "1"); local.timeless() != served.timeless() {
			t.Errorf("%s differs:\n%s\n%s", name, local.timeless(), served.timeless())
		}
	}
}

func TestBadSpecsNameTheCauseAndLeaveNoRun(t *testing.T) {
	s := startServer(t)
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
		got := s.call("POST", "api/v1/experiments", spec)
		if got.status != http.StatusUnprocessableEntity || !strings.Contains(got.body, cause) {
			t.Errorf("%.80s: got %d %s, want %q", spec, got.status, got.body, cause)
		}
	}
	wantText(t, s.call("GET", "runs", "").body, "No runs")
}

func TestOnlyHealthAndAssetsAreOpen(t *testing.T) {
	s := startServer(t)
	id := s.submit(quickFusion).ID
	for _, route := range []string{
		"GET ", "GET runs", "GET runs/" + id, "GET runs/" + id + "/live", "GET runs/" + id + "/spec.json", "GET runs/" + id + "/tables/trials.csv",
		"POST runs/" + id + "/cancel", "GET new/fusion", "POST new/fusion", "POST presets/fusion", "GET nowhere", "GET signin?token=wrong", "GET signin",
		"POST api/v1/experiments", "GET api/v1/experiments/" + id, "GET api/v1/experiments/" + id + "/trials.csv",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, header := range []string{"", "Bearer ", "Bearer wrong"} {
			if got := s.request(method, path, "", "Authorization", header); got.status != http.StatusUnauthorized {
				t.Errorf("%s with %q: got %d", route, header, got.status)
			}
		}
	}
	if got := s.request("GET", "healthz", ""); got.status != http.StatusOK {
		t.Errorf("healthz: got %d", got.status)
	}
}

func TestOtherOriginsAreRefused(t *testing.T) {
	s := startServer(t)
	cookie, _, _ := strings.Cut(s.request("GET", strings.TrimPrefix(s.link, s.base), "").header.Get("Set-Cookie"), ";")
	live := "ws://" + s.addr + "/runs/" + s.submit(quickFusion).ID + "/live"
	for origin, allowed := range map[string]bool{"http://" + s.addr: true, "http://elsewhere.example": false, "http://127.0.0.1:1": false} {
		form := s.request("POST", "presets/fusion", "", "Cookie", cookie, "Origin", origin)
		socket, response, err := websocket.DefaultDialer.Dial(live, http.Header{"Cookie": {cookie}, "Origin": {origin}})
		if err == nil {
			socket.Close()
		}
		response.Body.Close()
		if (form.status == http.StatusSeeOther) != allowed || (err == nil) != allowed {
			t.Errorf("from %s: the form got %d and the websocket %v", origin, form.status, err)
		}
	}
}
