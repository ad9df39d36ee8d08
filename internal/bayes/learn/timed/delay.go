package timed

import "math"

// resolution is added to every delay, as most logs round their times to it.
const resolution = 0.5

// delay is the distribution of the time from a cause's alert to its effect's. It
// is log-logistic, which is near the log-normal but takes no logarithm. A share of
// it lies before the cause, for clocks that differ and sensors that report late.
type delay struct {
	median float64
	// loose halves the exponent.
	loose bool
	// early is the share that comes before the cause, and lead its median.
	early, lead float64
}

// The early shares of an edge's tight and loose delays.
const tightEarly, looseEarly = 0.01, 0.25

// at returns the density at t seconds, and the share that comes sooner.
func (d *delay) at(t float64) (density, sooner float64) {
	if t < 0 {
		r := 1 / (d.lead - t)
		return d.early * d.lead * r * r, d.early * d.lead * r
	}
	m, late := d.median, 1-d.early
	if t += resolution; d.loose {
		r := 1 / (m + t)
		return late * m * r * r, d.early + late*t*r
	}
	r := 1 / (m*m + t*t)
	return late * 2 * t * m * m * r * r, d.early + late*t*t*r
}

// quantile returns the delay that a share of those that are not early stay under.
func (d delay) quantile(share float64) float64 {
	odds := share / (1 - share)
	if !d.loose {
		odds = math.Sqrt(odds)
	}
	return d.median*odds - resolution
}

// delaysUpTo returns the delays that an edge chooses from: a tight and then a
// loose one for each median of 1, 2, 4, … seconds.
func delaysUpTo(gap float64) (delays []delay) {
	for median := 1.0; median <= gap; median *= 2 {
		delays = append(delays, delay{median, false, tightEarly, median}, delay{median, true, looseEarly, median})
	}
	return delays
}
