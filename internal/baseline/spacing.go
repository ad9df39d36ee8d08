package baseline

import (
	"fmt"
	"slices"
	"time"

	"credence/internal/omission"
)

// oddRows in a row that are not spaced as the normal ones were make a watcher say so.
const oddRows = 8

// spacingOf returns the least and the most time between a table's rows, but for the rarest.
func spacingOf(recordings []Recording) (spacing [2]time.Duration) {
	var gaps []time.Duration
	for _, r := range recordings {
		for i := 1; i < len(r.Times); i += 1 + len(r.Times)/1000 {
			gaps = append(gaps, time.Duration(r.Times[i]-r.Times[i-1]))
		}
	}
	if slices.Sort(gaps); gaps == nil {
		return spacing
	}
	return [2]time.Duration{gaps[len(gaps)/100], gaps[len(gaps)-1-len(gaps)/100]}
}

// isUsual reports whether a row that comes so long after another can be held against it.
func (s *Signals) isUsual(gap time.Duration) bool {
	return s.Spacing[0]*2/3 <= gap && gap <= s.Spacing[1]*3/2
}

// MatchTimes returns what cannot be judged in a table with these times.
func (s *Signals) MatchTimes(times []int64) omission.List { return s.matchStep(stepOf(times)) }

func (s *Signals) matchStep(step time.Duration) omission.List {
	if step == 0 || s.isUsual(step) {
		return nil
	}
	why := fmt.Sprintf("the rows are %v apart, and the baseline's were %v, so only ranges are judged; learn from rows like these",
		roundWindow(step), roundWindow(s.Step))
	return omission.List{{What: "check", Names: []string{"steps", "rests", "drift", "counters", "relations"}, Why: why}}
}

// pace takes a row's time. One odd gap parts a row from the last; a pause or a second one starts afresh.
func (w *signalWatch) pace(at int64) {
	gap := time.Duration(at - w.latest)
	if w.rows, w.latest, w.odd = w.rows+1, at, w.odd+1; w.rows == 1 || w.isUsual(gap) {
		w.odd = 0
	}
	if w.fresh = w.rows == 1 || gap > pauseSteps*w.Step || w.odd > 1; w.fresh {
		w.recent = movingMean{}
	}
	if w.linked++; w.fresh || w.odd > 0 {
		w.linked = 0
	}
	if w.odd == oddRows && w.leftOut == nil {
		w.leftOut = w.matchStep(gap)
	}
}

// LeftOut returns what the rows so far keep it from judging.
func (w *Watcher) LeftOut() omission.List {
	if w.signals == nil {
		return nil
	}
	return w.signals.leftOut
}
