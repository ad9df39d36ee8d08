package fusion

import (
	"cmp"
	"slices"
)

// PRPoint is a point of a precision-recall curve.
type PRPoint struct {
	// Threshold is the lowest score that raises an alarm at this point.
	Threshold float64 `json:"threshold"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
}

// PrecisionRecall returns a point for each distinct score, from the highest
// down, or none if there are no attacks. An undecided window never alarms.
func PrecisionRecall(windows []Window) []PRPoint {
	attacks := Tally(windows).Attacks()
	if attacks == 0 {
		return nil
	}
	var points []PRPoint
	alarms, hits := 0, 0
	for _, level := range scoreLevels(windows) {
		for _, i := range level {
			alarms++
			if windows[i].Label == Attack {
				hits++
			}
		}
		points = append(points, PRPoint{windows[level[len(level)-1]].Score, ratio(hits, alarms), ratio(hits, attacks)})
	}
	return points
}

// scoreLevels returns the indices of the decided windows by falling score, with
// those that tie in one group.
func scoreLevels(windows []Window) [][]int {
	var order []int
	for i, w := range windows {
		if w.Decision != Undecided {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(windows[b].Score, windows[a].Score) })
	var levels [][]int
	first := 0
	for next := 1; next <= len(order); next++ {
		if next == len(order) || windows[order[first]].Score-windows[order[next]].Score > tieTolerance {
			levels, first = append(levels, order[first:next]), next
		}
	}
	return levels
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
func Calibration(windows []Window, bins int) []Bin {
	if bins < 1 {
		return nil
	}
	curve := make([]Bin, bins)
	for _, w := range windows {
		if w.Decision != Undecided {
			// The tolerance keeps ties on an edge, such as one half, in one bin.
			b := &curve[min(int((w.Score+tieTolerance)*float64(bins)), bins-1)]
			b.Score += w.Score
			b.Share += indicator(w.Label == Attack)
			b.Count++
		}
	}
	curve = slices.DeleteFunc(curve, func(b Bin) bool { return b.Count == 0 })
	for i, b := range curve {
		curve[i] = Bin{b.Score / float64(b.Count), b.Share / float64(b.Count), b.Count}
	}
	return curve
}
