package tabular

import "slices"

// Column describes one column of a table.
type Column struct {
	// Name heads the column in CSV and stands for it in URLs.
	Name string `json:"name"`
	// Label heads it on a page and in LaTeX.
	Label string `json:"label"`
	// Parameter marks what was set, as against what was measured.
	Parameter bool `json:"parameter,omitempty"`
	// Selects marks a parameter that tells the rows of one trial apart. A link
	// to a row carries it in the query.
	Selects bool `json:"selects,omitempty"`
	// Chance marks a probability, of which it matters whether it is 1 or only near it.
	Chance bool `json:"-"`
}

// Table is rows of cells under columns. Its methods leave it unchanged.
type Table struct {
	Columns []Column
	Rows    [][]Cell
}

// Index returns the position of the named column, or -1.
func (t Table) Index(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// Sorted returns the rows in a stable order of one column, empty cells last.
func (t Table) Sorted(column int, descending bool) Table {
	return t.Select(Selection{Sorted: true, By: column, Descending: descending})
}

// Profile is what the cells of a column have in common, which decides how they are shown.
type Profile struct {
	// Filled means that some cell holds a value, and Numeric that the first to do so holds a number.
	Filled, Numeric bool
	Fractions       bool
}

// Add takes in the column's next cell.
func (p *Profile) Add(cell Cell) {
	if !p.Filled {
		p.Filled, p.Numeric = !cell.IsEmpty(), cell.isNumber
	}
	p.Fractions = p.Fractions || cell.isNumber && !cell.isWhole()
}

// Formatter returns how to show the column's cells. Beside fractions, a whole
// number gets decimals too, so that the column lines up.
func (p Profile) Formatter(column Column) func(Cell) string {
	switch {
	case column.Parameter:
		return Cell.String
	case column.Chance:
		return Cell.asChance
	case p.Fractions:
		return Cell.withDecimals
	}
	return Cell.Rounded
}
