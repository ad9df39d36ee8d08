package risk

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/infer/worlds"
	"credence/internal/seed"
)

// effort bounds an analysis. Sizes are in blocks of 64 worlds.
type effort struct {
	// listedWords bounds blocks times coins when every world is listed.
	listedWords int
	// A large graph has few blocks, and a small one up to four times as many.
	warmUp, blocks int
	// rareAssets is how many assets may get worlds of their own.
	rareAssets int
}

var (
	thorough = effort{listedWords: 1 << 18, warmUp: 60, blocks: 64, rareAssets: 8}
	quick    = effort{listedWords: 1 << 15, warmUp: 30, blocks: 16, rareAssets: 2}
)

const (
	// largeCircuit is the number of coins from which a graph has fewest blocks.
	largeCircuit = 8000
	// An asset is rare if it falls in fewer than rareHits of the sampled worlds,
	// and worth a closer look if it holds notableShare of the risk.
	rareHits     = 200
	notableShare = 0.02
)

var errNoWorld = errors.New("no course of the attack was found that agrees with the evidence")

// analysis holds the worlds that the evidence leaves, under the actions taken.
type analysis struct {
	*worlds.Circuit
	model   *bayes.Model
	beliefs []worlds.Belief
	// open marks the gates at which an action can still protect an asset.
	open     []bool
	batches  []batch
	baseline float64
	exact    bool
	// removals counts, for each coin, the actions that remove it.
	removals []int
	// work counts evaluations of gates, to bound a search without a clock.
	work   int
	agenda *worlds.Agenda
	edits  []edit
}

type batch struct {
	worlds.Block
	// drawn has the coins before any action.
	drawn []uint64
	// weights is nil for sampled worlds, which count alike.
	weights []float64
	// worth is each gate's loss per unit of weight.
	worth []float64
}

func (b *batch) weigh(set uint64) (weight float64) {
	if b.weights == nil {
		return float64(bits.OnesCount64(set))
	}
	for ; set != 0; set &= set - 1 {
		weight += b.weights[bits.TrailingZeros64(set)]
	}
	return weight
}

func analyseFully(ctx context.Context, network *infer.Network, evidence []infer.Evidence) (*analysis, error) {
	if network.Model().HasTables() {
		return nil, ErrTables
	}
	posterior, err := network.Posteriors(ctx, evidence)
	if err != nil {
		return nil, err
	}
	return analyse(ctx, network.Model(), evidence, posterior, thorough)
}

func analyse(ctx context.Context, model *bayes.Model, evidence []infer.Evidence, posterior infer.Posterior, e effort) (*analysis, error) {
	if model.HasTables() {
		return nil, ErrTables
	}
	c := worlds.NewCircuit(model)
	a := &analysis{
		Circuit: c, model: model, beliefs: infer.Beliefs(c, evidence, posterior.Marginals), baseline: Total(model, posterior),
		open: make([]bool, len(c.Gates)), removals: make([]int, len(c.Coins)), agenda: c.NewAgenda(), exact: posterior.Exact,
	}
	var assets []int
	for g, gate := range slices.Backward(c.Gates) {
		if a.beliefs[g].Known() || a.beliefs[g].Guess == 0 {
			continue
		}
		if a.value(g) > 0 {
			assets = append(assets, g)
		}
		a.open[g] = a.value(g) > 0 || slices.ContainsFunc(gate.Children, func(child int) bool { return a.open[child] })
	}
	if len(assets) == 0 {
		return a, nil
	}
	if coins := a.uncertainCoins(); math.Ldexp(float64(len(c.Coins)), len(coins)-6) <= float64(e.listedWords) {
		a.add(a.list(coins), assets)
		return a, nil
	}
	a.exact = false
	return a, a.sample(ctx, assets, e)
}

func (a *analysis) value(g int) float64 { return a.model.Nodes[a.Gates[g].Node].Value }

func (a *analysis) riskAt(g int) float64 { return a.value(g) * a.beliefs[g].Guess }

// add lets some worlds stand for some assets. An asset's risk is spread over the
// worlds in which it falls, so that the figures add up to the baseline.
func (a *analysis) add(batches []batch, assets []int) {
	worth := make([]float64, len(a.Gates))
	for _, g := range assets {
		weight := 0.0
		for i := range batches {
			weight += batches[i].weigh(batches[i].States[g])
		}
		if weight > 0 {
			worth[g] = a.riskAt(g) / weight
		}
	}
	for _, b := range batches {
		b.worth, b.drawn = worth, slices.Clone(b.Coins)
		a.batches = append(a.batches, b)
	}
}

// uncertainCoins returns those that bear on an asset or on the evidence.
func (a *analysis) uncertainCoins() []int {
	bearing := a.Bearing(a.beliefs, a.open)
	var coins []int
	for k, coin := range a.Coins {
		if bearing[coin.To] && 0 < coin.Chance && coin.Chance < 1 {
			coins = append(coins, k)
		}
	}
	return coins
}

// list returns every outcome of the coins, weighted by its posterior chance. With
// fewer than six coins, each outcome appears equally often.
func (a *analysis) list(coins []int) []batch {
	batches, highest := make([]batch, max(1, 1<<len(coins)/64)), math.Inf(-1)
	for i := range batches {
		b := batch{Block: a.NewBlock(), weights: make([]float64, 64)}
		for k, coin := range a.Coins {
			b.Coins[k] = -uint64(coin.Chance)
		}
		for digit, k := range coins {
			for w := range 64 {
				b.Coins[k] |= uint64((64*i+w)>>digit&1) << w
			}
			b.addLogs(b.Coins[k], math.Log1p(-a.Coins[k].Chance), math.Log(a.Coins[k].Chance))
		}
		a.Settle(b.Block)
		for g, belief := range a.beliefs {
			if belief.LogRatio != 0 {
				b.addLogs(b.States[g], min(0, -belief.LogRatio), min(0, belief.LogRatio))
			}
		}
		batches[i], highest = b, max(highest, slices.Max(b.weights))
	}
	for _, b := range batches {
		for w := range b.weights {
			b.weights[w] = math.Exp(b.weights[w] - highest)
		}
	}
	return slices.DeleteFunc(batches, func(b batch) bool { return slices.Max(b.weights) == 0 })
}

func (b *batch) addLogs(set uint64, outside, inside float64) {
	logs := [2]float64{outside, inside}
	for w := range b.weights {
		b.weights[w] += logs[set>>w&1]
	}
}

// sample draws worlds given the evidence. An asset that would seldom fall in
// them gets worlds of its own, drawn given that it falls.
func (a *analysis) sample(ctx context.Context, assets []int, e effort) error {
	blocks := min(max(e.blocks, e.blocks*largeCircuit/len(a.Coins)), 4*e.blocks)
	slices.SortStableFunc(assets, func(g, h int) int { return cmp.Compare(a.riskAt(h), a.riskAt(g)) })
	atStake := 0.0
	for _, g := range assets {
		atStake += a.riskAt(g)
	}
	var common []int
	for _, g := range assets {
		if e.rareAssets == 0 || a.beliefs[g].Guess*float64(64*blocks) >= rareHits || a.riskAt(g) < notableShare*atStake {
			common = append(common, g)
			continue
		}
		e.rareAssets--
		fallen := slices.Clone(a.beliefs)
		fallen[g] = worlds.Belief{LogRatio: math.Inf(1), Guess: 1}
		// An approximate posterior may give a chance to an asset that cannot fall.
		if err := a.draw(ctx, fallen, e.warmUp, blocks/2, []int{g}); err != nil && !errors.Is(err, errNoWorld) {
			return err
		}
	}
	if len(common) == 0 {
		return nil
	}
	return a.draw(ctx, a.beliefs, e.warmUp, blocks, common)
}

func (a *analysis) draw(ctx context.Context, beliefs []worlds.Belief, warmUp, blocks int, assets []int) error {
	var batches []batch
	found, err := a.Sample(ctx, beliefs, seed.Rand(0, "risk"), warmUp, blocks, func(b worlds.Block) {
		batches = append(batches, batch{Block: worlds.Block{Coins: slices.Clone(b.Coins), States: slices.Clone(b.States)}})
	})
	if !found {
		return cmp.Or(err, errNoWorld)
	}
	a.add(batches, assets)
	return nil
}
