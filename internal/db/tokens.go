package db

import (
	"context"
	"time"

	"credence/internal/person"
	"credence/internal/refusal"
)

// CreateToken stores a person's API token by its hash.
func (db *DB) CreateToken(ctx context.Context, tokenHash []byte, userID int64, label string) (person.Token, error) {
	token := person.Token{Label: label, Created: time.Now()}
	err := db.writer.QueryRowContext(ctx, `INSERT INTO api_tokens (token_hash, user_id, label, created_at) VALUES (?, ?, ?, ?) RETURNING id`,
		tokenHash, userID, label, token.Created.UnixMilli()).Scan(&token.ID)
	return token, err
}

// Tokens returns a person's API tokens, newest first.
func (db *DB) Tokens(ctx context.Context, userID int64) ([]person.Token, error) {
	scan := into(func(t *person.Token) []any { return []any{&t.ID, &t.Label, millis{&t.Created}} })
	return collect(ctx, db, scan, `SELECT id, label, created_at FROM api_tokens WHERE user_id = ? ORDER BY id DESC`, userID)
}

// TokenAccount returns the account of an API token.
func (db *DB) TokenAccount(ctx context.Context, tokenHash []byte) (person.Account, error) {
	return only(collect(ctx, db, scanAccount, selectAccounts+`JOIN api_tokens ON user_id = users.id WHERE token_hash = ?`, tokenHash))
}

// DeleteToken revokes one of a person's API tokens.
func (db *DB) DeleteToken(ctx context.Context, userID, id int64) error {
	defer db.announceWithdrawal()
	return db.changeOne(ctx, refusal.ErrNotFound, `DELETE FROM api_tokens WHERE id = ? AND user_id = ?`, id, userID)
}
