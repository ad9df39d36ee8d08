package testbed

import "time"

// FilePreview describes a file before it is imported.
type FilePreview struct {
	Kind Kind `json:"kind"`
	// Rows counts a capture's DNP3 messages, a log's alerts or a table's rows.
	Rows int `json:"rows"`
	// First and Last include the file's offset. They are zero, and Activity is
	// nil, while a log needs a year or zone.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Columns heads the first few rows, which Head holds as text.
	Columns []string   `json:"columns"`
	Head    [][]string `json:"head"`
	// Activity counts the rows in equal bins from First to Last.
	Activity []int `json:"activity"`
	// NeedsYear and NeedsZone say what a log and its settings both leave out.
	NeedsYear bool     `json:"needsYear"`
	NeedsZone bool     `json:"needsZone"`
	Notes     []string `json:"notes"`
}
