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
	yearLast    = regexp.MustCompile(`^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4}|\d{2})(?:,?( .*))?$`)
	// wholeDate keeps dateparse from completing a fragment such as 2020 or 3.5.
	wholeDate = regexp.MustCompile(`^(\d{8}|\d{13,14}|\d{16}|\d{19})$|\d\D+\d+\D+\d|[A-Za-z]{3}.*\d{4}|\d-[A-Za-z]{3}-\d`)
)

// ParseTime reads a date with or without a time of day, or a Unix time. A time
// without a zone is in UTC. A date such as 01/02/2024, whose day and month
// could be either way round, is an error.
func ParseTime(text string) (time.Time, error) {
	t, err := parseTime(text)
	if err != nil {
		return time.Time{}, err
	}
	if t.Year() < firstYear || t.Year() > lastYear {
		return time.Time{}, notATime(text)
	}
	// Package time gives a zone name that it does not know the offset zero.
	if zone, offset := t.Zone(); offset == 0 && zone != "" && zone != "UTC" && zone != "GMT" {
		return time.Time{}, fmt.Errorf("the zone in %q is ambiguous; write it as an offset such as -05:00", text)
	}
	return t.UTC(), nil
}

func parseTime(text string) (time.Time, error) {
	if len(text) > maxTimeBytes {
		return time.Time{}, notATime(text)
	}
	if t, err := time.Parse(time.DateTime, text); err == nil {
		return t, nil
	}
	if t, err := time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil {
		return t, nil
	}
	if parts := unixSeconds.FindStringSubmatch(text); parts != nil {
		seconds, _ := strconv.ParseInt(parts[1], 10, 64)
		nanoseconds, _ := strconv.ParseInt((parts[2] + "000000000")[:9], 10, 64)
		return time.Unix(seconds, nanoseconds).UTC(), nil
	}
	spelling, err := putMonthFirst(text)
	if err != nil {
		return time.Time{}, err
	}
	if !wholeDate.MatchString(spelling) {
		return time.Time{}, notATime(text)
	}
	t, err := dateparse.ParseIn(spelling, time.UTC)
	if err != nil {
		return time.Time{}, notATime(text)
	}
	return t, nil
}

// putMonthFirst respells a date that ends with its year in the order that
// dateparse assumes. Dates with points are day first wherever they are used.
func putMonthFirst(text string) (string, error) {
	parts := yearLast.FindStringSubmatch(text)
	if parts == nil {
		return text, nil
	}
	month, _ := strconv.Atoi(parts[1])
	day, _ := strconv.Atoi(parts[3])
	switch {
	case day > 12 || day == month:
	case month > 12 || parts[2] == ".":
		month, day = day, month
	default:
		return "", fmt.Errorf("in %q %w", text, ErrDayOrMonth)
	}
	return fmt.Sprintf("%02d/%02d/%s%s", month, day, parts[4], parts[5]), nil
}

func notATime(text string) error {
	return fmt.Errorf("%.60q is not a date and time such as 2020-10-17 18:05:21", text)
}
