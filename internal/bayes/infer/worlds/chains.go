package worlds

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

const (
	// Drawn from its prior, a coin below rareChance would seldom be tried. So the rarest few are also simply turned over.
	rareChance = 0.05
	rareCoins  = 16
	// A move solves a knot afresh, so it redraws many coins at once: enough for a sweep to solve the largest
	// from fewestMoves to mostMoves times, as the share of moves that the evidence accepts allows.
	fewestMoves, mostMoves = 4, 64
)

// chains are 64 Metropolis chains over the coins. Unlike a node's state, a coin
// can change alone: everything below it follows, so gates do not trap a chain.
type chains struct {
	*Solver
	Block
	beliefs []Belief
	rng     *rand.Rand
	turned  []Change
	gains   [64]float64
}

// Sample calls visit with that many blocks of worlds drawn given the beliefs, one
// for each gate, after warmUp sweeps. The block is reused between calls. Sample
// reports false if it found no world that agrees with the evidence.
func (c *Circuit) Sample(ctx context.Context, beliefs []Belief, rng *rand.Rand, warmUp, blocks int, visit func(Block)) (bool, error) {
	s := &chains{Solver: c.NewSolver(), Block: c.NewBlock(), beliefs: beliefs, rng: rng}
	s.Within, s.Fixed = c.Bearing(beliefs), lists.Map(beliefs, func(b Belief) bool { return b.Known() || b.Safe() })
	if !s.start(ctx) {
		return false, ctx.Err()
	}
	// A coin that bears on no evidence keeps its prior, and is simply drawn.
	uncertain := lists.Where(bayes.Indices(len(c.Coins)), func(k int) bool { return 0 < c.Coins[k].Chance && c.Coins[k].Chance < 1 })
	bound := lists.Where(uncertain, func(k int) bool { return s.Within[c.Coins[k].To] })
	free := lists.Where(uncertain, func(k int) bool { return !s.Within[c.Coins[k].To] })
	rare := lists.Where(bound, func(k int) bool { return c.Coins[k].Chance < rareChance })
	slices.SortStableFunc(rare, func(j, k int) int { return cmp.Compare(c.Coins[j].Chance, c.Coins[k].Chance) })
	rare = rare[:min(len(rare), rareCoins)]
	knot, moves := s.largestKnot(), fewestMoves
	for sweep := -warmUp; sweep < blocks; sweep++ {
		accepted, err := s.sweep(ctx, bound, max(1, knot/moves))
		if err != nil {
			return false, err
		}
		for _, k := range rare {
			s.turnOver(k)
		}
		if sweep < 0 {
			if accepted < 0.3 {
				moves = min(mostMoves, moves*4/3)
			} else if accepted > 0.45 {
				moves = max(fewestMoves, moves*3/4)
			}
			continue
		}
		for _, k := range free {
			s.Coins[k] = s.toss(c.Coins[k].Chance)
		}
		s.Settle(s.Block)
		visit(s.Block)
	}
	return true, nil
}

// largestKnot counts its coins, among the knots that bear on the evidence.
func (s *chains) largestKnot() (coins int) {
	for _, knot := range s.Knots {
		if s.Within[knot.First] {
			coins = max(coins, s.Gates[knot.End-1].Leak-s.Gates[knot.First].First)
		}
	}
	return coins
}

func (s *chains) toss(chance float64) uint64 { return bayes.Toss(chance, s.rng) }

// sweep redraws each coin from its prior, so many in one move. It returns the share of the moves that were accepted.
func (s *chains) sweep(ctx context.Context, coins []int, together int) (float64, error) {
	if together > 1 {
		s.rng.Shuffle(len(coins), func(i, j int) { coins[i], coins[j] = coins[j], coins[i] })
	}
	moves, accepted := 0, 0
	for group := range slices.Chunk(coins, together) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for _, k := range group {
			s.turn(k, s.toss(s.Circuit.Coins[k].Chance)^s.Coins[k])
		}
		moves, accepted = moves+64, accepted+bits.OnesCount64(s.judge(0))
	}
	return float64(accepted) / float64(max(1, moves)), ctx.Err()
}

// turnOver proposes the other side of coin k, in half of the worlds, so that no chain merely alternates.
func (s *chains) turnOver(k int) {
	chance, worlds := s.Circuit.Coins[k].Chance, s.rng.Uint64()
	s.turn(k, worlds)
	s.credit(worlds, s.Coins[k], math.Log(chance)-math.Log1p(-chance))
	s.judge(worlds)
}

func (s *chains) turn(k int, worlds uint64) {
	s.Turn(s.Block, k, worlds)
	s.turned = append(s.turned, Change{k, worlds})
}

// credit adds a log ratio to those of the worlds that are now on, and takes it from the others.
func (s *chains) credit(worlds, on uint64, ratio float64) {
	for ; worlds != 0; worlds &= worlds - 1 {
		w := bits.TrailingZeros64(worlds)
		s.gains[w] += ratio * (2*float64(on>>w&1) - 1)
	}
}

// judge keeps the turned coins by Metropolis's rule, and returns the worlds that did. Some may have been credited already.
func (s *chains) judge(weighed uint64) uint64 {
	changes, refused := s.Follow(s.Block)
	for _, change := range changes {
		if ratio := s.beliefs[change.At].LogRatio; ratio != 0 && !s.Fixed[change.At] {
			weighed |= change.Worlds
			s.credit(change.Worlds, s.States[change.At], ratio)
		}
	}
	for ; weighed != 0; weighed &= weighed - 1 {
		w := bits.TrailingZeros64(weighed)
		if s.gains[w] < 0 && s.rng.ExpFloat64() < -s.gains[w] {
			refused |= 1 << w
		}
		s.gains[w] = 0
	}
	if refused != 0 {
		Undo(s.Coins, s.turned, refused)
		Undo(s.States, changes, refused)
	}
	s.turned = s.turned[:0]
	return ^refused
}
