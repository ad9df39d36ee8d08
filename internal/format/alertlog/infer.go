package alertlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"credence/internal/halt"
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
func InferClock(ctx context.Context, name string, r io.Reader, given Clock, first, last time.Time) (_ Clock, err error) {
	defer halt.Catch(&err)
	log, err := Open(ctx, name, r, Options{MayBeEmpty: true})
	if err != nil {
		return Clock{}, err
	}
	defer log.Close()
	missing := &ClockError{File: name}
	var stamps []stamp
	err = log.each(func(e *entry) error {
		if missing.add(&e.when, given); e.when.lacksZone {
			stamps = append(stamps, e.when)
		}
		return nil
	})
	if err != nil || !missing.NeedsYear && !missing.NeedsZone {
		return given, err
	}
	fromYear, toYear := given.Year, given.Year
	if missing.NeedsYear {
		fromYear, toYear = max(first.Year()-1, firstYear), min(last.Year()+1, lastYear)
	}
	fromOffset, toOffset := minOffset, maxOffset
	if given.Zone != nil {
		fromOffset, toOffset = 0, 0
	}
	var best, rival fit
	for year := fromYear; year <= toYear; year++ {
		times := sortedTimes(halt.On(ctx), stamps, Clock{year, cmp.Or(given.Zone, time.UTC)})
		for offset := fromOffset; offset <= toOffset; offset += offsetStep {
			from, _ := slices.BinarySearchFunc(times, first.Add(offset-spanSlack), time.Time.Compare)
			to, _ := slices.BinarySearchFunc(times, last.Add(offset+spanSlack), time.Time.Compare)
			if next := (fit{Clock{year, cmp.Or(given.Zone, fixedZone(offset))}, to - from}); next.inside > best.inside {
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

// sortedTimes returns nothing for a year that lacks one of the dates.
func sortedTimes(stop halt.Signal, stamps []stamp, clock Clock) []time.Time {
	timer, times := timer{clock: clock}, make([]time.Time, len(stamps))
	for i := range stamps {
		stop.Check()
		var err error
		if times[i], err = timer.place(&stamps[i]); err != nil {
			return nil
		}
	}
	halt.Sort(stop, times, time.Time.Compare)
	return times
}
