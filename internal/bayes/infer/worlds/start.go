package worlds

import (
	"context"
	"math"
	"math/bits"
)

// startAttempts bounds the search for first worlds. An attempt fails only where
// exploits that never fail lead to a node that is known to be safe.
const startAttempts = 100

// start gives every chain a world that agrees with the hard evidence.
func (s *chains) start(ctx context.Context) bool {
	weights := s.causeWeights()
	for attempt := 0; attempt < startAttempts && ctx.Err() == nil; attempt++ {
		s.explain(weights)
		s.Settle(s.Block)
		valid := uint64(math.MaxUint64)
		for g, belief := range s.beliefs {
			if belief.Known() {
				valid &= s.States[g]
			} else if math.IsInf(belief.LogRatio, -1) {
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

// causeWeights estimates, for each coin, the chance that it compromised its gate.
// Chains seldom pass between rare causes, so they must start in fair shares.
func (s *chains) causeWeights() []float64 {
	weights, reach := make([]float64, len(s.Circuit.Coins)), make([]float64, len(s.Gates))
	for g, gate := range s.Gates {
		exploits, leak := s.Circuit.Coins[gate.First:gate.Leak], s.Circuit.Coins[gate.Leak].Chance
		all, some, possible := 1.0, 0.0, true
		for _, coin := range exploits {
			step := coin.Chance * reach[coin.From]
			all, some = all*step, some+(1-some)*step
			possible = possible && coin.Chance > 0 && s.beliefs[coin.From].Guess > 0
		}
		if gate.AND {
			some = all
		}
		const tiny = 1e-150
		reach[g] = max(tiny, some+(1-some)*leak)
		weights[gate.Leak] = leak / reach[g]
		if !gate.AND {
			for i, coin := range exploits {
				weights[gate.First+i] = s.beliefs[coin.From].Guess * coin.Chance / (coin.Chance + reach[g])
			}
		} else if possible {
			weights[gate.First] = max(tiny, all/reach[g])
		}
		if belief := s.beliefs[g]; belief.LogRatio != 0 {
			reach[g] = belief.Guess
		}
	}
	return weights
}

// explain sets just the coins that lead to the compromises in evidence, drawing
// one cause for each from the last gate back to the first.
func (s *chains) explain(weights []float64) {
	for k, coin := range s.Circuit.Coins {
		s.Block.Coins[k] = s.toss(math.Floor(coin.Chance))
	}
	needed := make([]uint64, len(s.Gates))
	var causes []change
	for g := len(s.Gates) - 1; g >= 0; g-- {
		if belief := s.beliefs[g]; belief.Known() {
			needed[g] = math.MaxUint64
		} else if belief.LogRatio > 0 {
			needed[g] |= s.toss(belief.Guess)
		}
		gate, total := s.Gates[g], 0.0
		// Each cause in turn displaces the earlier ones by its share so far.
		for k := gate.First; k <= gate.Leak && needed[g] != 0; k++ {
			if total += weights[k]; weights[k] > 0 {
				causes = append(causes, change{k, s.toss(weights[k] / total)})
			}
		}
		for open := needed[g]; len(causes) > 0; causes = causes[:len(causes)-1] {
			cause := causes[len(causes)-1]
			chosen, end := open&cause.worlds, cause.at+1
			open &^= chosen
			if gate.AND && cause.at < gate.Leak {
				end = gate.Leak
			}
			for k := cause.at; k < end; k++ {
				s.Block.Coins[k] |= chosen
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
		for k, word := range s.Block.Coins {
			s.Block.Coins[k] = word&^(1<<to) | word>>from&1<<to
		}
	}
	s.Settle(s.Block)
}
