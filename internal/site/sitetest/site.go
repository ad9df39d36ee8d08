// Package sitetest is the vocabulary of the tests that use a dashboard over HTTP, whether it runs in their process or as the built binary.
package sitetest

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"credence/internal/site"
)

// OwnerToken is the owner's API token on every site.
const OwnerToken = "test-token"

// Site is a running dashboard.
type Site struct {
	T          *testing.T
	Data, Addr string
	// Link signs in, and Base ends in a slash.
	Link, Base string
}

// ReachAt finds the site by the link that it printed.
func (s *Site) ReachAt(link string) {
	s.Link, s.Addr = link, must(url.Parse(link)).Host
	s.Base, _, _ = strings.Cut(link, "signin")
}

// Serve starts a site in this process, on a new folder, with two slots unless a change says otherwise.
func Serve(t *testing.T, changes ...func(*site.Config)) *Site {
	t.Helper()
	slog.SetLogLoggerLevel(slog.LevelWarn) // a line for each request would bury a failure
	web := httptest.NewUnstartedServer(nil)
	t.Cleanup(web.Close)
	config := site.Config{Data: t.TempDir(), Origin: "http://" + web.Listener.Addr().String(), Token: OwnerToken, Slots: 2}
	for _, change := range changes {
		change(&config)
	}
	opened, err := site.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		web.Close()
		opened.Close()
	})
	web.Config.Handler, web.Config.BaseContext = opened, func(net.Listener) context.Context { return t.Context() }
	web.Start()
	s := &Site{T: t, Data: config.Data}
	s.ReachAt(opened.Link)
	return s
}

// WithSlots sets how many trials run at once.
func WithSlots(slots int) func(*site.Config) { return func(c *site.Config) { c.Slots = slots } }

// Answer is a response, read to its end.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Fault is what the API says of a refusal.
type Fault struct {
	Error    string
	Problems []struct{ Field string }
}

// Item is what the API says of something in the library.
type Item struct {
	ID, Version       int
	Name, Note, Input string
}

var withoutRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Request sends a request with headers given as name, value, name, value.
func (s *Site) Request(method, path, body string, headers ...string) Answer {
	request := must(http.NewRequestWithContext(s.T.Context(), method, s.Base+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := withoutRedirects.Do(request)
	if err != nil {
		s.T.Fatal(err)
	}
	defer response.Body.Close()
	return Answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

// Call sends a request as the owner.
func (s *Site) Call(method, path, body string) Answer {
	return s.Request(method, path, body, "Authorization", "Bearer "+OwnerToken)
}

// Expect wants a status, and texts in the body.
func (s *Site) Expect(what string, got Answer, status int, parts ...string) {
	s.T.Helper()
	if got.Status != status {
		s.T.Fatalf("%s: got %d, want %d: %.3000s", what, got.Status, status, got.Body)
	}
	WantText(s.T, html.UnescapeString(got.Body), parts...)
}

// Decode reads the JSON of an answer that must have the status.
func Decode[T any](t *testing.T, a Answer, status int) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(a.Body), &value); err != nil || a.Status != status {
		t.Fatalf("got %d, want %d: %s", a.Status, status, a.Body)
	}
	return value
}

func (s *Site) site() *Site { return s }

// API makes a call, such as "GET kinds", to a Site or what embeds one. It must answer with the status.
func API[T any](to interface{ site() *Site }, status int, call, body string) T {
	s := to.site()
	s.T.Helper()
	method, path, _ := strings.Cut(call, " ")
	return Decode[T](s.T, s.Call(method, "api/v1/"+path, body), status)
}
