package db

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"credence/internal/person"
	"credence/internal/refusal"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// OwnerID is the ID of the admin whom a new database holds.
const OwnerID = 1

// ErrLastAdmin refuses a change that would leave nobody in charge.
var ErrLastAdmin = refusal.Errorf("This is the last admin. Make someone else an admin first.")

// FoldName returns the form in which two spellings of a person's name are equal.
func FoldName(name string) string {
	return cases.Fold().String(norm.NFKC.String(strings.Join(strings.Fields(name), " ")))
}

const selectAccounts = `SELECT users.id, name, role, password_hash, disabled FROM users `

var scanAccount = into(func(a *person.Account) []any { return []any{&a.ID, &a.Name, &a.Role, &a.PasswordHash, &a.Disabled} })

// Accounts returns everyone, by name.
func (db *DB) Accounts(ctx context.Context) ([]person.Account, error) {
	return collect(ctx, db, scanAccount, selectAccounts+`ORDER BY folded_name`)
}

// Account returns one person's account.
func (db *DB) Account(ctx context.Context, id int64) (person.Account, error) {
	return only(collect(ctx, db, scanAccount, selectAccounts+`WHERE id = ?`, id))
}

// AccountNamed returns the account with a name, in any letter case.
func (db *DB) AccountNamed(ctx context.Context, name string) (person.Account, error) {
	return only(collect(ctx, db, scanAccount, selectAccounts+`WHERE folded_name = ?`, FoldName(name)))
}

func orNotFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return refusal.ErrNotFound
	}
	return err
}

// RenameUser changes a person's name.
func (db *DB) RenameUser(ctx context.Context, id int64, name string) error {
	return db.changeOne(ctx, ErrNameTaken, `UPDATE OR IGNORE users SET name = ?, folded_name = ? WHERE id = ?`, name, FoldName(name), id)
}

// SetPassword stores a password's hash, and ends the person's sessions and
// password links.
func (db *DB) SetPassword(ctx context.Context, id int64, passwordHash string) error {
	defer db.announceWithdrawal()
	return db.transact(ctx, func(tx *sql.Tx) error { return setPassword(tx, id, passwordHash) })
}

func setPassword(tx *sql.Tx, id int64, passwordHash string) error {
	if _, err := tx.Exec(`UPDATE users SET password_hash = ? WHERE id = ?`, passwordHash, id); err != nil {
		return err
	}
	return deleteRowsOf(tx, id, "sessions", "invitations")
}

func deleteRowsOf(tx *sql.Tx, userID int64, tables ...string) error {
	for _, table := range tables {
		if _, err := tx.Exec(`DELETE FROM `+table+` WHERE user_id = ?`, userID); err != nil {
			return err
		}
	}
	return nil
}

// SetAccess changes a person's access, given the present one. Who is disabled
// loses their sessions and tokens, and the invitations of a former admin end.
func (db *DB) SetAccess(ctx context.Context, id int64, change func(person.Access) (person.Access, error)) error {
	defer db.announceWithdrawal()
	return db.transact(ctx, func(tx *sql.Tx) error {
		var access person.Access
		err := tx.QueryRow(`SELECT role, disabled FROM users WHERE id = ?`, id).Scan(&access.Role, &access.Disabled)
		if err != nil {
			return orNotFound(err)
		}
		if access, err = change(access); err != nil {
			return err
		}
		if _, err := tx.Exec(`UPDATE users SET role = ?, disabled = ? WHERE id = ?`, access.Role, access.Disabled, id); err != nil {
			return err
		}
		const admins = `SELECT id FROM users WHERE role = 'admin' AND NOT disabled`
		var anyAdmin bool
		if err := tx.QueryRow(`SELECT EXISTS (` + admins + `)`).Scan(&anyAdmin); err != nil {
			return err
		}
		if !anyAdmin {
			return ErrLastAdmin
		}
		if _, err := tx.Exec(`DELETE FROM invitations WHERE issuer_id NOT IN (` + admins + `)`); err != nil || !access.Disabled {
			return err
		}
		return deleteRowsOf(tx, id, "sessions", "invitations", "api_tokens")
	})
}
