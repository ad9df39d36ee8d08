package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

// longSweep outlasts a few restarts.
const longSweep = `{"kind": "learning-sweep", "learners": ["k2", "mcmc"], "repeats": 60}`

var undisturbedSweep = sync.OnceValue(func() string {
	file := filepath.Join(filepath.Dir(binary), "long-sweep.json")
	must(0, os.WriteFile(file, []byte(longSweep), 0o600))
	return ReadSheet(string(must(exec.Command(binary, "run", file).Output()))).Timeless()
})

func undisturbed(t *testing.T, spec string) string {
	return command(t, "run", WriteFile(t, "spec.json", spec)).Timeless()
}

// advance waits until a run has more results than it has now.
func (s *server) advance(id string) {
	before := s.Progress(id).Done
	s.Await(id, func(r Run) bool { return r.Done > before || r.Done == r.Total })
}

func TestServerKilledTwentyTimesLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--threads", "1")
	sweeps := []string{s.Submit(longSweep).ID}
	moments := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		time.Sleep(time.Duration(moments.IntN(40)) * time.Millisecond)
		// Every kill must meet unfinished work.
		if state := s.Progress(sweeps[len(sweeps)-1]); state.Done == state.Total {
			sweeps = append(sweeps, s.Submit(longSweep).ID)
		}
		s.kill()
		s.start()
	}
	for _, id := range sweeps {
		if s.Trials(id).Timeless() != undisturbedSweep() {
			t.Error("the results differ from those of an undisturbed run")
		}
	}
}

var ticketPattern = regexp.MustCompile(`credence://\w+@([^/]+)/\w+`)

// startWithoutWorkers returns a server that listens for workers, on the same
// port after a restart, and its ticket.
func startWithoutWorkers(t *testing.T) (*server, string) {
	s := startServer(t, "--no-local-workers", "--workers-addr", "127.0.0.1:0")
	ticket := ticketPattern.FindStringSubmatch(s.Call("GET", "workers", "").Body)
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
	t.Parallel()
	s, ticket := startWithoutWorkers(t)
	id := s.Submit(longSweep).ID
	if state := s.Progress(id); state.Status != "queued" {
		t.Errorf("without workers the run is %+v", state)
	}
	killFirst := startWorker(t, "first", ticket)
	startWorker(t, "second", ticket)
	Eventually(t, "both workers", func() bool {
		page := s.Call("GET", "workers", "").Body
		return strings.Contains(page, "<td>first") && strings.Contains(page, "<td>second")
	})
	s.advance(id)
	s.kill()
	s.start()
	s.advance(id)
	s.restart()
	s.advance(id)
	killFirst()
	if state := s.Progress(id); state.Done == state.Total {
		t.Fatal("the sweep ended before the worker was killed")
	}
	startWorker(t, "third", ticket)
	if s.Trials(id).Timeless() != undisturbedSweep() {
		t.Error("the results differ from those of an undisturbed run")
	}
	WantText(t, s.Call("GET", "runs/"+id, "").Body, "second (")
}

func TestWorkerFetchesDataByHashAndNeedsTheRightTicket(t *testing.T) {
	t.Parallel()
	spec := fmt.Sprintf(`{"kind": "fusion", "dataset": %q, "classifiers": "dt"}`, sharedtest.Path(t, "mitm"))
	s, ticket := startWithoutWorkers(t)
	startWorker(t, "remote", ticket)
	if s.Trials(s.Submit(spec).ID).Timeless() != undisturbed(t, spec) {
		t.Error("the worker's results differ from the command's")
	}
	for forged, cause := range map[string]string{
		strings.Replace(ticket, "://", "://x", 1):         "uthorization",
		ticket[:len(ticket)-64] + strings.Repeat("0", 64): "not the one that issued",
		ticket[:len(ticket)-5]:                            "not a whole ticket",
	} {
		_, stderr, _ := tryCommand(t, "worker", forged)
		WantText(t, stderr, cause)
	}
}

func TestPauseSurvivesARestartAndResumeFinishes(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--threads", "1")
	started := s.Submit(`{"kind": "learning-sweep", "learners": "mcmc", "repeats": 25}`)
	s.Call("POST", "runs/"+started.ID+"/pause", "")
	s.restart()
	paused := s.Progress(started.ID)
	s.Finish(`{"kind": "learning-sweep", "learners": "k2"}`)
	if now := s.Progress(started.ID); now.Status != "paused" || now.Done != paused.Done {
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
	id := s.Submit(`{"kind": "learning-sweep", "learners": ["mcmc", "k2"], "nodes": 10, "max_parents": 2, "repeats": 1, "mcmc_steps": 1e9, "time_limit": "2s"}`).ID
	if state := s.Await(id, func(r Run) bool { return r.Status == "done" }); state.Failed != 1 {
		t.Errorf("got %+v", state)
	}
	WantText(t, s.Call("GET", "runs/"+id, "").Body, "time limit of 2s", "Retry")
	WantText(t, s.Call("POST", "api/v1/experiments", `{"kind": "learning-sweep", "clusters": 1, "nodes": 5000, "samples": 400000}`).Body, "of memory")
}
