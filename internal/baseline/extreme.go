package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// blockCount is how many stretches normal data is cut into. Each gives one maximum.
const blockCount = 16

// extreme returns the level that a block passes so many times on average. Where several of the blocks may, it is
// counted off their maxima. Else it comes from a Gumbel fit: short data has short blocks and so a small chance, and
// data that varies has a wide fit, and either way the level rises.
func extreme(maxima []float64, chance float64) float64 {
	const eulerGamma, several = 0.5772, 3
	if passing := int((1 - math.Exp(-chance)) * float64(len(maxima))); passing >= several {
		return slices.Sorted(slices.Values(maxima))[max(len(maxima)/2, len(maxima)-passing)]
	}
	mean, deviation := stat.MeanStdDev(maxima, nil)
	if len(maxima) < 2 {
		return mean
	}
	return mean + deviation*math.Sqrt(6)/math.Pi*max(0, -math.Log(chance)-eulerGamma)
}

// blockOf returns the rows of a block among so many.
func blockOf(block, rows int) (from, until int) {
	return block * rows / blockCount, (block + 1) * rows / blockCount
}
