package fusion

import (
	"math"
	"time"
)

// Decision is what the fusion makes of a window.
type Decision string

// The decisions.
const (
	Attack    Decision = "attack"
	Normal    Decision = "normal"
	Undecided Decision = "undecided"
)

// Window is the evidence and the decision for one span of time.
type Window struct {
	// Start is a multiple of the window's length since the Unix epoch, in UTC.
	Start time.Time
	// Sources lists only the sources that have rows in the window.
	Sources []SourceMean
	// Distrusted names those of them that the adaptive rule holds to be faulty.
	Distrusted []string
	// Belief and Plausibility are those of an attack, after fusion.
	Belief, Plausibility float64
	// Conflict is that among the sources before any discounting, whatever the rule.
	Conflict float64
	// Ignorance is the fused mass on "attack or normal", and NonSpecificity the
	// fused mass's Hartley measure, in bits.
	Ignorance, NonSpecificity float64
	Verdict
}

// Verdict is a decision with the score behind it.
type Verdict struct {
	// Score is the criterion's score for an attack.
	Score float64
	// Decision is Undecided above a limit on conflict or ignorance, and where the
	// rule meets total conflict. In that last case, the other measures of the
	// fused mass are those of knowing nothing.
	Decision Decision
	// Tied is set if Score equals the threshold, which decides for Normal.
	Tied bool
}

// SourceMean is a source's mean score in a window.
type SourceMean struct {
	Name  string  `json:"source" label:"Source"`
	Score float64 `json:"score" label:"Score"`
	// Reliability is the share of its mass that discounting leaves. It is 1 unless
	// the rule is adaptive.
	Reliability float64 `json:"reliability" label:"Reliability"`
}

// Alarms reports whether the source, taken by itself, calls an attack.
func (s SourceMean) Alarms() bool { return Decide(s.Score, 0.5).Decision == Attack }

// Alarms counts the sources that call an attack.
func (w Window) Alarms() (count int) {
	for _, source := range w.Sources {
		if source.Alarms() {
			count++
		}
	}
	return count
}

// TieTolerance lies well above the rounding error of a fused score, so that the
// order of the sources cannot decide a tie.
const TieTolerance = 1e-12

// Decide holds a score against a threshold.
func Decide(score, threshold float64) Verdict {
	v := Verdict{Score: score, Decision: Normal, Tied: math.Abs(score-threshold) <= TieTolerance}
	if score > threshold && !v.Tied {
		v.Decision = Attack
	}
	return v
}

// WindowStart rounds a Unix time in nanoseconds down, before 1970 too.
// Time.Truncate would count from the year 1.
func WindowStart(instant int64, length time.Duration) int64 {
	offset := instant % int64(length)
	if offset < 0 {
		offset += int64(length)
	}
	return instant - offset
}

// Consecutive reports whether two windows with this gap between them follow each other.
// Polling leaves gaps, in which the detector is still on watch. One of over five
// minutes is a pause in the recording instead, and ends any alarm or attack.
func Consecutive(gap time.Duration) bool { return 0 <= gap && gap <= 5*time.Minute }
