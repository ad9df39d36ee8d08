package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
)

// tx is a transaction that keeps its first error. From then on its statements do nothing.
type tx struct {
	open *sql.Tx
	// prepared statements close with the transaction.
	prepared map[string]*sql.Stmt
	err      error
}

// transact commits what work did, unless that failed.
func (db *DB) transact(ctx context.Context, work func(*tx)) error {
	open, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	// This also frees the one writer after a panic. SQLite may have rolled back already, as on a full disk.
	defer func() { _ = open.Rollback() }()
	t := &tx{open: open, prepared: map[string]*sql.Stmt{}}
	if work(t); t.err != nil {
		return t.err
	}
	return open.Commit()
}

func (t *tx) fail(err error) { t.err = cmp.Or(t.err, err) }

// exec reports whether the statement changed any row.
func (t *tx) exec(statement string, args ...any) (changed bool) {
	if t.err == nil && t.prepared[statement] == nil {
		t.prepared[statement], t.err = t.open.Prepare(statement)
	}
	if t.err == nil {
		changed, t.err = changedAny(t.prepared[statement].Exec(args...))
	}
	return changed
}

// scan reads the row that a statement gives, and without one fails with ifNone.
func (t *tx) scan(ifNone error, statement string, args []any, fields ...any) {
	if t.err != nil {
		return
	}
	if t.err = t.open.QueryRow(statement, args...).Scan(fields...); errors.Is(t.err, sql.ErrNoRows) {
		t.err = ifNone
	}
}

func changedAny(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

// exec runs a statement that is a transaction of its own.
func (db *DB) exec(ctx context.Context, statement string, args ...any) error {
	return db.changeOne(ctx, nil, statement, args...)
}

// changeOne is exec that gives ifNone if no row changed.
func (db *DB) changeOne(ctx context.Context, ifNone error, statement string, args ...any) error {
	if changed, err := changedAny(db.writer.ExecContext(ctx, statement, args...)); changed || err != nil {
		return err
	}
	return ifNone
}
