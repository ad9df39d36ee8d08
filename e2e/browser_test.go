package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

// browser is a Chromium tab. A script error on any page fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func findChromium(t *testing.T) string {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	sharedtest.Skip(t, "no Chromium on PATH or in $CHROMIUM")
	return ""
}

// signIn opens the server's sign-in link in a new browser.
func signIn(t *testing.T, s *server) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(1300, 900), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("force-prefers-reduced-motion", true)) // a page that is still scrolling would slip from under the mouse
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Errorf("script error: %v", thrown.ExceptionDetails)
		}
	}))
	t.Cleanup(closeTab)
	if err := chromedp.Do(ctx, chromedp.Navigate(s.Link)); err != nil {
		t.Fatal(err)
	}
	return &browser{t, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// eval waits until a script gives something truthy, across page loads, and
// returns that as text.
func (b *browser) eval(script string) (value string) {
	b.t.Helper()
	Eventually(b.t, script, func() bool {
		value, _ = chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState === "complete" ? String((`+script+`) || "") : ""`))
		return value != ""
	})
	return value
}

func (b *browser) see(selector string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`document.querySelector(%q)`, selector))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf(`document.querySelector(%q)?.textContent`, selector))
}

// read waits until an element holds a text.
func (b *browser) read(selector, text string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q)`, selector, text))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	const click = `e => e && !e.disabled && e.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true})) + 1`
	b.eval(fmt.Sprintf(`(%s)(document.querySelector(%q))`, click, selector))
}

// fill types into a field, or picks an option by its value.
func (b *browser) fill(selector, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`(e => e && (e.value = %q, e.dispatchEvent(new Event("change", {bubbles: true})), true))(document.querySelector(%q))`, value, selector))
}

func (b *browser) upload(selector string, files ...string) {
	b.t.Helper()
	b.see(selector)
	b.do(chromedp.SetUploadFiles(chromedp.CSS(selector), files))
}

func (b *browser) location() string { return b.eval(`location.href`) }

const (
	finished    = "#heading .status.done"
	drawnGraph  = "credence-graph svg .edge path"
	drawnCurves = "credence-chart svg [aria-label=line] path"
)
