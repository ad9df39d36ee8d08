package table

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

var yearLast = regexp.MustCompile(`^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4}|\d{2})(?:,?( .*))?$`)

// yearLastDate is a date such as 01/02/2024.
type yearLastDate struct {
	first, second int
	// dotted is set for 01.02.2024, which by custom has its day first.
	dotted bool
	// rest is the year and the time of day.
	rest string
}

func splitDate(text string) (yearLastDate, bool) {
	// This spares most cells the pattern: they start with a year or a Unix time.
	if len(text) < 3 || text[1] >= '0' && text[2] >= '0' {
		return yearLastDate{}, false
	}
	parts := yearLast.FindStringSubmatch(text)
	if parts == nil {
		return yearLastDate{}, false
	}
	first, _ := strconv.Atoi(parts[1])
	second, _ := strconv.Atoi(parts[3])
	return yearLastDate{first, second, parts[2] == ".", parts[4] + parts[5]}, true
}

// asMonthFirst and asDayFirst spell the two readings with the month first, as dateparse assumes.
func (d yearLastDate) asMonthFirst() string {
	return fmt.Sprintf("%02d/%02d/%s", d.first, d.second, d.rest)
}
func (d yearLastDate) asDayFirst() string {
	return fmt.Sprintf("%02d/%02d/%s", d.second, d.first, d.rest)
}

// Order is what a date shows of the order of its day and month.
type Order uint8

// NoOrder is that of a date which reads the same either way, as 2024-01-02 and
// 01/01/2024 do. 01/02/2024 has EitherOrder.
const (
	NoOrder Order = iota
	DayFirst
	MonthFirst
	EitherOrder
)

// ParseTimeEitherWay is ParseTime for a caller that settles the order of day
// and month itself. The two times differ only with EitherOrder.
func ParseTimeEitherWay(text string) (monthFirst, dayFirst time.Time, order Order, err error) {
	spelling := text
	switch date, ok := splitDate(text); {
	case !ok:
	case date.first == date.second:
		spelling = date.asMonthFirst()
	case date.second > 12:
		spelling, order = date.asMonthFirst(), MonthFirst
	case date.first > 12 || date.dotted:
		spelling, order = date.asDayFirst(), DayFirst
	default:
		if monthFirst, err = parseTimeAs(text, date.asMonthFirst()); err == nil {
			dayFirst, err = parseTimeAs(text, date.asDayFirst())
		}
		return monthFirst, dayFirst, EitherOrder, err
	}
	monthFirst, err = parseTimeAs(text, spelling)
	return monthFirst, monthFirst, order, err
}

// dateOrder records in which order a column writes days and months.
type dateOrder struct {
	// Each is set once a date has been seen that allows no other order.
	dayFirst, monthFirst bool
	// open holds the rows that were read day first, with their other reading.
	open []rowTime
	// doubt describes the first of them, as does unsettled unless all are dotted.
	doubt, unsettled error
	hour             hourMemo
}

type rowTime struct {
	row  int
	time int64
}

// dated is a Unix time in nanoseconds. An open one was read day first, and has another reading.
type dated struct {
	time, other int64
	open        bool
}

func (d dated) add(by time.Duration) dated {
	return dated{d.time + int64(by), d.other + int64(by), d.open}
}

// read returns the time in a column of the current row, which is the given row
// of the series.
func (o *dateOrder) read(t *Reader, column, row int) (int64, error) {
	when, err := o.hour.read(t.Row()[column], func() (dated, error) { return o.parse(t, column) })
	if when.open {
		o.open = append(o.open, rowTime{row, when.other})
	}
	return when.time, err
}

func (o *dateOrder) parse(t *Reader, column int) (dated, error) {
	cell := t.Row()[column]
	date, ok := splitDate(cell)
	if !ok || date.first == date.second || max(date.first, date.second) > 12 {
		o.dayFirst, o.monthFirst = o.dayFirst || date.first > 12, o.monthFirst || date.second > 12
		when, err := t.time(cell)
		return dated{time: when.UnixNano(), other: when.UnixNano()}, err
	}
	other, err := parseTimeAs(cell, date.asMonthFirst())
	if err != nil {
		return dated{}, err
	}
	if o.doubt == nil {
		o.doubt = t.Errorf(t.Line(), column, "in %q %w", cell, ErrDayOrMonth)
	}
	if !date.dotted {
		o.unsettled = o.doubt
	}
	when, err := parseTimeAs(cell, date.asDayFirst())
	return dated{when.UnixNano(), other.UnixNano(), true}, err
}

func (o *dateOrder) order() Order {
	switch {
	case o.dayFirst:
		return DayFirst
	case o.monthFirst:
		return MonthFirst
	}
	return NoOrder
}

// settle gives the open rows the order that the others show.
func (o *dateOrder) settle(times []int64) error {
	switch {
	case o.dayFirst && o.monthFirst:
		return o.doubt
	case o.monthFirst:
		for _, other := range o.open {
			times[other.row] = other.time
		}
	case !o.dayFirst:
		return o.unsettled
	}
	return nil
}
