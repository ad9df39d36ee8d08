// Package auth decides who may use the dashboard.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"time"

	"credence/internal/db"
)

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 30 * 24 * time.Hour

// ErrBadLink refuses a sign-in link that this start of the server did not print.
var ErrBadLink = errors.New("this sign-in link is not the current one")

// Service signs the owner in. It stores only hashes of sessions' tokens.
type Service struct {
	db *db.DB
	// LinkToken signs a browser in for as long as this process lives.
	LinkToken string
	apiToken  string
}

// New returns a service with a fresh sign-in link. Without an API token, the
// API accepts none.
func New(database *db.DB, apiToken string) *Service {
	return &Service{db: database, LinkToken: rand.Text(), apiToken: apiToken}
}

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func matches(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare(hash(given), hash(secret)) == 1
}

// SignIn exchanges the link's token for a session's.
func (s *Service) SignIn(ctx context.Context, linkToken string) (string, error) {
	if !matches(linkToken, s.LinkToken) {
		return "", ErrBadLink
	}
	session := rand.Text()
	return session, s.db.CreateSession(ctx, hash(session), time.Now().Add(SessionLifetime))
}

// SignOut ends a session.
func (s *Service) SignOut(ctx context.Context, session string) error {
	return s.db.DeleteSession(ctx, hash(session))
}

// IsSession reports whether the token is that of a live session.
func (s *Service) IsSession(ctx context.Context, session string) (bool, error) {
	return s.db.HasSession(ctx, hash(session))
}

// IsAPIToken reports whether the token may call the API.
func (s *Service) IsAPIToken(token string) bool { return matches(token, s.apiToken) }
