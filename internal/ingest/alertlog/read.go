package alertlog

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"credence/internal/ingest/textfile"
)

// MaxAlerts limits the alerts of a log that is held in memory.
const MaxAlerts = 5_000_000

// Read returns all alerts of a log, sorted by time, and the Reader's notes.
// With a *ClockError the alerts still come, in the log's order and without Time.
func Read(ctx context.Context, name string, r io.Reader, options Options) (alerts []Alert, notes []string, err error) {
	log, err := Open(ctx, name, r, options)
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	missing := ClockError{File: name}
	err = log.each(func(e *entry) (err error) {
		e.Time, err = log.timer.place(&e.when)
		if errors.As(err, new(*ClockError)) {
			missing.add(&e.when, options.Clock)
			err = nil
		}
		alerts = append(alerts, e.Alert)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if missing.NeedsYear || missing.NeedsZone {
		for i := range alerts {
			alerts[i].Time = time.Time{}
		}
		return alerts, log.Notes(), &missing
	}
	return sortedByTime(alerts), log.Notes(), nil
}

// each visits up to MaxAlerts entries.
func (r *Reader) each(visit func(*entry) error) error {
	for count := 0; ; count++ {
		e, err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case count == MaxAlerts:
			return textfile.Errorf(r.name, e.when.line, "the log has more than the limit of %d alerts", MaxAlerts)
		}
		if err := visit(e); err != nil {
			return err
		}
	}
}

// sortedByTime is stable. It sorts keys, as alerts are slow to move.
func sortedByTime(alerts []Alert) []Alert {
	type key struct {
		time  int64
		index int
	}
	keys := make([]key, len(alerts))
	for i := range alerts {
		keys[i] = key{alerts[i].Time.UnixNano(), i}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.time, b.time), a.index-b.index) })
	// Each cycle of the permutation is walked once.
	for start := range keys {
		for i := start; keys[i].index != i; {
			from := keys[i].index
			if keys[i].index = i; from != start {
				alerts[i], alerts[from] = alerts[from], alerts[i]
				i = from
			}
		}
	}
	return alerts
}
