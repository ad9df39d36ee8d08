package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

// newNamespace makes a network namespace whose only link is a cable to this
// one, and returns its name and the address of this end.
func newNamespace(t *testing.T) (name, nearEnd string) {
	if os.Geteuid() != 0 {
		sharedtest.Skip(t, "only root can make a network namespace")
	}
	program := findProgram(t, "ip")
	ip := func(format string, details ...any) {
		t.Helper()
		if output, err := exec.Command(program, strings.Fields(fmt.Sprintf(format, details...))...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v\n%s", fmt.Sprintf(format, details...), err, output)
		}
	}
	// RFC 2544 sets 198.18.0.0/15 aside for tests.
	pid := os.Getpid()
	name, subnet := fmt.Sprint("credence", pid), fmt.Sprintf("198.%d.%d.", 18+pid>>8&1, pid&255)
	ip("netns add %s", name)
	t.Cleanup(func() { ip("netns delete %s", name) })
	ip("link add %s type veth peer name cable netns %[1]s", name)
	t.Cleanup(func() { ip("link delete %s", name) })
	ip("address add %s1/30 dev %s", subnet, name)
	ip("link set %s up", name)
	ip("-n %s address add %s2/30 dev cable", name, subnet)
	ip("-n %s link set cable up", name)
	return name, subnet + "1"
}

func TestWorkerInAnotherNetworkLearnsFromUploadedLogs(t *testing.T) {
	t.Parallel()
	namespace, host := newNamespace(t)
	s := startServer(t, "--no-local-workers", "--workers-addr", host+":0")
	var paths, uploads []string
	for i, log := range splitAttacks() {
		name := fmt.Sprint("sensor", i, ".csv")
		paths = append(paths, WriteFile(t, name, log))
		uploads = append(uploads, Decode[struct{ Input string }](t, s.Call("POST", "api/v1/uploads?name="+name, log), http.StatusCreated).Input)
	}
	specOf := func(logs []string) string {
		return fmt.Sprintf(`{"kind": "learn", "networks": "one", "logs": %s}`, must(json.Marshal(logs)))
	}
	id := s.Submit(specOf(uploads)).ID

	ticket := ticketPattern.FindString(s.Call("GET", "workers", "").Body)
	if !strings.Contains(ticket, "@"+host+":") {
		t.Fatalf("the ticket does not name %s", host)
	}
	worker := exec.CommandContext(t.Context(), "ip", "netns", "exec", namespace, binary, "worker", ticket, "--name", "afar")
	worker.Env, worker.Stderr = append(os.Environ(), "TMPDIR="+t.TempDir()), t.Output()
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = worker.Wait() })

	if trials := s.Trials(id); trials.Number(0, "edges") != 1 || trials.Timeless() != undisturbed(t, specOf(paths)) {
		t.Errorf("want one edge, as the command finds, got %v", trials)
	}
	WantText(t, s.Call("GET", "runs/"+id, "").Body, "afar (")
}
