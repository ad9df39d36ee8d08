package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
)

const oneAlert = `{"timestamp":"2024-03-05T14:00:00.000000+0000","event_type":"alert","src_ip":"10.0.0.1","dest_ip":"10.0.0.2",` +
	`"alert":{"signature_id":77,"signature":"Scan"}}` + "\n"

// stream posts a body that stays open. Its answer comes on the channel.
func (p person) stream(path string) (io.Writer, <-chan answer) {
	body, sender := io.Pipe()
	p.s.t.Cleanup(func() { sender.Close() })
	request := must(http.NewRequestWithContext(p.s.t.Context(), http.MethodPost, p.s.base+"api/v1/"+path, body))
	request.Header.Set("Authorization", "Bearer "+p.token)
	answered := make(chan answer, 1)
	go func() {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			answered <- answer{body: err.Error()}
			return
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		answered <- answer{response.StatusCode, response.Header, string(text)}
	}()
	return sender, answered
}

func (p person) watch(path string) *websocket.Conn {
	socket, response, err := websocket.DefaultDialer.Dial("ws://"+p.s.addr+"/"+path, http.Header{"Cookie": {p.cookie}})
	if err != nil {
		p.s.t.Fatal(err)
	}
	response.Body.Close()
	p.s.t.Cleanup(func() { socket.Close() })
	return socket
}

func TestOpenRequestsEndWithWhatLetThemIn(t *testing.T) {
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
			s := startServer(t)
			ada := s.addPerson("Ada", "admin")
			ada.post("graphs/examples/stuxnet")
			received := func() int { return api[struct{ Received int }](s, http.StatusOK, "GET graphs/1/watch", "").Received }
			socket := ada.watch("graphs/1/watch/live")
			busy, busyAnswer := ada.stream("graphs/1/alerts")
			quiet, quietAnswer := ada.stream("graphs/1/alerts")
			fmt.Fprint(busy, oneAlert)
			fmt.Fprint(quiet, oneAlert)
			eventually(t, "both alerts", func() bool { return received() == 2 })

			method, path, _ := strings.Cut(test.call, " ")
			s.expect(test.call, ada.call(method, path, test.body), http.StatusNoContent)
			fmt.Fprint(busy, oneAlert)
			s.expect("the quiet sender", <-quietAnswer, test.status, test.says)
			<-busyAnswer // A sender that is still writing may see only that the connection is closed.
			if test.signOut {
				ada.post("signout")
			}
			for err := error(nil); err == nil; {
				_, _, err = socket.ReadMessage()
			}
			s.call("POST", "api/v1/bin/graphs/1/restore", "")
			if got := received(); got != 2 {
				t.Errorf("%d alerts were taken", got)
			}
		})
	}
}

func TestWhatIsInTheBinSaysSo(t *testing.T) {
	s := startServer(t)
	owner := s.owner()
	owner.post("graphs/examples/stuxnet")
	owner.post("datasets", "name", "Lab")
	owner.post("bin/graphs/1")
	owner.post("bin/datasets/2")
	for _, page := range []string{"graphs/1", "graphs/1/edit", "graphs/1/watch", "datasets/2", "datasets/2/run/fusion"} {
		s.expect(page, owner.get(page), http.StatusGone, "the bin", "Restore it")
	}
	calls := []string{"GET graphs/1", "GET graphs/1/versions", "POST graphs/1/alerts", "DELETE graphs/1", "GET datasets/2", "PATCH datasets/2?name=x"}
	for _, call := range calls {
		wantText(t, api[apiFault](s, http.StatusGone, call, "").Error, "in the bin")
	}
	s.expect("an edit", owner.send("POST", "datasets/2/add-scenario", "", "HX-Request", "true"), http.StatusOK, "Not saved: “Lab” is in the bin")
	s.expect("a spec", owner.call("POST", "experiments", `{"kind": "fusion", "dataset": "library:Lab"}`), http.StatusUnprocessableEntity, "in the bin")
	s.expect("another shelf", owner.get("datasets/1"), http.StatusNotFound)
}

func TestLinksStopWithTheirMakersAndTheirRuns(t *testing.T) {
	s := startServer(t)
	owner, ada := s.owner(), s.addPerson("Ada", "member")
	first, second := s.finish(smallSweepNamed("First")), s.finish(smallSweepNamed("Second"))
	made := ada.call("POST", "links", `{"runs": ["`+first+`", "`+second+`"], "label": "Examiner"}`)
	link := strings.TrimPrefix(decode[linkOrToken](t, made, http.StatusCreated).URL, s.base)
	ada.post("account/name", "name", "Ada L")
	for access, why := range map[string]string{`"member", "disabled": true`: "its maker is disabled", `"viewer", "disabled": false`: "only a viewer"} {
		owner.call("PUT", "people/2", `{"role": `+access+`}`)
		s.expect(why, s.stranger().get(link), http.StatusNotFound)
		s.expect("all links", owner.get("share"), http.StatusOK, "Examiner", "Ada L", why, "There are none")
	}
	owner.call("PUT", "people/2", `{"role": "member", "disabled": false}`)
	s.expect("a member again", s.stranger().get(link), http.StatusOK)
	owner.call("DELETE", "experiments/"+second, "")
	s.expect("a run in the bin", owner.call("GET", "links", ""), http.StatusOK, "in the bin")
	owner.call("POST", "bin/empty", "")
	wantNoText(t, owner.get("share?run="+first).body+owner.get("share").body, "Examiner")
}
