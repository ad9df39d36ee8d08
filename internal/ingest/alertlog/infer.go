package alertlog

import (
	"fmt"
	"io"
	"slices"
	"time"
)

const (
	offsetStep = 15 * time.Minute
	// spanSlack allows for clocks that differ a little, and for a detector that
	// was started just before the recording.
	spanSlack = time.Minute
	// minLead is how many more alerts a zone must place than its rival, so that
	// a stray alert does not decide.
	minLead = 3
)

// fit counts the alerts that a clock puts inside a recording.
type fit struct {
	clock  Clock
	inside int
}

// InferClock completes given with the year, and the offset from UTC in quarter
// hours, that put the log's alerts inside a recording from first to last. Unless
// one answer clearly fits, the error wraps a *ClockError.
func InferClock(name string, r io.Reader, given Clock, first, last time.Time) (Clock, error) {
	log, err := parse(name, r)
	if err != nil {
		return Clock{}, err
	}
	missing := log.missing(given)
	if missing == nil {
		return given, nil
	}
	stamps := slices.DeleteFunc(log.stamps, func(s stamp) bool { return !s.lacksZone })
	var best, rival fit
	for _, year := range candidateYears(given, missing, first, last) {
		walls := sortedWalls(stamps, year)
		for _, zone := range candidateZones(given) {
			from, _ := slices.BinarySearchFunc(walls, wallOf(first.Add(-spanSlack), zone), time.Time.Compare)
			to, _ := slices.BinarySearchFunc(walls, wallOf(last.Add(spanSlack), zone), time.Time.Compare)
			if next := (fit{Clock{year, zone}, to - from}); next.inside > best.inside {
				best, rival = next, best
			} else if next.inside > rival.inside {
				rival = next
			}
		}
	}
	switch total := len(stamps); {
	case best.inside == 0:
		return Clock{}, fmt.Errorf("%w (none puts an alert inside the recording)", missing)
	case missing.NeedsZone && 2*best.inside < total:
		// Any offset would put some part of a long log inside the recording.
		return Clock{}, fmt.Errorf("%w (at best %d of %d alerts fall inside the recording)", missing, best.inside, total)
	case !clearlyBetter(best.inside, rival.inside, total):
		return Clock{}, fmt.Errorf("%w (%s and %s both fit the recording)", missing, best.clock.describe(), rival.clock.describe())
	}
	return best.clock, nil
}

// clearlyBetter reports whether the rival places under a quarter as many
// alerts, or leaves out over twice as many.
func clearlyBetter(best, rival, total int) bool {
	return 4*rival < best || total-rival >= 2*(total-best)+minLead
}

func (c Clock) describe() string {
	if c.Year == 0 {
		return c.Zone.String()
	}
	return fmt.Sprintf("%s in %d", c.Zone, c.Year)
}

func candidateYears(given Clock, missing *ClockError, first, last time.Time) (years []int) {
	if !missing.NeedsYear {
		return []int{given.Year}
	}
	for year := max(first.Year()-1, firstYear); year <= min(last.Year()+1, lastYear); year++ {
		years = append(years, year)
	}
	return years
}

func candidateZones(given Clock) (zones []*time.Location) {
	if given.Zone != nil {
		return []*time.Location{given.Zone}
	}
	for offset := minOffset; offset <= maxOffset; offset += offsetStep {
		zones = append(zones, fixedZone(offset))
	}
	return zones
}

// sortedWalls returns nothing for a year that lacks one of the dates.
func sortedWalls(stamps []stamp, year int) []time.Time {
	walls := make([]time.Time, len(stamps))
	for i := range stamps {
		var exists bool
		if walls[i], exists = stamps[i].inYear(year); !exists {
			return nil
		}
	}
	slices.SortFunc(walls, time.Time.Compare)
	return walls
}

// wallOf returns the reading of the zone's clocks at t, as if in UTC.
func wallOf(t time.Time, zone *time.Location) time.Time {
	_, seconds := t.In(zone).Zone()
	return t.Add(time.Duration(seconds) * time.Second)
}
