package table

import (
	"errors"
	"math"
	"time"

	"credence/internal/format/textfile"
)

// MaxSeriesValues limits the numbers that ReadSeries holds in memory.
const MaxSeriesValues = 100_000_000

// Series holds columns of numbers over time, in the file's row order.
type Series struct {
	// Times holds each row's Unix time in nanoseconds.
	Times []int64
	// Values holds a slice for each column asked for. NaN is a missing value.
	Values [][]float64
	// Order is what the dates showed, or else what was assumed.
	Order Order
}

// ReadSeries reads the remaining rows' times and numbers. Whether 1,234 or
// 1.234 has a decimal mark is settled by the table's other numbers; failing
// that, a point is one and a comma is an error. Likewise the other rows
// settle the order of day and month in 01/02/2024, or else the assumed one, if any.
// With the time column -1, all times are 0.
func (t *Reader) ReadSeries(timeColumn int, numberColumns []int, assumed Order) (Series, error) {
	series := Series{Values: make([][]float64, len(numberColumns))}
	var points, commas markUse
	var dates dateOrder
	for t.Next() {
		row := len(series.Times)
		if (row+1)*len(numberColumns) > MaxSeriesValues {
			return Series{}, textfile.Errorf(t.name, t.Line(), "the table has more than the limit of %d numbers", MaxSeriesValues)
		}
		if series.Times = append(series.Times, 0); timeColumn >= 0 {
			when, err := dates.read(t, timeColumn, row)
			if err != nil {
				return Series{}, t.Errorf(t.Line(), timeColumn, "%w", err)
			}
			series.Times[row] = when
		}
		for i, column := range numberColumns {
			cell := t.Row()[column]
			n, ok := parseNumber(cell)
			switch {
			case !ok && !IsMissing(cell) && !IsNone(cell):
				return Series{}, t.Errorf(t.Line(), column, "%.40q is not a number", cell)
			case !ok:
				n = number{value: math.NaN()}
			case n.mark == '.':
				points.add(n, position{i, row}, t, column)
			case n.mark == ',':
				commas.add(n, position{i, row}, t, column)
			}
			series.Values[i] = append(series.Values[i], n.value)
		}
	}
	if err := t.Err(); err != nil {
		return Series{}, err
	}
	if dates.order() == NoOrder && dates.unsettled != nil {
		dates.dayFirst, dates.monthFirst = assumed == DayFirst, assumed == MonthFirst
	}
	if err := dates.settle(series.Times); err != nil {
		return Series{}, err
	}
	series.Order = dates.order()
	switch {
	case commas.decimal && !points.decimal:
		points.readAsThousands(series.Values)
	case points.decimal && !commas.decimal:
		commas.readAsThousands(series.Values)
	case commas.doubt != nil:
		return Series{}, commas.doubt
	case commas.decimal && points.doubt != nil:
		return Series{}, points.doubt
	}
	return series, nil
}

// JoinDate makes a column with the time of day hold the date of another column too, from the current row on.
// It does nothing, and says so, if the current row's time has a date of its own.
func (t *Reader) JoinDate(date, clock int) bool {
	if t.HoldsTime(clock) {
		return false
	}
	t.joined = &[2]int{date, clock}
	t.join()
	return true
}

// HoldsTime reports whether a cell of the current row is a date, with or without a time of day.
func (t *Reader) HoldsTime(column int) bool {
	_, err := t.time(t.Row()[column])
	return err == nil || errors.Is(err, ErrDayOrMonth)
}

func (t *Reader) join() {
	if t.joined == nil {
		return
	}
	date, clock := t.Row()[t.joined[0]], &t.Row()[t.joined[1]]
	if t.workbook != nil {
		// A workbook stores a date in days, and a time of day as a part of one.
		if days, ok := Number(date); ok {
			date = t.workbook.after(days).Format(time.DateOnly)
		}
		if part, ok := Number(*clock); ok && part < 1 {
			*clock = time.UnixMilli(int64(math.Round(part * 864e5))).UTC().Format("15:04:05.000")
		}
	}
	*clock = date + " " + *clock
}

// time also reads a workbook's stored date, to the millisecond that Excel keeps.
func (t *Reader) time(cell string) (time.Time, error) {
	if t.workbook != nil {
		if days, ok := Number(cell); ok && 1 <= days && days <= lastDay {
			return t.workbook.after(days), nil
		}
	}
	return ParseTime(cell)
}

type position struct{ column, row int }

// markUse records how a table uses the point, or the comma, in its numbers.
type markUse struct {
	// decimal is set once the mark has been seen where it cannot be grouping.
	decimal   bool
	ambiguous []position
	// doubt describes the first ambiguous cell.
	doubt error
}

func (m *markUse) add(n number, at position, t *Reader, column int) {
	if !n.ambiguous {
		m.decimal = true
		return
	}
	if m.doubt == nil {
		m.doubt = t.Errorf(t.Line(), column, "in %q the mark could be decimal or could group thousands; "+
			"write numbers with a decimal point and no grouping", t.Row()[column])
	}
	if !m.decimal {
		m.ambiguous = append(m.ambiguous, at)
	}
}

func (m *markUse) readAsThousands(values [][]float64) {
	for _, at := range m.ambiguous {
		values[at.column][at.row] = math.Round(values[at.column][at.row] * 1000)
	}
}
