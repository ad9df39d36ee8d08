package alertlog

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"credence/internal/ingest/table"
)

// stamp is a time as a log states it.
type stamp struct {
	// wall is the clock's reading as if in UTC, and in the leap year 0 if the
	// year is lacking. What lacks a year lacks a zone too.
	wall                 time.Time
	lacksYear, lacksZone bool
	// keepsOffset marks Snort, which looks up its offset from UTC only as it starts.
	keepsOffset bool
	order       table.Order
	// toDayFirst is added to wall if the day proves to come first.
	toDayFirst time.Duration
	line       int
}

func errYear(year int) error {
	return fmt.Errorf("the year %d is not between %d and %d", year, firstYear, lastYear)
}

func (s *stamp) checkYear() error {
	if year := s.wall.Year(); !s.lacksYear && (year < firstYear || year > lastYear) {
		return errYear(year)
	}
	return nil
}

// complete takes the year and the zone from a second time of the same alert,
// such as its wrapper's, if that states both and some zone makes the two agree.
func (s *stamp) complete(other *stamp) {
	if other == nil || other.lacksZone || other.order == table.EitherOrder || !s.lacksZone {
		return
	}
	for year := other.wall.Year() - 1; year <= other.wall.Year()+1; year++ {
		wall := s.wall
		if s.lacksYear {
			wall = wall.AddDate(year, 0, 0)
		}
		gap := wall.Sub(other.wall)
		if offset := gap.Round(offsetStep); minOffset <= offset && offset <= maxOffset && (gap-offset).Abs() <= maxLag {
			*s = stamp{wall: wall.Add(-offset)}
			return
		}
	}
}

// readStamp reads a number of seconds, or a date and time in any usual spelling.
func (r *Reader) readStamp(text string) (stamp, error) {
	if strings.IndexByte(text, ':') < 0 {
		if when, isNumber, err := numberStamp(text); isNumber {
			const earliestUnixTime = 100_000_000
			r.tally.fromZero = r.tally.fromZero || err == nil && when.wall.Unix() < earliestUnixTime
			return when, err
		}
	}
	// Spellings are slow to try, so each hour is tried once.
	before, after, within := cutMinutes(text)
	r.scratch = append(append(append(r.scratch[:0], before...), ":00:00"...), after...)
	if len(before) == len(text) {
		r.scratch = r.scratch[:len(text)]
	}
	when, known := r.hours[string(r.scratch)]
	if !known {
		var err error
		if when, err = dateStamp(string(r.scratch)); err != nil {
			return when, fmt.Errorf("%.60q is not a time such as 2024-03-04 12:50:12, or a number of seconds", text)
		}
		if err = when.checkYear(); err != nil {
			return when, err
		}
		r.hours.put(string(r.scratch), when)
	}
	when.wall = when.wall.Add(within)
	return when, nil
}

// cutMinutes cuts the minutes and any seconds out of a time, as :50:12.25 or :50.
func cutMinutes(text string) (before, after string, within time.Duration) {
	sixtieths := func(text string) (time.Duration, bool) {
		if len(text) < 3 || text[0] != ':' || text[1] < '0' || text[1] > '5' || !isDigit(text[2]) {
			return 0, false
		}
		return time.Duration(text[1]-'0')*10 + time.Duration(text[2]-'0'), true
	}
	start := max(strings.IndexByte(text, ':'), 0)
	minutes, ok := sixtieths(text[start:])
	if !ok {
		return text, "", 0
	}
	within, after = minutes*time.Minute, text[start+3:]
	if seconds, ok := sixtieths(after); ok {
		within, after = within+seconds*time.Second, after[3:]
		if strings.HasPrefix(after, ":") {
			// The first colon came before the hour, as in 04/Mar/2024:12:50:12.
			return text, "", 0
		}
		var fraction time.Duration
		fraction, after = cutFraction(after)
		within += fraction
	}
	return text[:start], after, within
}

// cutFraction reads the .25 or ,25 of a second with which text may start.
func cutFraction(text string) (fraction time.Duration, rest string) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	end := 1
	for unit := time.Second / 10; end < len(text) && isDigit(text[end]); end, unit = end+1, unit/10 {
		fraction += time.Duration(text[end]-'0') * unit
	}
	return fraction, text[end:]
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func countDigits(text string) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// numberStamp reads seconds, or by their size Unix milli-, micro- or nanoseconds.
func numberStamp(text string) (when stamp, isNumber bool, err error) {
	digits := countDigits(text)
	fraction, rest := cutFraction(text[digits:])
	if digits == 0 || rest != "" {
		return unusualNumberStamp(text)
	}
	if digits <= 3 && text[0] != '0' && len(text) == digits+4 && text[digits] == ',' {
		return when, true, fmt.Errorf("in %q the comma could be decimal or could group thousands; write a decimal point and no grouping", text)
	}
	whole, err := strconv.ParseInt(text[:digits], 10, 64)
	switch {
	case err != nil:
		return when, true, fmt.Errorf("%.40q is too large for a time", text)
	case whole < 1e11:
		when.wall = time.Unix(whole, int64(fraction))
	case whole < 1e13:
		when.wall = time.UnixMilli(whole).Add(fraction / 1e3)
	case whole < 1e14:
		return when, false, nil // As in 20240304125012.
	case whole < 1e17:
		when.wall = time.UnixMicro(whole).Add(fraction / 1e6)
	default:
		when.wall = time.Unix(0, whole)
	}
	when.wall = when.wall.UTC()
	return when, true, when.checkYear()
}

// unusualNumberStamp reads a number with a sign, grouped digits or an exponent.
func unusualNumberStamp(text string) (when stamp, isNumber bool, err error) {
	value, ok := table.Number(text)
	mantissa, _, scientific := strings.Cut(strings.ToLower(text), "e")
	const unixDigits = len("1.234567890")
	switch {
	case !ok:
		return when, false, nil
	case scientific && value >= 1e9 && len(mantissa) < unixDigits:
		return when, true, fmt.Errorf("%.40q has lost its last digits, as in a spreadsheet; export the times in full", text)
	case value < -1e9:
		return when, true, fmt.Errorf("%.40q is too small for a time", text)
	case value < 0:
		return stamp{wall: time.Unix(0, int64(math.Round(value*1e9))).UTC()}, true, nil
	}
	return numberStamp(strconv.FormatFloat(math.Abs(value), 'f', -1, 64))
}

var (
	// Kibana writes an @ before the time of day, and QRadar and Sentinel a comma.
	beforeHour = regexp.MustCompile(`(\d)(?: @|,| at) +(\d\d?:)`)
	// An abbreviation such as CST stands for several zones, and so states none.
	zoneAbbreviation = regexp.MustCompile(`(:\d\d(?: ?[AaPp][Mm])?) \(?[A-Z]{1,4}T\)?( \d{4})?$`)
)

func dateStamp(text string) (stamp, error) {
	text = beforeHour.ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1 $2")
	if wall, err := time.Parse("Jan 2 15:04:05", text); err == nil {
		return stamp{wall: wall, lacksYear: true, lacksZone: true}, nil
	}
	if !table.StatesZone(text) {
		text = zoneAbbreviation.ReplaceAllString(text, "$1$2")
	}
	wall, dayFirst, order, err := table.ParseTimeEitherWay(text)
	return stamp{wall: wall, lacksZone: !table.StatesZone(text), order: order, toDayFirst: dayFirst.Sub(wall)}, err
}
