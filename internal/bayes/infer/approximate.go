package infer

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer/worlds"
	"credence/internal/seed"
)

const (
	// listedWords bounds blocks times coins when every world is listed.
	listedWords   = 1 << 20
	sampledSweeps = 240
	// countDigits hold a chain's count of sampledSweeps.
	countDigits = 8
)

// tally fills in the Posterior of the graph with some coins closed.
type tally struct {
	*Posterior
	closed []int
	// counts has, for each gate, how often each chain found it compromised: a word for each binary digit.
	counts [][countDigits]uint64
}

// countWorlds lists the worlds of an attack graph if they are few, and else samples them.
func (n *Network) countWorlds(ctx context.Context, evidence []Evidence, tallies []*tally, sweeps int) error {
	c := n.Circuit()
	beliefs, solver, after := Beliefs(c, evidence, nil), c.NewSolver(), c.NewBlock()
	if slices.ContainsFunc(beliefs, func(b worlds.Belief) bool { return math.IsNaN(b.LogRatio) }) {
		return errImpossible
	}
	past := solver.PastOf(beliefs)
	statesOf := func(t *tally, b worlds.Block) []uint64 {
		if len(t.closed) == 0 {
			return b.States
		}
		solver.Close(after, b, past, t.closed)
		return after.States
	}
	if batches, listed := c.List(beliefs, nil, listedWords); listed {
		if len(batches) == 0 {
			return errImpossible
		}
		for _, t := range tallies {
			t.weigh(c, batches, statesOf)
		}
		return ctx.Err()
	}
	guesses, err := n.Guess(ctx, evidence)
	if err != nil {
		return err
	}
	for _, t := range tallies {
		t.counts = make([][countDigits]uint64, len(c.Gates))
	}
	found, err := c.Sample(ctx, Beliefs(c, evidence, guesses), seed.Rand(n.seed, "marginals"), sweeps/4, sweeps, func(b worlds.Block) {
		for i, t := range tallies {
			if i == 0 || !t.continues(tallies[i-1]) {
				t.count(statesOf(t, b))
				continue
			}
			solver.Close(after, after, nil, t.closed[len(tallies[i-1].closed):])
			t.count(after.States)
		}
	})
	if !found {
		return cmp.Or(err, errImpossible)
	}
	for _, trace := range past {
		if beliefs[trace.Witness].Known() {
			beliefs[trace.Gate] = beliefs[trace.Witness]
		}
	}
	for _, t := range tallies {
		t.estimate(c, beliefs, guesses, t.sharesLeft(c, past))
	}
	return nil
}

// continues reports whether it closes what an earlier one does, and then more.
func (t *tally) continues(earlier *tally) bool {
	return len(earlier.closed) > 0 && slices.Equal(earlier.closed, t.closed[:min(len(t.closed), len(earlier.closed))])
}

func (t *tally) weigh(c *worlds.Circuit, batches []worlds.Batch, statesOf func(*tally, worlds.Block) []uint64) {
	t.Exact, t.Marginals = true, slices.Collect(slices.Chunk(make([]float64, 2*len(c.Gates)), 2))
	for _, b := range batches {
		for g, word := range statesOf(t, b.Block) {
			marginal := t.Marginals[c.Gates[g].Node]
			marginal[0], marginal[1] = marginal[0]+b.Weigh(^word), marginal[1]+b.Weigh(word)
		}
	}
	for _, marginal := range t.Marginals {
		bayes.Normalise(marginal)
	}
}

// Guess returns rough marginals of an attack graph as it stood, to start sampling from.
// It runs loopy belief propagation without the edges that close cycles.
func (n *Network) Guess(ctx context.Context, evidence []Evidence) ([][]float64, error) {
	c, model := n.Circuit(), n.model.Clone()
	turns := bayes.Places(c.Unknot(Beliefs(c, evidence, nil)))
	for g, gate := range c.Gates {
		node := &model.Nodes[gate.Node]
		kept := node.Exploits[:0]
		for k, exploit := range node.Exploits {
			if exploit.Status = bayes.Open; turns[c.Coins[gate.First+k].From] < turns[g] {
				kept = append(kept, exploit)
			}
		}
		if gate.AND && len(kept) < len(node.Exploits) {
			kept = nil
		}
		node.Exploits = kept
	}
	guesses, err := propagateLoopy(ctx, model, evidence)
	if errors.Is(err, errImpossible) && len(c.Knots) > 0 { // The evidence may need an edge that was left out.
		return propagateLoopy(ctx, model, nil)
	}
	return guesses, err
}

func (t *tally) count(states []uint64) {
	for g, carry := range states {
		for digits, d := &t.counts[g], 0; carry != 0; d++ {
			digits[d], carry = digits[d]^carry, digits[d]&carry
		}
	}
}

// sharesLeft returns, for each gate, the share of its likeliest way's chance that closing leaves.
func (t *tally) sharesLeft(c *worlds.Circuit, past worlds.Past) []float64 {
	if len(t.closed) == 0 {
		return slices.Repeat([]float64{1}, len(c.Gates))
	}
	chances := c.Chances()
	before := c.Likeliest(chances).Chance
	for _, k := range t.closed {
		chances[k] = 0
	}
	for _, trace := range past {
		leak := &chances[c.Gates[trace.Gate].Leak]
		*leak = max(*leak, before[trace.Witness])
	}
	shares := c.Likeliest(chances).Chance
	for g := range shares {
		shares[g] = min(1, shares[g]/max(worlds.Tiny, before[g]))
	}
	return shares
}

// estimate turns counts into marginals. A state that was never drawn gets its guess, up to the worth of one draw.
func (t *tally) estimate(c *worlds.Circuit, beliefs []worlds.Belief, guesses [][]float64, sharesLeft []float64) {
	const chains, draws = 64, 64 * sampledSweeps
	t.Marginals, t.Margins = make([][]float64, len(c.Gates)), make([]float64, len(c.Gates))
	bearing := c.Bearing(beliefs)
	for g, digits := range t.counts {
		sum, squares := 0, 0
		for d, word := range digits {
			sum += bits.OnesCount64(word) << d
			for e, other := range digits {
				squares += bits.OnesCount64(word&other) << (d + e)
			}
		}
		i, p := c.Gates[g].Node, float64(sum)/draws
		// The chains are independent, so their spread gives the error. Where each keeps to its own state, they count as one draw.
		between := max(0, float64(squares)/(chains*sampledSweeps*sampledSweeps)-p*p) * chains / (chains - 1)
		stuck := min(1, between/max(worlds.Tiny, p*(1-p)))
		t.Margins[i] = 2*math.Sqrt(between*(1.0/chains+stuck*stuck)) + 3.0/draws
		switch {
		case beliefs[g].Known() || beliefs[g].Safe():
			t.Margins[i] = 0
		case c.Gates[g].First == c.Gates[g].Leak && !bearing[g]:
			p, t.Margins[i] = c.Coins[c.Gates[g].Leak].Chance, 0
		case sum == 0 && sharesLeft[g] == 0:
			t.Margins[i] = 0
		case sum == 0:
			p = min(1.0/draws, guesses[i][1]) * sharesLeft[g]
		case sum == draws:
			p -= min(1.0/draws, guesses[i][0])
		}
		t.Marginals[i] = []float64{1 - p, p}
	}
}
