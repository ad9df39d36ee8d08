package alertlog

import (
	"fmt"
	"time"

	"credence/internal/format/textfile"
)

const (
	day = 24 * time.Hour
	// maxDisorder is how far a line may step back in a log that runs forward.
	maxDisorder = 7 * day
	// maxLag is the longest step back that is not taken for the end of summer time.
	maxLag = 5 * time.Minute
	// The years whose times fit in 64 bits of Unix nanoseconds, from the epoch on.
	// Simulators start at the epoch, which is in 1969 west of Greenwich.
	firstYear, lastYear = 1969, 2261
	// assumedYear is a leap year.
	assumedYear = 2000
)

// Clock supplies what a log's times leave out, and never overrides what they
// state. A zero field is unknown.
type Clock struct {
	// Year is that of the log's first alert.
	Year int
	Zone *time.Location
}

// ClockError says what a log and its Clock both leave out.
type ClockError struct {
	File                 string
	NeedsYear, NeedsZone bool
}

func (e *ClockError) Error() string {
	switch {
	case e.NeedsYear && e.NeedsZone:
		return e.File + ": the log states no year and no time zone; give both, such as 2020 and UTC-5"
	case e.NeedsYear:
		return e.File + ": the log states no year; give that of its first alert"
	}
	return e.File + ": the log states no time zone; give one, such as UTC-5 or America/Chicago"
}

// add takes in what a stamp and the clock both leave out.
func (e *ClockError) add(s *stamp, clock Clock) {
	e.NeedsYear = e.NeedsYear || s.lacksYear && clock.Year == 0
	e.NeedsZone = e.NeedsZone || s.lacksZone && clock.Zone == nil
}

// timer turns a log's stamps into times. It takes them in the file's order.
type timer struct {
	name   string
	clock  Clock
	assume bool

	// lastDate is the latest reading without a year, and newYears counts the years since the first.
	lastDate time.Time
	newYears int
	dated    bool
	previous time.Time
	// offset is that from UTC with which Snort started.
	offset  time.Duration
	started bool

	notes []string
	noted [remarks]bool
}

// Each remark is noted once.
const (
	yearAssumed = iota
	zoneAssumed
	dateStepsBack
	hourRepeats
	offsetKept
	remarks
)

func (t *timer) note(remark int, format string, args ...any) {
	if !t.noted[remark] {
		t.noted[remark], t.notes = true, append(t.notes, fmt.Sprintf(format, args...))
	}
}

func (t *timer) place(s *stamp) (time.Time, error) {
	if !s.lacksZone {
		return s.wall, nil
	}
	if !t.assume && (t.clock.Zone == nil || s.lacksYear && t.clock.Year == 0) {
		missing := &ClockError{File: t.name}
		missing.add(s, t.clock)
		return time.Time{}, missing
	}
	wall, err := t.withYear(s)
	if err != nil {
		return time.Time{}, err
	}
	t.previous = t.inZone(wall, s)
	return t.previous, nil
}

func (t *timer) withYear(s *stamp) (time.Time, error) {
	if !s.lacksYear {
		return s.wall, nil
	}
	t.countYears(s)
	if t.clock.Year == 0 {
		t.note(yearAssumed, "The log states no year, so its first alert is taken to be of %d.", assumedYear)
		// Each year gets 366 days, as any may hold 29 February.
		return s.wall.AddDate(assumedYear, 0, 366*t.newYears), nil
	}
	year := t.clock.Year + t.newYears
	wall := s.wall.AddDate(year, 0, 0)
	switch {
	case year < firstYear || year > lastYear:
		return wall, textfile.Errorf(t.name, s.line, "%w", errYear(year))
	case wall.Day() != s.wall.Day():
		return wall, textfile.Errorf(t.name, s.line, "%d has no 29 February; check the log's year", year)
	}
	return wall, nil
}

// countYears finds each New Year's Eve in a log without years.
func (t *timer) countYears(s *stamp) {
	switch step := s.wall.Sub(t.lastDate); {
	case !t.dated:
	case step < -183*day:
		t.newYears++
	case step > 366*day-maxDisorder:
		t.newYears--
	case step < -maxDisorder:
		t.note(dateStepsBack, "The date steps back at line %d, and is read as in the same year.", s.line)
	}
	t.lastDate, t.dated = s.wall, true
}

func (t *timer) inZone(wall time.Time, s *stamp) time.Time {
	zone := t.clock.Zone
	if zone == nil {
		t.note(zoneAssumed, "The log states no time zone, so its times are taken to be in UTC.")
		return wall
	}
	if s.keepsOffset && t.started {
		instant := wall.Add(-t.offset)
		if offsetAt(instant, zone) != t.offset {
			t.note(offsetKept, "The clocks of %s change before line %d. Snort keeps the offset that it started with, so all its times are read as %s. "+
				"A restart would change that: if there was one, split the log there.", zone, s.line, fixedZone(t.offset))
		}
		return instant
	}
	instant, late := Instants(wall, zone)
	if !instant.Equal(late) {
		t.note(hourRepeats, "The time at line %d occurs twice in %s, as clocks go back. Such times are read as the first occurrence until the log steps back.",
			s.line, zone)
	}
	if t.previous.Sub(instant) > maxLag {
		instant = late
	}
	if s.keepsOffset {
		t.offset, t.started = wall.Sub(instant), true
	}
	return instant
}

func offsetAt(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// Instants returns when the zone's clocks read wall. The two differ in the hour
// that repeats at the end of summer time.
func Instants(wall time.Time, zone *time.Location) (early, late time.Time) {
	before, after := offsetAt(wall.Add(-day), zone), offsetAt(wall.Add(day), zone)
	early, late = wall.Add(-before), wall.Add(-after)
	switch {
	case offsetAt(late, zone) != after:
		return early, early
	case offsetAt(early, zone) != before:
		return late, late
	}
	return early, late
}
