package db

import (
	"context"
	"database/sql"
	"fmt"
)

// Snapshot copies one moment of the database at path to a new file, even while
// a server writes to it. It neither creates nor migrates the database.
func Snapshot(ctx context.Context, path, target string) error {
	source, err := sql.Open("sqlite", sourceOf(path)+"&mode=ro")
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := source.ExecContext(ctx, `VACUUM INTO ?`, target); err != nil {
		return fmt.Errorf("copy %s: %w", path, err)
	}
	return nil
}

// Check reads the whole database, and reports the first damage that it finds.
func (db *DB) Check(ctx context.Context) error {
	verdict, err := only(column[string](ctx, db, `PRAGMA integrity_check(1)`))
	if err == nil && verdict != "ok" {
		return fmt.Errorf("the database is damaged: %s", verdict)
	}
	return err
}
