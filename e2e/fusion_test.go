package e2e

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestClickOnAWindowExplainsIt(t *testing.T) {
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.submit(`{"kind": "fusion"}`).URL)
	b.see(finished)
	b.see("#inspect " + drawnCurves)
	before := b.text("#explanation h2")
	b.do(chromedp.Click(chromedp.CSS("#inspect credence-chart .canvas")))
	b.eval(`location.search.includes("at=")`)
	if b.text("#explanation h2") == before {
		t.Errorf("the explanation is still %q", before)
	}
	b.read("#table-explanation", "outstation")
	for _, method := range []string{"Only master", "Majority vote", "Mean score", "Bayesian fusion", "Alerts alone", "Always"} {
		b.read("#table-baselines", method)
	}
}

func TestParetoFrontMovesBeforeATrialEnds(t *testing.T) {
	s := startServer(t, "--threads", "1")
	b := signIn(t, s)
	b.open(s.submit(`{"kind": "fusion", "selections": "nsga2", "generations": 1000, "population": 10}`).URL)
	b.read("#selection", "now moving")
	first := b.text("#selection credence-chart svg")
	eventually(t, "the next generation", func() bool { return b.text("#selection credence-chart svg") != first })
	b.read("#progress", "0 of")
}

func TestTighterBudgetRaisesFewerFalseAlarms(t *testing.T) {
	strict, lax := command(t, "fuse", "--false-alarms", "0.5"), command(t, "fuse", "--false-alarms", "30")
	if strict.number(0, "false_alarms_per_hour") >= lax.number(0, "false_alarms_per_hour") {
		t.Errorf("strict %v, lax %v", strict[1], lax[1])
	}
	if cautious := command(t, "fuse", "--max-conflict", "0.3"); cautious.number(0, "share_undecided") == 0 {
		t.Error("no window is undecided")
	}
}

func TestFusionPaperJudgesSixClaimsUnderThreeProtocols(t *testing.T) {
	s := startServer(t)
	id := s.submit(`{"kind": "fusion-paper", "trees": 2, "population": 4, "generations": 1}`).ID
	s.trials(id)
	claims := readSheet(s.call("GET", "runs/"+id+"/tables/claims.csv", "").body)
	if len(claims) != 1+18 || len(slices.Compact(claims.column("protocol"))) != 3 {
		t.Errorf("got %v", claims)
	}
}
