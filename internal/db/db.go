// Package db stores runs and sessions in SQLite, with plain SQL per entity.
package db

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"credence/internal/refusal"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// DB is one writing connection, so that writers queue here and never meet a
// locked database, and a pool of readers.
type DB struct {
	writer, readers *sql.DB
	withdrawals
}

const busyMilliseconds = "10000"

func sourceOf(path string) string {
	return "file:" + (&url.URL{Path: path}).EscapedPath() + "?_pragma=busy_timeout(" + busyMilliseconds + ")&_pragma=foreign_keys(1)"
}

// Open opens or creates the database and migrates it forward.
func Open(ctx context.Context, path string) (*DB, error) {
	source := sourceOf(path)
	writer, err := sql.Open("sqlite", source+"&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=secure_delete(1)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	readers, err := sql.Open("sqlite", source+"&_pragma=query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	readers.SetMaxOpenConns(8)
	readers.SetMaxIdleConns(8)
	db := &DB{writer: writer, readers: readers}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return db, nil
}

func (db *DB) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db.writer, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("a newer Credence wrote this database (format %d; this one reads up to %d): upgrade Credence", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes every connection.
func (db *DB) Close() error {
	return errors.Join(db.readers.Close(), db.writer.Close())
}

func (db *DB) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already, as on a full disk.
		return err
	}
	return tx.Commit()
}

// collect runs a query on the readers and scans each row.
func collect[T any](ctx context.Context, db *DB, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.readers.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return scanAll(rows, scan)
}

func scanAll[T any](rows *sql.Rows, scan func(*sql.Rows) (T, error)) ([]T, error) {
	defer rows.Close()
	var values []T
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// only returns the first of the values, or refusal.ErrNotFound.
func only[T any](values []T, err error) (value T, _ error) {
	switch {
	case err != nil:
		return value, err
	case len(values) == 0:
		return value, refusal.ErrNotFound
	}
	return values[0], nil
}
