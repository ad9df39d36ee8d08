package sitetest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// An alert in each of two formats, and where the first graph takes them.
const (
	PostAlerts = "api/v1/graphs/1/alerts?sensor=edge"
	SnortLine  = "10/17-12:50:12.262751 [**] [1:77:1] Spooler exploit [**] [Priority: 1] {TCP} 10.0.0.1:1 -> 10.0.0.2:445\n"
	EveLine    = `{"timestamp":"2020-10-17T12:51:00+0000","event_type":"alert","dest_ip":"10.0.0.2",` +
		`"alert":{"signature_id":77,"signature":"<b>Spooler</b>"}}` + "\n"
)

// Stream starts a chunked POST with the token. Its answer comes on the channel.
func (p Person) Stream(path string) (io.WriteCloser, <-chan Answer) {
	body, sender := io.Pipe()
	p.Site.T.Cleanup(func() { sender.Close() })
	request := must(http.NewRequestWithContext(p.Site.T.Context(), http.MethodPost, p.Site.Base+path, body))
	request.Header.Set("Authorization", "Bearer "+p.Token)
	answered := make(chan Answer, 1)
	go func() {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			answered <- Answer{Body: err.Error()}
			return
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		answered <- Answer{response.StatusCode, response.Header, string(text)}
	}()
	return sender, answered
}

// Stream is the owner's.
func (s *Site) Stream(path string) (io.WriteCloser, <-chan Answer) {
	return Person{Site: s, Token: OwnerToken}.Stream(path)
}

func (s *Site) dial(path string, header http.Header) *websocket.Conn {
	socket, response, err := websocket.DefaultDialer.Dial("ws://"+s.Addr+"/"+path, header)
	if err != nil {
		s.T.Fatal(err)
	}
	response.Body.Close()
	s.T.Cleanup(func() { socket.Close() })
	return socket
}

// Watch opens a websocket as the browser.
func (p Person) Watch(path string) *websocket.Conn {
	return p.Site.dial(path, http.Header{"Cookie": {p.Cookie}})
}

// Follow opens the websocket of a run's page with the owner's token.
func (s *Site) Follow(id string) *websocket.Conn {
	return s.dial("runs/"+id+"/live", http.Header{"Authorization": {"Bearer " + OwnerToken}})
}

// AwaitFrame reads until a frame has the text, or lacks it.
func AwaitFrame(t *testing.T, socket *websocket.Conn, text string, present bool) {
	t.Helper()
	must(0, socket.SetReadDeadline(time.Now().Add(Patience)))
	for {
		_, frame, err := socket.ReadMessage()
		if err != nil {
			t.Fatalf("waiting for %s to be %t: %v", text, present, err)
		}
		if strings.Contains(string(frame), text) == present {
			return
		}
	}
}
