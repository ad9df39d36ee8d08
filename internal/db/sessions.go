package db

import (
	"context"
	"database/sql"
	"time"
)

// CreateSession stores a session by its token's hash, and drops expired ones.
func (db *DB) CreateSession(ctx context.Context, tokenHash []byte, expires time.Time) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec(`DELETE FROM sessions WHERE expires_at <= ?`, time.Now().UnixMilli()); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO sessions (token_hash, expires_at) VALUES (?, ?)`, tokenHash, expires.UnixMilli())
		return err
	})
}

// HasSession reports whether the session exists and has not expired.
func (db *DB) HasSession(ctx context.Context, tokenHash []byte) (found bool, err error) {
	err = db.readers.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM sessions WHERE token_hash = ? AND expires_at > ?)`,
		tokenHash, time.Now().UnixMilli()).Scan(&found)
	return found, err
}

// DeleteSession ends a session.
func (db *DB) DeleteSession(ctx context.Context, tokenHash []byte) error {
	_, err := db.writer.ExecContext(ctx, `DELETE FROM sessions WHERE token_hash = ?`, tokenHash)
	return err
}
