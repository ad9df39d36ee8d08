package alertlog

import (
	"fmt"
	"time"

	"credence/internal/ingest/textfile"
)

const (
	day = 24 * time.Hour
	// maxDisorder is how far a line may step back in a log that runs forward.
	maxDisorder = 7 * day
	// maxLag is the longest step back that is not taken for the end of summer time.
	maxLag = 5 * time.Minute
	// The years whose times fit in 64 bits of Unix nanoseconds, from the epoch on.
	firstYear, lastYear = 1970, 2261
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

// stamp is a time as a log states it.
type stamp struct {
	// wall is the clock's reading as if in UTC, and in the leap year 0 if the
	// year is lacking.
	wall                 time.Time
	lacksYear, lacksZone bool
	// newYears counts the years since the first alert.
	newYears int
	line     int
}

// inYear returns the clock's reading in a log that starts in the given year,
// and whether that year has the date.
func (s *stamp) inYear(year int) (wall time.Time, exists bool) {
	if !s.lacksYear {
		return s.wall, true
	}
	wall = s.wall.AddDate(year+s.newYears, 0, 0)
	return wall, wall.Day() == s.wall.Day()
}

// countYears finds each New Year's Eve in a log without years.
func (l *parsedLog) countYears() {
	var previous *stamp
	noted := false
	for i := range l.stamps {
		s := &l.stamps[i]
		if !s.lacksYear {
			continue
		}
		if previous != nil {
			s.newYears = previous.newYears
			switch step := s.wall.Sub(previous.wall); {
			case step < -183*day:
				s.newYears++
			case step > 366*day-maxDisorder:
				s.newYears--
			case step < -maxDisorder && !noted:
				l.notes = append(l.notes, fmt.Sprintf("The date steps back at line %d, and is read as in the same year.", s.line))
				noted = true
			}
		}
		previous = s
	}
}

func (l *parsedLog) missing(clock Clock) *ClockError {
	needs := ClockError{File: l.name}
	for _, s := range l.stamps {
		needs.NeedsYear = needs.NeedsYear || s.lacksYear && clock.Year == 0
		needs.NeedsZone = needs.NeedsZone || s.lacksZone && clock.Zone == nil
	}
	if !needs.NeedsYear && !needs.NeedsZone {
		return nil
	}
	return &needs
}

func (l *parsedLog) setTimes(clock Clock) error {
	var previous time.Time
	noted := false
	for i, s := range l.stamps {
		t, exists := s.inYear(clock.Year)
		switch {
		case t.Year() < firstYear || t.Year() > lastYear:
			return textfile.Errorf(l.name, s.line, "the year %d is not between %d and %d", t.Year(), firstYear, lastYear)
		case !exists:
			return textfile.Errorf(l.name, s.line, "%d has no 29 February; check the log's year", t.Year())
		case s.lacksZone:
			early, late := instants(t, clock.Zone)
			if t = early; previous.Sub(early) > maxLag {
				t = late
			}
			if !early.Equal(late) && !noted {
				l.notes = append(l.notes, fmt.Sprintf("The time at line %d occurs twice in %s, as clocks go back. Such times are read as the first occurrence until the log steps back.", s.line, clock.Zone))
				noted = true
			}
		}
		l.alerts[i].Time, previous = t, t
	}
	return nil
}

// instants returns when the zone's clocks read wall. The two differ in the hour
// that repeats at the end of summer time.
func instants(wall time.Time, zone *time.Location) (early, late time.Time) {
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offset(wall.Add(-day)), offset(wall.Add(day))
	early, late = wall.Add(-before), wall.Add(-after)
	switch {
	case offset(late) != after:
		return early, early
	case offset(early) != before:
		return late, late
	}
	return early, late
}
