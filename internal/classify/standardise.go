package classify

import "math"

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
	first, largest, varies := values[rows[0]], uint64(0), uint64(0)
	for _, row := range rows {
		largest = max(largest, math.Float64bits(values[row])&^signBit)
		varies |= orderKey(values[row]) ^ orderKey(first)
	}
	if varies == 0 {
		return first, 1
	}
	// Counting in a power of two near the largest value is exact, and cannot overflow.
	_, exponent := math.Frexp(math.Float64frombits(largest))
	unit := math.Ldexp(1, -min(max(exponent, -1000), 1000))
	var sum, squares float64
	for _, row := range rows {
		sum += values[row] * unit
	}
	mean = sum / float64(len(rows))
	for _, row := range rows {
		deviation := values[row]*unit - mean
		squares += deviation * deviation
	}
	scale = math.Sqrt(squares/float64(len(rows))) / unit
	return mean / unit, min(max(scale, 0x1p-1000), math.MaxFloat64)
}

// apply returns the standardised rows one after another: feature j of rows[i] is
// at i*len(s.Mean)+j.
func (s Standardiser) apply(table *Table, rows []int) []float64 {
	const block = 256 // rows written while they are in the cache
	width := len(s.Mean)
	scaled := make([]float64, len(rows)*width)
	for start := 0; start < len(rows); start += block {
		for j, c := range table.columns {
			// Halves, because the difference of two finite values can overflow.
			halfMean, factor := s.Mean[j]/2, 2/s.Scale[j]
			for i, row := range rows[start:min(start+block, len(rows))] {
				z := (c.values[row]/2 - halfMean) * factor
				if math.Abs(z) > farthest {
					z = math.Copysign(farthest, z)
				}
				scaled[(start+i)*width+j] = z
			}
		}
	}
	return scaled
}
