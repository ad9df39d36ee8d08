package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// startOnSmallDisk returns a server, and the means to take away its room on the
// disk and give it back. Where no file system may be mounted, a limit on the
// size of files makes its writes fail instead.
func startOnSmallDisk(t *testing.T) (s *server, fill, free func()) {
	s = &server{t: t, data: t.TempDir(), addr: "127.0.0.1:0", flags: []string{"--threads", "1"}}
	const size = 64 << 20
	if err := unix.Mount("tmpfs", s.data, "tmpfs", 0, fmt.Sprint("size=", size)); err == nil {
		t.Cleanup(func() { must(0, unix.Unmount(s.data, unix.MNT_DETACH)) })
		ballast := filepath.Join(s.data, "ballast")
		fill = func() {
			if err := os.WriteFile(ballast, make([]byte, size), 0o600); !errors.Is(err, unix.ENOSPC) {
				t.Fatalf("the disk did not fill: %v", err)
			}
		}
		free = func() { must(0, os.Remove(ballast)) }
	} else {
		t.Logf("no tmpfs (%v), so the size of files is limited", err)
		var usual unix.Rlimit
		must(0, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
		limit := func(bytes uint64) {
			if s.process.ProcessState != nil {
				return // the limit ended with the process
			}
			must(0, unix.Prlimit(s.process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: usual.Max}, nil))
		}
		fill, free = func() { limit(4096) }, func() { limit(usual.Cur) }
	}
	s.start()
	t.Cleanup(s.kill)
	return s, fill, free
}

func TestFullDiskGivesAClearErrorAndDamagesNothing(t *testing.T) {
	s, fill, free := startOnSmallDisk(t)
	id := s.submit(longSweep).ID
	viewer := s.follow(id)
	s.advance(id)
	fill()
	awaitFrame(t, viewer, `id="stalled"`, true)
	wantText(t, s.call("GET", "runs/"+id, "").body, "disk is full")
	wantText(t, s.call("GET", "metrics", "").body, "credence_storage_stalled 1")
	large := strings.Repeat("x", 100<<10)
	for _, refused := range []answer{
		s.call("POST", "api/v1/uploads", large),
		s.call("POST", "api/v1/experiments", longSweep),
		s.call("POST", "api/v1/experiments", fmt.Sprintf(`{"kind": "fusion", "dataset": %q}`, writeFile(t, "data.zip", large))),
		s.call("POST", "presets/fusion", ""),
	} {
		if refused.status != http.StatusInsufficientStorage || !strings.Contains(refused.body, "disk is full") {
			t.Errorf("got %d: %.500s", refused.status, refused.body)
		}
	}
	wantNoFiles(t, filepath.Join(s.data, "blobs", "incoming"))

	free()
	awaitFrame(t, viewer, `id="stalled"`, false)
	s.advance(id)
	// A crash on the full disk loses nothing either.
	fill()
	awaitFrame(t, viewer, `id="stalled"`, true)
	s.kill()
	free()
	s.start()
	if s.trials(id).timeless() != undisturbed(t, longSweep) {
		t.Error("the results differ from those of an undisturbed run")
	}
	s.kill()
	verdict, runs := askDatabase(t, s.data, "PRAGMA integrity_check"), askDatabase(t, s.data, "SELECT count(*) FROM experiments")
	if verdict != "ok" || runs != "1" {
		t.Errorf("the database is %s, with %s runs", verdict, runs)
	}
}
