package e2e

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	. "credence/internal/site/sitetest"
)

// aim brings an element into view, and returns a point at which the mouse is on it.
// It waits for figures that are being drawn, as each moves what is below it.
func (b *browser) aim(selector string) (x, y float64) {
	b.t.Helper()
	const script = `(element => {
		if ([...document.querySelectorAll(".canvas[aria-busy], :is(credence-chart, credence-graph):empty")].some(e => e.checkVisibility())) return;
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

// press clicks with the mouse. A live page may move between the aim and the click. A click
// that then misses does nothing, and is made again.
func (b *browser) press(selector string) {
	b.t.Helper()
	const guard = `(window.guard = new AbortController(), window.missed = false, addEventListener("click", event => {
		if (guard.abort(), missed = !event.target.closest(%q)) { event.preventDefault(); event.stopImmediatePropagation(); }
	}, {capture: true, signal: guard.signal}), true)`
	Eventually(b.t, "a click on "+selector, func() bool {
		x, y := b.aim(selector)
		b.eval(fmt.Sprintf(guard, selector))
		b.do(chromedp.MouseClickXY(x, y))
		return b.eval(`window.guard?.abort(), window.missed ? "missed" : "hit"`) == "hit"
	})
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
