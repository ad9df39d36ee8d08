package classify

import (
	"math"
	"math/bits"
	"slices"
)

// mergeEqualRows moves the distinct rows, each of the given width, to the front
// of values. It returns them, and each original row's index among them.
func mergeEqualRows(values []float64, width int) (points []float64, pointOf []int) {
	pointOf = make([]int, len(values)/width)
	slotBits := bits.Len(uint(len(pointOf))) + 2
	slots := make([]int32, 1<<slotBits) // a point's index plus one, or 0 if free
	points = values[:0]
	for i := range pointOf {
		row := values[i*width:][:width]
		slot := int(hashOf(row) >> (64 - slotBits))
		for slots[slot] != 0 && !slices.Equal(row, points[int(slots[slot]-1)*width:][:width]) {
			slot = (slot + 1) & (len(slots) - 1)
		}
		if slots[slot] == 0 {
			if len(points) == i*width {
				points = values[:len(points)+width] // it is in place
			} else {
				points = append(points, row...)
			}
			slots[slot] = int32(len(points) / width)
		}
		pointOf[i] = int(slots[slot] - 1)
	}
	return points, pointOf
}

func hashOf(row []float64) (hash uint64) {
	const golden = 0x9e3779b97f4a7c15
	turned := func(v float64, by int) uint64 { return bits.RotateLeft64(math.Float64bits(v+0), by) } // −0 + 0 is 0
	for ; len(row) >= 4; row = row[4:] {
		hash = bits.RotateLeft64(hash*golden, 29) + ((turned(row[0], 0) + turned(row[1], 17)) + (turned(row[2], 33) + turned(row[3], 49)))
	}
	for _, v := range row {
		hash = bits.RotateLeft64(hash*golden, 29) + turned(v, 0)
	}
	return (hash ^ hash>>32) * golden
}

// gatherRows returns the rows, each of the given width, at the given indices.
func gatherRows(values []float64, width int, indices []int) []float64 {
	picked := make([]float64, 0, len(indices)*width)
	for _, index := range indices {
		picked = append(picked, values[index*width:][:width]...)
	}
	return picked
}

// nonNegative is max(v, 0) for a finite v, without the builtin's care for NaN.
func nonNegative(v float64) float64 { return (v + math.Abs(v)) * 0.5 }

// moveSmallestFirst reorders indices so that no key of the first n exceeds a
// key of the rest. The keys are finite.
func moveSmallestFirst(indices []int, keys []float64, n int) {
	for n > 0 && n < len(indices) {
		a, b, c := keys[indices[len(indices)/4]], keys[indices[len(indices)/2]], keys[indices[3*len(indices)/4]]
		pivot := max(min(a, b), min(max(a, b), c))
		below := moveBelowFirst(indices, keys, pivot)
		if n <= below {
			indices = indices[:below]
			continue
		}
		if below == 0 {
			below = moveBelowFirst(indices, keys, math.Nextafter(pivot, math.Inf(1)))
		}
		indices, n = indices[below:], n-below
	}
}

// moveBelowFirst puts the indices whose keys are below a limit first, and counts them. A branch would be unpredictable.
//
//go:noinline
func moveBelowFirst(indices []int, keys []float64, limit float64) (below int) {
	for i, index := range indices {
		indices[i], indices[below] = indices[below], index
		below += exceeds(limit, keys[index])
	}
	return below
}
