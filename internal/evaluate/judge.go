package evaluate

import (
	"context"
	"time"

	"credence/internal/fusion"
)

// Judged is the verdict on a window, beside the truth at its midpoint.
type Judged struct {
	// Start is a Unix time in nanoseconds.
	Start int64
	fusion.Verdict
	Attack bool
}

// Judge labels a window of the given length.
func (t Truth) Judge(w fusion.Window, length time.Duration) Judged {
	start := w.Start.UnixNano()
	return Judged{start, w.Verdict, t.contains(start + int64(length/2))}
}

// Judge fuses the scores, and labels each window.
func (s Scored) Judge(ctx context.Context, settings fusion.Settings) (windows []Judged, _ error) {
	for w, err := range fusion.Fuse(ctx, s.Scores, settings) {
		if err != nil {
			return nil, err
		}
		windows = append(windows, s.Attacks.Judge(w, settings.Window))
	}
	return windows, nil
}

func (w Judged) falseAlarm() bool { return w.Decision == fusion.Attack && !w.Attack }

// follows reports whether w is consecutive to an earlier window of the given length.
func (w Judged) follows(earlier Judged, length time.Duration) bool {
	return fusion.Consecutive(time.Duration(w.Start-earlier.Start) - length)
}

// Tally judges one scenario's windows, one at a time and in order.
type Tally struct {
	// Length is that of the windows.
	Length   time.Duration
	Counts   Counts
	response Response
	previous Judged
	// onset is the start of the latest attack, and detected whether it has raised an alarm.
	onset    int64
	detected bool
}

// Add takes the next window. A normal one stands for the time until the next
// starts, unless a pause in the recording lies between them.
func (t *Tally) Add(w Judged) {
	var before Judged
	span := t.Length
	if t.Counts.Windows() > 0 && w.follows(t.previous, t.Length) {
		before, span = t.previous, time.Duration(w.Start-t.previous.Start)
	}
	t.response, t.previous = t.until(span), w
	t.Counts.Count(w)
	r := &t.response
	if w.falseAlarm() && !before.falseAlarm() {
		r.FalseAlarms++
	}
	if w.Attack && !before.Attack {
		r.Attacks++
		r.Missed++
		t.onset, t.detected = w.Start, false
	}
	if w.Attack && w.Decision == fusion.Attack && !t.detected {
		r.Missed--
		r.DelaySum += (time.Duration(w.Start-t.onset) + t.Length).Seconds()
		t.detected = true
	}
}

// Response returns how the windows so far look to an operator.
func (t *Tally) Response() Response { return t.until(t.Length) }

// until returns the response if the latest window stands for the given span.
func (t *Tally) until(span time.Duration) Response {
	r := t.response
	if t.Counts.Windows() > 0 && !t.previous.Attack {
		r.NormalHours += span.Hours()
	}
	return r
}
