package sitetest

import (
	"archive/zip"
	"database/sql"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"credence/internal/backup"
	"credence/internal/sharedtest"
)

// Example returns the path of a file in the folder examples.
func Example(name string) string { return filepath.Join(sharedtest.Repository(), "examples", name) }

// WriteFile returns the path of a new file, alone in its folder.
func WriteFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// SharedFiles returns the shared files that match a pattern, which some must.
func SharedFiles(t *testing.T, pattern string) []string {
	files := must(filepath.Glob(filepath.Join(must(filepath.Abs(sharedtest.Path(t, "files"))), pattern)))
	if len(files) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return files
}

// WantNoFiles reports what is in a folder.
func WantNoFiles(t *testing.T, folder string) {
	t.Helper()
	if left := must(os.ReadDir(folder)); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

// Altered copies a zip, with each entry passed through change.
func Altered(zipped string, change func(name, content string) (string, string)) string {
	original := must(zip.NewReader(strings.NewReader(zipped), int64(len(zipped))))
	var copied strings.Builder
	archive := zip.NewWriter(&copied)
	for _, entry := range original.File {
		name, content := change(entry.Name, string(must(fs.ReadFile(original, entry.Name))))
		must(io.WriteString(must(archive.Create(name)), content))
	}
	must(0, archive.Close())
	return copied.String()
}

// AskDatabase runs a statement on a data folder, and returns its first value.
func AskDatabase(t *testing.T, data, statement string) (value string) {
	t.Helper()
	database := must(sql.Open("sqlite", filepath.Join(data, backup.DatabaseFile)))
	defer database.Close()
	if err := database.QueryRow(statement).Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}
