package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const quickSweep = `{"kind": "learning-sweep", "learners": ["auto", "k2"], "nodes": 4, "max_parents": 2, "samples": 100, "repeats": 2}`

// splitAttacks returns the logs of two sensors, one of which sees each attack's cause and the other its effect.
func splitAttacks() [2]string {
	const header, row = "time,signature,source,destination\n", "%s,%s,10.9.0.%d,10.0.0.1\n"
	logs := [2]string{header, header}
	for attack := range 60 {
		start := time.Date(2024, 3, 1, 5*attack, attack*attack%60, 0, 0, time.UTC)
		logs[0] += fmt.Sprintf(row, start.Format(time.RFC3339), "Scan", attack+1)
		if attack%5 > 0 {
			logs[1] += fmt.Sprintf(row, start.Add(time.Duration(20+attack%30)*time.Second).Format(time.RFC3339), "Exploit", attack+1)
		}
	}
	return logs
}

func TestBackFromARunFindsItsFormFilledIn(t *testing.T) {
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.base + "new/learn")
	logs := splitAttacks()
	b.upload("#upload-logs", writeFile(t, "edge.csv", logs[0]), writeFile(t, "core.csv", logs[1]))
	b.read("#files-logs ul", "core.csv")
	b.upload("#upload-links", writeFile(t, "links.csv", "from,to\n10.9.0.1,10.0.0.1\n"))
	b.see("[type=hidden][name=links]")
	b.do(chromedp.SendKeys(chromedp.CSS("#field-name"), "Twice"), chromedp.Click(chromedp.CSS("[name=learners][value=k2]")))
	const values = `JSON.stringify([...new FormData(document.querySelector("#spec"))].filter(([, v]) => typeof v === "string" && v))`
	filled := b.eval(values)
	submit := func() (spec string) {
		b.read("#trial-count", "This runs")
		b.do(chromedp.Click(chromedp.CSS("#submit")))
		b.see(finished)
		return b.text("#provenance pre")
	}
	first, firstRun := submit(), b.location()
	wantText(t, first, "Twice", "edge.csv", "core.csv", "links.csv")

	b.eval(`(history.back(), true)`)
	b.eval(fmt.Sprintf(`%s === %q`, values, filled))
	if second := submit(); second != first || b.location() == firstRun {
		t.Errorf("the form gave %s, and after Back %s", first, second)
	}
}

func TestRerunsAndClonesFollowTheirOriginal(t *testing.T) {
	s := startServer(t)
	original := s.submit(quickSweep).ID
	s.trials(original)
	s.call("PATCH", "api/v1/experiments/"+original, `{"name": "Renamed"}`)
	wantText(t, s.call("GET", "new/learning-sweep?clone="+original, "").body, `value="Renamed"`)
	again := s.call("POST", "api/v1/experiments/"+original+"/again", "")
	wantText(t, again.body, `"name":"Renamed"`)
	rerun := decode[run](t, again, http.StatusCreated).ID
	s.trials(rerun)

	s.call("DELETE", "api/v1/experiments/"+original, "")
	for path, method := range map[string]string{"again": "POST", "agreement": "GET"} {
		if got := s.call(method, "api/v1/experiments/"+original+"/"+path, ""); got.status != http.StatusGone {
			t.Errorf("%s of a run in the bin gave %d", path, got.status)
		}
	}
	hasVerdict := func() bool { return strings.Contains(s.call("GET", "runs/"+rerun, "").body, `id="agreement"`) }
	if hasVerdict() {
		t.Error("a rerun is held against a run in the bin")
	}
	if s.call("POST", "api/v1/bin/runs/"+original+"/restore", ""); !hasVerdict() {
		t.Error("the verdict did not come back with the original")
	}
}

func TestPagesUseTheFormsWordsAndScriptsGetTheSpecs(t *testing.T) {
	s := startServer(t)
	id, other := s.submit(quickSweep).ID, s.submit(strings.Replace(quickSweep, `, "k2"`, "", 1)).ID
	wantText(t, strings.Join(s.trials(id).column("learner"), " "), "auto")
	s.trials(other)
	for _, path := range []string{"runs/" + id, "compare?run=" + id + "&run=" + other, "runs/" + id + "/tables/trials.tex"} {
		if page := s.call("GET", path, "").body; strings.Contains(page, ">auto") || strings.Contains(page, "& auto") || !strings.Contains(page, "Credence") {
			t.Errorf("%s says auto for Credence", path)
		}
	}
	wantText(t, s.call("POST", "api/v1/experiments", `{"kind": "learning-sweep", "false_alerts": 2}`).body, `"error":"false_alerts: `, `"field":"false_alerts"`)
	form := s.request("POST", "new/learning-sweep", "learners=k2&false_alerts=2",
		"Authorization", "Bearer "+ownerToken, "Content-Type", "application/x-www-form-urlencoded")
	wantText(t, form.body, "Nothing was started. False-alert rate: ")
	wantText(t, s.call("GET", "compare", "").body, "<title>That did not work")
}

func TestARunSaysWhyItWaitsAndPauseKeepsTheSelections(t *testing.T) {
	s, ticket := startWithoutWorkers(t)
	page := s.submit(quickSweep).URL + "?trial=3"
	b := signIn(t, s)
	b.open(page)
	b.read("#no-worker", "No worker is connected")
	b.read("#answer", "no summary yet")
	b.do(chromedp.Click(chromedp.CSS("#pause")))
	b.read("#answer", "was paused")
	if b.location() != page {
		t.Errorf("Pause led to %s", b.location())
	}
	b.do(chromedp.Click(chromedp.CSS("#resume")))
	b.see("#no-worker")
	startWorker(t, "late", ticket)
	b.see(finished)
}

func TestVerdictsAndRestoreFitAPhone(t *testing.T) {
	s := startServer(t)
	paper := s.submit(`{"kind": "fusion-paper", "trees": 1, "population": 4, "generations": 1}`)
	b := signIn(t, s)
	s.trials(paper.ID)
	b.do(chromedp.EmulateViewport(360, 740))
	const onScreen = `(all => all.length && all.every(e => e.getBoundingClientRect().right <= 360))([...document.querySelectorAll(%q)])`
	b.open(paper.URL)
	b.eval(fmt.Sprintf(onScreen, "[data-verdict]"))
	s.call("DELETE", "api/v1/experiments/"+paper.ID, "")
	b.open(s.base + "bin")
	b.eval(fmt.Sprintf(onScreen, "button.restore"))
}
