package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "credence/internal/site/sitetest"
)

// server is a running dashboard.
type server struct {
	*Site
	flags   []string
	process *exec.Cmd
}

func startServer(t *testing.T, flags ...string) *server {
	return startServerOn(t, t.TempDir(), flags...)
}

func startServerOn(t *testing.T, data string, flags ...string) *server {
	s := &server{Site: &Site{T: t, Data: data, Addr: "127.0.0.1:0"}, flags: flags}
	s.start()
	t.Cleanup(s.kill)
	return s
}

// start starts the process, on the same port and folder as before.
func (s *server) start() {
	s.T.Helper()
	s.process = exec.Command(binary, append([]string{"--addr", s.Addr, "--data", s.Data}, s.flags...)...)
	s.process.Env = append(os.Environ(), "CREDENCE_TOKEN="+OwnerToken)
	messages := must(s.process.StderrPipe())
	if err := s.process.Start(); err != nil {
		s.T.Fatal(err)
	}
	said := ""
	for lines := bufio.NewScanner(messages); lines.Scan(); said += lines.Text() + "\n" {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "http") {
			s.ReachAt(line)
			go func() { _, _ = io.Copy(s.T.Output(), messages) }()
			return
		}
	}
	s.T.Fatalf("the server printed no link:\n%s", said)
}

func (s *server) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

// restart stops the server as Ctrl-C does, and starts it again.
func (s *server) restart() {
	s.T.Helper()
	if s.process.Process.Signal(os.Interrupt) != nil {
		s.kill() // Windows cannot send an interrupt
	} else if err := s.process.Wait(); err != nil {
		s.T.Fatalf("shutdown: %v", err)
	}
	s.start()
}
