package testbedfile

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"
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
	// Signals names a baseline's. With them, a table may have a row for each reading, and they are its columns.
	Signals []string
	// Say is told of what is left out, at each tenfold rise, as a table may never end.
	Say func(note string)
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
	file, shape := source{name: name, options: Options{AnyTraffic: f.Signals != nil}}, &tableShape{}
	if err := shape.readHeader(file, rows); err != nil {
		return nil, err
	}
	leftOut := &runningOmissions{say: func(note string) { f.Say(file.about(note)[0]) }}
	names, sorted := lists.Map(shape.columns, func(c *column) string { return c.Name }), timeOrder{pass: f.Row, leave: leftOut.Add}
	valuesOf := func(rows *table.Reader) ([]float64, error) {
		return lists.Map(shape.columns, func(c *column) float64 { return c.valueOf(rows.Row()[c.index], leftOut) }), nil
	}
	var long *longFollower
	if shape.long != nil {
		long = shape.long.follow(f.Signals, f.Row, leftOut)
		names, valuesOf, sorted.pass = f.Signals, long.valuesOf, long.add
	}
	if err := f.Columns(names); err != nil {
		return nil, err
	}
	for _, note := range shape.notes {
		leftOut.say(note)
	}
	var waiting []undatedRow
	timeless, timed := error(nil), false
	order := dateOrders[f.Dates]
	for more := true; more && err == nil; more = nextSound(rows, leftOut) {
		monthFirst, dayFirst, shown, fault := table.ParseTimeEitherWay(rows.Row()[shape.time])
		if timed = timed || fault == nil; fault != nil {
			timeless = cmp.Or(timeless, rows.Errorf(rows.Line(), shape.time, "%w", fault))
			leftOut.Add(omission.Omission{What: "row", Count: 1, Why: "the time cannot be read"})
			continue
		}
		values, fault := valuesOf(rows)
		if fault != nil {
			return file.about(leftOut.unsaid()...), fault
		} else if values == nil && long != nil {
			continue
		}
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
			if err == nil {
				err = sorted.add(at, row.values)
			}
		}
		if waiting = waiting[:0]; err != nil {
			break
		}
	}
	switch {
	case len(waiting) > 0:
		err = rows.Errorf(0, shape.time, "%w", table.ErrDayOrMonth)
	case !timed:
		err = timeless
	case err == nil:
		if err = sorted.flush(); err == nil && long != nil {
			err = long.finish()
		}
	}
	return file.about(leftOut.unsaid()...), cmp.Or(err, rows.Err())
}

// nextSound passes over the rows that are damaged, as one must not end a watch.
func nextSound(rows *table.Reader, leftOut *runningOmissions) bool {
	for !rows.Next() {
		if !rows.Resume() {
			return false
		}
		leftOut.Add(omission.Omission{What: "row", Count: 1, Why: "it does not fit the header"})
	}
	return true
}

// valueOf counts the words in a column that has had readings.
func (c *column) valueOf(cell string, leftOut *runningOmissions) float64 {
	if number, ok := table.Number(cell); ok {
		c.numbers++
		return number
	}
	if truth, ok := truthValues[strings.ToLower(cell)]; ok {
		c.truths++
		return truth
	}
	if c.numbers+c.truths > 0 && !table.IsMissing(cell) && !table.IsNone(cell) {
		leftOut.Add(c.wordCells(1))
	}
	return math.NaN()
}

// runningOmissions says each at the counts 1, 10, 100 and so on.
type runningOmissions struct {
	all omission.List
	say func(note string)
}

func (r *runningOmissions) Add(o omission.Omission) {
	r.all.Add(o)
	for _, like := range r.all {
		if like.Why == o.Why && like.Where == o.Where && isSaid(like) {
			r.say(like.String())
		}
	}
}

func isSaid(o omission.Omission) bool { return strings.TrimRight(strconv.Itoa(o.Count), "0") == "1" }

// unsaid returns the final counts that are news.
func (r *runningOmissions) unsaid() []string { return slices.DeleteFunc(r.all, isSaid).Notes() }
