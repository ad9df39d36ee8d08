package templates

import (
	"slices"
	"strconv"

	"credence/internal/experiment"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

const (
	rowsPerPage = 25
	// A parameter with more values than this gets no filter.
	maxFilterOptions = 200
	// In a table with more columns, a parameter that never varies stands below it.
	maxColumns = 12
	// A longer text wraps.
	proseLength = 48
)

// tableView is one page of an arranged table.
type tableView struct {
	filters             []report.Control
	headings            []heading
	rows                [][]tabular.Cell
	constants           []string
	first, count        int
	previous, following string
}

type heading struct {
	tabular.Column
	index          int
	numeric        bool
	format         func(tabular.Cell) string
	order, sortURL string
}

func viewTable(place Place, table report.Table) tableView {
	arranged := table.Select(report.SelectionOf(place.Query, table.ID, table.Columns))
	pageKey, sortKey := table.ID+":page", table.ID+":sort"
	page, _ := strconv.Atoi(place.Query.Get(pageKey))
	pages := (len(arranged.Rows) + rowsPerPage - 1) / rowsPerPage
	page = max(1, min(page, pages))
	view := tableView{first: (page - 1) * rowsPerPage, count: len(arranged.Rows)}
	view.rows = arranged.Rows[view.first:min(view.first+rowsPerPage, view.count)]
	if page > 1 {
		view.previous = place.With(pageKey, strconv.Itoa(page-1)).URL()
	}
	if page < pages {
		view.following = place.With(pageKey, strconv.Itoa(page+1)).URL()
	}
	for i, column := range table.Columns {
		var profile tabular.Profile
		for _, row := range table.Rows {
			profile.Add(row[i])
		}
		if !profile.Filled {
			continue
		}
		if first := table.Rows[0][i]; column.Parameter && len(table.Columns) > maxColumns &&
			!slices.ContainsFunc(table.Rows, func(row []tabular.Cell) bool { return row[i] != first }) {
			view.constants = append(view.constants, column.Label+": "+table.Labels.Of(column.Name, first).String())
			continue
		}
		h, next := heading{Column: column, index: i, numeric: profile.Numeric, format: profile.Formatter(column)}, column.Name
		switch place.Query.Get(sortKey) {
		case column.Name:
			h.order, next = "ascending", "-"+column.Name
		case "-" + column.Name:
			h.order = "descending"
		}
		h.sortURL = place.With(pageKey, "").With(sortKey, next).URL()
		view.headings = append(view.headings, h)
		if column.Parameter && len(table.Rows) > rowsPerPage {
			view.filters = append(view.filters, filterOf(place, table, i)...)
		}
	}
	return view
}

func filterOf(place Place, table report.Table, column int) []report.Control {
	values := table.Distinct(column)
	if len(values) < 2 || len(values) > maxFilterOptions {
		return nil
	}
	key := table.ID + "." + table.Columns[column].Name
	filter := report.Control{Key: key, Label: table.Columns[column].Label, Value: place.Query.Get(key), Options: menu.Options{{Label: "All"}}}
	for _, value := range values {
		if !value.IsEmpty() {
			filter.Options = append(filter.Options, menu.Option{Value: value.String(), Label: table.Labels.Of(table.Columns[column].Name, value).String()})
		}
	}
	return []report.Control{filter}
}

func pickOf(table report.Table, row []tabular.Cell) report.Pick {
	if table.Pick == nil {
		return report.Pick{}
	}
	return table.Pick(row)
}

// inspectURL leads from a row of the trials table to its picture, and is empty
// for a trial that failed. The row's parameters go along for the controls that
// bear their names.
func inspectURL(place Place, table report.Table, row []tabular.Cell) string {
	if failure := table.Index(experiment.ErrorColumn); failure < 0 || !row[failure].IsEmpty() {
		return ""
	}
	for i, column := range table.Columns {
		if column.Name == experiment.TrialColumn || column.Selects {
			place = place.With(column.Name, row[i].String())
		}
	}
	return place.URL() + "#" + report.InspectID
}
