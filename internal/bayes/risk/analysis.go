package risk

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/infer/worlds"
	"credence/internal/lists"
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
// Its solver keeps Within the gates at which an action can still protect an asset.
type analysis struct {
	*worlds.Solver
	model     *bayes.Model
	posterior infer.Posterior
	past      worlds.Past
	batches   []batch
	exact     bool
	// negligible is the risk that is put down to arithmetic.
	negligible float64
	// removals counts, for each coin, the actions that remove it.
	removals []int
	triers   [shares]trier
	ratings
	// turns has each gate's place in the order of their likeliest ways, once a cut is sought.
	turns []int
}

type batch struct {
	worlds.Batch
	// drawn has the coins before any action.
	drawn []uint64
	// assets are the gates that the worlds stand for, and worth each gate's loss per unit of weight.
	assets []worlds.Change
	worth  []float64
}

func analyse(ctx context.Context, network *infer.Network, evidence []infer.Evidence, posterior infer.Posterior, e effort) (*analysis, error) {
	if network.Model().HasTables() {
		return nil, ErrTables
	}
	c := network.Circuit()
	beliefs := infer.Beliefs(c, evidence, posterior.Marginals)
	a := &analysis{Solver: c.NewSolver(), model: network.Model(), posterior: posterior, removals: make([]int, len(c.Coins)), exact: posterior.Exact}
	a.past = a.PastOf(beliefs)
	isAsset := func(g int) bool { return a.value(g) > 0 }
	open := c.Leading(isAsset, func(g int) bool { return beliefs[g].LogRatio <= 0 && beliefs[g].Guess > 0 })
	assets := lists.Where(bayes.Indices(len(open)), func(g int) bool { return open[g] && isAsset(g) })
	for _, g := range assets {
		a.negligible += rounding * a.riskAt(g)
	}
	if a.Within = open; len(assets) == 0 {
		return a, nil
	}
	a.ratings = newRatings(c, open, assets)
	for i := range a.triers {
		a.triers[i].Solver = c.NewSolver()
		a.triers[i].Within = open
	}
	if batches, listed := c.List(beliefs, c.Leading(func(g int) bool { return open[g] || beliefs[g].LogRatio != 0 }, nil), e.listedWords); listed {
		a.add(batches, assets)
		return a, nil
	}
	if a.exact = false; len(c.Closed) > 0 {
		guesses, err := network.Guess(ctx, evidence)
		if err != nil {
			return nil, err
		}
		beliefs = infer.Beliefs(c, evidence, guesses)
	}
	return a, a.sample(ctx, beliefs, assets, e)
}

func (a *analysis) value(g int) float64 { return a.model.Nodes[a.Gates[g].Node].Value }

func (a *analysis) chanceAt(g int) float64 { return a.posterior.Marginals[a.Gates[g].Node][1] }

func (a *analysis) riskAt(g int) float64 { return a.value(g) * a.chanceAt(g) }

// add lets some worlds of the graph as it stood stand for some assets. An asset's risk
// is spread over the worlds in which it falls, so that the figures add up to the baseline.
func (a *analysis) add(batches []worlds.Batch, assets []int) {
	whole := a.NewSolver()
	for _, b := range batches {
		whole.Close(b.Block, b.Block, a.past, a.Closed)
	}
	worth := make([]float64, len(a.Gates))
	for _, g := range assets {
		weight := 0.0
		for _, b := range batches {
			weight += b.Weigh(b.States[g])
		}
		if weight > 0 {
			worth[g] = a.riskAt(g) / weight
		}
	}
	goals := lists.Map(assets, func(g int) worlds.Change { return worlds.Change{At: g, Worlds: worlds.All} })
	for _, b := range batches {
		a.batches = append(a.batches, batch{b, slices.Clone(b.Coins), goals, worth})
	}
}

// sample draws worlds given the evidence. An asset that would seldom fall in
// them gets worlds of its own, drawn given that it falls.
func (a *analysis) sample(ctx context.Context, beliefs []worlds.Belief, assets []int, e effort) error {
	blocks := min(max(e.blocks, e.blocks*largeCircuit/len(a.Coins)), 4*e.blocks)
	slices.SortStableFunc(assets, func(g, h int) int { return cmp.Compare(a.riskAt(h), a.riskAt(g)) })
	atStake := 0.0
	for _, g := range assets {
		atStake += a.riskAt(g)
	}
	var common []int
	for _, g := range assets {
		if e.rareAssets == 0 || a.chanceAt(g)*float64(64*blocks) >= rareHits || a.riskAt(g) < notableShare*atStake {
			common = append(common, g)
			continue
		}
		e.rareAssets--
		fallen := slices.Clone(beliefs)
		fallen[g] = worlds.Belief{LogRatio: math.Inf(1), Guess: 1}
		// An approximate posterior may give a chance to an asset that cannot fall.
		if err := a.draw(ctx, fallen, e.warmUp, blocks/2, []int{g}); err != nil && !errors.Is(err, errNoWorld) {
			return err
		}
	}
	if len(common) == 0 {
		return nil
	}
	return a.draw(ctx, beliefs, e.warmUp, blocks, common)
}

func (a *analysis) draw(ctx context.Context, beliefs []worlds.Belief, warmUp, blocks int, assets []int) error {
	var batches []worlds.Batch
	found, err := a.Sample(ctx, beliefs, seed.Rand(0, "risk"), warmUp, blocks, func(b worlds.Block) {
		batches = append(batches, worlds.Batch{Block: worlds.Block{Coins: slices.Clone(b.Coins), States: slices.Clone(b.States)}})
	})
	if !found {
		return cmp.Or(err, errNoWorld)
	}
	a.add(batches, assets)
	return nil
}
