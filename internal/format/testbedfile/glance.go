package testbedfile

import (
	"bytes"
	"context"
	"io"
	"math"
	"strings"
)

// Signals counts the features of a table over time, and refuses any other table. It is meant for a file's first rows.
func Signals(ctx context.Context, name string, head []byte) (int, error) {
	file := source{name: name, open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(head)), nil }}
	shape, err := scanTable(ctx, file, math.MaxInt)
	if err != nil {
		return 0, err
	}
	return len(shape.columns), nil
}

// IsPublished reports whether a file's path, with slashes, places it in the published layout.
func IsPublished(path string) bool {
	lower := strings.ToLower(path)
	return strings.Contains("/"+lower, "/rawfiles/") && scenarioPattern.MatchString(lower)
}

// SurveyZip counts the files of the data set in a zip, and opens none but its manifest.
func SurveyZip(ctx context.Context, file io.ReaderAt, size int64) (files int, err error) {
	archive, err := openZip(file, size)
	if err != nil {
		return 0, err
	}
	found, err := survey(ctx, archive)
	if err != nil {
		return 0, err
	}
	return len(found.files), nil
}
