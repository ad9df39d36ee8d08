package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"credence/internal/bayes"

	. "credence/internal/site/sitetest"
)

// mouse clicks an element with the mouse, once the page is at rest.
func (b *browser) mouse(selector string) {
	b.t.Helper()
	b.see(selector)
	b.settled()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// keys types over a field's text with the keyboard.
func (b *browser) keys(selector, text string) {
	b.t.Helper()
	b.mouse(selector)
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(kb.ModifierCtrl)), chromedp.KeyEvent(text))
}

func (b *browser) touch(phase input.DispatchTouchEventType, points ...*input.TouchPoint) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: phase, TouchPoints: points}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) holds(selector, text string) {
	b.t.Helper()
	b.settled()
	b.eval(fmt.Sprintf(`document.querySelector(%q)?.value === %q`, selector, text))
}

func TestEveryFormOfTheEditorKeepsWhatIsUnsaved(t *testing.T) {
	t.Parallel()
	const condition, added, first, second = "#panel .condition ", "#panel .new-exploit ", "[data-exploit='0'] ", "[data-exploit='1'] "
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.keys("#create [name=name]", "Ours\r")
	b.keys(condition+"[name=name]", "net")
	b.keys(condition+"[name=probability]", "30%\r")
	b.atVersion(2)
	b.mouse("#panel .another")
	b.holds(condition+"[name=name]", "")
	b.keys(condition+"[name=name]", "hmi")
	b.mouse(condition + ".save")
	b.atVersion(3)

	b.keys(condition+"[name=description]", "desk")
	b.do(chromedp.KeyEvent("\tAND"))
	for i, name := range []string{"one", "two"} {
		b.keys(added+"[name=from]", "net")
		b.keys(added+"[name=name]", name)
		b.keys(added+"[name=score]", "7\r")
		b.atVersion(4 + i)
		b.holds(added+"[name=score]", "")
	}
	b.keys(added+"[name=from]", "net")
	b.keys(added+"[name=score]", "11")
	b.mouse(added + "[name=assumed]")
	b.mouse(added + ".save")
	b.read(added+".problem", "from 0 to 10")
	b.mouse(second + "summary")
	b.keys(second+"[name=score]", "5")

	b.keys("#find", "hm")
	b.eval(`document.querySelectorAll("#conditions .pick").length === 1`)
	b.mouse("#picture .tabs a:last-child")
	b.see("#picture .tabs a:last-child[aria-current]")
	b.mouse(first + "summary")
	b.mouse(first + ".remove")
	b.atVersion(6)
	b.keys(condition+"[name=name]", "panel\r")
	b.atVersion(7)
	b.mouse(first + ".save")
	b.atVersion(8)
	b.read(added+".problem", "from 0 to 10")
	b.holds(added+"[name=score]", "11")
	b.keys(added+"[name=score]", "1\r")
	b.atVersion(9)
	b.see(added + "[name=assumed]:not(:checked)")
	b.see(added + ".problem:empty")
	nodes := s.ExportedModel("graphs/1").Nodes
	want := []bayes.Exploit{{From: "net", Name: "two", Probability: 0.5}, {From: "net", Probability: 0.1, Assumed: true}}
	if got := nodes[1]; nodes[0].Leak != 0.3 || got.Name != "panel" || got.Description != "desk" || got.Gate != bayes.AND || !slices.Equal(got.Exploits, want) {
		t.Errorf("stored %+v", nodes)
	}

	b.keys(condition+"[name=substation]", "North")
	b.mouse("credence-graph [data-link*='node=net']")
	b.read("#panel h2", "net")
	b.holds(condition+"[name=substation]", "")
	b.mouse(condition + ".remove")
	b.atVersion(10)
	b.mouse("#version-9 .restore button")
	b.atVersion(11)
	author := Decode[[]struct{ Author string }](t, s.Call(http.MethodGet, "api/v1/graphs/1/versions", ""), http.StatusOK)[0].Author
	if shown := b.text("#version-11 .author"); shown != author {
		t.Errorf("the page names %q as the author, and the API %q", shown, author)
	}
}

func TestAskKeepsItsEvidenceAndItsVersion(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.Call(http.MethodPost, "api/v1/graphs?name=chain", "from,to\na,b\nb,c\nd,c\n")
	b := signIn(t, s)
	b.open(s.Base + "graphs/1")
	b.keys("#finding [name=finding]", "a=safe\r")
	b.read("#findings-set", "a=safe")
	for _, refused := range []string{"nothing=safe", "b=compromised"} {
		b.keys("#finding [name=finding]", refused+"\r")
		b.read("#refusal", refused)
	}
	b.mouse(`credence-graph [data-link*="d%3Dcompromised"]`)
	b.read("#findings-set", "d=compromised")
	b.read("#findings-set", "a=safe")
	b.keys("#finding [name=finding]", "c=compromised")
	b.keys("#finding [name=certainty]", "80%\r")
	b.read("#findings-set", "c=compromised~80%")

	shared := b.location()
	s.Call(http.MethodPost, "api/v1/graphs/1/versions?from=1", "from,to\nx,y\n")
	b.open(shared)
	b.read("#answer", "4 nodes, given 3 pieces")
	b.see("#earlier")
}

func TestScrollingAcrossANodeSetsNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.Call(http.MethodPost, "graphs/examples/stuxnet", "")
	b := signIn(t, s)
	b.do(chromedp.EmulateViewport(390, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.open(s.Base + "graphs/1")
	drag := func(travel float64) {
		var x, y float64
		must(fmt.Sscan(b.eval(`(node => node && (node.scrollIntoView({block: "center", inline: "center"}),
			(box => [box.x + box.width / 2, box.y + box.height / 2].join(" "))(node.getBoundingClientRect())))(document.querySelector("a.node"))`), &x, &y))
		b.touch(input.DispatchTouchEventTypeTouchStart, &input.TouchPoint{X: x, Y: y})
		for moved := 20.0; moved <= travel; moved += 20 {
			b.touch(input.DispatchTouchEventTypeTouchMove, &input.TouchPoint{X: x, Y: y - moved})
		}
		b.touch(input.DispatchTouchEventTypeTouchEnd)
	}
	b.eval(`addEventListener("pointercancel", () => (window.scrolled = true)) ?? true`)
	drag(100)
	b.eval(`window.scrolled`)
	b.settled()
	if address := b.location(); strings.Contains(address, "evidence") {
		t.Fatalf("scrolling led to %s", address)
	}
	b.open(s.Base + "graphs/1")
	drag(0)
	b.read("#findings-set", "=compromised")
}
