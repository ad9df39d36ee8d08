//go:build linux && bench

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const api = "/api/v1/"

// server is the built program on loopback, and its owner's client.
type server struct {
	ctx     context.Context //nolint:containedctx // A server lives within one suite.
	process *exec.Cmd
	host    string
	header  http.Header
	seed    uint64
}

func (s *session) buildServer(ctx context.Context) (program string) {
	program = filepath.Join(s.scratch, "credence")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/web").CombinedOutput(); err != nil {
		failf("%w\n%s", err, output)
	}
	return program
}

// serve starts a server, which the caller must stop.
func serve(ctx context.Context, program string, seed uint64, flags ...string) *server {
	token := rand.Text()
	w := &server{ctx: ctx, header: http.Header{"Authorization": {"Bearer " + token}}, seed: seed}
	w.process = exec.CommandContext(ctx, program, append(flags, "--addr", "127.0.0.1:0")...)
	w.process.Env = append(os.Environ(), "CREDENCE_TOKEN="+token)
	messages := must(w.process.StderrPipe())
	check(w.process.Start())
	for lines := bufio.NewScanner(messages); w.host == ""; {
		if !lines.Scan() {
			failf("the server printed no link: %w", w.process.Wait())
		}
		if link, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil {
			w.host = link.Host
		}
	}
	go func() { _, _ = io.Copy(io.Discard, messages) }() // a full pipe would block its log
	return w
}

func (w *server) stop() { _, _ = w.process.Process.Kill(), w.process.Wait() }

// exchange copies the answer to out, and returns its path after any redirection.
func (w *server) exchange(ctx context.Context, method, path, contentType string, body io.Reader, out io.Writer) string {
	request := must(http.NewRequestWithContext(ctx, method, "http://"+w.host+path, body))
	request.Header = w.header.Clone()
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	// A page's form is refused with status 200, and the message aimed at the form.
	if response.StatusCode >= http.StatusBadRequest || response.Header.Get("HX-Retarget") != "" {
		failf("%s %s: %s: %.500s", method, path, response.Status, must(io.ReadAll(response.Body)))
	}
	must(io.Copy(out, response.Body))
	return cmp.Or(response.Header.Get("HX-Redirect"), response.Request.URL.Path)
}

// skim reads a page or a download, and keeps none of it.
func (w *server) skim(ctx context.Context, path string) {
	w.exchange(ctx, http.MethodGet, path, "", nil, io.Discard)
}

// answer is a response, after any redirection.
type answer struct {
	body []byte
	path string
}

func (w *server) send(method, path, contentType string, body []byte) answer {
	var content bytes.Buffer
	path = w.exchange(w.ctx, method, path, contentType, bytes.NewReader(body), &content)
	return answer{content.Bytes(), path}
}

func (w *server) get(path string) answer { return w.send(http.MethodGet, path, "", nil) }

func (w *server) postJSON(call string, body []byte) answer {
	return w.send(http.MethodPost, api+call, "application/json", body)
}

func decode[T any](a answer) (value T) {
	check(json.Unmarshal(a.body, &value))
	return value
}

func (w *server) dial(path string) *websocket.Conn {
	dialer := websocket.Dialer{ReadBufferSize: 64 << 10}
	socket, response, err := dialer.DialContext(w.ctx, "ws://"+w.host+path, w.header)
	check(err)
	response.Body.Close()
	return socket
}

type runState struct {
	ID                  string
	Done, Failed, Total int
}

func (w *server) submit(spec string) runState {
	return decode[runState](w.postJSON("experiments", []byte(spec)))
}

func (w *server) sweep(fields string, repeats int) runState {
	return w.submit(fmt.Sprintf(`{"kind": "learning-sweep", "seed": %d, "repeats": %d, %s}`, w.seed, repeats, fields))
}

// await polls a run, with a pause, until so many of its trials are stored, or all.
func (w *server) await(id string, trials int, pause time.Duration) runState {
	for ; ; time.Sleep(pause) {
		state := decode[runState](w.get(api + "experiments/" + id))
		if state.Failed > 0 {
			failf("%d trials of run %s failed", state.Failed, id)
		}
		if state.Done >= min(trials, state.Total) {
			return state
		}
	}
}

// The pauses between polls: short where the clock is read, and long where the server's CPU time is.
const keenly, calmly = 10 * time.Millisecond, 50 * time.Millisecond
