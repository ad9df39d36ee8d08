package evaluate

import (
	"cmp"
	"iter"
	"slices"

	"credence/internal/fusion"
)

// BestPrecision returns the best precision that reaches each of so many equal steps
// of recall, or nil if there are no attacks. An undecided window never alarms.
func BestPrecision(windows []Judged, steps int) []float64 {
	attacks := 0
	for _, w := range windows {
		attacks += int(indicator(w.Attack))
	}
	if attacks == 0 {
		return nil
	}
	best := make([]float64, steps)
	alarms, hits := 0, 0
	for level := range scoreLevels(windows) {
		for _, member := range level {
			alarms, hits = alarms+1, hits+int(indicator(windows[member.index].Attack))
		}
		for step := 0; step < steps && ratio(hits, attacks) >= ratio(step+1, steps); step++ {
			best[step] = max(best[step], ratio(hits, alarms))
		}
	}
	return best
}

// ranked is a window's score with its index.
type ranked struct {
	score float64
	index int
}

// scoreLevels yields the decided windows by falling score, with those that tie in one group.
func scoreLevels(windows []Judged) iter.Seq[[]ranked] {
	order := make([]ranked, 0, len(windows))
	for i, w := range windows {
		if w.Decision != fusion.Undecided {
			order = append(order, ranked{w.Score, i})
		}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	return func(yield func([]ranked) bool) {
		for first, next := 0, 1; next <= len(order); next++ {
			if next == len(order) || order[first].score-order[next].score > fusion.TieTolerance {
				if !yield(order[first:next]) {
					return
				}
				first = next
			}
		}
	}
}

// Bin is a point of a calibration curve.
type Bin struct {
	// Score is the mean score of the bin's windows, and Share that of attacks.
	Score float64 `json:"score"`
	Share float64 `json:"share"`
	Count int     `json:"count"`
}

// Calibration sorts the decided windows into bins of equal width by score, and
// returns those that are not empty, ascending.
func Calibration(windows []Judged, bins int) []Bin {
	curve := make([]Bin, bins)
	for _, w := range windows {
		if w.Decision != fusion.Undecided {
			// The tolerance keeps ties on an edge, such as one half, in one bin.
			b := &curve[min(int((w.Score+fusion.TieTolerance)*float64(bins)), bins-1)]
			b.Score += w.Score
			b.Share += indicator(w.Attack)
			b.Count++
		}
	}
	curve = slices.DeleteFunc(curve, func(b Bin) bool { return b.Count == 0 })
	for i, b := range curve {
		curve[i] = Bin{b.Score / float64(b.Count), b.Share / float64(b.Count), b.Count}
	}
	return curve
}
