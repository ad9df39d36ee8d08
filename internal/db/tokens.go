package db

import (
	"context"
	"crypto/sha256"
	"time"

	"credence/internal/person"
	"credence/internal/refusal"
)

// hashOf is all that is stored of a token, a session, an invitation or a link.
func hashOf(secret string) []byte { return new(sha256.Sum256([]byte(secret)))[:] }

// CreateToken stores a person's API token by its hash.
func (db *DB) CreateToken(ctx context.Context, secret string, userID int64, label string) (person.Token, error) {
	token := person.Token{Label: label, Secret: secret, Created: time.Now()}
	err := db.writer.QueryRowContext(ctx, `INSERT INTO api_tokens (token_hash, user_id, label, created_at) VALUES (?, ?, ?, ?) RETURNING id`,
		hashOf(secret), userID, label, token.Created.UnixMilli()).Scan(&token.ID)
	return token, err
}

// Tokens returns a person's API tokens, newest first.
func (db *DB) Tokens(ctx context.Context, userID int64) ([]person.Token, error) {
	fields := func(t *person.Token) []any { return []any{&t.ID, &t.Label, millis{&t.Created}} }
	return collect(ctx, db, fields, `SELECT id, label, created_at FROM api_tokens WHERE user_id = ? ORDER BY id DESC`, userID)
}

// TokenAccount returns the account of an API token.
func (db *DB) TokenAccount(ctx context.Context, secret string) (person.Account, error) {
	return only(collect(ctx, db, accountFields, selectAccounts+`JOIN api_tokens ON user_id = users.id WHERE token_hash = ?`, hashOf(secret)))
}

// DeleteToken revokes one of a person's API tokens.
func (db *DB) DeleteToken(ctx context.Context, userID, id int64) error {
	defer db.announceWithdrawal()
	return db.changeOne(ctx, refusal.ErrNotFound, `DELETE FROM api_tokens WHERE id = ? AND user_id = ?`, id, userID)
}

// CreateSession stores a session by its token's hash, and drops expired ones. It gives refusal.ErrNotFound
// if the account has been disabled or got another password since it was read, as that ends all its sessions.
func (db *DB) CreateSession(ctx context.Context, secret string, account person.Account, expires time.Time) error {
	const insert = `INSERT INTO sessions (token_hash, user_id, expires_at) SELECT ?, id, ? FROM users WHERE id = ? AND password_hash = ? AND NOT disabled`
	return db.transact(ctx, func(t *tx) {
		t.exec(`DELETE FROM sessions WHERE expires_at <= ?`, time.Now().UnixMilli())
		if !t.exec(insert, hashOf(secret), expires.UnixMilli(), account.ID, account.PasswordHash) {
			t.fail(refusal.ErrNotFound)
		}
	})
}

// SessionAccount returns the account of a session that has not expired.
func (db *DB) SessionAccount(ctx context.Context, secret string) (person.Account, error) {
	return only(collect(ctx, db, accountFields, selectAccounts+`JOIN sessions ON user_id = users.id WHERE token_hash = ? AND expires_at > ?`,
		hashOf(secret), time.Now().UnixMilli()))
}

// DeleteSession ends a session.
func (db *DB) DeleteSession(ctx context.Context, secret string) error {
	defer db.announceWithdrawal()
	return db.exec(ctx, `DELETE FROM sessions WHERE token_hash = ?`, hashOf(secret))
}
