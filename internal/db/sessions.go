package db

import (
	"context"
	"database/sql"
	"time"

	"credence/internal/person"
)

// CreateSession stores a session by its token's hash, and drops expired ones.
func (db *DB) CreateSession(ctx context.Context, tokenHash []byte, userID int64, expires time.Time) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec(`DELETE FROM sessions WHERE expires_at <= ?`, time.Now().UnixMilli()); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO sessions (token_hash, user_id, expires_at) VALUES (?, ?, ?)`, tokenHash, userID, expires.UnixMilli())
		return err
	})
}

// SessionAccount returns the account of a session that has not expired.
func (db *DB) SessionAccount(ctx context.Context, tokenHash []byte) (person.Account, error) {
	return only(collect(ctx, db, scanAccount, selectAccounts+`JOIN sessions ON user_id = users.id WHERE token_hash = ? AND expires_at > ?`,
		tokenHash, time.Now().UnixMilli()))
}

// DeleteSession ends a session.
func (db *DB) DeleteSession(ctx context.Context, tokenHash []byte) error {
	defer db.announceWithdrawal()
	_, err := db.writer.ExecContext(ctx, `DELETE FROM sessions WHERE token_hash = ?`, tokenHash)
	return err
}

// RecordSite notes the URL at which the server now answers, and returns the
// random ID that this database has had from its start.
func (db *DB) RecordSite(ctx context.Context, url string) (id string, err error) {
	err = db.writer.QueryRowContext(ctx, `UPDATE instance SET url = ? RETURNING id`, url).Scan(&id)
	return id, err
}

// SiteURL returns the URL at which the server last answered.
func (db *DB) SiteURL(ctx context.Context) (url string, err error) {
	err = db.readers.QueryRowContext(ctx, `SELECT url FROM instance`).Scan(&url)
	return url, err
}
