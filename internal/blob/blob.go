// Package blob keeps uploads and large results as files named by their hash.
package blob

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"credence/internal/refusal"
)

// ErrNotFound means that no blob has the hash.
var ErrNotFound = refusal.Errorf("no such file is stored here; upload it again")

// Store is a folder of blobs, for one process at a time.
type Store struct {
	folder, incoming string
	mutex            sync.Mutex
	// holders has the contexts under which each key is held.
	holders map[string][]context.Context
}

// Open creates the folder if need be, and drops what a crash left half written.
func Open(folder string) (*Store, error) {
	store := &Store{folder: folder, incoming: filepath.Join(folder, "incoming"), holders: map[string][]context.Context{}}
	if err := os.RemoveAll(store.incoming); err != nil {
		return nil, err
	}
	return store, os.MkdirAll(store.incoming, 0o700)
}

// Sum passes what write produces on to w, and returns its SHA-256 in hexadecimal.
func Sum(w io.Writer, write func(io.Writer) error) (string, error) {
	digest := sha256.New()
	err := write(io.MultiWriter(w, digest))
	return hex.EncodeToString(digest.Sum(nil)), err
}

// From returns a function that writes all of content.
func From(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}

// Put stores what write produces, holds it under ctx, and returns its SHA-256 in hexadecimal.
// A blob is on disk whole or not at all. If the disk fails, that is the error.
func (s *Store) Put(ctx context.Context, write func(io.Writer) error) (string, error) {
	file, err := s.Scratch()
	if err != nil {
		return "", fmt.Errorf("store the file: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	buffer := bufio.NewWriterSize(file, 64<<10)
	hash, err := Sum(buffer, write)
	if err := cmp.Or(buffer.Flush(), err); err != nil {
		return "", err
	}
	s.Hold(ctx, hash)
	defer SyncFolder(s.folder) // also if another Put has only just renamed the same blob
	if _, err := s.Path(hash); err == nil {
		return hash, nil
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return "", fmt.Errorf("store the file: %w", err)
	}
	return hash, os.Rename(file.Name(), filepath.Join(s.folder, hash))
}

// SyncFolder makes a folder's names outlast a power cut. Where a folder cannot be synced, as on Windows, it does nothing.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

var isHash = regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString

// Path returns the file that holds the blob.
func (s *Store) Path(hash string) (string, error) {
	if !isHash(hash) {
		return "", ErrNotFound
	}
	path := filepath.Join(s.folder, hash)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", ErrNotFound
	}
	return path, err
}

// Intact is Path, and checks a blob of at most limit bytes against its hash.
func (s *Store) Intact(hash string, limit int64) (string, error) {
	file, err := s.Open(hash)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() > limit {
		return file.Name(), err
	}
	if found, err := Sum(io.Discard, From(file)); err != nil || found != hash {
		return "", cmp.Or(err, errors.New("the stored file is damaged"))
	}
	return file.Name(), nil
}

// Open opens a blob for reading.
func (s *Store) Open(hash string) (*os.File, error) {
	path, err := s.Path(hash)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// ReadJSON decodes a blob into the value that a pointer names.
func (s *Store) ReadJSON(hash string, into any) error {
	path, err := s.Path(hash)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

// Scratch returns a new file on the store's disk, for the caller to remove. One
// that a crash leaves behind goes at the next start.
func (s *Store) Scratch() (*os.File, error) { return os.CreateTemp(s.incoming, "") }
