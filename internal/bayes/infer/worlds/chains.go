package worlds

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"

	"credence/internal/bayes"
)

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

// Observe takes in the likelihood of the states safe and compromised.
func (b *Belief) Observe(likelihood []float64) {
	b.LogRatio += math.Log(likelihood[1]) - math.Log(likelihood[0])
}

// chains are 64 Metropolis chains over the coins. Unlike a node's state, a coin
// can change alone: everything below it follows, so gates do not trap a chain.
type chains struct {
	*Circuit
	Block
	beliefs []Belief
	// bound marks the gates with evidence at or below them. Any other coin keeps
	// its prior, and is simply drawn.
	bound  []bool
	agenda *Agenda
	rng    *rand.Rand
	undo   []change
	gains  [64]float64
}

// change names some worlds at a gate or a coin.
type change struct {
	at     int
	worlds uint64
}

// Sample calls visit with that many blocks of worlds drawn given the beliefs, one
// for each gate, after warmUp sweeps. The block is reused between calls. Sample
// reports false if it found no world that agrees with the evidence.
func (c *Circuit) Sample(ctx context.Context, beliefs []Belief, rng *rand.Rand, warmUp, blocks int, visit func(Block)) (bool, error) {
	s := &chains{Circuit: c, Block: c.NewBlock(), beliefs: beliefs, bound: c.Bearing(beliefs, nil), agenda: c.NewAgenda(), rng: rng}
	if !s.start(ctx) {
		return false, ctx.Err()
	}
	for sweep := -warmUp; sweep < blocks; sweep++ {
		for k, coin := range c.Coins {
			if err := ctx.Err(); err != nil {
				return false, err
			}
			if s.bound[coin.To] {
				s.propose(k, s.toss(coin.Chance)^s.Block.Coins[k])
			} else if sweep >= 0 {
				s.Block.Coins[k] = s.toss(coin.Chance)
			}
		}
		if sweep >= 0 {
			c.Settle(s.Block)
			visit(s.Block)
		}
	}
	return true, nil
}

func (s *chains) toss(chance float64) uint64 { return bayes.Toss(chance, s.rng) }

// propose turns coin k in some worlds. As the proposal came from the prior, a
// world keeps it by the ratio of the evidence's likelihoods.
func (s *chains) propose(k int, turned uint64) {
	coin := s.Circuit.Coins[k]
	s.Block.Coins[k] ^= turned
	if turned == 0 || coin.From >= 0 && turned&s.States[coin.From] == 0 {
		return
	}
	var refused, weighed uint64
	s.undo = s.undo[:0]
	for s.agenda.Add(coin.To); s.agenda.Pending(); {
		g := s.agenda.Next()
		changed := (s.Evaluate(g, s.Block) ^ s.States[g]) &^ refused
		if changed == 0 {
			continue
		}
		if ratio := s.beliefs[g].LogRatio; math.IsInf(ratio, 0) {
			refused |= changed
			continue
		} else if ratio != 0 {
			weighed |= changed
			for rest := changed; rest != 0; rest &= rest - 1 {
				w := bits.TrailingZeros64(rest)
				s.gains[w] += ratio * (1 - 2*float64(s.States[g]>>w&1))
			}
		}
		s.States[g] ^= changed
		s.undo = append(s.undo, change{g, changed})
		for _, child := range s.Gates[g].Children {
			if s.bound[child] {
				s.agenda.Add(child)
			}
		}
	}
	for ; weighed != 0; weighed &= weighed - 1 {
		w := bits.TrailingZeros64(weighed)
		if s.gains[w] < 0 && s.rng.ExpFloat64() < -s.gains[w] {
			refused |= 1 << w
		}
		s.gains[w] = 0
	}
	s.Block.Coins[k] ^= refused
	for _, c := range s.undo {
		s.States[c.at] ^= c.worlds & refused
	}
}
