// Package person declares people and their roles, and says for whom a context works.
package person

import (
	"context"
	"slices"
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
