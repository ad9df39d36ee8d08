// Package person declares people and their roles, and says for whom a context works.
package person

import (
	"context"
	"slices"
	"time"
)

// Role says what a person may do.
type Role string

// The roles. Each may do all that the one before may, and Anyone needs no account.
const (
	Anyone Role = ""
	Viewer Role = "viewer"
	Member Role = "member"
	Admin  Role = "admin"
)

// Roles lists the roles from the least trusted to the most.
var Roles = []Role{Viewer, Member, Admin}

// User is a person with an account. The zero User is nobody.
type User struct {
	ID   int64
	Name string
	Role Role
}

type userKey struct{}

// With returns a context whose work is done for a person.
func With(ctx context.Context, user User) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// Of returns the person for whom a context works, or nobody.
func Of(ctx context.Context) User {
	user, _ := ctx.Value(userKey{}).(User)
	return user
}

// Has reports whether the context's person has a role, or a higher one.
func Has(ctx context.Context, role Role) bool {
	return slices.Index(Roles, Of(ctx).Role) >= slices.Index(Roles, role)
}

// MaxNameLength bounds, in characters, a person's name and the label of a link or token.
const MaxNameLength = 64

// MinPasswordLength counts characters.
const MinPasswordLength = 10

// Account is a person with what lets them in.
type Account struct {
	User
	// PasswordHash is empty until a password is set.
	PasswordHash string
	Disabled     bool
}

// Access is what an admin decides about a person.
type Access struct {
	Role     Role `json:"role" enum:"viewer,member,admin"`
	Disabled bool `json:"disabled"`
}

// Token is a personal API token.
type Token struct {
	ID      int64     `json:"id"`
	Label   string    `json:"name"`
	Created time.Time `json:"created"`
	Secret  string    `json:"token,omitempty" doc:"Given only when the token is made"`
}

// Invitation is a link that works once.
type Invitation struct {
	ID int64 `json:"id"`
	// Label says whom it is for.
	Label string `json:"name"`
	Role  Role   `json:"role"`
	// UserID is the person whose password it sets, or 0 if it adds a person.
	UserID  int64     `json:"-"`
	Expires time.Time `json:"expires"`
	URL     string    `json:"url,omitempty" doc:"Given only when the link is made"`
}
