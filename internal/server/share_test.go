package server_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	. "credence/internal/site/sitetest"
)

var pageAddress = regexp.MustCompile(`<(?:a|input|select)\s[^>]*?(?:href|hx-get)="([^"]*)"`)

// copyButton changes nothing but the reader's clipboard.
var copyButton = regexp.MustCompile(`<button type="button"[^>]* data-copy=`)

// openShared returns a link's page, which must lead nowhere but below the link.
func openShared(s *Site, path, query string) string {
	s.T.Helper()
	page := s.Stranger().Get(path + query)
	s.Expect(path, page, http.StatusOK)
	if policy := page.Header.Get("Referrer-Policy"); policy != "no-referrer" {
		s.T.Errorf("the referrer policy is %q", policy)
	}
	WantNoText(s.T, copyButton.ReplaceAllString(page.Body, ""), "<button", "<form", "Ran on", s.Data)
	for _, address := range pageAddress.FindAllStringSubmatch(page.Body, -1) {
		if !strings.HasPrefix(address[1], path) {
			s.T.Errorf("the page leads to %s", address[1])
		}
	}
	return page.Body
}

func TestLinkOpensItsRunsAndNothingElse(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	first, second, private := s.Finish(SmallSweepNamed("First")), s.Finish(SmallSweepNamed("Follow-up")), s.Finish(SmallSweepNamed("Private"))
	s.Expect("notes", s.Call("PATCH", "api/v1/experiments/"+first, `{"remarks": "Private remark"}`), http.StatusOK)
	WantText(t, s.Call("GET", "runs/"+first, "").Body, "Ran on", "Private remark")
	one, revokeOne := s.Share(first)
	both, _ := s.Share(first, second)
	guest, others := s.Stranger(), "?run="+private+"&run="+second+"&id="+private

	WantText(t, openShared(s, one, ""), "First")
	WantNoText(t, openShared(s, one, others), "Private", "Follow-up")
	WantText(t, openShared(s, both, ""), "First", "Follow-up")
	WantNoText(t, openShared(s, both, others), "Private")
	WantNoText(t, s.Call("GET", "runs/"+first, "").Body, "shared/")
	for _, file := range []string{"/tables/trials.csv", "/tables/trials.tex", "/spec.json", "/results.json"} {
		if got := guest.Get(one + file); got.Status != http.StatusOK || got.Body != s.Call("GET", "runs/"+first+file, "").Body {
			t.Errorf("%s: got %d %.200s", file, got.Status, got.Body)
		}
	}
	s.Expect("a comparison's table", guest.Get(both+"/tables/differences.csv"), http.StatusOK)
	for _, path := range []string{one + "/bundle.zip", one + "x", both + "/spec.json", "shared/" + first} {
		if got := guest.Get(path); got.Status < http.StatusBadRequest {
			t.Errorf("%s: got %d", path, got.Status)
		}
	}
	token := strings.TrimPrefix(one, "shared/")
	s.Expect("the link as a token", Person{Site: s, Token: token}.Call("GET", "experiments/"+first, ""), http.StatusUnauthorized)
	for _, file := range []string{"/credence.db", "/credence.db-wal"} {
		WantNoText(t, string(must(os.ReadFile(s.Data+file))), token)
	}
	if links := Decode[[]LinkOrToken](t, s.Call("GET", "api/v1/experiments/"+first+"/links", ""), http.StatusOK); len(links) != 2 || links[0].URL != "" {
		t.Errorf("got %+v", links)
	}

	s.Expect("revoking", s.Call("DELETE", revokeOne, ""), http.StatusNoContent)
	s.Expect("a revoked link", guest.Get(one), http.StatusNotFound, "revoked")
	s.Expect("its table", guest.Get(one+"/tables/trials.csv"), http.StatusNotFound)
	openShared(s, both, "")
	s.Expect("deleting", s.Call("DELETE", "api/v1/experiments/"+second, ""), http.StatusNoContent)
	s.Expect("a link to a run in the bin", guest.Get(both), http.StatusNotFound)
}

func TestRevokingEndsLiveUpdates(t *testing.T) {
	t.Parallel()
	s := Serve(t, WithSlots(1))
	id := s.Submit(`{"kind": "learning-sweep", "learners": ["mcmc"], "repeats": 5000}`).ID
	s.Expect("the bundle of a run in progress", s.Call("GET", "runs/"+id+"/bundle.zip", ""), http.StatusUnprocessableEntity, "has not ended")
	path, revoke := s.Share(id)
	socket, response, err := websocket.DefaultDialer.Dial("ws://"+s.Addr+"/"+path+"/live", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	defer socket.Close()
	AwaitFrame(t, socket, path+"/tables/trials.csv", true)
	s.Call("DELETE", revoke, "")
	for err == nil {
		_, _, err = socket.ReadMessage()
	}
	if state := s.Progress(id); !websocket.IsUnexpectedCloseError(err) || state.Done == state.Total {
		t.Errorf("the updates ended with %v, at %+v", err, state)
	}

	s.Call("POST", "api/v1/experiments/"+id+"/cancel", "")
	moved, original := s.ImportBundle(s.BundleOf(id)), s.Progress(id)
	if moved.Status != "cancelled" || moved.Done != original.Done || moved.Total != original.Total {
		t.Errorf("%+v was imported as %+v", original, moved)
	}
}

func TestMarkupAndFormulasInNamesStayText(t *testing.T) {
	t.Parallel()
	const name, formula, markup = `=1+1 <script>alert(1)</script> \input{x}`, `=SUM(A1)`, `<img src=x>\input{x}`
	s := Serve(t)
	input := s.Uploaded("samples.csv", formula+","+markup+"\n"+strings.Repeat("0,0\n1,1\n", 50)+"1,0\n")
	original := s.Finish(fmt.Sprintf(`{"kind": "learn", "name": %q, "learners": ["k2"], "samples": %q}`, name, input))
	id := s.ImportBundle(s.BundleOf(original)).ID
	one, _ := s.Share(id)
	both, _ := s.Share(id, original)
	for _, path := range []string{"runs/" + id, "share?run=" + id, one, both} {
		page := s.Call("GET", path, "")
		s.Expect(path, page, http.StatusOK, name)
		WantNoText(t, page.Body, "<script>alert", "<img src=x")
	}
	for _, path := range []string{"runs/" + id, one} {
		if edge := ReadSheet(s.Call("GET", path+"/tables/edges.csv", "").Body)[1]; !slices.Contains(edge, "'"+formula) || !slices.Contains(edge, markup) {
			t.Errorf("the edge is %q", edge)
		}
		WantText(t, s.Call("GET", path+"/tables/edges.tex", "").Body, `\textless{}img src=x\textgreater{}\textbackslash{}input\{x\}`)
		results := s.Call("GET", path+"/results.json", "")
		got := Decode[struct{ Name string }](t, results, http.StatusOK).Name
		if got != name || !strings.HasPrefix(results.Header.Get("Content-Type"), "application/json") {
			t.Errorf("got %q as %s", got, results.Header.Get("Content-Type"))
		}
	}
}

func TestLinksStopWithTheirMakersAndTheirRuns(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	owner, ada := s.Owner(), s.AddPerson("Ada", "member")
	first, second := s.Finish(SmallSweepNamed("First")), s.Finish(SmallSweepNamed("Second"))
	made := ada.Call("POST", "links", `{"runs": ["`+first+`", "`+second+`"], "label": "Examiner"}`)
	link := strings.TrimPrefix(Decode[LinkOrToken](t, made, http.StatusCreated).URL, s.Base)
	ada.Post("account/name", "name", "Ada L")
	for access, why := range map[string]string{`"member", "disabled": true`: "its maker is disabled", `"viewer", "disabled": false`: "only a viewer"} {
		owner.Call("PUT", "people/2", `{"role": `+access+`}`)
		s.Expect(why, s.Stranger().Get(link), http.StatusNotFound)
		s.Expect("all links", owner.Get("share"), http.StatusOK, "Examiner", "Ada L", why, "There are none")
	}
	owner.Call("PUT", "people/2", `{"role": "member", "disabled": false}`)
	s.Expect("a member again", s.Stranger().Get(link), http.StatusOK)
	owner.Call("DELETE", "experiments/"+second, "")
	s.Expect("a run in the bin", owner.Call("GET", "links", ""), http.StatusOK, "in the bin")
	owner.Call("POST", "bin/empty", "")
	WantNoText(t, owner.Get("share?run="+first).Body+owner.Get("share").Body, "Examiner")
}
