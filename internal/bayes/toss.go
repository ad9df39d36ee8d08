package bayes

import (
	"math"
	"math/rand/v2"
)

// Toss returns 64 independent bits, each set with probability p.
func Toss(p float64, rng *rand.Rand) uint64 { return thin(math.MaxUint64, p, rng) }

// thin keeps each set bit of word with probability p. Every bit compares a
// uniform number of its own with p, one binary digit at a time, so that about
// eight random words decide all 64.
func thin(word uint64, p float64, rng *rand.Rand) uint64 {
	if p >= 1 {
		return word
	}
	var kept uint64
	for digits := uint64(p * (1 << 64)); word != 0 && digits != 0; digits <<= 1 {
		decided := word & rng.Uint64()
		kept |= decided & -(digits >> 63)
		word &^= decided
	}
	return kept
}
