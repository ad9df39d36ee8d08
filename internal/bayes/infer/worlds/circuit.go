// Package worlds treats an attack graph as a circuit of coins, one for each
// exploit and leak. A world fixes every coin, and so every node's state. Worlds
// are handled 64 at a time, one in each bit of a word.
package worlds

import (
	"math/bits"

	"credence/internal/bayes"
)

// Circuit is an attack graph in topological order.
type Circuit struct {
	Gates []Gate
	Coins []Coin
	// Places maps a node of the model to its gate.
	Places []int
}

// Gate is a node of the model. Its exploits are the coins from First up to Leak,
// in the model's order, and its leak is the coin Leak.
type Gate struct {
	Node        int
	AND         bool
	First, Leak int
	Children    []int
}

// Coin is a chance event that leads to the gate To. A leak has no From.
type Coin struct {
	From, To int
	Chance   float64
}

// Block holds 64 worlds: a word for each coin, and one for each gate.
type Block struct{ Coins, States []uint64 }

// NewCircuit returns the circuit of a valid model without table nodes.
func NewCircuit(model *bayes.Model) *Circuit {
	graph, positions := model.Graph(), model.Positions()
	order, _ := graph.TopologicalOrder()
	c := &Circuit{Gates: make([]Gate, len(order)), Places: make([]int, len(order))}
	for g, i := range order {
		node, first := &model.Nodes[i], len(c.Coins)
		for _, exploit := range node.Exploits {
			from := c.Places[positions[exploit.From]]
			c.Coins = append(c.Coins, Coin{From: from, To: g, Chance: exploit.Probability})
			c.Gates[from].Children = append(c.Gates[from].Children, g)
		}
		c.Places[i] = g
		c.Gates[g] = Gate{Node: i, AND: node.Gate == bayes.AND && len(node.Exploits) > 0, First: first, Leak: len(c.Coins)}
		c.Coins = append(c.Coins, Coin{From: -1, To: g, Chance: node.Leak})
	}
	return c
}

// NewBlock returns worlds in which nothing happens.
func (c *Circuit) NewBlock() Block {
	return Block{Coins: make([]uint64, len(c.Coins)), States: make([]uint64, len(c.Gates))}
}

// Evaluate returns the worlds in which its coins and parents compromise gate g.
func (c *Circuit) Evaluate(g int, b Block) uint64 {
	gate := &c.Gates[g]
	var on uint64
	if gate.AND {
		on = ^on
		for k := gate.First; k < gate.Leak; k++ {
			on &= b.Coins[k] & b.States[c.Coins[k].From]
		}
	} else {
		for k := gate.First; k < gate.Leak; k++ {
			on |= b.Coins[k] & b.States[c.Coins[k].From]
		}
	}
	return on | b.Coins[gate.Leak]
}

// Settle sets every state from the coins.
func (c *Circuit) Settle(b Block) {
	for g := range c.Gates {
		b.States[g] = c.Evaluate(g, b)
	}
}

// Bearing marks the gates that have evidence or are among the given ones, which may
// be nil, and every gate that leads to those.
func (c *Circuit) Bearing(beliefs []Belief, given []bool) []bool {
	marked := make([]bool, len(c.Gates))
	for g, belief := range beliefs {
		marked[g] = belief.LogRatio != 0 || given != nil && given[g]
	}
	for k := len(c.Coins) - 1; k >= 0; k-- {
		if coin := c.Coins[k]; coin.From >= 0 && marked[coin.To] {
			marked[coin.From] = true
		}
	}
	return marked
}

// Agenda hands out the gates that a change may affect, parents first.
type Agenda struct {
	pending      []uint64
	first, count int
}

// NewAgenda returns an empty agenda.
func (c *Circuit) NewAgenda() *Agenda {
	return &Agenda{pending: make([]uint64, len(c.Gates)/64+1)}
}

// Add puts gate g on the agenda, unless it is there.
func (a *Agenda) Add(g int) {
	if a.count == 0 || g>>6 < a.first {
		a.first = g >> 6
	}
	a.count += int(^a.pending[g>>6] >> (g & 63) & 1)
	a.pending[g>>6] |= 1 << (g & 63)
}

// Pending reports whether a gate is left.
func (a *Agenda) Pending() bool { return a.count > 0 }

// Next removes and returns the earliest pending gate.
func (a *Agenda) Next() int {
	for a.pending[a.first] == 0 {
		a.first++
	}
	word := a.pending[a.first]
	a.pending[a.first] = word & (word - 1)
	a.count--
	return a.first<<6 + bits.TrailingZeros64(word)
}
