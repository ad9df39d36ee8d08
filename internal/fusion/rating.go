package fusion

import "fmt"

// Rating is how a source did on labelled data that its model had not seen.
type Rating struct {
	// Detection is the share of attack windows in which it called an attack, and
	// FalseAlarm that of normal windows. Both lie strictly between 0 and 1.
	Detection  float64 `json:"detection"`
	FalseAlarm float64 `json:"false_alarm"`

	// The rest is 0 in a rating that was stored without it, and then changes nothing.

	// Audible is the detection rate among the attack windows that some source can hear.
	Audible float64 `json:"audible,omitempty"`
	// Prevalence is the share of all windows that are such attack windows.
	Prevalence float64 `json:"prevalence,omitempty"`
	// Alone and Seconded are the shares of its alarms that were right: of those that no other source raised, and of the others.
	Alone    float64 `json:"alone,omitempty"`
	Seconded float64 `json:"seconded,omitempty"`
	// Faint marks a source whose silence says next to nothing. A little of a false alarm would outweigh
	// all such silence, so one that is distrusted is not believed at all.
	Faint bool `json:"faint,omitempty"`
}

// NeutralRating stands for a source that was not rated.
var NeutralRating = Rating{Detection: 0.9, FalseAlarm: 0.1}

// Check refuses rates that are out of range. It accepts a nil rating.
func (r *Rating) Check() error {
	if r != nil && (min(r.Audible, r.Prevalence, r.Alone, r.Seconded) < 0 || max(r.Audible, r.Prevalence, r.Alone, r.Seconded) >= 1) {
		return fmt.Errorf("the shares of a rating must be from 0 to below 1, and it is %+v", *r)
	}
	if r == nil || 0 < r.Detection && r.Detection < 1 && 0 < r.FalseAlarm && r.FalseAlarm < 1 {
		return nil
	}
	return fmt.Errorf("the rates of detection and false alarms must lie between 0 and 1, and are %g and %g", r.Detection, r.FalseAlarm)
}

// skill is Youden's index: the share of windows in which the source behaves as
// if it knew the truth, and guessed in the rest.
func (r Rating) skill() float64 { return max(r.Detection-r.FalseAlarm, 0) }

// weight is how far a sound source is believed, in a window with so many alarms. One that
// misses most attacks says little by its silence, but may be right whenever it calls one.
func (r Rating) weight(source SourceMean, alarms int) float64 {
	switch {
	case !source.Alarms():
		return r.skill()
	case alarms == 1:
		return max(r.skill(), r.Alone)
	}
	return max(r.skill(), r.Seconded)
}

// likelihood reads a score as a soft vote, given the chance of an attack.
func (r Rating) likelihood(score, attack float64) float64 {
	alarm := attack*r.Detection + (1-attack)*r.FalseAlarm
	return score*alarm + (1-score)*(1-alarm)
}
