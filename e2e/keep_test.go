package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	. "credence/internal/site/sitetest"
)

func succeeds(t *testing.T, args ...string) (stderr string) {
	t.Helper()
	_, stderr, err := tryCommand(t, args...)
	if err != nil {
		t.Fatalf("credence %v: %v\n%s", args, err, stderr)
	}
	return stderr
}

func failsWith(t *testing.T, cause string, args ...string) {
	t.Helper()
	if _, stderr, err := tryCommand(t, args...); err == nil || !strings.Contains(stderr, cause) {
		t.Errorf("credence %v: got %v, want %q in:\n%s", args, err, cause, stderr)
	}
}

func TestBackupDuringASweepLosesNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--threads", "1")
	const notes = "an upload that no run names yet"
	upload := Decode[struct{ Input string }](t, s.Call("POST", "api/v1/uploads?name=notes", notes), http.StatusCreated).Input
	trained := s.Submit(QuickFusion).ID
	finishedBefore := s.Trials(trained)
	Decode[struct{}](t, s.Call("POST", "api/v1/experiments/"+trained+"/keep/detector?name=Night+watch", ""), http.StatusCreated)
	detector := s.Call("GET", "detectors/1/detector.json", "")
	arriving := filepath.Join(s.Data, "blobs", "incoming", "arriving")
	must(0, os.WriteFile(arriving, []byte("half"), 0o600))

	sweep := s.Submit(longSweep).ID
	s.advance(sweep)
	storedBefore := s.Progress(sweep).Done
	file, restored := filepath.Join(t.TempDir(), "lab.zip"), filepath.Join(t.TempDir(), "new", "data")
	succeeds(t, "backup", "--data", s.Data, file)
	must(os.Stat(arriving))
	failsWith(t, "another Credence is using", "restore", file, "--data", s.Data)
	failsWith(t, "another Credence is using", "--addr", "127.0.0.1:0", "--data", s.Data)
	s.kill()
	succeeds(t, "restore", file, "--data", restored)

	hash := strings.FieldsFunc(upload, func(r rune) bool { return r == ':' || r == '/' })[1]
	for _, name := range []string{"workers.secret", "blobs/" + hash} {
		if !bytes.Equal(must(os.ReadFile(filepath.Join(s.Data, name))), must(os.ReadFile(filepath.Join(restored, name)))) {
			t.Errorf("%s differs", name)
		}
	}
	if AskDatabase(t, restored, "SELECT done < total FROM experiments WHERE public_id = '"+sweep+"'") != "1" {
		t.Fatal("the sweep ended before the backup")
	}
	s.Data, s.flags = restored, []string{"--no-local-workers"}
	s.start()
	if stored := s.Progress(sweep).Done; stored < storedBefore {
		t.Errorf("%d trials were restored, of %d", stored, storedBefore)
	}
	s.flags = nil
	s.restart()
	if got := s.Call("GET", "detectors/1/detector.json", ""); got.Status != http.StatusOK || got.Body != detector.Body {
		t.Errorf("the library's detector differs: %d", got.Status)
	}
	if s.Trials(trained).Timeless() != finishedBefore.Timeless() || s.Trials(sweep).Timeless() != undisturbedSweep() {
		t.Error("the results differ")
	}
}

func TestMetricsNeedATokenAndFollowTheWork(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--threads", "3")
	if got := s.Request("GET", "metrics", ""); got.Status != http.StatusUnauthorized {
		t.Errorf("without a token: got %d", got.Status)
	}
	s.Finish(`{"kind": "learning-sweep", "learners": "k2", "nodes": 5, "max_parents": 2, "repeats": 7}`)
	WantText(t, s.Call("GET", "metrics", "").Body, "credence_trials_finished_total 7\n", "credence_trials_failed_total 0\n", "credence_workers 1\n",
		"credence_worker_slots 3\n", "go_goroutines", `credence_http_requests_total{method="GET",route="/metrics",status="401"} 1`)

	s.flags = []string{"--no-local-workers"}
	s.restart()
	waiting := s.Submit(`{"kind": "learning-sweep", "learners": "k2", "nodes": 5, "max_parents": 2, "repeats": 9}`).ID
	viewers := []*websocket.Conn{s.Follow(waiting), s.Follow(waiting)}
	Eventually(t, "the gauges", func() bool {
		metrics := s.Call("GET", "metrics", "").Body
		return strings.Contains(metrics, "credence_trials_waiting 9\n") && strings.Contains(metrics, "credence_websocket_viewers 2\n")
	})
	s.Call("POST", "api/v1/experiments/"+waiting+"/cancel", "")
	for _, viewer := range append(viewers, s.Follow(waiting)) {
		AwaitFrame(t, viewer, `id="live"`, false)
	}
}

func TestLogsAreStructuredAndHoldNoToken(t *testing.T) {
	t.Parallel()
	logFile := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer logFile.Close()
	logged := func() string { return string(must(os.ReadFile(logFile.Name()))) }
	s := &server{Site: &Site{T: t}, process: exec.Command(binary, "--addr", "127.0.0.1:0", "--data", t.TempDir(), "--log-format", "json", "--log-level", "debug")}
	s.process.Env, s.process.Stderr = append(os.Environ(), "CREDENCE_TOKEN="+OwnerToken), logFile
	must(0, s.process.Start())
	t.Cleanup(s.kill)
	Eventually(t, "the link", func() bool { return strings.Contains(logged(), "signin") })
	s.Base = regexp.MustCompile(`http://[^/]+/`).FindString(logged())
	for _, path := range []string{"signin?token=hush", "shared/hush", "hush", "runs/hush", "healthz"} {
		s.Call("GET", path, "")
	}
	Eventually(t, "the last request", func() bool { return strings.Contains(logged(), "/healthz") })
	if strings.Contains(logged(), "hush") || strings.Contains(logged(), OwnerToken) {
		t.Errorf("a secret was logged:\n%s", logged())
	}
	type record struct {
		Msg, Route string
		Status     int
	}
	seen := map[record]bool{}
	for line := range strings.Lines(logged()) {
		var r record
		if json.Unmarshal([]byte(line), &r) == nil {
			seen[r] = true
		}
	}
	if !seen[record{"request", "/runs/:id", http.StatusNotFound}] || !seen[record{"request", "/healthz", http.StatusOK}] {
		t.Errorf("requests are missing from:\n%s", logged())
	}
}

func TestBackupWarnsOfADamagedUpload(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.Uploaded("notes", "an upload")
	s.kill()
	blob := must(filepath.Glob(filepath.Join(s.Data, "blobs", strings.Repeat("?", 64))))[0]
	must(0, os.WriteFile(blob, []byte("rotten"), 0o600))
	WantText(t, succeeds(t, "backup", "--data", s.Data, filepath.Join(t.TempDir(), "lab.zip")), blob+" is damaged")
}
