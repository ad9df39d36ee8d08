package report

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"credence/internal/menu"
	"credence/internal/refusal"
	"credence/internal/tabular"
)

// Table is a titled table. Its ID is unique on the page, and names its
// downloads and its sort order in URLs.
type Table struct {
	ID, Title string
	tabular.Table
	Labels ValueLabels
	// Stacks shows each row as a paragraph on a phone.
	Stacks bool
	// Pick, if set, says what a click on a row selects.
	Pick func(row []tabular.Cell) Pick
	// Button, if set, ends each row with a link that changes the page in place.
	Button func(row []tabular.Cell) (label, url string)
}

// Table returns the table with the ID.
func (p Page) Table(id string) (Table, error) {
	for _, section := range p.Sections {
		for _, table := range section.Tables {
			if table.ID == id {
				return table, nil
			}
		}
	}
	return Table{}, refusal.ErrNotFound
}

// ValueLabels holds, by column, what pages call the values that CSV and URLs hold.
type ValueLabels map[string]menu.Options

// Of returns a cell as it is shown.
func (l ValueLabels) Of(column string, cell tabular.Cell) tabular.Cell {
	if at := slices.IndexFunc(l[column], func(o menu.Option) bool { return tabular.Text(o.Value) == cell }); at >= 0 {
		return tabular.Text(l[column][at].Label)
	}
	return cell
}

// Label gives the labels to each of the page's tables that has none.
func (p Page) Label(labels ValueLabels) {
	for _, section := range p.Sections {
		for i, table := range section.Tables {
			if table.Labels == nil {
				section.Tables[i].Labels = labels
			}
		}
	}
}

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

// Export is a table that can be downloaded. Its rows are made as they are written.
type Export struct {
	ID, Title string
	tabular.Stream
	Labels ValueLabels
}

// Export returns the table for download.
func (t Table) Export() Export {
	return Export{ID: t.ID, Title: t.Title, Stream: t.Stream(), Labels: t.Labels}
}

// Export returns the export or the table with the ID.
func (p Page) Export(id string) (Export, error) {
	if at := slices.IndexFunc(p.Exports, func(e Export) bool { return e.ID == id }); at >= 0 {
		return p.Exports[at], nil
	}
	table, err := p.Table(id)
	return table.Export(), err
}

// WriteLaTeX writes the table as it is shown.
func (e Export) WriteLaTeX(ctx context.Context, w io.Writer) error {
	return e.Stream.WriteLaTeX(ctx, w, e.Title, e.Labels.Of)
}
