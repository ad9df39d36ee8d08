package baseline

import "math"

// extent is that of a point's readings in a window, of which only the last makes the row.
type extent struct{ low, high float64 }

var noReadings = extent{math.Inf(1), math.Inf(-1)}

func (e *extent) add(reading float64) { e.low, e.high = min(e.low, reading), max(e.high, reading) }

// stray returns the reading that lies farthest outside the way from one row to the next, and how far.
func (e extent) stray(from, to float64) (reading, by float64) {
	below, above := min(from, to)-e.low, e.high-max(from, to)
	if below > above {
		return e.low, below
	}
	return e.high, above
}

// judgeSwings finds the points that passed their limits and came back before the next row. As the limits were learned from
// the rows alone, a point must also have strayed twice as far as it ever had.
func (w *signalWatch) judgeSwings(readings []extent, row []float64, into *Reading) {
	for i, e := range readings {
		signal, s := &w.List[i], &w.states[i]
		from, drift := row[i], 0.0
		if s.known {
			from, drift = s.value, s.value-s.steady
		}
		reading, by := e.stray(from, row[i])
		if strayed := by > 2*signal.Swing+negligible*math.Abs(reading); !strayed || signal.Counts || signal.Drifts && !s.known {
			continue
		}
		if signal.Deviation == 0 && reading != signal.Mean || signal.beyond(ofValue, reading-drift, &signalState{}, math.Inf(1)).Strength >= 1 {
			into.note(Limits, signal.finding(plain, "%s was briefly %s, and then %s", signal.Title, number(reading), number(row[i])))
		}
	}
}
