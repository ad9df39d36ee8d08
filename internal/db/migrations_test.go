package db

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"credence/internal/record"

	"github.com/pressly/goose/v3"
)

// openFrom fills a database that stands at a released migration, and opens it.
func openFrom(t *testing.T, migration int64, rows string) *DB {
	path := filepath.Join(t.TempDir(), "released.db")
	released, err := sql.Open("sqlite", sourceOf(path))
	if err != nil {
		t.Fatal(err)
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, released, os.DirFS("migrations"))
	if err != nil {
		t.Fatal(err)
	}
	_, migrated := provider.UpTo(t.Context(), migration)
	_, filled := released.ExecContext(t.Context(), rows)
	if err := errors.Join(migrated, filled, released.Close()); err != nil {
		t.Fatal(err)
	}
	db, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestFormatOneOpensWhole(t *testing.T) {
	ctx, db := t.Context(), openFrom(t, 6, fmt.Sprintf(`
		INSERT INTO users (name, folded_name, role, password_hash, disabled) VALUES ('Gone', 'gone', 'member', '', 1);
		INSERT INTO experiments (public_id, name, kind, kind_version, product_version, spec, result_columns, notes, simulated, exclusive, status, total, created_at)
			VALUES ('new', 'New', 'learn', 1, '', '{}', '[]', '[]', 0, 0, 'done', 1, 2000), ('old', 'Old', 'learn', 1, '', '{}', '[]', '[]', 0, 0, 'done', 1, 1000);
		INSERT INTO shares (token_hash, runs, label, maker, created_at)
			VALUES (x'%x', '["new"]', '', 'owner', 1), (x'%x', '["new"]', '', 'Gone', 1), (x'%x', '["old"]', '', 'Renamed', 1);
		INSERT INTO library_items (shelf, name) VALUES ('graph', 'Plant');
		INSERT INTO library_versions VALUES (1, 1, 'first', 'Imported', 1), (1, 2, 'second', 'Edited', 2);`,
		hashOf("owner"), hashOf("Gone"), hashOf("Renamed")))

	runs, total, err := db.ListExperiments(ctx, record.RunFilter{Sort: "started"}, 0, 9)
	if err != nil || total != 2 || runs[0].Name != "Old" || runs[1].Name != "New" {
		t.Errorf("the runs are %+v, %v", runs, err)
	}
	for maker, stopped := range map[string]string{"owner": "", "Gone": "its maker is disabled", "Renamed": ""} {
		if share, err := db.Share(ctx, maker); err != nil || share.Maker != maker || share.Stopped != stopped {
			t.Errorf("the link of %s is %+v, %v", maker, share, err)
		}
	}
	if versions, err := db.ItemVersions(ctx, "graph", 1); err != nil || len(versions) != 2 || versions[0].SHA256 != "second" || versions[0].Author != "" {
		t.Errorf("the graph's versions are %+v, %v", versions, err)
	}
}
