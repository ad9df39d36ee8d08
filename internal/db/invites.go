package db

import (
	"context"
	"time"

	"credence/internal/person"
	"credence/internal/refusal"
)

// CreateInvitation stores an invitation by its token's hash, and returns its ID.
func (db *DB) CreateInvitation(ctx context.Context, secret string, issuerID int64, i person.Invitation) (id int64, err error) {
	err = db.writer.QueryRowContext(ctx, `
		INSERT INTO invitations (token_hash, role, label, user_id, issuer_id, expires_at) VALUES (?, ?, ?, nullif(?, 0), ?, ?) RETURNING id`,
		hashOf(secret), i.Role, i.Label, i.UserID, issuerID, i.Expires.UnixMilli()).Scan(&id)
	return id, err
}

const selectInvitations = `SELECT id, label, role, coalesce(user_id, 0), expires_at FROM invitations WHERE expires_at > ? `

func invitationFields(i *person.Invitation) []any {
	return []any{&i.ID, &i.Label, &i.Role, &i.UserID, millis{&i.Expires}}
}

// Invitations returns those that still work, newest first.
func (db *DB) Invitations(ctx context.Context) ([]person.Invitation, error) {
	return collect(ctx, db, invitationFields, selectInvitations+`ORDER BY id DESC`, time.Now().UnixMilli())
}

// Invitation returns a token's invitation, if it still works.
func (db *DB) Invitation(ctx context.Context, secret string) (person.Invitation, error) {
	return only(collect(ctx, db, invitationFields, selectInvitations+`AND token_hash = ?`, time.Now().UnixMilli(), hashOf(secret)))
}

// DeleteInvitation revokes an invitation.
func (db *DB) DeleteInvitation(ctx context.Context, id int64) error {
	return db.changeOne(ctx, refusal.ErrNotFound, `DELETE FROM invitations WHERE id = ?`, id)
}

// AcceptInvitation uses an invitation up, and returns the ID of the person whom
// it added under the name, or whose password it set.
func (db *DB) AcceptInvitation(ctx context.Context, i person.Invitation, name, passwordHash string) (int64, error) {
	defer db.announceWithdrawal()
	err := db.transact(ctx, func(t *tx) {
		t.scan(refusal.ErrNotFound, `DELETE FROM invitations WHERE id = ? RETURNING id`, []any{i.ID}, &i.ID)
		if i.UserID != 0 {
			t.setPassword(i.UserID, passwordHash)
			return
		}
		t.scan(ErrNameTaken, `INSERT INTO users (name, folded_name, role, password_hash) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id`,
			[]any{name, FoldName(name), i.Role, passwordHash}, &i.UserID)
	})
	return i.UserID, err
}
