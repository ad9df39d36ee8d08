package tempdir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAbandonedFoldersAreCleared(t *testing.T) {
	parent := t.TempDir()
	inUse, removeFirst, err := New(parent, "job-")
	for _, name := range []string{"job-killed", "other-killed"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(parent, name, contentFolder), 0o700), os.WriteFile(filepath.Join(parent, name, lockFile), nil, 0o600))
	}
	err = errors.Join(err, os.Mkdir(filepath.Join(parent, "job-notes"), 0o700))
	_, removeSecond, secondErr := New(parent, "job-")
	_, inUseErr := os.Stat(inUse)
	if err := errors.Join(err, secondErr, inUseErr); err != nil {
		t.Fatal(err)
	}
	removeFirst()
	removeSecond()
	if left, _ := os.ReadDir(parent); len(left) != 2 || left[0].Name() != "job-notes" || left[1].Name() != "other-killed" {
		t.Errorf("left %v", left)
	}
}
