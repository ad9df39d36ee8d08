// Package backup copies a data folder into one file, and back.
//
// The file is a zip archive of the database, the blobs and the workers' secret,
// with a manifest that lists the SHA-256 of each.
package backup

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// The parts of a data folder.
const (
	DatabaseFile = "credence.db"
	BlobFolder   = "blobs"
	lockFile     = "lock"
)

const manifestFile = "manifest.json"

type manifest struct {
	// Version is that of the Credence that wrote the backup.
	Version string `json:"version"`
	Files   []part `json:"files"`
}

type part struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Lock creates a data folder if need be, and keeps other processes out of it.
func Lock(folder string) (unlock func() error, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, lockFile))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("another Credence is using %s; stop it, or choose another folder with --data", folder)
	}
	return lock.Unlock, err
}
