package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"credence/internal/refusal"
)

// client calls a server's API.
type client struct{ base, token string }

// errUnreachable is a fault that may pass, such as a restart of the server.
var errUnreachable = errors.New("the server does not answer")

// newClient never repeats a bad address, which may be a sign-in link or hold a password.
func newClient(address string) (client, error) {
	server, err := url.Parse(address)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" ||
		server.User != nil || strings.ContainsAny(address, "?#") || strings.Contains(server.Path, "/signin") {
		return client{}, errors.New("--server takes the address of the home page alone, such as https://lab.example/credence")
	}
	c := client{base: strings.TrimRight(server.String(), "/"), token: strings.TrimSpace(os.Getenv("CREDENCE_TOKEN"))}
	if c.token == "" {
		return c, errors.New("--server needs an API token in CREDENCE_TOKEN; your account page on the server makes one")
	}
	return c, nil
}

// direct follows no redirect, which would take the token elsewhere, or turn a POST into a GET.
var direct = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// open returns the body of a call that succeeded. What the server refuses comes back as a refusal.
func (c client) open(ctx context.Context, method, route string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+"/api/v1/"+route, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if body != nil {
		// So that a refusal is heard, and not lost to a connection that breaks in mid-upload.
		request.Header.Set("Expect", "100-continue")
	}
	response, err := direct.Do(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errUnreachable, err))
	}
	status := response.StatusCode
	if status < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var fault struct {
		Message string `json:"error"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&fault) // a proxy answers in HTML
	switch {
	case status == http.StatusUnauthorized:
		return nil, fmt.Errorf("%s does not accept the token in CREDENCE_TOKEN", c.base)
	case fault.Message != "":
		return nil, refusal.Errorf("%s", fault.Message)
	case status >= http.StatusBadGateway:
		return nil, fmt.Errorf("%w: %s", errUnreachable, response.Status)
	}
	return nil, fmt.Errorf("%s answers %s; is that the address of Credence's home page?", c.base, response.Status)
}

// call returns the answer of a call in JSON.
func call[T any](ctx context.Context, c client, method, route string, body io.Reader) (answer T, _ error) {
	content, err := c.open(ctx, method, route, body)
	if err != nil {
		return answer, err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(&answer); err != nil {
		return answer, cmp.Or(ctx.Err(), fmt.Errorf("%s does not answer as Credence does: %w", c.base, err))
	}
	return answer, nil
}

// upload sends a file as it is written, and returns what a spec calls it.
func (c client) upload(ctx context.Context, name string, write func(io.Writer) error) (string, error) {
	r, w := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(w)
		written <- err
		w.CloseWithError(err)
	}()
	answer, err := call[struct{ Input string }](ctx, c, http.MethodPost, "uploads?name="+url.QueryEscape(name), r)
	r.Close()
	// A fault of the file breaks the call too, and is the one to tell.
	if fault := <-written; fault != nil && !errors.Is(fault, io.ErrClosedPipe) {
		return "", fault
	}
	return answer.Input, err
}
