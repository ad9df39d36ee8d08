package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

// aim brings an element into view, and returns a point at which the mouse is on it.
func (b *browser) aim(selector string) (x, y float64) {
	b.t.Helper()
	const script = `(element => {
		element?.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
		const path = element?.querySelector("path"), box = element?.getBoundingClientRect();
		const points = path ? [0.5, 0.3, 0.7, 0.1, 0.9].map(share => path.getPointAtLength(share * path.getTotalLength()).matrixTransform(path.getScreenCTM()))
			: box ? [{x: box.x + box.width / 2, y: box.y + box.height / 2}] : [];
		const hit = points.find(({x, y}) => element.contains(document.elementFromPoint(x, y)));
		return hit && hit.x + " " + hit.y;
	})(document.querySelector(%q))`
	must(fmt.Sscan(b.eval(fmt.Sprintf(script, selector)), &x, &y))
	return x, y
}

// press clicks with the mouse.
func (b *browser) press(selector string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.aim(selector)))
}

// drop drags files or folders onto an element.
func (b *browser) drop(selector string, files ...string) {
	b.t.Helper()
	const copying = 1
	x, y := b.aim(selector)
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: files, DragOperationsMask: copying}
	for _, stage := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: stage, X: x, Y: y, Data: data})
			return err
		}))
	}
}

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
	b.see(drawnGraph) // The picture moves what is below it.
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
