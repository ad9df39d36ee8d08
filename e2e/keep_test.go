package e2e

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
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

// askDatabase runs a statement on a data folder, and returns its first value.
func askDatabase(t *testing.T, data, statement string) (value string) {
	t.Helper()
	database := must(sql.Open("sqlite", filepath.Join(data, "credence.db")))
	defer database.Close()
	if err := database.QueryRow(statement).Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func wantNoFiles(t *testing.T, folder string) {
	t.Helper()
	if left := must(os.ReadDir(folder)); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestBackupDuringASweepLosesNothing(t *testing.T) {
	s := startServer(t, "--threads", "1")
	const notes = "an upload that no run names yet"
	upload := decode[struct{ Input string }](t, s.call("POST", "api/v1/uploads?name=notes", notes), http.StatusCreated).Input
	trained := s.submit(quickFusion).ID
	finishedBefore := s.trials(trained)
	decode[struct{}](t, s.call("POST", "api/v1/experiments/"+trained+"/keep/detector?name=Night+watch", ""), http.StatusCreated)
	detector := s.call("GET", "detectors/1/detector.json", "")
	arriving := filepath.Join(s.data, "blobs", "incoming", "arriving")
	must(0, os.WriteFile(arriving, []byte("half"), 0o600))

	sweep := s.submit(longSweep).ID
	s.advance(sweep)
	storedBefore := s.progress(sweep).Done
	file, restored := filepath.Join(t.TempDir(), "lab.zip"), filepath.Join(t.TempDir(), "new", "data")
	succeeds(t, "backup", "--data", s.data, file)
	must(os.Stat(arriving))
	failsWith(t, "another Credence is using", "restore", file, "--data", s.data)
	failsWith(t, "another Credence is using", "--addr", "127.0.0.1:0", "--data", s.data)
	s.kill()
	succeeds(t, "restore", file, "--data", restored)

	hash := strings.FieldsFunc(upload, func(r rune) bool { return r == ':' || r == '/' })[1]
	for _, name := range []string{"workers.secret", "blobs/" + hash} {
		if !bytes.Equal(must(os.ReadFile(filepath.Join(s.data, name))), must(os.ReadFile(filepath.Join(restored, name)))) {
			t.Errorf("%s differs", name)
		}
	}
	if askDatabase(t, restored, "SELECT done < total FROM experiments WHERE public_id = '"+sweep+"'") != "1" {
		t.Fatal("the sweep ended before the backup")
	}
	s.data, s.flags = restored, []string{"--no-local-workers"}
	s.start()
	if stored := s.progress(sweep).Done; stored < storedBefore {
		t.Errorf("%d trials were restored, of %d", stored, storedBefore)
	}
	s.flags = nil
	s.restart()
	if got := s.call("GET", "detectors/1/detector.json", ""); got.status != http.StatusOK || got.body != detector.body {
		t.Errorf("the library's detector differs: %d", got.status)
	}
	if s.trials(trained).timeless() != finishedBefore.timeless() || s.trials(sweep).timeless() != undisturbed(t, longSweep) {
		t.Error("the results differ")
	}
}

// altered copies a backup, with each entry passed through change.
func altered(t *testing.T, file string, change func(name, content string) (string, string)) string {
	original := must(zip.OpenReader(file))
	defer original.Close()
	var copied bytes.Buffer
	archive := zip.NewWriter(&copied)
	for _, entry := range original.File {
		name, content := change(entry.Name, string(must(fs.ReadFile(original, entry.Name))))
		must(io.WriteString(must(archive.Create(name)), content))
	}
	must(0, archive.Close())
	return writeFile(t, "altered.zip", copied.String())
}

func TestBackupAndRestoreRefuseAndLeaveNothing(t *testing.T) {
	s := startServer(t)
	s.call("POST", "api/v1/uploads", "an upload")
	s.kill()
	empty, file := t.TempDir(), filepath.Join(t.TempDir(), "lab.zip")
	failsWith(t, "holds no Credence database", "backup", "--data", empty, filepath.Join(empty, "lab.zip"))
	succeeds(t, "backup", "--data", s.data, file)
	failsWith(t, "exists already", "backup", "--data", s.data, file)
	failsWith(t, "is not empty", "restore", file, "--data", s.data)

	replacing := func(old, with string) string {
		return altered(t, file, func(name, content string) (string, string) {
			return strings.ReplaceAll(name, old, with), strings.ReplaceAll(content, old, with)
		})
	}
	whole := string(must(os.ReadFile(file)))
	const format = "SELECT max(version_id) FROM goose_db_version"
	askDatabase(t, s.data, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1) RETURNING id")
	failsWith(t, "a newer Credence", "--addr", "127.0.0.1:0", "--data", s.data)
	newer := filepath.Join(t.TempDir(), "newer.zip")
	succeeds(t, "backup", "--data", s.data, newer)
	if got := askDatabase(t, s.data, format); got != "9999" {
		t.Errorf("the newer database now has format %s", got)
	}
	for bad, cause := range map[string]string{
		newer: "a newer Credence",
		writeFile(t, "short.zip", whole[:len(whole)/2]): "cut short",
		replacing("an upload", "an update"):             "SHA-256",
		replacing("SQLite format", "SQLite formal"):     "SHA-256",
		replacing("workers.secret", "../outside"):       "has no place",
		replacing("manifest.json", "other.json"):        "not a Credence backup",
	} {
		failsWith(t, cause, "restore", bad, "--data", filepath.Join(empty, "new", "data"))
		failsWith(t, cause, "restore", bad, "--data", empty)
		wantNoFiles(t, empty)
	}

	blob := must(filepath.Glob(filepath.Join(s.data, "blobs", strings.Repeat("?", 64))))[0]
	must(0, os.WriteFile(blob, []byte("rotten"), 0o600))
	wantText(t, succeeds(t, "backup", "--data", s.data, filepath.Join(empty, "lab.zip")), blob+" is damaged")
}

func TestMetricsNeedATokenAndFollowTheWork(t *testing.T) {
	s := startServer(t, "--threads", "3")
	if got := s.request("GET", "metrics", ""); got.status != http.StatusUnauthorized {
		t.Errorf("without a token: got %d", got.status)
	}
	s.trials(s.submit(`{"kind": "learning-sweep", "learners": "k2", "nodes": 5, "max_parents": 2, "repeats": 7}`).ID)
	wantText(t, s.call("GET", "metrics", "").body, "credence_trials_finished_total 7\n", "credence_trials_failed_total 0\n", "credence_workers 1\n",
		"credence_worker_slots 3\n", "go_goroutines", `credence_http_requests_total{method="GET",route="/metrics",status="401"} 1`)

	s.flags = []string{"--no-local-workers"}
	s.restart()
	waiting := s.submit(`{"kind": "learning-sweep", "learners": "k2", "nodes": 5, "max_parents": 2, "repeats": 9}`).ID
	viewers := []*websocket.Conn{s.follow(waiting), s.follow(waiting)}
	eventually(t, "the gauges", func() bool {
		metrics := s.call("GET", "metrics", "").body
		return strings.Contains(metrics, "credence_trials_waiting 9\n") && strings.Contains(metrics, "credence_websocket_viewers 2\n")
	})
	s.call("POST", "api/v1/experiments/"+waiting+"/cancel", "")
	for _, viewer := range append(viewers, s.follow(waiting)) {
		awaitFrame(t, viewer, `id="live"`, false)
	}
}

// follow opens the websocket of a run's page.
func (s *server) follow(id string) *websocket.Conn {
	socket, response, err := websocket.DefaultDialer.Dial("ws://"+s.addr+"/runs/"+id+"/live", http.Header{"Authorization": {"Bearer " + ownerToken}})
	if err != nil {
		s.t.Fatal(err)
	}
	response.Body.Close()
	s.t.Cleanup(func() { socket.Close() })
	return socket
}

// awaitFrame reads until a frame has the text, or lacks it.
func awaitFrame(t *testing.T, socket *websocket.Conn, text string, present bool) {
	t.Helper()
	must(0, socket.SetReadDeadline(time.Now().Add(patience)))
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

func TestLogsAreStructuredAndHoldNoToken(t *testing.T) {
	logFile := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer logFile.Close()
	logged := func() string { return string(must(os.ReadFile(logFile.Name()))) }
	s := &server{t: t, process: exec.Command(binary, "--addr", "127.0.0.1:0", "--data", t.TempDir(), "--log-format", "json", "--log-level", "debug")}
	s.process.Env, s.process.Stderr = append(os.Environ(), "CREDENCE_TOKEN="+ownerToken), logFile
	must(0, s.process.Start())
	t.Cleanup(s.kill)
	eventually(t, "the link", func() bool { return strings.Contains(logged(), "signin") })
	s.base = regexp.MustCompile(`http://[^/]+/`).FindString(logged())
	for _, path := range []string{"signin?token=hush", "shared/hush", "hush", "runs/hush", "healthz"} {
		s.call("GET", path, "")
	}
	eventually(t, "the last request", func() bool { return strings.Contains(logged(), "/healthz") })
	if strings.Contains(logged(), "hush") || strings.Contains(logged(), ownerToken) {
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
