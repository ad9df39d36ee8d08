package db

import (
	"context"
	"strings"

	"credence/internal/person"
	"credence/internal/refusal"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// OwnerID is the ID of the admin whom a new database holds.
const OwnerID = 1

// FoldName returns the form in which two spellings of a person's name are equal.
func FoldName(name string) string {
	return cases.Fold().String(norm.NFKC.String(strings.Join(strings.Fields(name), " ")))
}

const selectAccounts = `SELECT users.id, name, role, password_hash, disabled FROM users `

func accountFields(a *person.Account) []any {
	return []any{&a.ID, &a.Name, &a.Role, &a.PasswordHash, &a.Disabled}
}

// Accounts returns everyone, by name.
func (db *DB) Accounts(ctx context.Context) ([]person.Account, error) {
	return collect(ctx, db, accountFields, selectAccounts+`ORDER BY folded_name`)
}

// Account returns one person's account.
func (db *DB) Account(ctx context.Context, id int64) (person.Account, error) {
	return only(collect(ctx, db, accountFields, selectAccounts+`WHERE id = ?`, id))
}

// AccountNamed returns the account with a name, in any letter case.
func (db *DB) AccountNamed(ctx context.Context, name string) (person.Account, error) {
	return only(collect(ctx, db, accountFields, selectAccounts+`WHERE folded_name = ?`, FoldName(name)))
}

// RenameUser changes a person's name.
func (db *DB) RenameUser(ctx context.Context, id int64, name string) error {
	return db.changeOne(ctx, ErrNameTaken, `UPDATE OR IGNORE users SET name = ?, folded_name = ? WHERE id = ?`, name, FoldName(name), id)
}

// SetPassword stores a password's hash, and ends the person's sessions and
// password links.
func (db *DB) SetPassword(ctx context.Context, id int64, passwordHash string) error {
	defer db.announceWithdrawal()
	return db.transact(ctx, func(t *tx) { t.setPassword(id, passwordHash) })
}

func (t *tx) setPassword(id int64, passwordHash string) {
	t.exec(`UPDATE users SET password_hash = ? WHERE id = ?`, passwordHash, id)
	t.signOut(id)
}

func (t *tx) signOut(id int64) {
	t.exec(`DELETE FROM sessions WHERE user_id = ?`, id)
	t.exec(`DELETE FROM invitations WHERE user_id = ?`, id)
}

// SetAccess changes a person's access, given the present one. Who is disabled
// loses their sessions and tokens, and the invitations of a former admin end.
func (db *DB) SetAccess(ctx context.Context, id int64, change func(person.Access) (person.Access, error)) error {
	const admins = `SELECT id FROM users WHERE role = 'admin' AND NOT disabled`
	defer db.announceWithdrawal()
	return db.transact(ctx, func(t *tx) {
		var access person.Access
		t.scan(refusal.ErrNotFound, `SELECT role, disabled FROM users WHERE id = ?`, []any{id}, &access.Role, &access.Disabled)
		access, err := change(access)
		t.fail(err)
		t.exec(`UPDATE users SET role = ?, disabled = ? WHERE id = ?`, access.Role, access.Disabled, id)
		t.scan(refusal.Errorf("This is the last admin. Make someone else an admin first."), admins, nil, new(int64))
		t.exec(`DELETE FROM invitations WHERE issuer_id NOT IN (` + admins + `)`)
		if access.Disabled {
			t.signOut(id)
			t.exec(`DELETE FROM api_tokens WHERE user_id = ?`, id)
		}
	})
}
