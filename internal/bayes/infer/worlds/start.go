package worlds

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes"
)

// startAttempts bounds the search for first worlds. An attempt fails only where
// exploits that never fail lead to a node that is known to be safe.
const startAttempts = 200

// start gives every chain a world that agrees with the hard evidence.
func (s *chains) start(ctx context.Context) bool {
	order := s.Unknot(s.beliefs)
	weights := s.causeWeights(order)
	for attempt := 0; attempt < startAttempts && ctx.Err() == nil; attempt++ {
		if attempt%2 == 0 {
			s.explain(order, weights)
		} else { // The order may hide the only way.
			for k, coin := range s.Circuit.Coins {
				s.Coins[k] = s.toss(math.Pow(coin.Chance, 1/float64(1+attempt%3)))
			}
		}
		s.Settle(s.Block)
		valid := All
		for g, belief := range s.beliefs {
			if belief.Known() {
				valid &= s.States[g]
			} else if belief.Safe() {
				valid &^= s.States[g]
			}
		}
		if valid != 0 {
			s.replaceInvalid(valid)
			return true
		}
	}
	return false
}

// Unknot returns the gates in an order in which each that can fall has a cause among those before it.
func (c *Circuit) Unknot(beliefs []Belief) []int {
	order := bayes.Indices(len(c.Gates))
	if len(c.Knots) == 0 {
		return order
	}
	chances := c.Chances()
	var shut func(g int)
	shut = func(g int) {
		gate := &c.Gates[g]
		for k := gate.First; k <= gate.Leak; k++ {
			// What would surely compromise a safe gate is safe too.
			forces := chances[k] == 1 && k < gate.Leak && (!gate.AND || gate.Leak == gate.First+1)
			if chances[k] = 0; forces {
				shut(c.Coins[k].From)
			}
		}
	}
	for g, belief := range beliefs {
		if belief.Safe() {
			shut(g)
		}
	}
	turns := slices.Repeat([]int{len(order)}, len(order))
	for turn, g := range c.Likeliest(chances).Order {
		turns[g] = turn
	}
	for _, knot := range c.Knots {
		slices.SortStableFunc(order[knot.First:knot.End], func(g, h int) int { return turns[g] - turns[h] })
	}
	return order
}

// causeWeights estimates, for each coin, the chance that it compromised its gate.
// Chains seldom pass between rare causes, so they must start in fair shares.
func (s *chains) causeWeights(order []int) []float64 {
	weights, reach := make([]float64, len(s.Circuit.Coins)), make([]float64, len(s.Gates))
	// A parent that comes later in the order has no guess yet, and so is no cause.
	guesses := make([]float64, len(s.Gates))
	for _, g := range order {
		gate := s.Gates[g]
		exploits, leak := s.Circuit.Coins[gate.First:gate.Leak], s.Circuit.Coins[gate.Leak].Chance
		all, some, possible := 1.0, 0.0, true
		for _, coin := range exploits {
			step := coin.Chance * reach[coin.From]
			all, some = all*step, some+(1-some)*step
			possible = possible && coin.Chance > 0 && guesses[coin.From] > 0
		}
		if gate.AND {
			some = all
		}
		reach[g] = max(Tiny, some+(1-some)*leak)
		weights[gate.Leak] = leak / reach[g]
		if !gate.AND {
			for i, coin := range exploits {
				weights[gate.First+i] = guesses[coin.From] * coin.Chance / (coin.Chance + reach[g])
			}
		} else if possible {
			weights[gate.First] = max(Tiny, all/reach[g])
		}
		if guesses[g] = s.beliefs[g].Guess; s.beliefs[g].LogRatio != 0 {
			reach[g] = guesses[g]
		}
	}
	return weights
}

// explain sets just the coins that lead to the compromises in evidence, drawing
// one cause for each from the last gate back to the first.
func (s *chains) explain(order []int, weights []float64) {
	for k, coin := range s.Circuit.Coins {
		s.Coins[k] = s.toss(math.Floor(coin.Chance))
	}
	needed := make([]uint64, len(s.Gates))
	var causes []Change
	for _, g := range slices.Backward(order) {
		if belief := s.beliefs[g]; belief.Known() {
			needed[g] = All
		} else if belief.LogRatio > 0 {
			needed[g] |= s.toss(belief.Guess)
		}
		gate, total := s.Gates[g], 0.0
		// Each cause in turn displaces the earlier ones by its share so far.
		for k := gate.First; k <= gate.Leak && needed[g] != 0; k++ {
			if total += weights[k]; weights[k] > 0 {
				causes = append(causes, Change{k, s.toss(weights[k] / total)})
			}
		}
		for open := needed[g]; len(causes) > 0; causes = causes[:len(causes)-1] {
			cause := causes[len(causes)-1]
			chosen, end := open&cause.Worlds, cause.At+1
			open &^= chosen
			if gate.AND && cause.At < gate.Leak {
				end = gate.Leak
			}
			for k := cause.At; k < end; k++ {
				s.Coins[k] |= chosen
				if k < gate.Leak {
					needed[s.Circuit.Coins[k].From] |= chosen
				}
			}
		}
	}
}

// replaceInvalid overwrites each invalid world with one of the valid ones.
func (s *chains) replaceInvalid(valid uint64) {
	for invalid := ^valid; invalid != 0; invalid &= invalid - 1 {
		to, from := bits.TrailingZeros64(invalid), s.rng.IntN(64)
		for valid>>from&1 == 0 {
			from = s.rng.IntN(64)
		}
		for k, word := range s.Coins {
			s.Coins[k] = word&^(1<<to) | word>>from&1<<to
		}
	}
	s.Settle(s.Block)
}
