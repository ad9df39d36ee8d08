// Package tempdir makes temporary folders, and clears away those of processes that were killed.
package tempdir

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// The owner holds the lock, which the system frees however a process ends. The
// content comes after it, so a folder that has none may be just starting.
const lockFile, contentFolder = "lock", "content"

// New returns a new folder under parent, and a function that removes it.
// It first removes the abandoned ones of the same prefix.
func New(parent, prefix string) (path string, remove func(), err error) {
	removeAbandoned(parent, prefix)
	folder, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(folder, lockFile))
	_ = lock.Lock() // where files cannot be locked, none is found abandoned either
	remove = func() {
		_ = lock.Unlock()
		_ = os.RemoveAll(folder)
	}
	path = filepath.Join(folder, contentFolder)
	if err := os.Mkdir(path, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return path, remove, nil
}

func removeAbandoned(parent, prefix string) {
	entries, _ := os.ReadDir(parent) // a parent that cannot be listed may still be written to
	for _, entry := range entries {
		if folder := filepath.Join(parent, entry.Name()); entry.IsDir() && strings.HasPrefix(entry.Name(), prefix) && isAbandoned(folder) {
			_ = os.RemoveAll(folder)
		}
	}
}

func isAbandoned(folder string) bool {
	if _, err := os.Lstat(filepath.Join(folder, contentFolder)); err != nil {
		return false
	}
	lock := flock.New(filepath.Join(folder, lockFile))
	if info, err := os.Lstat(lock.Path()); err != nil || !info.Mode().IsRegular() {
		return false
	}
	defer lock.Close()
	free, _ := lock.TryLock()
	return free
}
