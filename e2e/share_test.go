package e2e

import (
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

func TestShareImportAndRunAgainInABrowser(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	// With another seed in its spec, the bundle's results cannot be repeated.
	repacked := Altered(s.BundleOf(s.Finish(SmallSweepNamed("Sweep"))), func(name, content string) (string, string) {
		return "repacked/" + name, strings.Replace(content, `"seed": 1,`, `"seed": 2,`, 1)
	})
	b := signIn(t, s)
	b.open(s.Base + "import")
	b.upload("#import [type=file]", WriteFile(t, "run.zip", repacked))
	b.click("#import button")
	b.see(".badge.imported")
	b.click("#again")
	b.read("#agreement", "The numbers differ")
	b.click("#again")
	b.read("#agreement", "The numbers are the same")

	b.click("#share")
	b.fill("#make-link [name=label]", "Reviewer <2>")
	b.click("#make-link button")
	b.read("#links", "Reviewer <2>")
	link, sharePage := b.text("#new-link"), b.location()
	b.open(link)
	b.see(drawnGraph)
	b.click("#table-trials th a")
	b.eval(`location.pathname.startsWith("/shared/") && location.search && !document.querySelector("#agreement, #share, #account")`)
	b.open(sharePage)
	b.eval(`window.confirm = () => true`)
	b.click(".revoke")
	b.read("#links", "There are none")
	b.open(link)
	b.read("main", "revoked")
}
