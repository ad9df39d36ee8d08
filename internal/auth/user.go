package auth

import (
	"context"
	"slices"

	"credence/internal/db"
)

type (
	// User is a person with an account. The zero User is nobody.
	User = db.User
	// Role says what a person may do.
	Role = db.Role
)

// The roles, and Anyone, which needs no account.
const (
	Anyone Role = ""
	Viewer      = db.Viewer
	Member      = db.Member
	Admin       = db.Admin
)

// Roles lists the roles from the least trusted to the most.
var Roles = []Role{Viewer, Member, Admin}

type userKey struct{}

// WithUser returns a context whose work is done for a person.
func WithUser(ctx context.Context, user User) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// UserOf returns the person for whom a context works, or nobody.
func UserOf(ctx context.Context) User {
	user, _ := ctx.Value(userKey{}).(User)
	return user
}

// Has reports whether the context's person has a role, or a higher one.
func Has(ctx context.Context, role Role) bool {
	return slices.Index(Roles, UserOf(ctx).Role) >= slices.Index(Roles, role)
}
