package sitetest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"credence/internal/bayes"
)

// Patience bounds every wait. It is no measure of speed.
const Patience = 2 * time.Minute

// Specs that many tests run.
const (
	QuickFusion = `{"kind": "fusion", "classifiers": "dt"}`
	QuickSweep  = `{"kind": "learning-sweep", "learners": ["auto", "k2"], "nodes": 4, "max_parents": 2, "samples": 100, "repeats": 2}`
)

// SmallSweepNamed returns the spec of a quick run.
func SmallSweepNamed(name string) string {
	return fmt.Sprintf(`{"kind": "learning-sweep", "name": %q, "learners": ["k2"], "repeats": 2}`, name)
}

// Eventually waits until something holds.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Run is what the API says of a run.
type Run struct {
	ID, URL, Status     string
	Done, Failed, Total int
}

// Submit starts a run.
func (s *Site) Submit(spec string) Run {
	s.T.Helper()
	return API[Run](s, http.StatusCreated, "POST experiments", spec)
}

// Progress returns a run as it is now.
func (s *Site) Progress(id string) Run {
	s.T.Helper()
	return API[Run](s, http.StatusOK, "GET experiments/"+id, "")
}

// Await returns a run once it has reached some state.
func (s *Site) Await(id string, reached func(Run) bool) (state Run) {
	s.T.Helper()
	Eventually(s.T, "run "+id, func() bool {
		state = s.Progress(id)
		return reached(state)
	})
	return state
}

// Trials waits for a run to end well, and returns its results.
func (s *Site) Trials(id string) Sheet {
	s.T.Helper()
	state := s.Await(id, func(r Run) bool { return r.Status != "queued" && r.Status != "running" })
	results := s.Call("GET", "api/v1/experiments/"+id+"/trials.csv", "").Body
	if state.Status != "done" || state.Failed > 0 || state.Done != state.Total {
		s.T.Fatalf("the run ended as %+v:\n%.2000s", state, results)
	}
	return ReadSheet(results)
}

// Finish runs a spec to a good end, and returns the run's ID.
func (s *Site) Finish(spec string) string {
	s.T.Helper()
	id := s.Submit(spec).ID
	s.Trials(id)
	return id
}

// Uploaded stores a file, and returns its name for a spec.
func (s *Site) Uploaded(name, content string) string {
	return API[Item](s, http.StatusCreated, "POST uploads?name="+name, content).Input
}

// BundleOf downloads a run's zip.
func (s *Site) BundleOf(id string) string {
	got := s.Call("GET", "api/v1/experiments/"+id+"/bundle.zip", "")
	s.Expect("the bundle", got, http.StatusOK)
	return got.Body
}

// ImportBundle uploads a run's zip.
func (s *Site) ImportBundle(bundle string) Run {
	return API[Run](s, http.StatusCreated, "POST bundles", bundle)
}

// Share returns a new link's path, and the path that revokes it.
func (s *Site) Share(ids ...string) (path, revoke string) {
	link := API[LinkOrToken](s, http.StatusCreated, "POST links", `{"runs": ["`+strings.Join(ids, `", "`)+`"]}`)
	return strings.TrimPrefix(link.URL, s.Base), fmt.Sprint("api/v1/links/", link.ID)
}

// ExportedModel returns the graph at a path, such as graphs/1.
func (s *Site) ExportedModel(graph string) bayes.Model {
	return Decode[bayes.Model](s.T, s.Call(http.MethodGet, graph+"/export/json", ""), http.StatusOK)
}
