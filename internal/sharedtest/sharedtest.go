// Package sharedtest finds the public data and reference values that tests
// read from a folder named "shared" beside the repository.
package sharedtest

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the place of a shared file, and skips the test without it.
func Path(tb testing.TB, elements ...string) string {
	tb.Helper()
	path := filepath.Join(Repository(), "..", "shared", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		Skip(tb, "the shared data is absent: "+err.Error())
	}
	return path
}

// CSV returns the header and the other records of a shared table.
func CSV(tb testing.TB, elements ...string) (header []string, rows [][]string) {
	tb.Helper()
	file, err := os.Open(Path(tb, elements...))
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		tb.Fatal(err)
	}
	return records[0], records[1:]
}

// Skip skips a test for want of something outside the repository. Where
// CREDENCE_NO_SKIP is set, as in CI, it fails the test instead.
func Skip(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CREDENCE_NO_SKIP") != "" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}

// Repository returns the root folder of the source tree.
func Repository() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}
