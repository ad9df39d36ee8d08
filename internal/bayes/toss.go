package bayes

import (
	"math"
	"math/rand/v2"
)

// Toss returns 64 independent bits, each set with probability p.
func Toss(p float64, rng *rand.Rand) uint64 { return thin(math.MaxUint64, p, rng) }
