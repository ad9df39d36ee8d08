package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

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
	t.Parallel()
	s := Serve(t)
	API[Item](s, http.StatusCreated, "POST graphs?name=Stuxnet", string(must(os.ReadFile(Example("stuxnet.graph.json")))))
	API[Fault](s, http.StatusUnprocessableEntity, "POST graphs/1/watch/rules", `[{"node": "A", "reliability": 0.9}]`)
	for _, bad := range []string{`80`, `"high"`, `"120%"`} {
		API[Fault](s, http.StatusUnprocessableEntity, "POST graphs/1/watch/rules", `[{"node": "A", "signature": "77", "reliability": `+bad+`}]`)
	}
	before := Decode[watchState](t, s.Request("POST", "api/v1/graphs/1/watch/rules", `[{"node": "A", "signature": "77", "reliability": "90%"}]`,
		"Authorization", "Bearer "+OwnerToken, "Content-Type", "application/x-www-form-urlencoded"), http.StatusOK)

	sensor, receipt := s.Stream(PostAlerts)
	must(io.WriteString(sensor, EveLine))
	var after watchState
	Eventually(t, "an alert of a stream that is still open", func() bool {
		after = API[watchState](s, http.StatusOK, "GET graphs/1/watch", "")
		return after.Received == 1
	})
	sensor.Close()
	WantText(t, (<-receipt).Body, `"alerts":1`)
	if after.Nodes[0].Alerts != 1 || after.Nodes[0].Probabilities[1] <= before.Nodes[0].Probabilities[1] {
		t.Errorf("from %+v to %+v", before.Nodes[0], after.Nodes[0])
	}

	API[watchState](s, http.StatusOK, "PUT graphs/1/watch/gap?gap=90s", "")
	API[watchState](s, http.StatusOK, "DELETE graphs/1/alerts", "")
	last := API[watchState](s, http.StatusOK, "DELETE graphs/1/watch/rules?key="+url.QueryEscape(before.Rules[0].Key), "")
	if last.EpisodeGap != "1m30s" || last.Received+len(last.Rules) != 0 {
		t.Errorf("got %+v", last)
	}
}

func TestAPIAcceptsAProposal(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	API[Item](s, http.StatusCreated, "POST graphs", `{"format": 1, "nodes": [{"name": "A", "gate": "entry", "leak": 0.5},
		{"name": "B", "gate": "entry", "leak": 0.5}, {"name": "C", "gate": "OR", "exploits": [{"from": "A", "probability": 0.9}]}]}`)
	API[watchState](s, http.StatusOK, "POST graphs/1/watch/rules",
		`[{"node": "A", "signature": "step A"}, {"node": "B", "signature": "step B"}, {"node": "C", "signature": "step C"}]`)
	log := "time,signature,source,destination\n"
	for attack := range 120 {
		for step, node := range []string{"AC", "BC", "A", "BC", "B", "AC", "ABC"}[attack%7] {
			log += fmt.Sprintf("%d,step %c,10.9.0.%d,plc\n", 1_700_000_000+20_000*attack+60*step, node, attack)
		}
	}
	s.Expect("the alerts", s.Call("POST", PostAlerts, log), http.StatusOK)
	var state watchState
	Eventually(t, "a proposal", func() bool {
		state = API[watchState](s, http.StatusOK, "GET graphs/1/watch", "")
		return len(state.Proposals) > 0
	})
	if accepted := API[watchState](s, http.StatusOK, "POST graphs/1/watch/accept?key="+state.Proposals[0].Key, ""); accepted.Version != state.Version+1 {
		t.Errorf("from version %d to %d", state.Version, accepted.Version)
	}
}

func TestAPostedLogIsTakenWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	s.Call("POST", "api/v1/graphs", `{"format": 1, "nodes": [{"name": "G", "gate": "entry", "leak": 0.1}]}`)
	WantText(t, s.Call("POST", PostAlerts, strings.Repeat(EveLine, 25_000)+SnortLine).Body, "no year")
	WantText(t, s.Call("POST", PostAlerts, strings.Repeat(EveLine, 25_000)+"nonsense\n").Body, `"alerts":25000`, "Left out line 25001")
	WantText(t, s.Call("POST", "api/v1/graphs/1/watch/rules", `[{"node":"G","signature":" "}]`).Body, "give a signature")
	WantText(t, s.Call("GET", "api/v1/graphs/1/watch", "").Body, `"received":25000`)
}

func TestLogsAreLearnedKeptAndReplayedThroughTheAPI(t *testing.T) {
	t.Parallel()
	log := "time,signature,source,destination\n"
	for attack := range 40 {
		at := 1_700_000_000 + 9000*attack
		log += fmt.Sprintf("%d,<b>Scan,10.9.0.%d,web\n%d,Exploit,10.9.0.%[2]d,plc\n%[4]d,Backup,10.8.0.%[2]d,nas\n", at, attack, at+30+attack, at+4000)
	}
	s := Serve(t)
	id := s.Finish(fmt.Sprintf(`{"kind": "learn", "logs": [%q]}`, WriteFile(t, "alerts.csv", log)))
	run := "api/v1/experiments/" + id
	WantText(t, s.Call("GET", run+"/report?edge=0-2", "").Body, `"chains":[`, `"id":"why"`, "The effect follows it in 40")
	if episodes := ReadSheet(s.Call("GET", run+"/tables/episodes.csv", "").Body); episodes.Column("Exploit")[39] != "1" {
		t.Errorf("the episodes are %v", episodes)
	}
	Decode[struct{}](t, s.Call("POST", run+"/keep/graph?name=Learned", ""), http.StatusCreated)
	WantText(t, s.Call("POST", PostAlerts, log).Body, `"alerts":120`)
	WantText(t, s.Call("GET", "api/v1/graphs/1/watch", "").Body, `"unmatched":40`, `Scan","Exploit"]`)
}
