package record

import "time"

// Share is a read-only link to one run, or to the comparison of several.
type Share struct {
	ID int64
	// Runs are public IDs.
	Runs []string
	// Label says whom the link is for, and Maker is the present name of who made it.
	Label, Maker string
	Created      time.Time
	// Stopped says why the link does not work for now, and is empty if it works.
	Stopped string
}
