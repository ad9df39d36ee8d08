package worlds

import (
	"math"
	"math/bits"
	"slices"
)

// Batch is a block with a weight for each world. Sampled worlds have none, and count alike.
type Batch struct {
	Block
	Weights []float64
}

// Weigh returns the weight of a set of its worlds.
func (b Batch) Weigh(set uint64) (weight float64) {
	if b.Weights == nil {
		return float64(bits.OnesCount64(set))
	}
	for ; set != 0; set &= set - 1 {
		weight += b.Weights[bits.TrailingZeros64(set)]
	}
	return weight
}

// List returns the possible outcomes of the coins that lead to the marked gates, or without marks to
// any, weighted by their posterior chances. It reports false if they would take more than so many words.
func (c *Circuit) List(beliefs []Belief, marked []bool, words int) ([]Batch, bool) {
	var coins []int
	for k, coin := range c.Coins {
		if (marked == nil || marked[coin.To]) && 0 < coin.Chance && coin.Chance < 1 {
			coins = append(coins, k)
		}
	}
	if math.Ldexp(float64(len(c.Coins)), len(coins)-6) > float64(words) {
		return nil, false
	}
	// With fewer than six coins, each outcome appears equally often.
	batches, highest, solver := make([]Batch, max(1, 1<<len(coins)/64)), math.Inf(-1), c.NewSolver()
	for i := range batches {
		b := Batch{c.NewBlock(), make([]float64, 64)}
		for k, coin := range c.Coins {
			b.Coins[k] = -uint64(coin.Chance)
		}
		for digit, k := range coins {
			for w := range 64 {
				b.Coins[k] |= uint64((64*i+w)>>digit&1) << w
			}
			b.addLogs(b.Coins[k], math.Log1p(-c.Coins[k].Chance), math.Log(c.Coins[k].Chance))
		}
		solver.Settle(b.Block)
		for g, belief := range beliefs {
			if belief.LogRatio != 0 {
				b.addLogs(b.States[g], min(0, -belief.LogRatio), min(0, belief.LogRatio))
			}
		}
		batches[i], highest = b, max(highest, slices.Max(b.Weights))
	}
	for _, b := range batches {
		for w := range b.Weights {
			b.Weights[w] = math.Exp(b.Weights[w] - highest)
		}
	}
	return slices.DeleteFunc(batches, func(b Batch) bool { return !(slices.Max(b.Weights) > 0) }), true
}

func (b Batch) addLogs(set uint64, outside, inside float64) {
	logs := [2]float64{outside, inside}
	for w := range b.Weights {
		b.Weights[w] += logs[set>>w&1]
	}
}
