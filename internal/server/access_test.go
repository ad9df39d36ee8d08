package server_test

import (
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"credence/internal/site"
	. "credence/internal/site/sitetest"
)

func TestOnlyHealthAndAssetsAreOpen(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	id := s.Submit(QuickSweep).ID
	for _, route := range []string{
		"GET ", "GET runs", "GET runs/" + id, "GET runs/" + id + "/live", "GET runs/" + id + "/spec.json", "GET runs/" + id + "/tables/trials.csv",
		"POST runs/" + id + "/cancel", "GET new/fusion", "POST new/fusion", "POST presets/fusion", "GET nowhere", "GET signin?token=wrong", "GET signin",
		"POST api/v1/experiments", "GET api/v1/experiments/" + id, "GET api/v1/experiments/" + id + "/trials.csv",
	} {
		method, path, _ := strings.Cut(route, " ")
		for _, header := range []string{"", "Bearer ", "Bearer wrong"} {
			if got := s.Request(method, path, "", "Authorization", header); got.Status != http.StatusUnauthorized {
				t.Errorf("%s with %q: got %d", route, header, got.Status)
			}
		}
	}
	if got := s.Request("GET", "healthz", ""); got.Status != http.StatusOK {
		t.Errorf("healthz: got %d", got.Status)
	}
}

func TestOtherOriginsAreRefused(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	cookie, _, _ := strings.Cut(s.Request("GET", strings.TrimPrefix(s.Link, s.Base), "").Header.Get("Set-Cookie"), ";")
	live := "ws://" + s.Addr + "/runs/" + s.Submit(QuickSweep).ID + "/live"
	for origin, allowed := range map[string]bool{"http://" + s.Addr: true, "http://elsewhere.example": false, "http://127.0.0.1:1": false} {
		form := s.Request("POST", "presets/fusion", "", "Cookie", cookie, "Origin", origin)
		socket, response, err := websocket.DefaultDialer.Dial(live, http.Header{"Cookie": {cookie}, "Origin": {origin}})
		if err == nil {
			socket.Close()
		}
		response.Body.Close()
		if (form.Status == http.StatusSeeOther) != allowed || (err == nil) != allowed {
			t.Errorf("from %s: the form got %d and the websocket %v", origin, form.Status, err)
		}
	}
}

func TestOpenRequestsEndWithWhatLetThemIn(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		call, body string
		status     int
		says       string
		// signOut is for a change that leaves the person's browser signed in.
		signOut bool
	}{
		"a revoked token":    {"DELETE tokens/1", "", http.StatusUnauthorized, "revoked", true},
		"a disabled person":  {"PUT people/2", `{"role": "admin", "disabled": true}`, http.StatusUnauthorized, "token", false},
		"a lowered role":     {"PUT people/2", `{"role": "viewer", "disabled": false}`, http.StatusForbidden, "yours is viewer", false},
		"a graph in the bin": {"DELETE graphs/1", "", http.StatusGone, "in the bin", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := Serve(t)
			ada := s.AddPerson("Ada", "admin")
			ada.Post("graphs/examples/stuxnet")
			received := func() int { return API[struct{ Received int }](s, http.StatusOK, "GET graphs/1/watch", "").Received }
			socket := ada.Watch("graphs/1/watch/live")
			busy, busyAnswer := ada.Stream("api/v1/graphs/1/alerts")
			quiet, quietAnswer := ada.Stream("api/v1/graphs/1/alerts")
			fmt.Fprint(busy, EveLine)
			fmt.Fprint(quiet, EveLine)
			Eventually(t, "both alerts", func() bool { return received() == 2 })

			method, path, _ := strings.Cut(test.call, " ")
			s.Expect(test.call, ada.Call(method, path, test.body), http.StatusNoContent)
			fmt.Fprint(busy, EveLine)
			s.Expect("the quiet sender", <-quietAnswer, test.status, test.says)
			<-busyAnswer // A sender that is still writing may see only that the connection is closed.
			if test.signOut {
				ada.Post("signout")
			}
			for err := error(nil); err == nil; {
				_, _, err = socket.ReadMessage()
			}
			s.Call("POST", "api/v1/bin/graphs/1/restore", "")
			if got := received(); got != 2 {
				t.Errorf("%d alerts were taken", got)
			}
		})
	}
}

func TestOnlyAdminsNameServerPathsAndSeeTheTicket(t *testing.T) {
	t.Parallel()
	s := Serve(t, func(c *site.Config) { c.Workers = must(net.Listen("tcp", "127.0.0.1:0")) })
	owner, member := s.Owner(), s.AddPerson("Ada", "member")
	const table, refusal = "a,b\n0,0\n1,1\n0,0\n1,1\n", "only an admin can name a path"
	path := WriteFile(t, "table.csv", table)
	spec := func(input string) string { return fmt.Sprintf(`{"kind": "learn", "samples": %q}`, input) }
	for _, path := range []string{path, path + ".missing"} {
		s.Expect("the API", member.Call("POST", "experiments", spec(path)), http.StatusUnprocessableEntity, refusal)
		s.Expect("the form", member.Post("new/learn", "learners", "auto", "samples", path), http.StatusUnprocessableEntity, refusal)
		s.Expect("the count", member.Post("new/learn/count", "learners", "auto", "samples", path), http.StatusOK, refusal)
	}
	s.Expect("an admin", owner.Call("POST", "experiments", spec(path)), http.StatusCreated)
	upload := Decode[struct{ Input string }](t, member.Call("POST", "uploads?name=table.csv", table), http.StatusCreated)
	id := Decode[Run](t, member.Call("POST", "experiments", spec(upload.Input)), http.StatusCreated).ID
	s.Expect("the run's owner", owner.Get("runs/"+id), http.StatusOK, "by Ada")
	for page, text := range map[string]string{"new/learn": "a path on the server", "workers": `id="ticket"`} {
		if !strings.Contains(owner.Get(page).Body, text) || strings.Contains(member.Get(page).Body, text) {
			t.Errorf("on %s, only an admin should see %q", page, text)
		}
	}
}

func TestViewersSeeNoButtonsTheyCannotUse(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	owner, viewer := s.Owner(), s.AddPerson("Ada", "viewer")
	id := s.Finish(QuickFusion)
	s.Expect("an example", owner.Post("graphs/examples/stuxnet"), http.StatusSeeOther)
	changes := regexp.MustCompile(`hx-post="[^"]*"|method="post" action="[^"]*"|href="new[^"]*"`)
	for _, page := range []string{"", "runs", "runs/" + id, "graphs", "graphs/1", "graphs/1/edit", "graphs/1/watch", "datasets", "detectors"} {
		s.Expect(page, owner.Get(page), http.StatusOK, `href="new"`) // This also fills the caches.
		seen := viewer.Get(page)
		s.Expect(page, seen, http.StatusOK)
		if found := changes.FindAllString(seen.Body, -1); len(found) != 1 {
			t.Errorf("on /%s a viewer sees more than signing out: %v", page, found)
		}
	}
}
