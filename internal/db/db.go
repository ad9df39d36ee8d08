// Package db stores runs and sessions in SQLite, with plain SQL per entity.
package db

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"sync/atomic"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// DB is one writing connection, so that writers queue here and never meet a
// locked database, and a pool of readers.
type DB struct {
	writer, readers *sql.DB
	withdrawn       atomic.Pointer[chan struct{}]
}

const busyMilliseconds = "10000"

func sourceOf(path string) string {
	return "file:" + (&url.URL{Path: path}).EscapedPath() + "?_pragma=busy_timeout(" + busyMilliseconds + ")&_pragma=foreign_keys(1)"
}

// Open opens or creates the database and migrates it forward.
func Open(ctx context.Context, path string) (*DB, error) {
	writer, writerErr := sql.Open("sqlite", sourceOf(path)+"&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=secure_delete(1)&_txlock=immediate")
	readers, readersErr := sql.Open("sqlite", sourceOf(path)+"&_pragma=query_only(1)")
	if err := cmp.Or(writerErr, readersErr); err != nil { // Neither has connected yet.
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	readers.SetMaxOpenConns(8)
	readers.SetMaxIdleConns(8)
	db := &DB{writer: writer, readers: readers}
	db.withdrawn.Store(new(make(chan struct{})))
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return db, nil
}

func (db *DB) migrate(ctx context.Context) error {
	files, _ := fs.Sub(migrations, "migrations") // Only a bad name fails.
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

// Withdrawn tells requests in progress that what let them in may have ended. The channel closes when
// a session, a token or a link next ends, a person's access changes, or something is moved to the bin.
func (db *DB) Withdrawn() <-chan struct{} { return *db.withdrawn.Load() }

// announceWithdrawal must follow the commit.
func (db *DB) announceWithdrawal() { close(*db.withdrawn.Swap(new(make(chan struct{})))) }

// RecordSite notes the URL at which the server now answers, and returns the
// random ID that this database has had from its start.
func (db *DB) RecordSite(ctx context.Context, url string) (id string, err error) {
	err = db.writer.QueryRowContext(ctx, `UPDATE instance SET url = ? RETURNING id`, url).Scan(&id)
	return id, err
}

// SiteURL returns the URL at which the server last answered.
func (db *DB) SiteURL(ctx context.Context) (string, error) {
	return only(column[string](ctx, db, `SELECT url FROM instance`))
}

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
