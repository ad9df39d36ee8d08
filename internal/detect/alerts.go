package detect

import (
	"slices"
	"time"

	"credence/internal/fusion"
)

// AlertSensor is a source that scores an alert log. Beside sensors it speaks only at
// times when one does, so that it creates no window.
type AlertSensor struct{ Source }

// Source returns the source that a scorer of the view makes.
func (v View) Source(scorer Source) Source {
	if v.Log {
		return AlertSensor{scorer}
	}
	return scorer
}

// recentCounts counts the events in the span up to each row. Both ascend.
func recentCounts(events, rows []int64, span time.Duration) []float64 {
	counts := make([]float64, len(rows))
	first, next := 0, 0
	for i, now := range rows {
		for next < len(events) && events[next] <= now {
			next++
		}
		for first < next && now-events[first] >= int64(span) {
			first++
		}
		counts[i] = float64(next - first)
	}
	return counts
}

// union merges two ascending lists of times, and keeps each time once.
func union(a, b []int64) []int64 {
	merged := make([]int64, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0] < a[0] {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return slices.Compact(append(append(merged, a...), b...))
}

// alongside returns a log's scores at the times when one of the sources has a row.
func alongside(log fusion.SourceScores, sources []fusion.SourceScores) fusion.SourceScores {
	return log.Keep(func(row int) bool {
		return slices.ContainsFunc(sources, func(s fusion.SourceScores) bool {
			_, found := slices.BinarySearch(s.Times, log.Times[row])
			return found
		})
	})
}
