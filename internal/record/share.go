package record

import "time"

// Share is a read-only link to one run, or to the comparison of several.
type Share struct {
	ID int64 `json:"id"`
	// Runs are public IDs.
	Runs []string `json:"runs"`
	// Label says whom the link is for, and Maker is the present name of who made it.
	Label   string    `json:"label"`
	Maker   string    `json:"maker"`
	Created time.Time `json:"created"`
	Stopped string    `json:"stopped,omitempty" doc:"Why the link does not work for now"`
}
