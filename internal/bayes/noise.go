package bayes

import (
	"math/rand/v2"

	"credence/internal/halt"
)

// WithErrors returns the samples as an unreliable sensor reports them: each 0
// becomes a 1 with probability falseAlert, and each 1 a 0 with probability miss.
// Unobserved cells stay so. Every column must have the states "0" and "1".
func (s *Samples) WithErrors(stop halt.Signal, falseAlert, miss float64, rng *rand.Rand) *Samples {
	noisy := &Samples{names: s.names, states: s.states, sets: make([][]Bits, len(s.sets)), rows: s.rows}
	for column, sets := range s.sets {
		stop.Check()
		off, on := make(Bits, len(sets[0])), make(Bits, len(sets[1]))
		for w := range off {
			flipped := thin(sets[0][w], falseAlert, rng) | thin(sets[1][w], miss, rng)
			off[w], on[w] = sets[0][w]^flipped, sets[1][w]^flipped
		}
		noisy.sets[column] = []Bits{off, on}
	}
	return noisy
}
