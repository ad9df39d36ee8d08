package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const (
	ownerToken = "test-token"
	// patience bounds every wait. It is no measure of speed.
	patience = time.Minute
)

// server is a running dashboard.
type server struct {
	t          *testing.T
	data, addr string
	flags      []string
	process    *exec.Cmd
	// link signs in, and base ends in a slash.
	link, base string
}

func startServer(t *testing.T, flags ...string) *server {
	s := &server{t: t, data: t.TempDir(), addr: "127.0.0.1:0", flags: flags}
	s.start()
	t.Cleanup(s.kill)
	return s
}

// start starts the process, on the same port and folder as before.
func (s *server) start() {
	s.t.Helper()
	s.process = exec.Command(binary, append([]string{"--addr", s.addr, "--data", s.data}, s.flags...)...)
	s.process.Env = append(os.Environ(), "CREDENCE_TOKEN="+ownerToken)
	messages := must(s.process.StderrPipe())
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	said := ""
	for lines := bufio.NewScanner(messages); lines.Scan(); said += lines.Text() + "\n" {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "http") {
			s.link, s.addr = line, must(url.Parse(line)).Host
			s.base, _, _ = strings.Cut(line, "signin")
			go func() { _, _ = io.Copy(s.t.Output(), messages) }()
			return
		}
	}
	s.t.Fatalf("the server printed no link:\n%s", said)
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// restart stops the server as Ctrl-C does, and starts it again.
func (s *server) restart() {
	s.t.Helper()
	if s.process.Process.Signal(os.Interrupt) != nil {
		s.kill() // Windows cannot send an interrupt
	} else if err := s.process.Wait(); err != nil {
		s.t.Fatalf("shutdown: %v", err)
	}
	s.start()
}

var withoutRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

type answer struct {
	status int
	header http.Header
	body   string
}

// request sends a request with headers given as name, value, name, value.
func (s *server) request(method, path, body string, headers ...string) answer {
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.base+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := withoutRedirects.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

// call sends a request as the owner.
func (s *server) call(method, path, body string) answer {
	return s.request(method, path, body, "Authorization", "Bearer "+ownerToken)
}

type run struct {
	ID, URL, Status     string
	Done, Failed, Total int
}

func decode[T any](t *testing.T, a answer, status int) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(a.body), &value); err != nil || a.status != status {
		t.Fatalf("got %d, want %d: %s", a.status, status, a.body)
	}
	return value
}

func (s *server) submit(spec string) run {
	s.t.Helper()
	return decode[run](s.t, s.call("POST", "api/v1/experiments", spec), http.StatusCreated)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *server) await(id string, reached func(run) bool) (state run) {
	s.t.Helper()
	eventually(s.t, "run "+id, func() bool {
		state = decode[run](s.t, s.call("GET", "api/v1/experiments/"+id, ""), http.StatusOK)
		return reached(state)
	})
	return state
}

// trials waits for a run to end well, and returns its results.
func (s *server) trials(id string) sheet {
	s.t.Helper()
	state := s.await(id, func(r run) bool { return r.Status != "queued" && r.Status != "running" })
	results := s.call("GET", "api/v1/experiments/"+id+"/trials.csv", "").body
	if state.Status != "done" || state.Failed > 0 || state.Done != state.Total {
		s.t.Fatalf("the run ended as %+v:\n%.2000s", state, results)
	}
	return readSheet(results)
}
