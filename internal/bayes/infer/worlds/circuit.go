// Package worlds treats an attack graph as a circuit of coins, one for each
// exploit and leak. A world fixes every coin, and so every node's state: a node is
// compromised if working coins lead to it from a leak. Worlds are handled 64 at a
// time, one in each bit of a word.
package worlds

import (
	"math"

	"credence/internal/bayes"
)

// All is the set of all worlds of a block.
const All uint64 = math.MaxUint64

// Circuit is an attack graph in the order of its bayes.Flow. It is safe for concurrent use.
type Circuit struct {
	Gates []Gate
	Coins []Coin
	Knots []bayes.Knot
	// Places maps a node of the model to its gate.
	Places []int
	// Closed lists the coins of the exploits that are closed.
	Closed []int
}

// Gate is a node of the model. Its exploits are the coins from First up to Leak,
// in the model's order, and its leak is the coin Leak.
type Gate struct {
	Node        int
	AND         bool
	First, Leak int
	// Out lists the coins that start here.
	Out []int
	// Knot is nil unless the gate is on a cycle.
	Knot *bayes.Knot
}

// Coin is a chance event that leads to the gate To. A leak has no From. The Chance of
// a closed exploit is the one that it had.
type Coin struct {
	From, To int
	Chance   float64
}

// Block holds 64 worlds: a word for each coin, and one for each gate.
type Block struct{ Coins, States []uint64 }

// NewCircuit returns the circuit of a valid model without table nodes.
func NewCircuit(model *bayes.Model) *Circuit {
	flow, positions := model.Flow(), model.Positions()
	c := &Circuit{Gates: make([]Gate, len(flow.Order)), Knots: flow.Knots, Places: bayes.Places(flow.Order)}
	for g, i := range flow.Order {
		node, gate := &model.Nodes[i], &c.Gates[g]
		gate.Node, gate.AND, gate.First = i, node.Gate == bayes.AND && len(node.Exploits) > 0, len(c.Coins)
		for _, exploit := range node.Exploits {
			from := c.Places[positions[exploit.From]]
			if exploit.Closed() {
				c.Closed = append(c.Closed, len(c.Coins))
			}
			c.Gates[from].Out = append(c.Gates[from].Out, len(c.Coins))
			c.Coins = append(c.Coins, Coin{From: from, To: g, Chance: exploit.Probability})
		}
		gate.Leak, c.Coins = len(c.Coins), append(c.Coins, Coin{From: -1, To: g, Chance: node.Leak})
	}
	for k, knot := range c.Knots {
		for g := knot.First; g < knot.End; g++ {
			c.Gates[g].Knot = &c.Knots[k]
		}
	}
	return c
}

// Exploit returns the exploit that is coin k, in the circuit's model or a clone of it.
func (c *Circuit) Exploit(model *bayes.Model, k int) *bayes.Exploit {
	gate := &c.Gates[c.Coins[k].To]
	return &model.Nodes[gate.Node].Exploits[k-gate.First]
}

// NewBlock returns worlds in which nothing happens.
func (c *Circuit) NewBlock() Block {
	return Block{Coins: make([]uint64, len(c.Coins)), States: make([]uint64, len(c.Gates))}
}

// Evaluate returns the worlds in which its coins and parents compromise gate g.
func (c *Circuit) Evaluate(g int, b Block) uint64 {
	gate := &c.Gates[g]
	coins, words := c.Coins[gate.First:gate.Leak], b.Coins[gate.First:gate.Leak]
	var on uint64
	if gate.AND {
		on = All
		for k, word := range words {
			on &= word & b.States[coins[k].From]
		}
	} else {
		for k, word := range words {
			on |= word & b.States[coins[k].From]
		}
	}
	return on | b.Coins[gate.Leak]
}

// Leading marks the gates that are goals, and those that lead to one through gates that are open. Without that test, all are.
func (c *Circuit) Leading(goal, open func(g int) bool) []bool {
	marked := make([]bool, len(c.Gates))
	var mark func(g int)
	mark = func(g int) {
		if marked[g] || open != nil && !open(g) {
			return
		}
		marked[g] = true
		for _, coin := range c.Coins[c.Gates[g].First:c.Gates[g].Leak] {
			mark(coin.From)
		}
	}
	for g := range c.Gates {
		if goal(g) {
			mark(g)
		}
	}
	return marked
}

// Bearing marks the gates that have evidence, and those that lead to one.
func (c *Circuit) Bearing(beliefs []Belief) []bool {
	return c.Leading(func(g int) bool { return beliefs[g].LogRatio != 0 }, nil)
}

// Belief is what is known of a gate before sampling.
type Belief struct {
	// LogRatio is the log of the evidence's likelihood if the gate is compromised
	// over that if it is safe: 0 without evidence, infinite for hard evidence.
	LogRatio float64
	// Guess estimates its posterior chance, and guides where the chains start. It
	// may be 0 only if a compromise is impossible.
	Guess float64
}

// Known reports whether the gate was observed to be compromised.
func (b Belief) Known() bool { return math.IsInf(b.LogRatio, 1) }

// Safe reports whether the gate was observed to be safe.
func (b Belief) Safe() bool { return math.IsInf(b.LogRatio, -1) }

// Observe takes in the likelihood of the states safe and compromised.
func (b *Belief) Observe(likelihood []float64) {
	b.LogRatio += math.Log(likelihood[1]) - math.Log(likelihood[0])
}
