// Package report is what a kind of experiment says about its results, as plain
// data. One set of templates draws the report of every kind.
package report

import (
	"net/url"
	"slices"

	"credence/internal/tabular"
)

// Page is the report of one run.
type Page struct {
	// Answer is one sentence: which method won, and by how much.
	Answer string
	// Support says how sure that is, and what qualifies it.
	Support  []string
	Sections []Section
}

// InspectID is the ID of the section that shows the trial which the query's
// "trial" names.
const InspectID = "inspect"

// Section is one headed part of a report.
type Section struct {
	ID, Title, Note string
	Controls        []Control
	// Wide puts each chart on a row of its own.
	Wide   bool
	Charts []Chart
	Graphs []Graph
	Tables []Table
}

// Table is a titled table. Its ID is unique on the page, and names its
// downloads and its sort order in URLs.
type Table struct {
	ID, Title string
	tabular.Table
}

// Table returns the table with the ID.
func (p Page) Table(id string) (Table, bool) {
	for _, section := range p.Sections {
		for _, table := range section.Tables {
			if table.ID == id {
				return table, true
			}
		}
	}
	return Table{}, false
}

// Option is one value of a control.
type Option struct {
	Value, Label string
}

// Control is a selection that lives in the URL's query, under Key.
type Control struct {
	Key, Label, Value string
	Options           []Option
}

// Choose returns the item that the query selects under key, and its control.
// Without a valid selection it is the one at position fallback.
func Choose[T any](query url.Values, key, label string, items []T, fallback int, describe func(T) Option) (T, Control) {
	control := Control{Key: key, Label: label}
	for _, item := range items {
		control.Options = append(control.Options, describe(item))
	}
	chosen := slices.IndexFunc(control.Options, func(o Option) bool { return o.Value == query.Get(key) })
	if chosen < 0 {
		chosen = fallback
	}
	control.Value = control.Options[chosen].Value
	return items[chosen], control
}
