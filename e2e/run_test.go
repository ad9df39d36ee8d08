package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "credence/internal/site/sitetest"
)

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
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "new/learn")
	logs := splitAttacks()
	b.upload("#upload-logs", WriteFile(t, "edge.csv", logs[0]), WriteFile(t, "core.csv", logs[1]))
	b.read("#files-logs ul", "core.csv")
	b.upload("#upload-links", WriteFile(t, "links.csv", "from,to\n10.9.0.1,10.0.0.1\n"))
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
	WantText(t, first, "Twice", "edge.csv", "core.csv", "links.csv")

	b.back()
	b.eval(fmt.Sprintf(`%s === %q`, values, filled))
	if second := submit(); second != first || b.location() == firstRun {
		t.Errorf("the form gave %s, and after Back %s", first, second)
	}
}

func TestARunSaysWhyItWaitsAndPauseKeepsTheSelections(t *testing.T) {
	t.Parallel()
	s, ticket := startWithoutWorkers(t)
	page := s.Submit(QuickSweep).URL + "?trial=3"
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

func TestFusionPaperJudgesSixClaimsUnderThreeProtocolsOnAPhone(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	dataset := s.Uploaded("manifest.json", s.UploadedTestbed())
	paper := s.Submit(`{"kind": "fusion-paper", "dataset": "` + dataset + `", "trees": 1, "population": 4, "generations": 1}`)
	s.Trials(paper.ID)
	claims := ReadSheet(s.Call("GET", "runs/"+paper.ID+"/tables/claims.csv", "").Body)
	if len(claims) != 1+18 || len(slices.Compact(claims.Column("protocol"))) != 3 {
		t.Errorf("got %v", claims)
	}
	b := signIn(t, s)
	b.do(chromedp.EmulateViewport(360, 740))
	const onScreen = `(all => all.length && all.every(e => e.getBoundingClientRect().right <= 360))([...document.querySelectorAll(%q)])`
	b.open(paper.URL)
	b.eval(fmt.Sprintf(onScreen, "[data-verdict]"))
	s.Call("DELETE", "api/v1/experiments/"+paper.ID, "")
	b.open(s.Base + "bin")
	b.eval(fmt.Sprintf(onScreen, "button.restore"))
}
