package testbedfile

import (
	"cmp"
	"context"
	"io"
	"math"
	"strings"

	"credence/internal/format/table"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// maxUndated bounds the rows that wait for a date which settles day and month.
const maxUndated = 100_000

// TableFollower takes a growing table, a row at a time.
type TableFollower struct {
	// Dates is as in Options.
	Dates testbed.DateOrder
	// Columns gets the names of all but the time, before any row.
	Columns func(names []string) error
	// Row gets a value for each, which is NaN if missing. It may not keep them.
	Row func(at int64, values []float64) error
}

type undatedRow struct {
	monthFirst, dayFirst int64
	values               []float64
}

// Follow reads a table in time order until it ends. What cannot be read is left out, and told in the notes.
func (f TableFollower) Follow(ctx context.Context, name string, r io.Reader) (notes []string, _ error) {
	rows, err := table.Open(ctx, name, r)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if !rows.Next() {
		return nil, cmp.Or(rows.Err(), rows.NoRows())
	}
	file, shape := source{name: name}, &tableShape{}
	if err := shape.readHeader(file, rows); err != nil {
		return nil, err
	}
	if err := f.Columns(lists.Map(shape.columns, func(c *column) string { return c.Name })); err != nil {
		return nil, err
	}
	var leftOut omission.List
	var waiting []undatedRow
	order, latest := dateOrders[f.Dates], int64(math.MinInt64)
	for more := true; more && err == nil; more = nextSound(rows, &leftOut) {
		monthFirst, dayFirst, shown, fault := table.ParseTimeEitherWay(rows.Row()[shape.time])
		if fault != nil {
			leftOut.Add(omission.Omission{What: "row", Count: 1, Why: "the time cannot be read"})
			continue
		}
		values := lists.Map(shape.columns, func(c *column) float64 { return valueOf(rows.Row()[c.index]) })
		waiting = append(waiting, undatedRow{monthFirst.UnixNano(), dayFirst.UnixNano(), values})
		if shown == table.DayFirst || shown == table.MonthFirst {
			order = shown
		}
		if order == table.NoOrder && (shown == table.EitherOrder || len(waiting) > 1) {
			if len(waiting) == maxUndated {
				break
			}
			continue
		}
		for _, row := range waiting {
			at := row.monthFirst
			if order == table.DayFirst {
				at = row.dayFirst
			}
			if at < latest {
				leftOut.Add(omission.Omission{What: "row", Count: 1, Why: "earlier than one before it"})
			} else if latest = at; err == nil {
				err = f.Row(at, row.values)
			}
		}
		if waiting = waiting[:0]; err != nil {
			break
		}
	}
	if len(waiting) > 0 {
		err = rows.Errorf(0, shape.time, "%w", table.ErrDayOrMonth)
	}
	return file.about(leftOut.Notes()...), cmp.Or(err, rows.Err())
}

// nextSound passes over the rows that are damaged, as one must not end a watch.
func nextSound(rows *table.Reader, leftOut *omission.List) bool {
	for !rows.Next() {
		if !rows.Resume() {
			return false
		}
		leftOut.Add(omission.Omission{What: "row", Count: 1, Why: "it does not fit the header"})
	}
	return true
}

func valueOf(cell string) float64 {
	if number, ok := table.Number(cell); ok {
		return number
	}
	if truth, ok := truthValues[strings.ToLower(cell)]; ok {
		return truth
	}
	return math.NaN()
}
