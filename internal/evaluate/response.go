package evaluate

// Response is how a detector's alarms look to an operator. A ratio with nothing
// to divide by is NaN.
type Response struct {
	// FalseAlarms counts runs of consecutive false-positive windows.
	FalseAlarms int
	NormalHours float64
	// Attacks counts runs of consecutive attack windows, and Missed those
	// without an alarm.
	Attacks int
	Missed  int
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
