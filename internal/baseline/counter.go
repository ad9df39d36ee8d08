package baseline

import "math"

// A counter rises in at least minRises rows, and in risesPerReset for each time that it starts again.
const minRises, risesPerReset = 8, 16

// increase is NaN where a counter was reset or wrapped around, which is a fall by more than half.
func increase(from, to float64, decimals int) float64 {
	if to < from && math.Abs(to) < from/2 {
		return math.NaN()
	}
	return math.Round((to-from)*powersOfTen[decimals]) / powersOfTen[decimals]
}

// increases returns a signal's from row to row, or nil if it is no counter.
func (t *table) increases(values []float64, decimals int) []float64 {
	// A fall across a pause is no reset, as recordings come in any order, but it takes back rises.
	rises, resets := 0, 0
	for row, value := range values[1:] {
		switch before := values[row]; {
		case value > before:
			rises++
		case value == before:
		case t.startsAt(row + 1):
			rises -= 2
		case isValue(increase(before, value, decimals)):
			return nil
		default:
			resets++
		}
	}
	if rises < max(minRises, risesPerReset*resets) {
		return nil
	}
	steps := make([]float64, len(values))
	for row := range steps {
		if steps[row] = math.NaN(); !t.startsAt(row) {
			steps[row] = increase(values[row-1], values[row], decimals)
		}
	}
	return filled(steps)
}

// ticks reports whether a counter adds at most one unit a row, as one of whole hours does. No other signal says in which row.
func (s *Signal) ticks() bool { return s.Counts && s.span()*powersOfTen[s.Decimals] < 1.5 }

// increase takes a counter's reading, and returns NaN unless it is known what one row has added. A fall counts across any gap.
func (s *signalState) increase(signal *Signal, count float64, follows bool) float64 {
	if !isValue(count) && signal.Sparse {
		count = s.count
	} else if !isValue(count) {
		return math.NaN()
	}
	step := increase(s.count, count, signal.Decimals)
	if s.count = count; step >= 0 && !follows {
		return math.NaN()
	}
	return step
}
