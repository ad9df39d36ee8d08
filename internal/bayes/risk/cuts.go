package risk

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"credence/internal/bayes/infer/worlds"
	"credence/internal/lists"
)

// widestCut is the most parallel ways that a cut closes.
const widestCut = 20

// cuts returns sets of options that together shut an asset off, where each alone may remove nothing.
// In each of 64 worlds it takes all options on the shortest way to an asset, until no way is left, and then
// takes back those that are not needed. Most worlds may take only options near the attacker, as such a cut
// protects more assets than the cheapest does.
func (a *analysis) cuts(ctx context.Context, options []*option) (cuts []selection) {
	b, goals := a.exposed()
	open, held := slices.Clone(b.Coins), make([]uint64, len(options))
	depths, reach := a.depths(options, goals)
	var taken []int
	// settle returns the worlds whose asset falls.
	settle := func() (fallen uint64) {
		copy(b.Coins, open)
		for _, o := range taken {
			for _, k := range options[o].useful {
				b.Coins[k] &^= held[o]
			}
		}
		a.Settle(b)
		for _, goal := range goals {
			fallen |= b.States[goal.At] & goal.Worlds
		}
		return fallen
	}
	for ways, grown := 0, true; ways < widestCut && grown && ctx.Err() == nil; ways++ {
		support := a.Support(b.Coins, goals)
		grown = false
		for o := range options {
			before := held[o]
			for _, k := range options[o].useful {
				held[o] |= support[k] & reach[o]
			}
			if grown = grown || held[o] != before; before == 0 && held[o] != 0 {
				taken = append(taken, o)
			}
		}
		settle()
	}
	failed := settle()
	var turns [64][]int
	longest := 0
	for w := range turns {
		turns[w] = slices.DeleteFunc(slices.Clone(taken), func(o int) bool { return (held[o]&^failed)>>w&1 == 0 })
		// The dearest go first. Among equals, some worlds keep the cut nearest to the attacker, and some that nearest to the asset.
		slices.SortStableFunc(turns[w], func(x, y int) int {
			return cmp.Or(cmp.Compare(options[y].Cost, options[x].Cost), (depths[x]-depths[y])*(w&2-1))
		})
		longest = max(longest, len(turns[w]))
	}
	for turn := 0; turn < longest && ctx.Err() == nil; turn++ {
		flip := func(set uint64) {
			for ; set != 0; set &= set - 1 {
				if w := bits.TrailingZeros64(set); turn < len(turns[w]) {
					held[turns[w][turn]] ^= 1 << w
				}
			}
		}
		flip(worlds.All)
		flip(settle())
	}
	for w, tried := range turns {
		var cut selection
		for _, o := range slices.Sorted(slices.Values(tried)) {
			if held[o]>>w&1 == 1 {
				cut.options, cut.cost = append(cut.options, options[o]), cut.cost+options[o].Cost
			}
		}
		if len(cut.options) > 1 && !slices.ContainsFunc(cuts, func(other selection) bool { return slices.Equal(other.options, cut.options) }) {
			cuts = append(cuts, cut)
		}
	}
	return cuts
}

// depths returns how early the attacker gets to each option, and the worlds that may take it.
func (a *analysis) depths(options []*option, goals []worlds.Change) (depths []int, reach []uint64) {
	if a.turns == nil {
		chances := a.Chances()
		for g, gate := range a.Gates {
			if !a.Within[g] {
				clear(chances[gate.First:gate.Leak])
				chances[gate.Leak] = a.chanceAt(g)
			}
		}
		a.turns = make([]int, len(a.Gates))
		for turn, g := range a.Likeliest(chances).Order {
			a.turns[g] = turn
		}
	}
	// upTo has the worlds that may go at least so deep.
	upTo := make([]uint64, len(a.Gates)+1)
	for w, goal := range goals {
		turn := a.turns[goal.At]
		upTo[[]int{len(a.Gates), turn / 2, turn / 4, turn / 16}[w>>2&3]] |= goal.Worlds
	}
	for depth := len(a.Gates) - 1; depth >= 0; depth-- {
		upTo[depth] |= upTo[depth+1]
	}
	depths = lists.Map(options, func(o *option) int {
		depth := len(a.Gates)
		for _, k := range o.useful {
			depth = min(depth, a.turns[a.Coins[k].From])
		}
		return depth
	})
	return depths, lists.At(upTo, depths)
}

// exposed returns 64 worlds, each with an asset that falls in it, spread evenly over the risk that is
// left. In every other one, each exploit that is still open works.
func (a *analysis) exposed() (picked worlds.Block, goals []worlds.Change) {
	total := 0.0
	for _, b := range a.batches {
		for _, asset := range b.assets {
			total += b.worth[asset.At] * b.Weigh(b.States[asset.At])
		}
	}
	picked, passed := a.NewBlock(), 0.0
	due := func() bool { return len(goals) < 64 && passed > total*(float64(len(goals))+0.5)/64 }
	for _, b := range a.batches {
		for _, asset := range b.assets {
			before, fallen := passed, b.States[asset.At]
			if passed += b.worth[asset.At] * b.Weigh(fallen); !due() {
				continue
			}
			for passed = before; fallen != 0; fallen &= fallen - 1 {
				for passed += b.worth[asset.At] * b.Weigh(fallen&-fallen); due(); {
					for k, word := range b.Coins {
						picked.Coins[k] |= word >> bits.TrailingZeros64(fallen) & 1 << len(goals)
					}
					goals = append(goals, worlds.Change{At: asset.At, Worlds: 1 << len(goals)})
				}
			}
		}
	}
	for k, coin := range a.Coins {
		if coin.From >= 0 && a.Within[coin.To] && a.removals[k] == 0 && a.Exploit(a.model, k).Chance() > 0 {
			picked.Coins[k] |= worlds.All / 3
		}
	}
	return picked, goals
}
