package backup

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/jobs"
)

func TestNoSweepRunsDuringABackup(t *testing.T) {
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder := t.TempDir()
	database, err := db.Open(t.Context(), filepath.Join(folder, DatabaseFile))
	succeed(err)
	defer database.Close()
	blobs, err := blob.Open(filepath.Join(folder, BlobFolder))
	succeed(err)
	all := func(stored []string) ([]string, error) { return stored, nil }
	succeed(blobs.Sweep(all))
	// The backup waits at this pipe, between its snapshot and the blobs.
	secret := filepath.Join(folder, jobs.SecretFile)
	succeed(syscall.Mkfifo(secret, 0o600))
	ended := make(chan error)
	go func() {
		_, err := Write(t.Context(), folder, filepath.Join(folder, "backup.zip"))
		ended <- err
	}()
	pipe, err := os.OpenFile(secret, os.O_WRONLY, 0)
	succeed(err)
	if err := blobs.Sweep(all); !errors.Is(err, blob.ErrInUse) {
		t.Errorf("a sweep during the backup: %v", err)
	}
	succeed(errors.Join(pipe.Close(), <-ended, blobs.Sweep(all)))
}
