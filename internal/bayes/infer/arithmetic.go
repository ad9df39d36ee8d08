package infer

import "math"

// arithmetic works on probabilities, or on their logarithms.
type arithmetic struct{ logarithms bool }

func (a arithmetic) zero() float64 {
	if a.logarithms {
		return math.Inf(-1)
	}
	return 0
}

func (a arithmetic) one() float64 {
	if a.logarithms {
		return 0
	}
	return 1
}

func (a arithmetic) times(x, y float64) float64 {
	if a.logarithms {
		return x + y
	}
	return x * y
}

func (a arithmetic) plus(x, y float64) float64 {
	if a.logarithms {
		return addLogarithms(x, y)
	}
	return x + y
}

func addLogarithms(x, y float64) float64 {
	low, high := min(x, y), max(x, y)
	if math.IsInf(low, -1) {
		return high
	}
	return high + math.Log1p(math.Exp(low-high))
}

func (a arithmetic) over(x, y float64) float64 {
	if a.logarithms {
		return x - y
	}
	return x / y
}

// divide divides cell by cell, and leaves zeros as they are.
func (a arithmetic) divide(values, by []float64) {
	zero := a.zero()
	for i, x := range values {
		if x != zero {
			values[i] = a.over(x, by[i])
		}
	}
}

// rescale makes the largest value one, and reports whether any is above zero.
func (a arithmetic) rescale(values []float64) bool {
	zero := a.zero()
	top := zero
	for _, x := range values {
		if x > top {
			top = x
		}
	}
	for i, x := range values {
		if x != zero {
			values[i] = a.over(x, top)
		}
	}
	return top != zero
}

// multiply multiplies each cell of a block by the value at its offset.
func (a arithmetic) multiply(block, values []float64, offsets []int32) {
	block = block[:len(offsets)]
	if a.logarithms {
		for i, offset := range offsets {
			block[i] += values[offset]
		}
		return
	}
	for i, offset := range offsets {
		block[i] *= values[offset]
	}
}

// accumulate adds each cell of a block to the sum at its offset.
func (a arithmetic) accumulate(sums, block []float64, offsets []int32) {
	block = block[:len(offsets)]
	if a.logarithms {
		for i, offset := range offsets {
			sums[offset] = addLogarithms(sums[offset], block[i])
		}
		return
	}
	for i, offset := range offsets {
		sums[offset] += block[i]
	}
}
