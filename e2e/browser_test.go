package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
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

// chromium is started by the first test that needs it, and serves all the others.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := findChromium()
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1300, 900), chromedp.Flag("disable-component-update", true),
		// These draw Chromium's own controls, or wait for a page, in processes that cost each window more than most tests do.
		chromedp.Flag("disable-features", "Translate,SpareRendererForSitePerProcess,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton,"+
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup"),
		chromedp.Flag("force-prefers-reduced-motion", true)) // a page that is still scrolling would slip from under the mouse
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	stopChromium = stop
	ctx, _ = chromedp.NewContext(ctx)
	return ctx, chromedp.Do(ctx)
})

var stopChromium = func() {}

func findChromium() (path string, err error) {
	// The headless shell is Chromium without its own controls, and so quicker.
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return path, err
}

// signIn opens the server's sign-in link in a new window, which shares no cookie, cache or storage with another.
func signIn(t *testing.T, s *server) *browser {
	ctx, err := chromium()
	if errors.Is(err, exec.ErrNotFound) {
		sharedtest.Skip(t, "no Chromium on PATH or in $CHROMIUM")
	} else if err != nil {
		t.Fatal(err)
	}
	ctx, closeWindow := chromedp.NewContext(ctx, chromedp.WithNewBrowserContext(), chromedp.WithListener(func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Errorf("script error: %v", thrown.ExceptionDetails)
		}
	}))
	t.Cleanup(closeWindow)
	// Another test's window would otherwise take the focus.
	if _, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}); err != nil {
		t.Fatal(err)
	}
	b := &browser{t, ctx}
	b.open(s.Link)
	return b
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

// back goes back once. Leaving the page may lose a script's answer, and eval would then run it again.
func (b *browser) back() {
	b.t.Helper()
	from := b.location()
	b.eval(fmt.Sprintf(`location.href !== %q || window.leaving || (window.leaving = true, history.back(), true)`, from))
}

func (b *browser) location() string { return b.eval(`location.href`) }

const (
	finished    = "#heading .status.done"
	drawnGraph  = "credence-graph svg .edge path"
	drawnCurves = "credence-chart svg [aria-label=line] path"
)
