package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

func TestRerunsAndClonesFollowTheirOriginal(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	original := s.Finish(QuickSweep)
	s.Call("PATCH", "api/v1/experiments/"+original, `{"name": "Renamed"}`)
	WantText(t, s.Call("GET", "new/learning-sweep?clone="+original, "").Body, `value="Renamed"`)
	again := s.Call("POST", "api/v1/experiments/"+original+"/again", "")
	WantText(t, again.Body, `"name":"Renamed"`)
	rerun := Decode[Run](t, again, http.StatusCreated).ID
	s.Trials(rerun)

	s.Call("DELETE", "api/v1/experiments/"+original, "")
	for path, method := range map[string]string{"again": "POST", "agreement": "GET"} {
		if got := s.Call(method, "api/v1/experiments/"+original+"/"+path, ""); got.Status != http.StatusGone {
			t.Errorf("%s of a run in the bin gave %d", path, got.Status)
		}
	}
	hasVerdict := func() bool { return strings.Contains(s.Call("GET", "runs/"+rerun, "").Body, `id="agreement"`) }
	if hasVerdict() {
		t.Error("a rerun is held against a run in the bin")
	}
	if s.Call("POST", "api/v1/bin/runs/"+original+"/restore", ""); !hasVerdict() {
		t.Error("the verdict did not come back with the original")
	}
}

func TestPagesUseTheFormsWordsAndScriptsGetTheSpecs(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	id, other := s.Submit(QuickSweep).ID, s.Submit(strings.Replace(QuickSweep, `, "k2"`, "", 1)).ID
	WantText(t, strings.Join(s.Trials(id).Column("learner"), " "), "auto")
	s.Trials(other)
	for _, path := range []string{"runs/" + id, "compare?run=" + id + "&run=" + other, "runs/" + id + "/tables/trials.tex"} {
		if page := s.Call("GET", path, "").Body; strings.Contains(page, ">auto") || strings.Contains(page, "& auto") || !strings.Contains(page, "Credence") {
			t.Errorf("%s says auto for Credence", path)
		}
	}
	WantText(t, s.Call("POST", "api/v1/experiments", `{"kind": "learning-sweep", "false_alerts": 2}`).Body, `"error":"false_alerts: `, `"field":"false_alerts"`)
	form := s.Request("POST", "new/learning-sweep", "learners=k2&false_alerts=2",
		"Authorization", "Bearer "+OwnerToken, "Content-Type", "application/x-www-form-urlencoded")
	WantText(t, form.Body, "Nothing was started. False-alert rate: ")
	WantText(t, s.Call("GET", "compare", "").Body, "<title>That did not work")
}

func TestARunShowsUnfoldedHowItsCellsWereRead(t *testing.T) {
	t.Parallel()
	samples := "Phishing,Workstation,Historian,Relay\n" + strings.Repeat("compromised,compromised,7,safe\nsafe,safe,0,safe\ncompromised,safe,3,compromised\n", 20)
	s := Serve(t)
	id := s.Finish(fmt.Sprintf(`{"kind": "learn", "samples": %q}`, WriteFile(t, "samples.csv", samples)))
	page := s.Call("GET", "runs/"+id, "").Body
	if WantText(t, page, "In Phishing, Workstation"); strings.Contains(page, `id="data-notes"`) {
		t.Error("the notes are folded")
	}
}

func TestPaperPresetLabelsItsAdvantagesAndJudgesEachClaim(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	id := s.Finish(`{"kind": "learning-paper", "protocol": "paper", "repeats": 3}`)
	WantText(t, s.Call("GET", "runs/"+id, "").Body, "K2 (true order)", "Chow-Liu (true root)", "PC (oracle)", "Under the paper")
	claims := ReadSheet(s.Call("GET", "runs/"+id+"/tables/claims.csv", "").Body)
	if verdict := claims.Column("verdict")[0]; verdict != "holds" {
		t.Errorf("given the true order, K2's lead %s", verdict)
	}
}

func TestASweepsCurvesFollowTheSelectionAlone(t *testing.T) {
	s := Serve(t)
	id := s.Finish(`{"kind": "learning-sweep", "learners": "k2", "repeats": 2, "clusters": 1, "nodes": [4, 6], "max_parents": 2, "samples": [20, 400]}`)
	curves := func(query string) string {
		_, section, _ := strings.Cut(s.Owner().Get("runs/"+id+"?"+query).Body, "Wrong edges (lower is better)")
		section, _, _ = strings.Cut(section, "Time to learn")
		return section
	}
	seen := map[string]string{}
	for _, query := range []string{"x=samples", "x=nodes", "x=samples&nodes=4", "x=samples&nodes=6"} {
		drawn := curves(query)
		if other, twice := seen[drawn]; twice || drawn != curves(query+"&trial=3") {
			t.Errorf("%s draws the curves of %q, or others for another trial", query, other)
		}
		seen[drawn] = query
	}
}
