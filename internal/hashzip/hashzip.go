// Package hashzip writes and reads the zips of bundles and backups, whose files are checked by their SHA-256.
package hashzip

import (
	"archive/zip"
	"cmp"
	"compress/flate"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"time"

	"credence/internal/blob"
	"credence/internal/format/textfile"
)

// Writer keeps its first error. From then on it writes nothing, so the zip lacks its directory and cannot pass for a whole one.
type Writer struct {
	zip      *zip.Writer
	modified time.Time
	err      error
}

// NewWriter returns a zip whose files all bear one time.
func NewWriter(w io.Writer, modified time.Time) *Writer {
	archive := zip.NewWriter(w)
	// Captures take gigabytes, which the default level packs slower than a network sends.
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	return &Writer{zip: archive, modified: modified}
}

// Add adds a file, and returns its hash.
func (w *Writer) Add(name string, write func(io.Writer) error) (hash string) {
	var file io.Writer
	if w.err == nil {
		file, w.err = w.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: w.modified})
	}
	if w.err == nil {
		hash, w.err = blob.Sum(file, write)
	}
	return hash
}

// Close ends the zip, or returns the first error.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	return w.zip.Close()
}

// Copy returns a function that writes a file, for as long as ctx lasts.
func Copy[File io.ReadCloser](ctx context.Context, open func(name string) (File, error), name string) func(io.Writer) error {
	return func(w io.Writer) error {
		file, err := open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return blob.From(textfile.Guard(ctx, file, math.MaxInt64))(w)
	}
}

// Extract copies a file of a zip to w, and fails if it has another hash.
func Extract(ctx context.Context, w io.Writer, archive fs.FS, name, hash string) error {
	if found, err := blob.Sum(w, Copy(ctx, archive.Open, name)); err != nil || found != hash {
		return cmp.Or(err, errors.New("it does not match its SHA-256"))
	}
	return nil
}
