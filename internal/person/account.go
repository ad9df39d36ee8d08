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
