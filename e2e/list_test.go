package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

const listedSweep = `{"kind": "learning-sweep", "learners": "chow-liu", "clusters": 1, "nodes": 3, "max_parents": 1, "samples": 20, "repeats": 1, "name": `

func TestRunsAreLabelledFoundDeletedAndRestored(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)>`
	s := startServer(t, "--threads", "1")
	other := s.Submit(listedSweep + `"Other"}`)
	s.Trials(other.ID)
	b := signIn(t, s)
	long := s.Submit(`{"kind": "learning-sweep", "learners": "mcmc", "repeats": 2000}`)

	b.open(long.URL)
	b.click(`[popovertarget="label-editor"]`)
	for _, field := range []string{"name", "tags", "notes"} {
		b.fill("#label-editor [name="+field+"]", markup)
	}
	// Live updates must leave what was typed.
	b.eval(`document.querySelector("#progress").textContent !== "` + b.text("#progress") + `"`)
	b.click("#save-labels")
	for _, place := range []string{"#heading h1", "#labels .tag", ".remarks"} {
		b.read(place, markup)
	}

	b.open(s.Base + "runs?q=ONERROR")
	b.read("#pager", "1 to 1 of 1")
	b.read(".excerpt", markup)
	b.click("#select-all")
	b.click("#delete")
	b.read("#undo", "1 run moved")
	if state := s.Progress(long.ID); state.Status != "cancelled" {
		t.Errorf("the deleted run is %s", state.Status)
	}
	if page := s.Call("GET", "runs/"+long.ID, ""); page.Status != http.StatusGone || strings.Contains(page.Body, markup) {
		t.Errorf("the deleted run's page: %d\n%s", page.Status, page.Body)
	}
	b.click("#undo button")
	b.see("#run-" + long.ID)

	b.open(s.Base + "runs")
	b.click("#select-all")
	b.fill("#actions [name=tags]", "Thesis")
	b.click("#tag")
	b.read("#run-"+other.ID, "thesis")
	b.click("#sort-name")
	b.eval(`location.search === "?sort=name"`)
	b.click("#select-all")
	b.click("#compare")
	b.eval(`location.href.endsWith("compare?run=` + long.ID + `&run=` + other.ID + `")`)
}

func TestTheBinHoldsItemsUntilItIsEmptied(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	s.Call("POST", "graphs/examples/stuxnet", "")
	b.open(s.Base + "graphs")
	b.click("#library .delete")
	b.see("#library .restore")
	s.Call("POST", "graphs/examples/stuxnet", "")
	b.click("#library .restore")
	b.read("#library", "Stuxnet (2)")

	id := s.Submit(listedSweep + `"Old"}`).ID
	type labelled struct{ Name, Remarks string }
	got := Decode[labelled](t, s.Call("PATCH", "api/v1/experiments/"+id, `{"remarks": "Wrong seed", "tags": ["a"]}`), http.StatusOK)
	if got != (labelled{"Old", "Wrong seed"}) {
		t.Errorf("got %+v", got)
	}
	if found := Decode[struct{ Runs []Run }](t, s.Call("GET", "api/v1/experiments?q=seed&tag=a", ""), http.StatusOK).Runs; len(found) != 1 {
		t.Errorf("found %v", found)
	}
	for _, step := range [][2]string{{"DELETE", "graphs/2"}, {"POST", "bin/graphs/2/restore"}, {"DELETE", "graphs/1"}, {"DELETE", "experiments/" + id}} {
		if got := s.Call(step[0], "api/v1/"+step[1], ""); got.Status != http.StatusNoContent {
			t.Fatalf("%v: %d %s", step, got.Status, got.Body)
		}
	}
	if bin := Decode[[]labelled](t, s.Call("GET", "api/v1/bin", ""), http.StatusOK); len(bin) != 2 {
		t.Errorf("the bin holds %v", bin)
	}
	b.open(s.Base + "bin")
	b.click("#empty button")
	b.read("#view", "Nothing is here")
	for path, want := range map[string]int{"runs/" + id: http.StatusNotFound, "graphs/1": http.StatusNotFound, "graphs/2": http.StatusOK} {
		if got := s.Call("GET", path, "").Status; got != want {
			t.Errorf("%s: %d, want %d", path, got, want)
		}
	}
}
