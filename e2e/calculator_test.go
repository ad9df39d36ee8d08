package e2e

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	. "credence/internal/site/sitetest"
)

func TestCalculatorComparesRulesAndKeepsItsStateInTheURL(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--base-path", "/lab")
	b := signIn(t, s)
	b.click(`nav a[href="calculator"]`)
	b.click("#example-zadeh")
	b.read("#answer", "For tumour: Dempster")
	b.see("credence-chart svg [aria-label=dot] path")

	b.fill("#hypotheses", "<b>up</b>, down")
	b.fill("#sources", "\n<b>up</b>: 1\nsideways: 1")
	b.click("#combine")
	b.read("#help-sources", `Line 3: "sideways" is not among`)
	b.eval(`document.querySelector("#sources").value.startsWith("\n<b>") && !document.querySelector("#answer")`)

	b.fill("#sources", "<b>up</b>: 1\ndown: 100%")
	b.click("#combine")
	b.read("#table-decisions", "total conflict")
	b.do(chromedp.Reload())
	b.read("#table-masses", "<b>up</b> | down")
	for format, want := range map[string]string{"csv": "set,disjunctive", "tex": `\toprule`} {
		link := b.eval(`document.querySelector("#table-masses a[href*='.` + format + `']")?.getAttribute("href")`)
		WantText(t, s.Call(http.MethodGet, link, "").Body, want, "down")
	}
}
