package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"credence/internal/sharedtest"
)

const longSweep = `{"kind": "learning-sweep", "learners": ["k2", "mcmc"], "repeats": 150}`

func undisturbed(t *testing.T, spec string) string {
	return command(t, "run", writeFile(t, "spec.json", spec)).timeless()
}

func (s *server) progress(id string) run { return s.await(id, func(run) bool { return true }) }

// advance waits until a run has more results than it has now.
func (s *server) advance(id string) {
	before := s.progress(id).Done
	s.await(id, func(r run) bool { return r.Done > before || r.Done == r.Total })
}

func TestServerKilledTwentyTimesLosesAndDoublesNothing(t *testing.T) {
	s := startServer(t, "--threads", "1")
	id := s.submit(longSweep).ID
	moments := rand.New(rand.NewPCG(1, 2))
	for kill := range 20 {
		time.Sleep(time.Duration(moments.IntN(40)) * time.Millisecond)
		if state := s.progress(id); state.Done == state.Total {
			t.Fatalf("the sweep ended before kill %d", kill+1)
		}
		s.kill()
		s.start()
	}
	if s.trials(id).timeless() != undisturbed(t, longSweep) {
		t.Error("the results differ from those of an undisturbed run")
	}
}

var ticketPattern = regexp.MustCompile(`credence://\w+@([^/]+)/\w+`)

// startWithoutWorkers returns a server that listens for workers, on the same
// port after a restart, and its ticket.
func startWithoutWorkers(t *testing.T) (*server, string) {
	s := startServer(t, "--no-local-workers", "--workers-addr", "127.0.0.1:0")
	ticket := ticketPattern.FindStringSubmatch(s.call("GET", "workers", "").body)
	s.flags[2] = ticket[1]
	return s, ticket[0]
}

func startWorker(t *testing.T, name, ticket string, flags ...string) (kill func()) {
	process := exec.Command(binary, append([]string{"worker", ticket, "--name", name, "--threads", "1"}, flags...)...)
	process.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	t.Cleanup(kill)
	return kill
}

func TestTwoWorkersOutliveKillsAndRestarts(t *testing.T) {
	s, ticket := startWithoutWorkers(t)
	id := s.submit(longSweep).ID
	if state := s.progress(id); state.Status != "queued" {
		t.Errorf("without workers the run is %+v", state)
	}
	killFirst := startWorker(t, "first", ticket)
	startWorker(t, "second", ticket)
	eventually(t, "both workers", func() bool {
		page := s.call("GET", "workers", "").body
		return strings.Contains(page, "<td>first") && strings.Contains(page, "<td>second")
	})
	s.advance(id)
	s.kill()
	s.start()
	s.advance(id)
	s.restart()
	s.advance(id)
	killFirst()
	if state := s.progress(id); state.Done == state.Total {
		t.Fatal("the sweep ended before the worker was killed")
	}
	startWorker(t, "third", ticket)
	if s.trials(id).timeless() != undisturbed(t, longSweep) {
		t.Error("the results differ from those of an undisturbed run")
	}
	wantText(t, s.call("GET", "runs/"+id, "").body, "second (")
}

func TestWorkerFetchesDataByHashAndNeedsTheRightTicket(t *testing.T) {
	spec := fmt.Sprintf(`{"kind": "fusion", "dataset": %q, "classifiers": "dt"}`, sharedtest.Path(t, "mitm"))
	s, ticket := startWithoutWorkers(t)
	startWorker(t, "remote", ticket)
	if s.trials(s.submit(spec).ID).timeless() != undisturbed(t, spec) {
		t.Error("the worker's results differ from the command's")
	}
	for forged, cause := range map[string]string{
		strings.Replace(ticket, "://", "://x", 1):         "uthorization",
		ticket[:len(ticket)-64] + strings.Repeat("0", 64): "not the one that issued",
		ticket[:len(ticket)-5]:                            "not a whole ticket",
	} {
		_, stderr, _ := tryCommand(t, "worker", forged)
		wantText(t, stderr, cause)
	}
}

func TestPauseSurvivesARestartAndResumeFinishes(t *testing.T) {
	s := startServer(t, "--threads", "1")
	started := s.submit(`{"kind": "learning-sweep", "learners": "mcmc", "repeats": 100}`)
	s.call("POST", "runs/"+started.ID+"/pause", "")
	s.restart()
	paused := s.progress(started.ID)
	s.trials(s.submit(`{"kind": "learning-sweep", "learners": "k2"}`).ID)
	if now := s.progress(started.ID); now.Status != "paused" || now.Done != paused.Done {
		t.Fatalf("paused at %+v, and now %+v", paused, now)
	}
	b := signIn(t, s)
	b.open(started.URL)
	b.click("#resume")
	b.see(finished)
}

func TestTimeLimitFailsATrialAloneAndMemoryIsCheckedFirst(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "500MiB")
	s := startServer(t)
	id := s.submit(`{"kind": "learning-sweep", "learners": ["mcmc", "k2"], "nodes": 10, "max_parents": 2, "repeats": 1, "mcmc_steps": 1e9, "time_limit": "2s"}`).ID
	if state := s.await(id, func(r run) bool { return r.Status == "done" }); state.Failed != 1 {
		t.Errorf("got %+v", state)
	}
	wantText(t, s.call("GET", "runs/"+id, "").body, "time limit of 2s", "Retry")
	wantText(t, s.call("POST", "api/v1/experiments", `{"kind": "learning-sweep", "clusters": 1, "nodes": 5000, "samples": 400000}`).body, "of memory")
}
