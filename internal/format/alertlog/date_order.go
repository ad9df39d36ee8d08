package alertlog

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
)

// maxWaiting limits the alerts that wait for a date to settle the order.
const maxWaiting = 500_000

// dateOrder records whether a log writes the day or the month first.
type dateOrder struct {
	order table.Order
	// shownAt is the line that settled the order.
	shownAt int
	// doubt describes the first date that is still open. Until it is nil, alerts stay in the queue.
	doubt error
	notes []string
}

// weighDate takes the last entry of the queue.
func (r *Reader) weighDate(e *entry) error {
	d := &r.dates
	switch shown := e.when.order; {
	case shown == table.EitherOrder && d.order == table.NoOrder:
		if d.doubt == nil {
			d.doubt = textfile.Errorf(r.name, e.when.line, "in %.60q %w", e.Written, table.ErrDayOrMonth)
		}
		if len(r.queue) > cmp.Or(r.options.MaxWaiting, maxWaiting) {
			return d.doubt
		}
	case shown == table.EitherOrder:
		e.when.settle(d.order)
	case d.order == table.NoOrder:
		d.order, d.shownAt, d.doubt = shown, e.when.line, nil
		for i := range r.queue {
			r.queue[i].when.settle(shown)
		}
	case shown != d.order:
		d.doubt = textfile.Errorf(r.name, e.when.line, "%.60q has its day and month the other way round than line %d; write dates as year-month-day",
			e.Written, d.shownAt)
		return d.doubt
	}
	return nil
}

func (s *stamp) settle(order table.Order) {
	if order == table.DayFirst {
		s.wall = s.wall.Add(s.toDayFirst)
	}
}

// endDoubt refuses a log whose dates stayed open, unless only delays matter and
// they are the same either way.
func (r *Reader) endDoubt() error {
	waiting := r.queue[r.taken:]
	if !r.options.AssumeClock || slices.ContainsFunc(waiting, func(e entry) bool { return e.when.toDayFirst != waiting[0].when.toDayFirst }) ||
		r.tally.alerts > len(waiting) {
		return r.dates.doubt
	}
	r.dates = dateOrder{notes: []string{fmt.Sprintf("In %q the month is taken to come first.", waiting[0].Written)}}
	return io.EOF
}
