// Package testbedfile reads what a testbed recorded: the files that a manifest
// lists, or the published layout of the fusion paper's data set.
package testbedfile

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"credence/internal/testbed"
)

// Limits on a data set, as a folder or unpacked from a zip.
const (
	MaxFiles = 20_000
	MaxBytes = 8 << 30
	// MaxDepth limits the nesting of folders, both around and in a data set.
	MaxDepth = 8
)

var (
	errTooManyFiles = fmt.Errorf("the data set has more than the limit of %d files", MaxFiles)
	errWrongFile    = errors.New("the data set is not a folder, a whole zip file or a manifest; for one table, name its label column")
	errTooLarge     = fmt.Errorf("the data set holds more than the limit of %d GiB, unpacked", MaxBytes>>30)
)

// Options says how to read a data set. The zero value is ready to use.
type Options struct {
	Input testbed.Input
	// Protocol, if set, is the only one that gives a capture's rows, for a detector that knows no other.
	Protocol string
	// Dates, if set, is the order of a table's dates where they do not show it.
	Dates testbed.DateOrder
	// AnyTraffic gives a capture no features and a row a second, so that it needs no protocol that is decoded.
	// It is set for a baseline, whose tables are read as historians write them.
	AnyTraffic bool
	// Signals, if set, are the only ones that make the rows of a long table, so that a new and faster one does not part them.
	Signals []string
	// AllNormal is set where every row is to be learned as normal, so that labels which differ are remarked on.
	AllNormal bool
	// Roles, if it names a label, makes the data set of one table.
	Roles Roles
	// Layout, if set, is how a detector reads such a table, which then needs no label.
	Layout *testbed.Layout
	// Locate returns the path of the upload with a hash. Where it is set, a
	// manifest outside a folder or zip may name uploads only.
	Locate func(ctx context.Context, sha256 string) (path string, err error)
	// Progress is told the bytes read so far, by one goroutine at a time.
	Progress func(read, total int64)
}

// Open reads the data set in a folder, a zip file, a manifest or one table. Errors name
// files by their place in the data set and never mention path, which may mean
// nothing to the person who uploaded it.
func Open(ctx context.Context, path string, options Options) (*testbed.Dataset, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, cannotRead("the data set", err)
	}
	if options.Roles.given() {
		return openTable(ctx, BareFile{Name: "the file", Path: path}, options)
	}
	if info.IsDir() {
		return read(ctx, os.DirFS(path), options)
	}
	if !info.Mode().IsRegular() {
		return nil, errWrongFile
	}
	archive, err := openZip(reopened(path), info.Size())
	if errors.Is(err, zip.ErrFormat) {
		return openManifest(ctx, path, options)
	}
	if err != nil {
		return nil, err
	}
	return read(ctx, archive, options)
}

func openZip(file io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, cannotRead("the data set", err)
	}
	for _, f := range archive.File {
		// Windows PowerShell writes backslashes, which archive/zip only half mends.
		f.Name = strings.ReplaceAll(f.Name, `\`, "/")
	}
	return archive, checkArchive(archive.File)
}

// reopened is a file that is open only while it is read, so that a sensor's traffic can be read again at any time.
type reopened string

func (path reopened) ReadAt(p []byte, offset int64) (int, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}

func openManifest(ctx context.Context, path string, options Options) (*testbed.Dataset, error) {
	folder := os.DirFS(filepath.Dir(path))
	manifest, _, err := readManifest(ctx, folder, filepath.Base(path))
	if err != nil {
		return nil, err
	}
	// On a server the manifest's neighbours are not its author's to read.
	if options.Locate != nil {
		folder = nil
	}
	return manifest.load(ctx, folder, options)
}

func read(ctx context.Context, fsys fs.FS, options Options) (*testbed.Dataset, error) {
	found, err := survey(ctx, fsys)
	if err != nil {
		return nil, err
	}
	return found.load(ctx, options)
}

// checkArchive trusts the stated sizes, as archive/zip fails any read beyond them.
func checkArchive(files []*zip.File) error {
	if len(files) > MaxFiles {
		return errTooManyFiles
	}
	room := uint64(MaxBytes)
	for _, f := range files {
		parts := strings.Split(f.Name, "/")
		if parts[0] == "" || slices.Contains(parts, "..") {
			return fmt.Errorf("the zip holds %.200q, a path that leads out of it", f.Name)
		}
		if len(parts) > 2*MaxDepth {
			return errTooDeep(f.Name)
		}
		const encrypted = 1
		if f.Flags&encrypted != 0 {
			return errors.New("the zip is protected by a password; pack it without one")
		}
		if f.UncompressedSize64 > room {
			return errTooLarge
		}
		room -= f.UncompressedSize64
	}
	return nil
}

func errTooDeep(name string) error {
	return fmt.Errorf("%.200s: folders are nested deeper than the limit of %d", name, MaxDepth)
}

// cannotRead reports a file system's error without the path that it carries.
func cannotRead(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
