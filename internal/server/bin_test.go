package server_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

func TestWhatIsInTheBinSaysSo(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	owner := s.Owner()
	owner.Post("graphs/examples/stuxnet")
	owner.Post("datasets", "name", "Lab")
	owner.Post("bin/graphs/1")
	owner.Post("bin/datasets/2")
	for _, page := range []string{"graphs/1", "graphs/1/edit", "graphs/1/watch", "datasets/2", "datasets/2/run/fusion"} {
		s.Expect(page, owner.Get(page), http.StatusGone, "the bin", "Restore it")
	}
	calls := []string{"GET graphs/1", "GET graphs/1/versions", "POST graphs/1/alerts", "DELETE graphs/1", "GET datasets/2", "PATCH datasets/2?name=x"}
	for _, call := range calls {
		WantText(t, API[Fault](s, http.StatusGone, call, "").Error, "in the bin")
	}
	s.Expect("an edit", owner.Send("POST", "datasets/2/add-scenario", "", "HX-Request", "true"), http.StatusOK, "Not saved: “Lab” is in the bin")
	s.Expect("a spec", owner.Call("POST", "experiments", `{"kind": "fusion", "dataset": "library:Lab"}`), http.StatusUnprocessableEntity, "in the bin")
	s.Expect("another shelf", owner.Get("datasets/1"), http.StatusNotFound)
}

func TestEmptyingTheBinFreesAllButAFormsUpload(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	upload := func(content string) string {
		return API[struct{ Input string }](s, http.StatusCreated, "POST uploads?name=table.csv", content).Input
	}
	const table = "time,load\n2024-03-05 14:30:00,1\n2024-03-05 14:30:01,2\n"
	manifest := fmt.Sprintf(`{"scenarios": [{"name": "a", "files": [{"path": %q, "location": "master"}]}]}`, upload(table))
	set := API[struct{ ID, Version int }](s, http.StatusCreated, "POST datasets?name=Lab", manifest)
	if set.Version != 1 {
		t.Errorf("a new data set has version %d", set.Version)
	}
	const edges = "from,to\na,b\n"
	score := fmt.Sprintf(`{"kind": "score", "truth": %q, "learned": %q}`, upload(edges), upload(edges+"b,a\n"))
	scored := s.Submit(score).ID
	large := s.Submit(`{"kind": "fusion", "classifiers": "dt", "rules": ["dempster"], "windows": ["1s"]}`).ID
	s.Trials(scored)
	s.Trials(large)

	inForm := upload(edges)
	rerun := API[Run](s, http.StatusCreated, "POST experiments/"+scored+"/again", "").ID
	s.Expect("a revision with the same file", s.Call("PUT", fmt.Sprint("api/v1/datasets/", set.ID), manifest), http.StatusOK)
	for _, path := range []string{fmt.Sprint("datasets/", set.ID), "experiments/" + scored, "experiments/" + large, "experiments/" + rerun} {
		s.Expect(path, s.Call("DELETE", "api/v1/"+path, ""), http.StatusNoContent)
	}
	s.Expect("emptying", s.Call("POST", "api/v1/bin/empty", ""), http.StatusNoContent)

	left := must(filepath.Glob(filepath.Join(s.Data, "blobs", strings.Repeat("?", 64))))
	if len(left) != 1 || !strings.Contains(inForm, filepath.Base(left[0])) {
		t.Errorf("left are %v, and the form names %s", left, inForm)
	}
	s.Expect("a spec with a freed file", s.Call("POST", "api/v1/experiments", score), http.StatusUnprocessableEntity, `"field":"learned"`, "upload it again")
	s.Expect("a manifest with one", s.Call("POST", "api/v1/datasets?name=Lab", manifest), http.StatusUnprocessableEntity, "file 1", "upload it again")
}
