package classify

import (
	"math"
	"slices"
)

// Standardiser gives each feature a mean of 0 and a variance of 1 over the
// training rows. A feature that is constant there has a Scale of 1.
type Standardiser struct {
	Mean  []float64 `json:"mean"`
	Scale []float64 `json:"scale"`
}

// farthest bounds a standardised value, so that sums of squares stay finite
// even in single precision. No training row comes near it.
const farthest = 1e12

func fitStandardiser(table *Table, rows []int) Standardiser {
	s := Standardiser{make([]float64, len(table.columns)), make([]float64, len(table.columns))}
	for i, c := range table.columns {
		s.Mean[i], s.Scale[i] = meanAndScale(c.values, rows)
	}
	return s
}

func meanAndScale(values []float64, rows []int) (mean, scale float64) {
	if !varies(values, rows) {
		return values[rows[0]], 1
	}
	if mean, scale = moments(values, rows, 1); scale > 1e-100 && scale < 1e100 {
		return mean, scale
	}
	largest := 0.0
	for _, row := range rows {
		largest = max(largest, math.Abs(values[row]))
	}
	// Counting in a power of two near the largest value is exact, and cannot overflow.
	_, exponent := math.Frexp(largest)
	mean, scale = moments(values, rows, math.Ldexp(1, -min(max(exponent, -1000), 1000)))
	return mean, min(max(scale, 0x1p-1000), math.MaxFloat64)
}

func varies(values []float64, rows []int) bool {
	first := values[rows[0]]
	return slices.ContainsFunc(rows, func(row int) bool { return values[row] != first })
}

// moments returns the mean and standard deviation, summing the values times unit.
func moments(values []float64, rows []int, unit float64) (mean, deviation float64) {
	var sum, squares float64
	for _, row := range rows {
		sum += values[row] * unit
	}
	mean = sum / float64(len(rows))
	for _, row := range rows {
		gap := values[row]*unit - mean
		squares += gap * gap
	}
	return mean / unit, math.Sqrt(squares/float64(len(rows))) / unit
}

// apply returns the standardised rows one after another: feature j of rows[i] is
// at i*len(s.Mean)+j.
func (s Standardiser) apply(table *Table, rows []int) []float64 {
	const block = 64 // rows written while they are in the cache
	width := len(s.Mean)
	scaled := make([]float64, len(rows)*width)
	for start := 0; start < len(rows); start += block {
		for j, c := range table.columns {
			standardise(scaled[start*width+j:], width, c.values, rows[start:min(start+block, len(rows))], s.Mean[j], s.Scale[j])
		}
	}
	return scaled
}

// standardise writes some rows of a column to every stride-th place of scaled.
func standardise(scaled []float64, stride int, values []float64, rows []int, mean, scale float64) {
	// Halves, because the difference of two finite values can overflow.
	halfMean, factor := mean/2, 2/scale
	for i, row := range rows {
		z := (values[row]/2 - halfMean) * factor
		if z*z > farthest*farthest {
			z = math.Copysign(farthest, z)
		}
		scaled[i*stride] = z
	}
}
