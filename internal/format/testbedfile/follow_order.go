package testbedfile

import (
	"math"
	"time"

	"credence/internal/omission"
)

// A row leaps if it comes leapGaps times later than the last one did, and at least leastLeap.
const leapGaps, leastLeap = 5, int64(time.Minute)

// timeOrder passes on a stream's rows in time order. The first row, and one that leaps ahead, waits for
// the next to bear it out, as all rows after a wrong time would seem to be early.
type timeOrder struct {
	pass  func(at int64, values []float64) error
	leave func(omission.Omission)

	started             bool
	latest, gap, heldAt int64
	held                []float64
}

func (o *timeOrder) add(at int64, values []float64) error {
	switch {
	case o.started && at < o.latest:
		o.leave(omission.Omission{What: "row", Count: 1, Why: "earlier than one before it; only a named file is sorted"})
		return nil
	case o.held != nil && at < o.heldAt:
		o.held = nil
		o.leave(omission.Omission{What: "row", Count: 1, Why: "its time lies far ahead of the rows around it"})
	}
	if err := o.flush(); err != nil {
		return err
	}
	if o.heldAt, o.held = at, values; !o.started || at-o.latest > max(leapGaps*o.gap, leastLeap) {
		return nil
	}
	return o.flush()
}

// flush passes on the row that waits, if any.
func (o *timeOrder) flush() error {
	values := o.held
	if values == nil {
		return nil
	}
	if o.started && o.heldAt > o.latest {
		o.gap = min(o.heldAt-o.latest, math.MaxInt64/leapGaps)
	}
	o.started, o.latest, o.held = true, o.heldAt, nil
	return o.pass(o.latest, values)
}
