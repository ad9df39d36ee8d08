package alertlog

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"credence/internal/format/table"
)

// stamp is a time as a log states it.
type stamp struct {
	// wall is the clock's reading as if in UTC, and in the leap year 0 if the
	// year is lacking. What lacks a year lacks a zone too.
	wall                 time.Time
	lacksYear, lacksZone bool
	// keepsOffset marks Snort, which looks up its offset from UTC only as it starts.
	keepsOffset bool
	isNumber    bool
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
		if when, err := numberStamp(text); when.isNumber {
			return when, err
		}
	}
	// Spellings are slow to try, so each hour is tried once.
	before, after, within := table.CutMinutes(text)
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

// otherStamp reads a second time of an alert, or returns nil.
func (r *Reader) otherStamp(text string) *stamp {
	if text == "" {
		return nil
	}
	when, err := r.readStamp(text)
	if err != nil {
		return nil
	}
	return &when
}

var (
	namedOffset = regexp.MustCompile(` ?(UTC|GMT)[+-][\d:]+$`)
	// An abbreviation such as CST stands for several zones, and so states none.
	zoneAbbreviation = regexp.MustCompile(`(:\d\d(?: ?[AaPp][Mm])?) \(?[A-Z]{1,4}T\)?( \d{4})?$`)
)

func dateStamp(text string) (stamp, error) {
	text = table.JoinClock(text)
	if wall, err := time.Parse("Jan 2 15:04:05", text); err == nil {
		return stamp{wall: wall, lacksYear: true, lacksZone: true}, nil
	}
	var offset time.Duration
	if at := namedOffset.FindStringIndex(text); at != nil {
		zone, err := ParseZone(text[at[0]:])
		if err != nil {
			return stamp{}, err
		}
		text, offset = text[:at[0]]+" UTC", offsetAt(time.Time{}, zone)
	}
	if !table.StatesZone(text) {
		text = zoneAbbreviation.ReplaceAllString(text, "$1$2")
	}
	wall, dayFirst, order, err := table.ParseTimeEitherWay(text)
	return stamp{wall: wall.Add(-offset), lacksZone: !table.StatesZone(text), order: order, toDayFirst: dayFirst.Sub(wall)}, err
}
