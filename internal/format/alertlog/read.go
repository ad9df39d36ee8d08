package alertlog

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"credence/internal/format/textfile"
	"credence/internal/halt"
)

// MaxAlerts limits the alerts of a log that is held in memory.
const MaxAlerts = 5_000_000

// Read returns all alerts of a log, sorted by time, and the Reader's notes.
// With a *ClockError the alerts still come, in the log's order and without Time.
func Read(ctx context.Context, name string, r io.Reader, options Options) (alerts []Alert, notes []string, err error) {
	defer halt.Catch(&err)
	log, err := Open(ctx, name, r, options)
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	missing := ClockError{File: name}
	var all pile
	err = log.each(func(e *entry) (err error) {
		e.Time, err = log.timer.place(&e.when)
		if errors.As(err, new(*ClockError)) {
			missing.add(&e.when, options.Clock)
			err = nil
		}
		all.add(e.Alert)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if missing.NeedsYear || missing.NeedsZone {
		alerts = slices.Concat(all...)
		for i := range alerts {
			alerts[i].Time = time.Time{}
		}
		return alerts, log.Notes(), &missing
	}
	return all.sortedByTime(halt.On(ctx)), log.Notes(), nil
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

// pile holds alerts in blocks, as one growing slice would be copied many times.
type pile [][]Alert

const blockAlerts = 1024

func (p *pile) add(alert Alert) {
	if n := len(*p); n == 0 || len((*p)[n-1]) == blockAlerts {
		*p = append(*p, make([]Alert, 0, blockAlerts))
	}
	last := &(*p)[len(*p)-1]
	*last = append(*last, alert)
}

// sortedByTime is stable. It sorts keys, as alerts are slow to move.
func (p pile) sortedByTime(stop halt.Signal) []Alert {
	type key struct {
		time  int64
		index int
	}
	keys := make([]key, 0, len(p)*blockAlerts)
	for _, block := range p {
		for i := range block {
			keys = append(keys, key{block[i].Time.UnixNano(), len(keys)})
		}
	}
	halt.Sort(stop, keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.time, b.time), a.index-b.index) })
	alerts := make([]Alert, len(keys))
	for i, key := range keys {
		stop.Check()
		alerts[i] = p[key.index/blockAlerts][key.index%blockAlerts]
	}
	return alerts
}
