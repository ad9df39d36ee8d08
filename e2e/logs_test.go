package e2e

import (
	"path/filepath"
	"testing"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

func TestLogsAreDroppedExplainedKeptAndReplayed(t *testing.T) {
	t.Parallel()
	folder := sharedtest.Path(t, "alerts", "cptc")
	s := startServer(t)
	b := signIn(t, s)
	b.press("#run-alert-logs")
	b.see(finished)
	b.see(".badge.simulated")
	b.read("#answer", "The main chain leads")
	b.see(drawnGraph)
	b.read("#routine", "Ping sweep")

	b.open(s.Base + "new/learn")
	b.drop("#files-logs", folder)
	b.read("#files-logs li:last-child span", "cptc/team6.eve.json.gz")
	b.press("#submit")
	b.see(finished)
	b.read("#answer", "6 networks")
	b.press(".chain a.joint")
	b.read("#why", "The effect follows it in")
	b.read("#table-examples", "cptc/team")
	explained := b.text("#why h2")
	b.see("credence-graph a.edge[aria-current]")
	b.press("credence-graph a.edge:not([aria-current])")
	Eventually(t, "another edge's reasons", func() bool { return b.text("#why h2") != explained })

	episodes := ReadSheet(s.Call("GET", b.eval(`document.querySelector("a[download][href*='episodes.csv']").getAttribute("href")`), "").Body)
	if len(episodes) < 100 || len(episodes[0]) < 20 {
		t.Errorf("%d episodes of %d signatures", len(episodes), len(episodes[0]))
	}

	b.fill("#keep-graph [name=name]", "Contest")
	b.press("#keep-graph button")
	b.press(`.tabs a[href$="/watch"]`)
	prior := b.text(watchedGraph)
	b.upload("#replay-log [type=file]", filepath.Join(folder, "team1.eve.json.gz"))
	b.press("#replay-log button")
	b.see("#readings tbody tr")
	b.seeRepaint(prior)
}
