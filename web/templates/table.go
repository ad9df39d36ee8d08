package templates

import (
	"time"

	"credence/internal/experiment"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

const (
	// In a table with more columns, or with rows to pick, a parameter that never varies stands below it.
	maxColumns = 12
	// A longer text wraps.
	proseLength = 48
	// A longer text wraps on a phone.
	phraseLength = 24
)

type heading struct {
	tabular.Column
	index          int
	numeric        bool
	format         func(tabular.Cell) string
	order, sortURL string
}

// readable spells out a time that downloads keep in RFC 3339.
func readable(text string) string {
	if len(text) == len("2006-01-02T15:04:05Z") {
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return at.Format(time.DateTime + " MST")
		}
	}
	return text
}

// viewTable returns what stands around the rows of a table.
func viewTable(place Place, table report.Table, shown report.Excerpt) (filters []report.Control, headings []heading, constants []string) {
	pageKey, sortKey := table.ID+":page", table.ID+":sort"
	for i, column := range table.Columns {
		series := &shown.Whole.Series[i]
		if !series.Filled {
			continue
		}
		var values []tabular.Cell
		if column.Parameter {
			values = series.Distinct(shown.Whole.Rows)
		}
		if len(values) == 1 && (len(table.Columns) > maxColumns || table.Pick != nil) {
			constants = append(constants, column.Label+": "+table.Labels.Of(column.Name, values[0]).String())
			continue
		}
		order, next := sorting(place.Query.Get(sortKey), column.Name)
		sortURL := place.With(pageKey, "").With(sortKey, next).URL()
		headings = append(headings, heading{column, i, series.Numeric, series.Formatter(column), order, sortURL})
		if len(values) > 1 && len(values) <= report.MaxOptions && len(shown.Whole.Rows) > report.RowsPerPage {
			filters = append(filters, filterOf(place, table, column, values))
		}
	}
	return filters, headings, constants
}

// sorting returns how a column is sorted under the current key, and the key that a click on it sets.
func sorting(current, column string) (order, next string) {
	switch current {
	case column:
		return "ascending", "-" + column
	case "-" + column:
		return "descending", column
	}
	return "", column
}

func filterOf(place Place, table report.Table, column tabular.Column, values []tabular.Cell) report.Control {
	key := table.ID + "." + column.Name
	filter := report.Control{Key: key, Label: column.Label, Value: place.Query.Get(key), Options: menu.Options{{Label: "All"}}}
	for _, value := range values {
		if !value.IsEmpty() {
			filter.Options = append(filter.Options, menu.Option{Value: value.String(), Label: table.Labels.Of(column.Name, value).String()})
		}
	}
	return filter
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
