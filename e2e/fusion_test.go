package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

func TestClickOnAWindowExplainsIt(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Submit(QuickFusion).URL)
	b.see(finished)
	b.see("#inspect " + drawnCurves)
	// These shares of a chart lie outside the attack, and away from every line.
	for _, at := range [][2]float64{{0.1, 0.4}, {0.95, 0.35}} {
		before := b.text("#explanation h2")
		var x, y float64
		_, err := fmt.Sscan(b.eval(fmt.Sprintf(`(e => (e.scrollIntoView({block: "center", behavior: "instant"}), e = e.getBoundingClientRect(),
			[e.x + %g * e.width, e.y + %g * e.height].join(" ")))(document.querySelector("#inspect credence-chart .canvas"))`, at[0], at[1])), &x, &y)
		if err != nil {
			t.Fatal(err)
		}
		b.do(chromedp.MouseClickXY(x, y))
		Eventually(t, "another window's explanation", func() bool { return b.text("#explanation h2") != before })
	}
	b.eval(`location.search.includes("at=")`)
	b.read("#table-explanation", "outstation")
	for _, method := range []string{"Only master", "Majority vote", "Mean score", "Bayesian fusion", "Any raw alert", "Always"} {
		b.read("#table-baselines", method)
	}
}

func TestParetoFrontMovesBeforeATrialEnds(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--threads", "1")
	b := signIn(t, s)
	b.open(s.Submit(`{"kind": "fusion", "classifiers": "dt", "rules": "dempster", "selections": "nsga2", "generations": 1000, "population": 10}`).URL)
	b.read("#selection", "now moving")
	first := b.text("#selection credence-chart svg")
	Eventually(t, "the next generation", func() bool { return b.text("#selection credence-chart svg") != first })
	b.read("#progress", "0 of")
}

func TestTighterBudgetRaisesFewerFalseAlarms(t *testing.T) {
	t.Parallel()
	strict, lax := command(t, "fuse", "--classifier", "dt", "--false-alarms", "0.5"), command(t, "fuse", "--classifier", "dt", "--false-alarms", "30")
	if strict.Number(0, "false_alarms_per_hour") >= lax.Number(0, "false_alarms_per_hour") {
		t.Errorf("strict %v, lax %v", strict[1], lax[1])
	}
	if cautious := command(t, "fuse", "--classifier", "dt", "--max-conflict", "0.3"); cautious.Number(0, "share_undecided") == 0 {
		t.Error("no window is undecided")
	}
}

func TestCapturesAreTheDefaultAndFewWindowsAreWrong(t *testing.T) {
	t.Parallel()
	detector := filepath.Join(t.TempDir(), "detector.json")
	stdout, stderr, err := tryCommand(t, "fuse", sharedtest.Path(t, "mitm"), "--save-detector", detector)
	if err != nil {
		t.Fatal(stderr)
	}
	WantText(t, stderr, "Left out 10 scenarios", "UC4_5OS_30")
	if summary := ReadSheet(stdout); summary.Number(0, "wrong") > 0.02*summary.Number(0, "windows") {
		t.Errorf("got %v", summary[1])
	}
	if incidents := command(t, "detect", detector, sharedtest.Path(t, "mitm")); len(slices.Compact(incidents.Column("scenario"))) != 4 {
		t.Errorf("want an incident in each of four recordings, got %v", incidents)
	}
	whole := must(os.ReadFile(detector))
	_, stderr, _ = tryCommand(t, "detect", WriteFile(t, "cut.json", string(whole[:len(whole)/2])), sharedtest.Path(t, "mitm"))
	WantText(t, stderr, "cut.json")
}

func TestDistrustedSensorIsNamedOnTheTimeline(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	started := s.Submit(`{"kind": "fusion", "classifiers": "dt", "faults": "inverted", "faulty": "router"}`)
	s.Trials(started.ID)
	b := signIn(t, s)
	b.open(started.URL)
	b.read("#answer", "1 faulty sensor")
	b.fill("[name=fault]", "inverted")
	b.read("#inspect", "router distrusted")
}

func TestKeptDetectorRunsFromThePageAndTheAPI(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	started := s.Submit(QuickFusion)
	s.Trials(started.ID)
	b := signIn(t, s)
	b.open(started.URL)
	b.fill("#keep-detector input", "Night watch")
	b.click("#keep-detector button")
	b.click("a.apply")
	b.read("#trial-count", "choose a data set")
	b.do(chromedp.Click(chromedp.CSS("[name=simulate]")))
	b.read("#trial-count", "14 trials")
	b.click("#submit")
	b.see(finished)
	b.read("#table-incidents", "UC1_10OS_30")
	b.see("#inspect " + drawnCurves)
	if found := s.Trials(s.Submit(`{"kind": "detect", "detector": "library:night watch"}`).ID); found.Number(0, "incidents") == 0 {
		t.Errorf("got %v", found)
	}
}
