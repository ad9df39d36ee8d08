package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func TestEmptyingTheBinFreesAllButAFormsUpload(t *testing.T) {
	s := startServer(t)
	upload := func(content string) string {
		return api[struct{ Input string }](s, http.StatusCreated, "POST uploads?name=table.csv", content).Input
	}
	const table = "time,load\n2024-03-05 14:30:00,1\n2024-03-05 14:30:01,2\n"
	manifest := fmt.Sprintf(`{"scenarios": [{"name": "a", "files": [{"path": %q, "location": "master"}]}]}`, upload(table))
	set := api[struct{ ID, Version int }](s, http.StatusCreated, "POST datasets?name=Lab", manifest)
	if set.Version != 1 {
		t.Errorf("a new data set has version %d", set.Version)
	}
	const edges = "from,to\na,b\n"
	score := fmt.Sprintf(`{"kind": "score", "truth": %q, "learned": %q}`, upload(edges), upload(edges+"b,a\n"))
	scored := s.submit(score).ID
	large := s.submit(`{"kind": "fusion", "rules": ["dempster"], "windows": ["1s"]}`).ID
	s.trials(scored)
	s.trials(large)

	inForm := upload(edges)
	rerun := api[run](s, http.StatusCreated, "POST experiments/"+scored+"/again", "").ID
	s.expect("a revision with the same file", s.call("PUT", fmt.Sprint("api/v1/datasets/", set.ID), manifest), http.StatusOK)
	for _, path := range []string{fmt.Sprint("datasets/", set.ID), "experiments/" + scored, "experiments/" + large, "experiments/" + rerun} {
		s.expect(path, s.call("DELETE", "api/v1/"+path, ""), http.StatusNoContent)
	}
	s.expect("emptying", s.call("POST", "api/v1/bin/empty", ""), http.StatusNoContent)

	left := must(filepath.Glob(filepath.Join(s.data, "blobs", strings.Repeat("?", 64))))
	if len(left) != 1 || !strings.Contains(inForm, filepath.Base(left[0])) {
		t.Errorf("left are %v, and the form names %s", left, inForm)
	}
	s.expect("a spec with a freed file", s.call("POST", "api/v1/experiments", score), http.StatusUnprocessableEntity, `"field":"learned"`, "upload it again")
	s.expect("a manifest with one", s.call("POST", "api/v1/datasets?name=Lab", manifest), http.StatusUnprocessableEntity, "file 1", "upload it again")
}
