package fusion

import (
	"math"
	"slices"
	"time"
)

// maxHold is how long a reading stands for the empty cells after it. It spans
// tables that are sampled at several rates, but not an outage.
const maxHold = time.Minute

// medians returns each feature's median in the recordings, to stand in for its
// missing values. It is nil if these mean 0, as outside a lab's own tables.
func medians(recordings []recording, features []string) []float64 {
	if !slices.ContainsFunc(recordings, func(r recording) bool { return r.OwnTable }) {
		return nil
	}
	result := make([]float64, len(features))
	var known []float64
	for i, name := range features {
		known = known[:0]
		for _, r := range recordings {
			if at := featureIndex(r.Sensor, name); at >= 0 {
				known = append(known, r.Features[at].Values...)
			}
		}
		if known = slices.DeleteFunc(known, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }); len(known) > 0 {
			slices.Sort(known)
			result[i] = known[len(known)/2]
		}
	}
	return result
}

// fillGaps replaces each NaN by the latest value within maxHold, or else by the median.
func fillGaps(values []float64, times []int64, median float64) {
	latest := -1
	for row, value := range values {
		switch {
		case !math.IsNaN(value):
			latest = row
		case latest >= 0 && times[row]-times[latest] <= int64(maxHold):
			values[row] = values[latest]
		default:
			values[row] = median
		}
	}
}
