package classify

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"

	"credence/internal/lists"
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
	if g := gaussianOf(values, rows); g.Variance > 1e-200 && g.Variance+g.Mean*g.Mean < 1e120 {
		return g.Mean, math.Sqrt(g.Variance)
	}
	// Counting in a power of two near the largest value is exact, and cannot overflow.
	values = lists.At(values, rows)
	_, exponent := math.Frexp(f64.MaxAbs(values))
	unit := math.Ldexp(1, -min(max(exponent, -1000), 1000))
	f64.Scale(values, values, unit)
	g := gaussianOf(values, FirstRows(len(values)))
	return g.Mean / unit, min(max(math.Sqrt(g.Variance)/unit, 0x1p-1000), math.MaxFloat64)
}

func varies(values []float64, rows []int) bool {
	first := values[rows[0]]
	return slices.ContainsFunc(rows, func(row int) bool { return values[row] != first })
}

// apply returns the standardised rows one after another: feature j of rows[i] is
// at i*len(s.Mean)+j.
func (s Standardiser) apply(table *Table, rows []int) []float64 {
	const block = 64 // rows written while they are in the cache
	width := len(s.Mean)
	scaled := make([]float64, len(rows)*width)
	for start := 0; start < len(rows); start += block {
		some := rows[start:min(start+block, len(rows))]
		part := scaled[start*width:][:len(some)*width]
		for j, c := range table.columns {
			standardise(part[j:], width, c.values, some, s.Mean[j], s.Scale[j])
		}
		f64.Clamp(part, part, -farthest, farthest)
	}
	return scaled
}

// standardise writes some rows of a column to every stride-th place of scaled.
//
//go:noinline
func standardise(scaled []float64, stride int, values []float64, rows []int, mean, scale float64) {
	// Halves, because the difference of two finite values can overflow.
	halfMean, factor, at := mean/2, 2/scale, 0
	for _, row := range rows {
		scaled[at] = (values[row]/2 - halfMean) * factor
		at += stride
	}
}
