package backup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"credence/internal/backup"
	"credence/internal/site"
	. "credence/internal/site/sitetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantCause(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q", err, cause)
	}
}

// backedUp returns the data folder of a running site that has one upload, and its backup.
func backedUp(t *testing.T) (data, file string) {
	s, file := Serve(t), filepath.Join(t.TempDir(), "lab.zip")
	s.Uploaded("notes", "an upload")
	must(backup.Write(t.Context(), s.Data, file))
	return s.Data, file
}

func TestNothingIsWrittenOver(t *testing.T) {
	data, file := backedUp(t)
	empty := t.TempDir()
	_, err := backup.Write(t.Context(), empty, filepath.Join(empty, "lab.zip"))
	wantCause(t, err, "holds no Credence database")
	WantNoFiles(t, empty)
	_, err = backup.Write(t.Context(), data, file)
	wantCause(t, err, "exists already")
	wantCause(t, backup.Restore(t.Context(), file, data), "is not empty")
}

func TestABadBackupIsRefusedAndLeavesNothing(t *testing.T) {
	data, file := backedUp(t)
	whole := string(must(os.ReadFile(file)))
	replacing := func(old, with string) string {
		return WriteFile(t, "altered.zip", Altered(whole, func(name, content string) (string, string) {
			return strings.ReplaceAll(name, old, with), strings.ReplaceAll(content, old, with)
		}))
	}
	AskDatabase(t, data, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1) RETURNING id")
	_, err := site.Open(t.Context(), site.Config{Data: data})
	wantCause(t, err, "a newer Credence")
	newer, empty := filepath.Join(t.TempDir(), "newer.zip"), t.TempDir()
	must(backup.Write(t.Context(), data, newer))
	if got := AskDatabase(t, data, "SELECT max(version_id) FROM goose_db_version"); got != "9999" {
		t.Errorf("the newer database now has format %s", got)
	}
	for bad, cause := range map[string]string{
		newer: "a newer Credence",
		WriteFile(t, "short.zip", whole[:len(whole)/2]): "cut short",
		replacing("an upload", "an update"):             "SHA-256",
		replacing("SQLite format", "SQLite formal"):     "SHA-256",
		replacing("workers.secret", "../outside"):       "has no place",
		replacing("manifest.json", "other.json"):        "not a Credence backup",
	} {
		wantCause(t, backup.Restore(t.Context(), bad, filepath.Join(empty, "new", "data")), cause)
		wantCause(t, backup.Restore(t.Context(), bad, empty), cause)
		WantNoFiles(t, empty)
	}
}
