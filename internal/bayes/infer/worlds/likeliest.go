package worlds

import "credence/internal/lists"

// Tiny stands for a chance that is too small for floating point, but not zero.
const Tiny = 1e-150

// Ways holds the likeliest way to each gate. An AND gate counts only its least likely parent's way.
type Ways struct {
	// Chance is 0 for a gate that was not reached.
	Chance []float64
	// Order lists the gates that were reached, each after those on its way.
	Order []int
}

// Chances returns each coin's.
func (c *Circuit) Chances() []float64 {
	return lists.Map(c.Coins, func(coin Coin) float64 { return coin.Chance })
}

// Likeliest finds the ways if the coins had the given chances, by Knuth's extension of Dijkstra's method.
func (c *Circuit) Likeliest(chances []float64) Ways {
	type offer struct {
		chance float64
		gate   int
	}
	ways := Ways{Chance: make([]float64, len(c.Gates))}
	offers, arrived := lists.NewHeap(func(a, b offer) bool { return a.chance > b.chance }), make([]int, len(c.Gates))
	propose := func(k int, before, step float64) {
		if g, chance := c.Coins[k].To, max(Tiny, before*step); step > 0 && chance > ways.Chance[g] {
			ways.Chance[g] = chance
			offers.Push(offer{chance, g})
		}
	}
	for _, gate := range c.Gates {
		propose(gate.Leak, 1, chances[gate.Leak])
	}
	for offers.Len() > 0 {
		best := offers.Pop()
		g := best.gate
		if best.chance < ways.Chance[g] {
			continue
		}
		ways.Order = append(ways.Order, g)
		for _, k := range c.Gates[g].Out {
			to, step := c.Coins[k].To, chances[k]
			if gate := &c.Gates[to]; gate.AND {
				if arrived[to]++; arrived[to] < gate.Leak-gate.First {
					continue
				}
				step = 1
				for _, chance := range chances[gate.First:gate.Leak] {
					step *= chance
				}
			}
			propose(k, best.chance, step)
		}
	}
	return ways
}
