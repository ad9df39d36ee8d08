package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"credence/internal/db"
	"credence/internal/person"
	"credence/internal/refusal"
	"credence/internal/stale"
)

const (
	invitationLifetime   = 7 * 24 * time.Hour
	passwordLinkLifetime = 24 * time.Hour
)

func cleanName(name string) (string, error) {
	name = strings.Join(strings.Fields(name), " ")
	hidden := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if name == "" || utf8.RuneCountInString(name) > person.MaxNameLength || !utf8.ValidString(name) || strings.ContainsFunc(name, hidden) {
		return "", refusal.Errorf("A name takes 1 to %d printable characters.", person.MaxNameLength)
	}
	return name, nil
}

func checkRole(role person.Role) error {
	if !slices.Contains(person.Roles, role) {
		return refusal.Errorf("The role must be viewer, member or admin.")
	}
	return nil
}

// issue gives an invitation its URL, which cannot be read again. That of the site ends in a slash.
func (s *Service) issue(ctx context.Context, site string, invitation person.Invitation) (_ person.Invitation, err error) {
	token := rand.Text()
	invitation.URL = site + "join?token=" + token
	invitation.ID, err = s.db.CreateInvitation(ctx, token, person.Of(ctx).ID, invitation)
	return invitation, err
}

// Invite returns a link by which one person joins with a role.
func (s *Service) Invite(ctx context.Context, site, name string, role person.Role) (person.Invitation, error) {
	name, err := cleanName(name)
	if err := errors.Join(err, checkRole(role)); err != nil {
		return person.Invitation{}, err
	}
	return s.issue(ctx, site, person.Invitation{Label: name, Role: role, Expires: time.Now().Add(invitationLifetime)})
}

// PasswordLink returns a link that sets a person's password.
func (s *Service) PasswordLink(ctx context.Context, site string, userID int64) (person.Invitation, error) {
	account, err := s.db.Account(ctx, userID)
	if err != nil {
		return person.Invitation{}, err
	}
	if account.Disabled {
		return person.Invitation{}, refusal.Errorf("This person is disabled; enable them first.")
	}
	return s.issue(ctx, site, person.Invitation{Label: account.Name, Role: account.Role, UserID: userID, Expires: time.Now().Add(passwordLinkLifetime)})
}

// Recover returns a link that sets the password of the admin with a name.
func (s *Service) Recover(ctx context.Context, site, name string) (person.Invitation, error) {
	accounts, err := s.db.Accounts(ctx)
	if err != nil {
		return person.Invitation{}, err
	}
	var admins []string
	for _, account := range accounts {
		if account.Role != person.Admin || account.Disabled {
			continue
		}
		if db.FoldName(account.Name) == db.FoldName(name) {
			return s.PasswordLink(person.With(ctx, account.User), site, account.ID)
		}
		admins = append(admins, account.Name)
	}
	return person.Invitation{}, fmt.Errorf("no admin is named %q; the admins are: %s", name, strings.Join(admins, ", "))
}

// Invitation returns what a link's token offers, without using it up.
func (s *Service) Invitation(ctx context.Context, token string) (person.Invitation, error) {
	invitation, err := s.db.Invitation(ctx, token)
	return invitation, ifMissing(err, ErrBadLink)
}

// Accept uses an invitation up, and returns a session's token. After an error
// the invitation still works. Only a new person needs a name.
func (s *Service) Accept(ctx context.Context, invitation person.Invitation, name, password string) (session string, err error) {
	if invitation.UserID == 0 {
		if name, err = cleanName(name); err != nil {
			return "", err
		}
	}
	var account person.Account
	if account.PasswordHash, err = hashPassword(ctx, password); err != nil {
		return "", err
	}
	if account.ID, err = s.db.AcceptInvitation(ctx, invitation, name, account.PasswordHash); err != nil {
		return "", ifMissing(err, ErrBadLink)
	}
	return s.startSession(ctx, account)
}

// SetAccess changes a person's role, and whether they are disabled.
func (s *Service) SetAccess(ctx context.Context, userID int64, edit stale.Edit[person.Access]) error {
	if err := checkRole(edit.Sent.Role); err != nil {
		return err
	}
	return s.db.SetAccess(ctx, userID, edit.Merge)
}

// Rename changes a person's name.
func (s *Service) Rename(ctx context.Context, user person.User, edit stale.Edit[stale.Name]) error {
	merged, err := edit.Merge(stale.Name{Name: user.Name})
	name, nameErr := cleanName(merged.Name)
	if err := cmp.Or(err, nameErr); err != nil {
		return err
	}
	return s.db.RenameUser(ctx, user.ID, name)
}

// ChangePassword needs the current password, if there is one. It ends all of
// the person's sessions, and returns the token of a new one.
func (s *Service) ChangePassword(ctx context.Context, user person.User, current, password, address string) (string, error) {
	account, err := s.db.Account(ctx, user.ID)
	if err == nil && account.PasswordHash != "" {
		_, err = s.checkPassword(ctx, account.Name, current, address)
	}
	if errors.Is(err, ErrWrongPassword) {
		return "", refusal.Errorf("The current password is wrong.")
	}
	if err != nil {
		return "", err
	}
	if account.PasswordHash, err = hashPassword(ctx, password); err != nil {
		return "", err
	}
	if err := s.db.SetPassword(ctx, user.ID, account.PasswordHash); err != nil {
		return "", err
	}
	return s.startSession(ctx, account)
}

// CreateToken returns a personal API token with its secret, which cannot be read again.
func (s *Service) CreateToken(ctx context.Context, userID int64, label string) (token person.Token, err error) {
	if label, err = cleanName(label); err != nil {
		return token, err
	}
	return s.db.CreateToken(ctx, "credence_"+rand.Text(), userID, label)
}
