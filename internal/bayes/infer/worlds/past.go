package worlds

import (
	"math/bits"
	"slices"

	"credence/internal/bayes"
)

// Past lists what has already happened, so that no action undoes it.
type Past []Trace

// Trace says that a Gate stays compromised in the worlds where its Witness is. A witness has
// evidence of a compromise. The gate is that one, or one that every way to it passes.
type Trace struct{ Gate, Witness int }

// PastOf finds the traces of the evidence. It shuts another gate in each world of a block in which all coins work.
func (s *Solver) PastOf(beliefs []Belief) (past Past) {
	leading := s.Leading(func(g int) bool { return beliefs[g].LogRatio > 0 }, nil)
	suspects := slices.DeleteFunc(bayes.Indices(len(s.Gates)), func(g int) bool { return !leading[g] })
	b := s.NewBlock()
	// The last world keeps every gate.
	for shut := range slices.Chunk(suspects, 63) {
		for k, coin := range s.Coins {
			if b.Coins[k] = 0; coin.Chance > 0 && !beliefs[coin.To].Safe() {
				b.Coins[k] = All
			}
		}
		for w, g := range shut {
			for k := s.Gates[g].First; k <= s.Gates[g].Leak; k++ {
				b.Coins[k] &^= 1 << w
			}
		}
		s.Settle(b)
		for _, g := range suspects {
			for lost := ^b.States[g]; lost != 0 && beliefs[g].LogRatio > 0 && b.States[g]>>63 == 1; lost &= lost - 1 {
				past = append(past, Trace{shut[bits.TrailingZeros64(lost)], g})
			}
		}
	}
	return past
}

// Keep makes what has happened in settled worlds a leak, which closing an exploit leaves as it is.
func (c *Circuit) Keep(b Block, past Past) {
	for _, trace := range past {
		b.Coins[c.Gates[trace.Gate].Leak] |= b.States[trace.Witness]
	}
}

// Close sets after to the settled worlds before, once some coins are closed.
func (s *Solver) Close(after, before Block, past Past, coins []int) {
	copy(after.Coins, before.Coins)
	copy(after.States, before.States)
	s.Keep(after, past)
	for _, k := range coins {
		s.Turn(after, k, after.Coins[k])
	}
	s.Follow(after)
}
