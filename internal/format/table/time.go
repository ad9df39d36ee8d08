package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/araddon/dateparse"
)

// The years whose times fit in 64 bits of Unix nanoseconds.
const firstYear, lastYear = 1678, 2261

const maxTimeBytes = 80

// ErrDayOrMonth is the cause of the error for a date such as 01/02/2024.
var ErrDayOrMonth = errors.New("the day and month could be either way round; write dates as year-month-day")

var (
	unixSeconds = regexp.MustCompile(`^(\d{9,10})(?:[.,](\d{1,9})\d*)?$`)
	// wholeDate keeps dateparse from completing a fragment such as 2020 or 3.5.
	wholeDate = regexp.MustCompile(`^(\d{8}|\d{13,14}|\d{16}|\d{19})$|\d\D+\d+\D+\d|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d`)
	// bareClock is a time of day, which dateparse would take for a date if it could be one.
	bareClock = regexp.MustCompile(`(?i)^\d\d?:\d\d:\d\d([.,]\d+)? ?([ap]m)?$`)
	dayNumber = regexp.MustCompile(`^[345]\d{4}([.,]\d+)?$`)
	// bareHour is as historians write it: 04/07/16 09.
	bareHour = regexp.MustCompile(`^\d+[/.-]\d+[/.-]\d+ \d\d?$`)
	zoned    = regexp.MustCompile(`(?i)^(\d{9,10}([.,]\d+)?|\d{13}|\d{16}|\d{19})$|:\d\d([.,]\d+)?\s*([ap]m\s*)?(z|[+-]\d)|utc|gmt`)
)

// StatesZone reports whether a time that ParseTime reads is a Unix time or has
// a zone.
func StatesZone(text string) bool { return zoned.MatchString(text) }

// ParseTime reads a date with or without a time of day, or a Unix time. A time
// without a zone is in UTC. A date such as 01/02/2024, whose day and month
// could be either way round, is an error.
func ParseTime(text string) (time.Time, error) {
	t, _, order, err := ParseTimeEitherWay(text)
	if order == EitherOrder {
		return time.Time{}, fmt.Errorf("in %.80q %w", text, ErrDayOrMonth)
	}
	return t, err
}

// parseTimeAs reads a respelling of text, and quotes text in errors.
func parseTimeAs(text, spelling string) (time.Time, error) {
	t, ok := parseTime(spelling)
	if !ok && dayNumber.MatchString(text) {
		return time.Time{}, fmt.Errorf("%.60q is not a date and time; if it is a spreadsheet's day number, format the column as dates and save it again", text)
	}
	if !ok || t.Year() < firstYear || t.Year() > lastYear {
		return time.Time{}, fmt.Errorf("%.60q is not a date and time such as 2020-10-17 18:05:21", text)
	}
	// Package time gives a zone name that it does not know the offset zero.
	if zone, offset := t.Zone(); offset == 0 && zone != "" && zone != "UTC" && zone != "GMT" {
		return time.Time{}, fmt.Errorf("the zone in %q is ambiguous; write it as an offset such as -05:00", text)
	}
	return t.UTC(), nil
}

func parseTime(text string) (time.Time, bool) {
	if len(text) > maxTimeBytes {
		return time.Time{}, false
	}
	if t, err := time.Parse(time.DateTime, text); err == nil {
		return t, true
	}
	if t, err := time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil {
		return t, true
	}
	if parts := unixSeconds.FindStringSubmatch(text); parts != nil {
		seconds, _ := strconv.ParseInt(parts[1], 10, 64)
		nanoseconds, _ := strconv.ParseInt((parts[2] + "000000000")[:9], 10, 64)
		return time.Unix(seconds, nanoseconds).UTC(), true
	}
	if !wholeDate.MatchString(text) || bareClock.MatchString(text) {
		return time.Time{}, false
	}
	if bareHour.MatchString(text) {
		text += ":00"
	}
	t, err := dateparse.ParseIn(text, time.UTC)
	return t, err == nil
}
