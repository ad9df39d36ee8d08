package testbedfile

import (
	"bytes"
	"context"
	"io"
	"math"
	"slices"
	"strings"
)

// Signals counts the features of a table over time, and refuses any other table. It is meant for a file's first rows,
// which need not name all signals if the table is long.
func Signals(ctx context.Context, name string, head []byte) (count int, long bool, _ error) {
	shape, err := scanTable(ctx, sourceOfHead(name, head), math.MaxInt)
	if shape != nil && shape.long != nil {
		return 0, true, nil
	} else if err != nil {
		return 0, false, err
	}
	return len(shape.columns), false, nil
}

// Start returns the earliest time in the first rows of a table over time, in Unix nanoseconds. It is 0 if they do not tell.
func Start(ctx context.Context, name string, head []byte) int64 {
	sensor, _, err := readTable(ctx, sourceOfHead(name, head))
	if err != nil || len(sensor.Times) == 0 {
		return 0
	}
	return slices.Min(sensor.Times)
}

func sourceOfHead(name string, head []byte) source {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(head)), nil }
	return source{name: name, options: Options{AnyTraffic: true}, open: open}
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
