package alertlog

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"credence/internal/format/table"
)

// numberStamp reads seconds, or by their size Unix milli-, micro- or nanoseconds.
// It takes a lone point or comma for the decimal mark.
func numberStamp(text string) (stamp, error) {
	digits := table.CountDigits(text)
	fraction, rest := table.CutFraction(text[digits:])
	if digits == 0 || rest != "" {
		return unusualNumberStamp(text)
	}
	when := stamp{isNumber: true}
	switch whole, err := strconv.ParseInt(text[:digits], 10, 64); {
	case err != nil:
		return when, fmt.Errorf("%.40q is too large for a time", text)
	case whole < 1e11:
		when.wall = time.Unix(whole, int64(fraction))
	case whole < 1e13:
		when.wall = time.UnixMilli(whole).Add(fraction / 1e3)
	case whole < 1e14:
		return stamp{}, nil // A date, as in 20240304125012.
	case whole < 1e17:
		when.wall = time.UnixMicro(whole).Add(fraction / 1e6)
	default:
		when.wall = time.Unix(0, whole)
	}
	when.wall = when.wall.UTC()
	return when, when.checkYear()
}

// unusualNumberStamp reads a number with a sign, grouped digits or an exponent.
func unusualNumberStamp(text string) (stamp, error) {
	value, ok := table.Number(text)
	mantissa, _, scientific := strings.Cut(strings.ToLower(text), "e")
	when := stamp{isNumber: ok}
	switch {
	case !ok:
		return when, nil
	case scientific && value >= 1e9 && len(mantissa) < len("1.234567890"):
		return when, fmt.Errorf("%.40q has lost its last digits, as in a spreadsheet; export the times in full", text)
	case value < -1e9:
		return when, fmt.Errorf("%.40q is too small for a time", text)
	case value < 0:
		when.wall = time.Unix(0, int64(math.Round(value*1e9))).UTC()
		return when, nil
	}
	return numberStamp(strconv.FormatFloat(math.Abs(value), 'f', -1, 64))
}

// numberUse records how a table writes times that are numbers.
type numberUse struct {
	// decimal is the decimal mark, once a time has shown it.
	decimal byte
	// guessed is the first time whose point was taken for a decimal mark, though it could group thousands.
	guessed string
	// The counts are of all times, of those near 1970, and of those that could count a spreadsheet's days.
	all, small, days int
	// zeros counts the alerts at time 0, and dated is set by one of this century.
	zeros int
	dated bool
}

// weigh settles a time such as 30,685 by the earlier ones. Its error ends the reading.
func (u *numberUse) weigh(text string, when *stamp) error {
	decimal, open := table.DecimalMark(text)
	switch {
	case open && u.decimal != 0 && u.decimal != decimal:
		when.wall = time.Unix(when.wall.UnixMilli(), 0).UTC()
	case open && u.decimal == 0 && decimal == ',':
		return errGrouping(text)
	case open && u.decimal == 0 && u.guessed == "":
		u.guessed = text
	case !open && decimal == ',' && u.guessed != "":
		return errGrouping(u.guessed)
	case !open && decimal != 0:
		u.decimal = decimal
	}
	// Excel counts 36526 for the first day of 2000.
	const earliestUnixTime, firstDay, lastDay = 100_000_000, 36526, 55000
	seconds := when.wall.Unix()
	if u.all++; seconds < earliestUnixTime {
		u.small++
	}
	if firstDay <= seconds && seconds < lastDay {
		u.days++
	}
	return nil
}

var errZeroTime = errors.New("its time is 0, the start of 1970, among real dates")

// holdsZeros reports whether all alerts so far are at time 0, and wait for one that shows whether the log counts from there.
func (r *Reader) holdsZeros() bool {
	const most = 1000
	return r.err == nil && r.numbers.zeros == r.tally.alerts && r.numbers.zeros < most
}

// weighZero leaves out a time of 0 among real dates, where it stands for none.
func (r *Reader) weighZero(when *stamp) error {
	switch u, seconds := &r.numbers, when.wall.Unix(); {
	case seconds == 0 && u.dated:
		return errZeroTime
	case seconds == 0:
		u.zeros++
	case seconds >= 1e9 && !u.dated:
		if u.dated = true; r.holdsZeros() {
			for _, held := range r.queue {
				r.skip(held.when.line, errZeroTime)
			}
			r.queue, u.all, u.small = r.queue[:0], 0, 0
		}
	}
	return nil
}

func errGrouping(text string) error {
	return fmt.Errorf("in %q the mark could be decimal or could group thousands; write times with a decimal point and no grouping", text)
}

func (u *numberUse) notes() []string {
	const fromZero = "The times are small numbers, and are read as seconds from the start of 1970."
	switch {
	case u.small == 0:
		return nil
	case 2*u.small < u.all:
		return []string{fmt.Sprintf("Some times are small numbers (%d of %d), and are read as seconds from the start of 1970.", u.small, u.all)}
	case u.days == u.all && u.decimal != 0:
		return []string{fromZero + " They look like a spreadsheet's count of days: if they are, format the column as dates and save it again."}
	}
	return []string{fromZero}
}
