package fusion

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Decision is what the fusion makes of a window.
type Decision string

// The decisions. A label is Attack or Normal.
const (
	Attack    Decision = "attack"
	Normal    Decision = "normal"
	Undecided Decision = "undecided"
)

// Window is the evidence and the decision for one span of time.
type Window struct {
	// Start is a multiple of the window's length since the Unix epoch, in UTC.
	Start time.Time `json:"start"`
	// Sources lists only the sources that have rows in the window.
	Sources []SourceMean `json:"sources"`
	// Distrusted names those of them that the adaptive rule holds to be faulty.
	Distrusted []string `json:"distrusted,omitempty"`
	// Belief and Plausibility are those of an attack, after fusion.
	Belief       float64 `json:"belief"`
	Plausibility float64 `json:"plausibility"`
	// Conflict is that among the sources before any discounting, whatever the rule.
	Conflict float64 `json:"conflict"`
	// Ignorance is the fused mass on "attack or normal", and NonSpecificity the
	// fused mass's Hartley measure, in bits.
	Ignorance      float64 `json:"ignorance"`
	NonSpecificity float64 `json:"non_specificity"`
	// Score is the criterion's score for an attack.
	Score float64 `json:"score"`
	// Label is the truth at the window's midpoint.
	Label Decision `json:"label"`
	// Decision is Undecided above a limit on conflict or ignorance, and where the
	// rule meets total conflict. In that last case, the other measures of the
	// fused mass are those of knowing nothing.
	Decision Decision `json:"decision"`
	// Tied is set if Score equals the threshold, which decides for Normal.
	Tied bool `json:"tied"`
}

// SourceMean is a source's mean score in a window.
type SourceMean struct {
	Name  string  `json:"name"`
	Score float64 `json:"score"`
	// Reliability is the share of its mass that discounting leaves. It is 1 unless
	// the rule is adaptive.
	Reliability float64 `json:"reliability"`
}

// meanWindows returns the windows that hold or lost any row, in order, with their
// starts, sources and labels.
func meanWindows(scores Scores, length time.Duration) ([]Window, error) {
	means := map[int64][]SourceMean{}
	for _, t := range scores.Lost {
		means[windowStart(t, length)] = nil
	}
	for _, source := range scores.Sources {
		if err := source.check(); err != nil {
			return nil, fmt.Errorf("scenario %s, source %s: %w", scores.Scenario, source.Name, err)
		}
		for first := 0; first < len(source.Times); {
			start := windowStart(source.Times[first], length)
			sum, next := 0.0, first
			for ; next < len(source.Times) && windowStart(source.Times[next], length) == start; next++ {
				sum += source.Scores[next]
			}
			means[start] = append(means[start], SourceMean{source.Name, sum / float64(next-first), 1})
			first = next
		}
	}
	attacks := newTruth(scores.Attacks)
	windows := make([]Window, len(means))
	for i, start := range slices.Sorted(maps.Keys(means)) {
		windows[i] = Window{Start: time.Unix(0, start).UTC(), Sources: means[start], Label: Normal}
		if attacks.contains(start + int64(length/2)) {
			windows[i].Label = Attack
		}
	}
	return windows, nil
}

// windowStart rounds down, before 1970 too. Time.Truncate would count from the
// year 1.
func windowStart(instant int64, length time.Duration) int64 {
	offset := instant % int64(length)
	if offset < 0 {
		offset += int64(length)
	}
	return instant - offset
}

func (s SourceScores) check() error {
	if len(s.Scores) != len(s.Times) {
		return fmt.Errorf("there are %d scores for %d times", len(s.Scores), len(s.Times))
	}
	for row, score := range s.Scores {
		if !isProbability(score) {
			return fmt.Errorf("row %d: the score %g is not from 0 to 1", row+1, score)
		}
		if row > 0 && s.Times[row] < s.Times[row-1] {
			return fmt.Errorf("row %d is earlier than the row before it", row+1)
		}
	}
	return s.Rating.check()
}

func isProbability(p float64) bool { return 0 <= p && p <= 1 }
