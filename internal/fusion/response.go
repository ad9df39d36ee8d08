package fusion

import "time"

// maxGap is the longest silence between windows that is put down to polling.
const maxGap = 5 * time.Minute

// Response is how a detector's alarms look to an operator. A ratio with nothing
// to divide by is NaN.
type Response struct {
	// FalseAlarms counts runs of consecutive false-positive windows.
	FalseAlarms int     `json:"false_alarms"`
	NormalHours float64 `json:"normal_hours"`
	// Attacks counts runs of consecutive attack windows, and Missed those
	// without an alarm.
	Attacks int `json:"attacks"`
	Missed  int `json:"missed"`
	// DelaySum adds up, over the detected attacks, the seconds from the start of
	// the first window to the end of the first that alarms.
	DelaySum float64 `json:"delay_sum"`
}

// Respond judges one scenario's windows of the given length, which are in order.
//
// Polling leaves gaps between windows, in which the detector is still on watch.
// So a window stands for the time until the next one starts, and the two are
// consecutive. A gap of over five minutes is a pause in the recording instead:
// it adds no time, and ends any alarm or attack.
func Respond(windows []Window, length time.Duration) Response {
	var r Response
	var onset time.Time
	detected := false
	for i, w := range windows {
		var previous Window
		if follows(windows, i, length) {
			previous = windows[i-1]
		}
		if w.Label != Attack {
			span := length
			if follows(windows, i+1, length) {
				span = windows[i+1].Start.Sub(w.Start)
			}
			r.NormalHours += span.Hours()
			if w.falseAlarm() && !previous.falseAlarm() {
				r.FalseAlarms++
			}
			continue
		}
		if previous.Label != Attack {
			r.Attacks++
			r.Missed++
			onset, detected = w.Start, false
		}
		if w.Decision == Attack && !detected {
			r.Missed--
			r.DelaySum += (w.Start.Sub(onset) + length).Seconds()
			detected = true
		}
	}
	return r
}

func (w Window) falseAlarm() bool { return w.Decision == Attack && w.Label != Attack }

// follows reports whether there is a window i that is consecutive to another.
func follows(windows []Window, i int, length time.Duration) bool {
	if i <= 0 || i >= len(windows) {
		return false
	}
	gap := windows[i].Start.Sub(windows[i-1].Start) - length
	return 0 <= gap && gap <= maxGap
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
