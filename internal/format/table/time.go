package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

// The years whose times fit in 64 bits of Unix nanoseconds.
const firstYear, lastYear = 1678, 2261

const maxTimeBytes = 80

// ErrDayOrMonth is the cause of the error for a date such as 01/02/2024.
var ErrDayOrMonth = errors.New("the day and month could be either way round; write dates as year-month-day")

var (
	// wholeDate keeps dateparse from completing a fragment such as 2020 or 3.5.
	wholeDate = regexp.MustCompile(`^(\d{8}|\d{14})$|\d\D+\d+\D+\d|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d`)
	// bareClock is a time of day, which dateparse would take for a date if it could be one.
	bareClock = regexp.MustCompile(`(?i)^\d\d?:\d\d:\d\d([.,]\d+)? ?([ap]m)?$`)
	dayNumber = regexp.MustCompile(`^[345]\d{4}([.,]\d+)?$`)
	// Kibana writes an @ before the time of day, and QRadar and Sentinel a comma.
	beforeHour = regexp.MustCompile(`(\d)(?: @|,| at) +(\d\d?:)`)
	// bareHour is as historians write it: 04/07/16 09.
	bareHour = regexp.MustCompile(`^\d+[/.-]\d+[/.-]\d+ \d\d?$`)
	zoned    = regexp.MustCompile(`(?i):\d\d([.,]\d+)?\s*([ap]m\s*)?(z|[+-]\d)|utc|gmt`)
)

// StatesZone reports whether a time that ParseTime reads is a Unix time or has
// a zone.
func StatesZone(text string) bool {
	_, isUnix := unixTime(text)
	return isUnix || zoned.MatchString(text)
}

// unixTime reads seconds with any fraction, or by their length milli-, micro- or nanoseconds.
func unixTime(text string) (_ time.Time, ok bool) {
	digits := CountDigits(text)
	fraction, rest := CutFraction(text[digits:])
	if digits < 9 || rest != "" {
		return time.Time{}, false
	}
	whole, err := strconv.ParseInt(text[:digits], 10, 64)
	switch {
	case digits <= 10:
		return time.Unix(whole, int64(fraction)).UTC(), true
	case len(text) == 13:
		return time.UnixMilli(whole).UTC(), digits == 13
	case len(text) == 16:
		return time.UnixMicro(whole).UTC(), digits == 16
	}
	return time.Unix(0, whole).UTC(), len(text) == 19 && digits == 19 && err == nil
}

// JoinClock leaves only a plain space between the parts of a date and time.
func JoinClock(text string) string {
	if text = strings.Join(strings.Fields(text), " "); !strings.ContainsAny(text, "@,t") {
		return text
	}
	return beforeHour.ReplaceAllString(text, "$1 $2")
}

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
	if t, ok := unixTime(text); ok {
		return t, true
	}
	if t, err := time.Parse(time.DateTime, text); err == nil {
		return t, true
	}
	if t, err := time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil {
		return t, true
	}
	if !wholeDate.MatchString(text) || bareClock.MatchString(text) {
		return time.Time{}, false
	}
	if bareHour.MatchString(text) {
		text += ":00"
	}
	text = JoinClock(text)
	t, err := dateparse.ParseIn(text, time.UTC)
	if err != nil {
		t, err = time.Parse("01/02/2006 3:04:05 PM -07:00", text) // as .NET writes a time with its offset
	}
	return t, err == nil
}
