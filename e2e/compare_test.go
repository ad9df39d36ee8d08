package e2e

import (
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "credence/internal/site/sitetest"
)

func TestComparisonPairsRunsAndKeepsItsStateInTheURL(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--base-path", "/lab")
	const sweep = `{"kind": "learning-sweep", "clusters": [1], "nodes": [6, 8], "max_parents": [3], "repeats": 4, "learners": ["tabu", "k2"], `
	few, many := s.Submit(sweep+`"name": "<b>few</b>", "samples": [20]}`).ID, s.Submit(sweep+`"name": "many", "samples": [3000]}`).ID
	reseeded := s.Submit(sweep + `"seed": 2, "samples": [20]}`).ID
	meanSHD := func(id string) (mean float64) {
		trials := s.Trials(id)
		for row := range trials.Column("shd") {
			mean += trials.Number(row, "shd") / float64(len(trials)-1)
		}
		return mean
	}
	gap, query := meanSHD(many)-meanSHD(few), "?run="+few+"&run="+many+"&run="+reseeded
	s.Trials(reseeded)

	differences := ReadSheet(s.Call(http.MethodGet, "api/v1/comparison/tables/differences.csv"+query, "").Body)
	if got := differences.Number(0, "difference"); math.Abs(got-gap) > 1e-9 || differences.Number(0, "units") != 8 {
		t.Errorf("want a difference of %v over 8 graphs, got %v", gap, differences)
	}

	b := signIn(t, s)
	b.open(s.Base + "compare" + query)
	b.read("#answer", "“B: many” is better than “A: <b>few</b>”")
	b.read("#answer", "Simulated data")
	b.read("#warnings", "C and A have different seeds")
	b.read("#table-specs", "3000")
	b.see("#parallel svg [aria-label=line] path")
	b.see("#curves svg [aria-label=area] path")
	b.see("#inspect figure:nth-child(3) svg .node")
	b.eval(`[...document.querySelectorAll("#inspect figure")]
		.map((f) => [...f.querySelectorAll(".node text")].map((n) => n.getAttribute("x") + n.getAttribute("y")).join())
		.every((places, _, all) => places === all[0])`)

	b.eval(`(() => { const s = document.querySelector("select[name=baseline]"); s.value = "B"; return s.dispatchEvent(new Event("change")); })()`)
	b.read("#answer", "is worse than “B: many”")
	b.do(chromedp.Reload())
	b.read("#answer", "is worse than “B: many”")
	link := b.eval(`document.querySelector("#table-pivot a[href*='.csv']")?.getAttribute("href")`)
	WantText(t, s.Call(http.MethodGet, link, "").Body, "learner,run=A", "tabu")

	alone := s.Call(http.MethodGet, "compare?run="+few+"&run="+few, "")
	if alone.Status != http.StatusUnprocessableEntity || !strings.Contains(alone.Body, "2 to 12") {
		t.Errorf("a run beside itself gave %d", alone.Status)
	}
}
