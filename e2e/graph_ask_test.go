package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

func TestEvidenceRedrawsTheGraphAndLivesInTheURL(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.click("#stuxnet")
	b.see("#version")
	b.open(s.Base + "graphs/1")
	b.read("#table-actions", "isolate")
	b.read("#table-paths", "→")
	first := `credence-graph [data-link*="=A%3Dcompromised"]`
	b.see(first)
	before := b.text("#answer .lead")
	b.do(chromedp.Click(chromedp.CSS(first)))
	b.read("#findings-set", "A=compromised")
	b.read("credence-graph", "100%")
	if b.text("#answer .lead") == before {
		t.Errorf("the answer is still %q", before)
	}
	b.fill("#finding [name=finding]", "D=compromised")
	b.fill("#finding [name=certainty]", "0.9")
	b.click("#finding button")
	b.read("#findings-set", "D=compromised~0.9")
	after := b.text("#answer")
	b.do(chromedp.Reload())
	b.read("#answer", after)

	b.open(s.Base + "graphs/1?evidence=A=safe&evidence=C=compromised&evidence=B=safe")
	b.read("#refusal", "A=safe")
	b.read("#refusal", "C=compromised")
}

func TestAdviceIsNarrowedAppliedAndPrinted(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.click("#stuxnet")
	b.see("#version")
	b.open(s.Base + "graphs/1?evidence=D=compromised")
	b.read("#answer", "patch Project File (F, H)")
	b.read("credence-graph", "100%") // The picture moves what is below it.
	b.see("credence-chart svg")
	b.click("#table-order tbody tr:first-child .button a")
	b.read("#ruled-out", "patch Project File (F, H)")
	if order := b.text("#table-order"); strings.Contains(order, "Project File") || strings.Contains(order, "isolate") {
		t.Errorf("the order is %q", order)
	}
	b.click("#budget [name=isolate]")
	b.read("#table-order", "isolate")
	_, promised, _ := strings.Cut(b.text("#apply [selected]"), "risk left ")
	b.click("#apply button")
	b.read("#version", "version 2 of 2")
	b.read("#answer .lead", "The expected loss is "+promised+".")
	b.read("#findings-set", "D=compromised")

	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
	printed := b.eval(`document.body.innerText`)
	if !strings.Contains(printed, "Most at stake") || strings.Contains(printed, "Rule out") || strings.Contains(printed, "Every node") {
		t.Errorf("the report is %q", printed)
	}
}
