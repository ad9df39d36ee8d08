package blob

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// lockSuffix names a file beside the folder, which a sweep locks alone and those who copy the folder share.
const lockSuffix = ".lock"

// ErrInUse means that something was left for a later sweep.
var ErrInUse = errors.New("some files are in use")

// Hold keeps a blob from every sweep that begins before ctx ends. Look for the blob only afterwards.
func (s *Store) Hold(ctx context.Context, key string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.holders[key] = append(s.holders[key], ctx)
}

// Held forgets the holds that have ended, and returns the keys of the others. Never call it during a sweep.
func (s *Store) Held() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	lasts := func(ctx context.Context) bool { return ctx.Err() == nil }
	maps.DeleteFunc(s.holders, func(_ string, holders []context.Context) bool { return !slices.ContainsFunc(holders, lasts) })
	return slices.Collect(maps.Keys(s.holders))
}

// Sweep removes the blobs that choose picks from those stored, but for any that is held meanwhile.
// If choose fails, or the folder is frozen, it removes none.
func (s *Store) Sweep(choose func(stored []string) ([]string, error)) error {
	lock := flock.New(s.folder + lockSuffix)
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, ErrInUse)
	}
	defer lock.Close()
	s.Held()
	stored, err := List(s.folder)
	if err == nil {
		stored, err = choose(stored)
	}
	if err != nil {
		return err
	}
	for _, hash := range stored {
		err = cmp.Or(err, s.remove(hash))
	}
	return err
}

func (s *Store) remove(hash string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.holders[hash] != nil {
		return ErrInUse
	}
	return os.Remove(filepath.Join(s.folder, hash))
}

// Freeze lets another process keep sweeps out of a store's folder, until it calls thaw or ends.
func Freeze(ctx context.Context, folder string) (thaw func() error, err error) {
	lock := flock.New(folder+lockSuffix, flock.SetFlag(os.O_RDONLY))
	if _, err = lock.TryRLockContext(ctx, 50*time.Millisecond); errors.Is(err, fs.ErrNotExist) {
		err = nil // No server that sweeps has used the folder.
	}
	return lock.Close, err
}

// List returns the hashes of the blobs in a store's folder.
func List(folder string) (hashes []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if isHash(entry.Name()) {
			hashes = append(hashes, entry.Name())
		}
	}
	return hashes, err
}
