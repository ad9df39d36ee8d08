package person

import "time"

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
	Role     Role
	Disabled bool
}

// Token is a personal API token, without its secret.
type Token struct {
	ID      int64
	Label   string
	Created time.Time
}

// Invitation is a link that works once, without its secret.
type Invitation struct {
	ID int64
	// Label says whom it is for.
	Label string
	Role  Role
	// UserID is the person whose password it sets, or 0 if it adds a person.
	UserID  int64
	Expires time.Time
}
