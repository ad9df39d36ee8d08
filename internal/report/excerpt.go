package report

import (
	"net/url"
	"strconv"
	"strings"

	"credence/internal/tabular"
)

// RowsPerPage is how many rows of a table a page shows.
const RowsPerPage = 25

// Excerpt is the page of a table that a query selects.
type Excerpt struct {
	// Whole decides how each column is shown, and what it can be filtered by.
	Whole tabular.Frame
	Rows  [][]tabular.Cell
	// Count rows pass the filters, and First of them come before Rows.
	First, Count int
}

// SelectionOf reads what a query selects of a table: ID.COLUMN=VALUE filters,
// and ID:sort=COLUMN sorts, downwards with a leading minus.
func SelectionOf(query url.Values, id string, columns []tabular.Column) (selection tabular.Selection) {
	by, descending := strings.CutPrefix(query.Get(id+":sort"), "-")
	for i, column := range columns {
		if value := query.Get(id + "." + column.Name); value != "" {
			selection.Filters = append(selection.Filters, tabular.Filter{Column: i, Value: value})
		}
		if column.Name == by {
			selection.Sorted, selection.Descending, selection.By = true, descending, i
		}
	}
	return selection
}

// FirstRow returns how many of count rows come before the page that ID:page=NUMBER selects.
func FirstRow(query url.Values, id string, count int) int {
	page, _ := strconv.Atoi(query.Get(id + ":page"))
	return (max(1, min(page, (count+RowsPerPage-1)/RowsPerPage)) - 1) * RowsPerPage
}

// Excerpt returns the page that the query selects.
func (t Table) Excerpt(query url.Values) Excerpt {
	rows := t.Select(SelectionOf(query, t.ID, t.Columns)).Rows
	first := FirstRow(query, t.ID, len(rows))
	return Excerpt{Whole: t.Frame(), Rows: rows[first:min(first+RowsPerPage, len(rows))], First: first, Count: len(rows)}
}
