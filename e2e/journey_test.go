package e2e

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

func TestPresetsSurviveReloadAndRestart(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--base-path", "/lab")
	b := signIn(t, s)
	type page struct{ url, answer, picture string }
	var pages []page
	for preset, picture := range map[string]string{"learning-sweep": drawnGraph, "fusion": "#inspect " + drawnCurves} {
		b.open(s.Base)
		b.click("#run-" + preset)
		b.see(finished)
		b.see(picture)
		b.see(drawnCurves)
		b.see(".badge.simulated")
		pages = append(pages, page{b.location(), b.text("#answer"), picture})
		b.do(chromedp.Reload())
		b.read("#answer", pages[len(pages)-1].answer)
	}
	s.restart()
	for _, page := range pages {
		b.open(page.url)
		b.read("#answer", page.answer)
		b.see(page.picture)
	}
}

func TestRunFillsInLiveAcrossARestartAndIsCancelledAndCloned(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--threads", "1")
	b := signIn(t, s)
	b.open(s.Base + "new/learning-sweep")
	b.fill("#field-name", "<b>long</b>")
	b.fill("#field-nodes", "15, 20")
	b.fill("#field-max_parents", "3")
	b.fill("#field-repeats", "1000")
	b.read("#trial-count", "000 trials")
	b.click("#submit")
	b.see(drawnGraph)
	b.read("h1", "<b>long</b>")
	b.eval(`window.neverReloaded = true`)
	advances := func() {
		before := b.text("#progress")
		Eventually(t, "progress", func() bool { return b.text("#progress") != before })
	}
	advances()
	s.restart()
	advances()
	advances()
	b.eval(`window.neverReloaded`)

	b.click("#cancel")
	b.see("#heading .status.cancelled")
	b.see(drawnCurves)
	b.click("#clone")
	b.eval(`document.querySelector("#field-nodes")?.value === "15, 20"`)
}

func TestSelectionsLiveInTheURL(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	started := s.Submit(`{"kind": "learning-sweep", "learners": ["k2", "pc"], "nodes": [5, 12]}`)
	s.Trials(started.ID)
	b := signIn(t, s)
	b.open(started.URL)
	b.fill("#inspect select", "2")
	b.read("#inspect figcaption", "PC")
	b.fill(`select[name="trials.learner"]`, "k2")
	b.eval(`location.search.includes("trials.learner=k2")`)
	b.click(`#table-trials th a[href*="sort=nodes"]`)
	b.see("#table-trials th[aria-sort=ascending]")
	b.click("#table-trials th[aria-sort] a")
	b.see("#table-trials th[aria-sort=descending]")
	table := b.text("#table-trials")
	b.do(chromedp.Reload())
	b.read("#table-trials", table)
	b.read("#inspect figcaption", "PC")

	download := ReadSheet(s.Call("GET", b.eval(`document.querySelector("#table-trials a[download]").getAttribute("href")`), "").Body)
	if nodes := download.Column("nodes"); nodes[0] != "12" || len(nodes) != 20 {
		t.Errorf("the download is not the 20 rows of K2 with 12 before 5: %v", nodes)
	}
}

func TestBadFormComesBackFilledInAndStartsNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "new/fusion")
	b.upload("#upload-dataset", WriteFile(t, "notes.zip", "not a zip"))
	b.read(".upload", "notes.zip")
	b.fill("#field-windows", "soon")
	b.click("#submit")
	b.read("#help-windows .problem", "soon")
	b.read(".upload", "notes.zip")
	b.fill("#field-windows", "5 s")
	b.click("#submit")
	b.read("#help-dataset .problem", "notes.zip")
	b.open(s.Base + "runs")
	b.read("main", "No runs")
}

func zipFolder(t *testing.T, folder string) string {
	path := filepath.Join(t.TempDir(), filepath.Base(folder)+".zip")
	file := must(os.Create(path))
	defer file.Close()
	archive := zip.NewWriter(file)
	if err := archive.AddFS(os.DirFS(folder)); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return path
}

func TestPublishedDataGivesOneResultEverywhere(t *testing.T) {
	t.Parallel()
	folder := sharedtest.Path(t, "mitm")
	windows := filepath.Join(t.TempDir(), "windows.csv")
	summary := command(t, "fuse", folder, "--input", "tables", "--classifier", "dt", "--rule", "dempster", "--architecture", "fl", "--windows", windows)
	if f1 := summary.Number(0, "f1"); f1 < 0.70 {
		t.Errorf("F1 is %v, want 0.70 or more", f1)
	}
	decided := ReadSheet(string(must(os.ReadFile(windows))))
	if len(decided.Column("decision")) != 505 || strings.Count(strings.Join(decided.Column("label"), " "), "attack") != 208 {
		t.Errorf("want 505 windows, 208 of them attacks")
	}

	s := startServer(t)
	b := signIn(t, s)
	for _, give := range []func(){
		func() { b.fill("#field-dataset", folder) },
		func() { b.upload("#upload-dataset", zipFolder(t, folder)); b.see(".upload") },
	} {
		b.open(s.Base + "new/fusion")
		give()
		b.fill("#field-input", "tables")
		b.click("[name=classifiers]:checked")
		b.click("[name=classifiers][value=dt]")
		b.click("[name=rules]:checked")
		b.click("[name=rules][value=dempster]")
		b.eval(`[...document.querySelectorAll("[name=classifiers]:checked, [name=rules]:checked")].map(box => box.value).join() === "dt,dempster"`)
		b.read("#trial-count", "12 trials")
		b.click("#submit")
		b.see(finished)
		b.read("#answer", summary.Column("wrong")[0]+" of 505 windows wrong")
		b.read("#answer", "UC3_10OS_30")
		b.see("#inspect " + drawnCurves)
	}
}

func TestUploadedSamplesAreLearnedSideBySide(t *testing.T) {
	t.Parallel()
	samples := sharedtest.Path(t, "golden", "learning", "attack-graph.csv")
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "new/learn")
	b.upload("#upload-samples", samples)
	b.read("#trial-count", "2 trials")
	b.click("#submit")
	b.see(finished)
	b.see("#inspect figure:nth-child(2) " + drawnGraph)
	b.eval(`new Set([...document.querySelectorAll("credence-graph")]
		.map(g => [...g.querySelectorAll(".node text")].map(n => n.getAttribute("x") + n.getAttribute("y")).join())).size === 1`)
	download := func() Sheet {
		return ReadSheet(s.Call("GET", b.eval(`document.querySelector("#table-edges a[download]").getAttribute("href")`), "").Body)
	}
	learned := download()
	if learned.Timeless() != command(t, "learn", samples).Timeless() {
		t.Error("the page and the command learn different graphs")
	}
	b.fill("[name=confidence]", "0.95")
	b.read("#inspect .controls strong", "0.95")
	if sure := download(); len(sure) >= len(learned) || len(sure) < 2 {
		t.Errorf("%d edges at a confidence of 0.95, of %d", len(sure)-1, len(learned)-1)
	}
}
