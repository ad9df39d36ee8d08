// Package auth decides who may use the dashboard.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"time"

	"credence/internal/db"
	"credence/internal/person"
	"credence/internal/refusal"
)

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 30 * 24 * time.Hour

// Refusals that callers tell apart.
var (
	ErrUnknown       = refusal.SignIn.Errorf("Sign in to go on.")
	ErrBadLink       = refusal.SignIn.Errorf("This link no longer works: it was used, revoked or replaced, or it has expired.")
	ErrWrongPassword = refusal.SignIn.Errorf("The name or the password is wrong.")
	ErrTooManyTries  = refusal.TooMany.Errorf("Too many wrong passwords. Try again in ten minutes.")
)

// records is what the database answers by itself.
type records interface {
	Account(ctx context.Context, id int64) (person.Account, error)
	Accounts(ctx context.Context) ([]person.Account, error)
	Invitations(ctx context.Context) ([]person.Invitation, error)
	DeleteInvitation(ctx context.Context, id int64) error
	Tokens(ctx context.Context, userID int64) ([]person.Token, error)
	DeleteToken(ctx context.Context, userID, id int64) error
	DeleteSession(ctx context.Context, secret string) error
	Withdrawn() <-chan struct{}
}

// Service keeps accounts and signs people in. It stores only hashes of
// passwords and tokens.
type Service struct {
	records
	db *db.DB
	// LinkToken signs the owner in for as long as this process lives.
	LinkToken  string
	ownerToken string
	tries      *limiter
}

// New returns a service with a fresh sign-in link. The owner's API token may be empty.
func New(database *db.DB, ownerToken string) *Service {
	return &Service{records: database, db: database, LinkToken: rand.Text(), ownerToken: ownerToken, tries: newLimiter()}
}

func matches(given, secret string) bool {
	givenHash, secretHash := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return secret != "" && subtle.ConstantTimeCompare(givenHash[:], secretHash[:]) == 1
}

// ifMissing puts a refusal that says more in the place of refusal.ErrNotFound.
func ifMissing(err, instead error) error {
	if errors.Is(err, refusal.ErrNotFound) {
		return instead
	}
	return err
}

// admitted returns an account's person, or ErrUnknown if it is missing or disabled.
func admitted(account person.Account, err error) (person.User, error) {
	if account.Disabled {
		return person.User{}, ErrUnknown
	}
	return account.User, ifMissing(err, ErrUnknown)
}

// startSession gives ErrUnknown if the account is disabled, or its password is no longer the one that was checked.
func (s *Service) startSession(ctx context.Context, account person.Account) (string, error) {
	session := rand.Text()
	return session, ifMissing(s.db.CreateSession(ctx, session, account, time.Now().Add(SessionLifetime)), ErrUnknown)
}

// SignInOwner exchanges the link's token for a session's.
func (s *Service) SignInOwner(ctx context.Context, linkToken string) (string, error) {
	if !matches(linkToken, s.LinkToken) {
		return "", ErrBadLink
	}
	owner, err := s.db.Account(ctx, db.OwnerID)
	if err != nil {
		return "", err
	}
	return s.startSession(ctx, owner)
}

// SignIn exchanges a name and password, sent from an IP address, for a session's token.
func (s *Service) SignIn(ctx context.Context, name, password, address string) (string, error) {
	account, err := s.checkPassword(ctx, name, password, address)
	if err != nil {
		return "", err
	}
	return s.startSession(ctx, account)
}

// checkPassword does the same work, and gives the same answer, for a wrong
// password and an unknown name.
func (s *Service) checkPassword(ctx context.Context, name, password, address string) (person.Account, error) {
	account, err := s.db.AccountNamed(ctx, name)
	if err != nil && !errors.Is(err, refusal.ErrNotFound) {
		return account, err
	}
	forgive, allowed := s.tries.take(name, account.PasswordHash, address, time.Now())
	if !allowed {
		return person.Account{}, ErrTooManyTries
	}
	if right, err := isPassword(ctx, password, account.PasswordHash); !right || account.Disabled {
		return account, cmp.Or(err, ErrWrongPassword)
	}
	forgive()
	return account, nil
}

// SessionUser returns the person of a live session, or ErrUnknown.
func (s *Service) SessionUser(ctx context.Context, session string) (person.User, error) {
	return admitted(s.db.SessionAccount(ctx, session))
}

// TokenUser returns the person of an API token, or ErrUnknown.
func (s *Service) TokenUser(ctx context.Context, token string) (person.User, error) {
	if matches(token, s.ownerToken) {
		return admitted(s.db.Account(ctx, db.OwnerID))
	}
	return admitted(s.db.TokenAccount(ctx, token))
}
