package simulate

import (
	"math"
	"slices"
)

// spell is a span of a recording.
type spell struct{ from, to float64 }

// spells are the times during which some condition holds.
type spells []spell

func (s spells) cover(t float64) bool {
	return slices.ContainsFunc(s, func(one spell) bool { return one.from <= t && t < one.to })
}

func (r *recording) uniform(low, high float64) float64 { return low + (high-low)*r.random.Float64() }

func (r *recording) chance(p float64) bool { return r.random.Float64() < p }

// around draws from the log-normal distribution whose logarithm has the standard deviation spread.
func (r *recording) around(median, spread float64) float64 {
	return median * math.Exp(spread*r.random.NormFloat64())
}

// arrivals returns the times of a Poisson process over the recording.
func (r *recording) arrivals(meanGap float64) (times []float64) {
	for t := meanGap * r.random.ExpFloat64(); t < r.duration; t += meanGap * r.random.ExpFloat64() {
		times = append(times, t)
	}
	return times
}

// episodes returns spells of about the given length, about meanGap apart.
func (r *recording) episodes(meanGap, length float64) (all spells) {
	for t := meanGap * r.random.Float64(); t < r.duration; t += meanGap * r.uniform(0.3, 1.7) {
		end := min(t+length*r.uniform(0.5, 1.5), r.duration)
		all = append(all, spell{t, end})
		t = end
	}
	return all
}
