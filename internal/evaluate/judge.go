package evaluate

import (
	"context"
	"time"

	"credence/internal/fusion"
	"credence/internal/halt"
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

// Judge fuses the scores, and visits each window with its label.
func (s Scored) Judge(ctx context.Context, settings fusion.Settings, visit func(fusion.Window, Judged)) (err error) {
	defer halt.Catch(&err)
	for w := range halt.Must(fusion.NewFuser(settings, fusion.State{})).Fuse(halt.On(ctx), s.Scores) {
		visit(w, s.Attacks.Judge(w, settings.Window))
	}
	return nil
}

func (w Judged) falseAlarm() bool { return w.Decision == fusion.Attack && !w.Attack }

// Response is how a detector's alarms look to an operator. A ratio with nothing
// to divide by is NaN.
type Response struct {
	// Attacks counts runs of consecutive attack windows, and Missed those without an alarm.
	Missed  int `json:"attacks_missed" label:"Attacks missed"`
	Attacks int `json:"attacks" label:"Attacks"`
	// FalseAlarms counts runs of consecutive false-positive windows.
	FalseAlarms int     `json:"false_alarms" label:"False alarms"`
	NormalHours float64 `json:"normal_hours" label:"Normal hours"`
	// DelaySum adds up, over the detected attacks, the seconds from the start of
	// the first window to the end of the first that alarms.
	DelaySum float64
}

// Add returns the response over both sets of windows together.
func (r Response) Add(other Response) Response {
	r.FalseAlarms += other.FalseAlarms
	r.NormalHours += other.NormalHours
	r.Attacks += other.Attacks
	r.Missed += other.Missed
	r.DelaySum += other.DelaySum
	return r
}

// FalseAlarmsPerHour returns the false alarms in an hour of normal time.
func (r Response) FalseAlarmsPerHour() float64 { return float64(r.FalseAlarms) / r.NormalHours }

// MeanDelay returns the mean seconds until a detected attack's first alarm.
func (r Response) MeanDelay() float64 { return r.DelaySum / float64(r.Attacks-r.Missed) }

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
	// digest stands for the starts and labels of the windows so far.
	digest uint64
}

// Add takes the next window. A normal one stands for the time until the next
// starts, unless a pause in the recording lies between them.
func (t *Tally) Add(w Judged) {
	var before Judged
	span := t.Length
	if t.continues(w) {
		before, span = t.previous, time.Duration(w.Start-t.previous.Start)
	}
	t.response, t.previous = t.until(span), w
	t.Counts.Count(w)
	t.digest = digested(t.digest, w)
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

// continues reports whether w is consecutive to the latest window.
func (t *Tally) continues(w Judged) bool {
	return t.Counts.Windows() > 0 && fusion.Consecutive(time.Duration(w.Start-t.previous.Start)-t.Length)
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
