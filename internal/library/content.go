package library

import (
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/format/textfile"
	"credence/internal/record"
	"credence/internal/refusal"
)

// ContentAt returns a function that writes what a field's path holds, as the one file that a run stores.
// The bytes are the same on every machine, so a laptop's run and a server's know their common inputs by hash.
func ContentAt(ctx context.Context, field experiment.Field, path string) (func(io.Writer) error, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, refusal.Wrap(err)
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, refusal.Errorf("%s is neither a file nor a folder", path)
	case info.IsDir() || field.Shelf == record.DatasetShelf && namesNeighbours(path): // only data sets come as folders
		return func(w io.Writer) error { return refusal.Wrap(testbedfile.Pack(ctx, path, w)) }, nil
	case info.Size() > MaxInputBytes:
		return nil, ErrInputTooLarge
	}
	return func(w io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return refusal.Wrap(err)
		}
		defer file.Close()
		return Copy(textfile.Guard(ctx, file, math.MaxInt64))(w)
	}, nil
}

// namesNeighbours reports whether a data set's file is a manifest of the files beside it, which is of no use without them.
func namesNeighbours(path string) bool {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return false
	}
	uploads, _ := testbedfile.UploadsNamedIn(path, testbedfile.MaxManifestBytes)
	return uploads == nil
}
