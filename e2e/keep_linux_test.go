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

	. "credence/internal/site/sitetest"
)

// startOnSmallDisk returns a server, and the means to take away its room on the
// disk and give it back. Where no file system may be mounted, a limit on the
// size of files makes its writes fail instead.
func startOnSmallDisk(t *testing.T) (s *server, fill, free func()) {
	data := t.TempDir()
	const size = 64 << 20
	if err := unix.Mount("tmpfs", data, "tmpfs", 0, fmt.Sprint("size=", size)); err == nil {
		t.Cleanup(func() { must(0, unix.Unmount(data, unix.MNT_DETACH)) })
		ballast := filepath.Join(data, "ballast")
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
	return startServerOn(t, data, "--threads", "1"), fill, free
}

func TestFullDiskGivesAClearErrorAndDamagesNothing(t *testing.T) {
	t.Parallel()
	s, fill, free := startOnSmallDisk(t)
	id := s.Submit(longSweep).ID
	viewer := s.Follow(id)
	s.advance(id)
	fill()
	AwaitFrame(t, viewer, `id="stalled"`, true)
	WantText(t, s.Call("GET", "runs/"+id, "").Body, "disk is full")
	WantText(t, s.Call("GET", "metrics", "").Body, "credence_storage_stalled 1")
	large := strings.Repeat("x", 100<<10)
	for _, refused := range []Answer{
		s.Call("POST", "api/v1/uploads", large),
		s.Call("POST", "api/v1/experiments", longSweep),
		s.Call("POST", "api/v1/experiments", fmt.Sprintf(`{"kind": "fusion", "dataset": %q}`, WriteFile(t, "data.zip", large))),
		s.Call("POST", "presets/fusion", ""),
	} {
		if refused.Status != http.StatusInsufficientStorage || !strings.Contains(refused.Body, "disk is full") {
			t.Errorf("got %d: %.500s", refused.Status, refused.Body)
		}
	}
	WantNoFiles(t, filepath.Join(s.Data, "blobs", "incoming"))

	free()
	AwaitFrame(t, viewer, `id="stalled"`, false)
	s.advance(id)
	// A crash on the full disk loses nothing either.
	fill()
	AwaitFrame(t, viewer, `id="stalled"`, true)
	s.kill()
	free()
	s.start()
	if s.Trials(id).Timeless() != undisturbedSweep() {
		t.Error("the results differ from those of an undisturbed run")
	}
	s.kill()
	verdict, runs := AskDatabase(t, s.Data, "PRAGMA integrity_check"), AskDatabase(t, s.Data, "SELECT count(*) FROM experiments")
	if verdict != "ok" || runs != "1" {
		t.Errorf("the database is %s, with %s runs", verdict, runs)
	}
}
