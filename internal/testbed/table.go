package testbed

import "time"

// RowStep lays out a table without times: row n stands at n steps, and is a window of its own. A step is
// longer than a reading is held for the empty cells after it, and 50 million of them fit in a Unix time.
const RowStep = 2 * time.Minute

// Layout says how one labelled table was read, so that a detector can read new tables alike.
type Layout struct {
	// Time, Scenario and Sensor are headings, or empty.
	Time     string   `json:"time,omitempty"`
	Scenario string   `json:"scenario,omitempty"`
	Sensor   string   `json:"sensor,omitempty"`
	Columns  []Column `json:"columns"`
}

// Column is one that gives features: its numbers, or a 0 or 1 for each of its Values.
type Column struct {
	Heading string   `json:"heading"`
	Values  []string `json:"values,omitempty"`
}

// Untimed reports whether the data set is a table without times, whose rows are a RowStep apart.
func (d *Dataset) Untimed() bool { return d.Table != nil && d.Table.Time == "" }
