package db

// Role says what a person may do.
type Role string

// The roles. Each may do all that the one before may.
const (
	Viewer Role = "viewer"
	Member Role = "member"
	Admin  Role = "admin"
)

// OwnerID is the ID of the admin whom a new database holds.
const OwnerID = 1

// User is a person with an account.
type User struct {
	ID   int64
	Name string
	Role Role
}
