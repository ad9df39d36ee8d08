package risk

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer/worlds"
	"credence/internal/lists"
)

// keptRatings bounds the ratings that are remembered.
const keptRatings = 1 << 18

// assetSet has a bit for each asset. Past 256 assets, neighbours share one.
type assetSet [4]uint64

func (s *assetSet) add(other assetSet) {
	for i, word := range other {
		s[i] |= word
	}
}

// ratings remembers what selections remove. That depends only on the options taken that guard one of the same assets.
type ratings struct {
	// below has the assets that each gate leads to.
	below []assetSet
	// guarded sums, for each bit of an assetSet, the stamps of the options taken that guard it.
	guarded [256]uint64
	stamps  rand.PCG
	known   map[uint64]float64
}

func newRatings(c *worlds.Circuit, open []bool, assets []int) ratings {
	r := ratings{below: make([]assetSet, len(c.Gates)), known: make(map[uint64]float64)}
	for at, g := range assets {
		bit := at * len(r.guarded) / len(assets)
		r.below[g][bit>>6] = 1 << (bit & 63)
	}
	// Only cycles need more than one pass.
	for grown := true; grown; {
		grown = false
		for _, coin := range slices.Backward(c.Coins) {
			if coin.From >= 0 && open[coin.To] {
				before := r.below[coin.From]
				r.below[coin.From].add(r.below[coin.To])
				grown = grown || before != r.below[coin.From]
			}
		}
	}
	return r
}

// bits yields the set's members.
func (s assetSet) bits(yield func(int) bool) {
	for i, word := range s {
		for word != 0 && yield(i<<6+bits.TrailingZeros64(word)) {
			word &= word - 1
		}
	}
}

// note records that an option was taken, or taken back.
func (r *ratings) note(o *option) {
	for bit := range o.guards.bits {
		r.guarded[bit] ^= o.stamp * (2*uint64(bit) + 1)
	}
}

// key hashes a selection with all that its rating depends on.
func (r *ratings) key(s selection) (key uint64) {
	var guards assetSet
	for _, o := range s.options {
		key += bits.Reverse64(o.stamp)
		guards.add(o.guards)
	}
	for bit := range guards.bits {
		key += r.guarded[bit]
	}
	return key
}

// singly returns each option that is not taken as a selection of its own.
func singly(options []*option) (singles []selection) {
	for i, o := range options {
		if !o.taken {
			singles = append(singles, selection{options: options[i : i+1], cost: o.Cost})
		}
	}
	return singles
}

// rate returns the selections that remove any further risk, best for their cost first.
func (a *analysis) rate(ctx context.Context, selections []selection) []selection {
	selections = slices.DeleteFunc(a.measure(ctx, selections), func(s selection) bool { return s.removed <= a.negligible })
	slices.SortStableFunc(selections, byYield)
	return selections
}

// measure fills in the further risk that each selection would remove.
func (a *analysis) measure(ctx context.Context, selections []selection) []selection {
	if len(a.known) > keptRatings {
		clear(a.known)
	}
	keys := lists.Map(selections, a.key)
	unknown := lists.Where(bayes.Indices(len(keys)), func(at int) bool {
		_, known := a.known[keys[at]]
		return !known
	})
	if some := lists.At(selections, unknown); len(some) > 0 {
		for at, removed := range a.inShares(len(some), func(t *trier, batches []batch, sums []float64) { t.tryEach(ctx, batches, some, sums) }) {
			a.known[keys[unknown[at]]] = removed
		}
	}
	for at, key := range keys {
		selections[at].removed = a.known[key]
	}
	return selections
}

// tryEach sums the risk that each selection would remove. A selection can matter only in the worlds where it is on the shortest way to an asset.
// Those are mostly few, so one round through a block tries several selections, each in its own worlds.
func (t *trier) tryEach(ctx context.Context, batches []batch, selections []selection, removed []float64) {
	var rounds [][]worlds.Change
	packed := len(selections) > 4*shortlist
	for at := 0; at < len(selections) && !packed; at++ {
		rounds = append(rounds, []worlds.Change{{At: at, Worlds: worlds.All}})
	}
	for i := range batches {
		b, before := &batches[i], t.Work
		if packed {
			rounds = pack(rounds, selections, t.Support(b.Coins, b.assets))
		}
		for r := 0; r < len(rounds) && len(rounds[r]) > 0 && ctx.Err() == nil; r++ {
			t.tryTogether(b, selections, rounds[r], removed)
		}
		// A few selections that change little are quicker to try in all worlds than the ways are to find.
		packed = packed || t.Work-before > 3*len(t.Coins)
	}
}

// pack refills the rounds with the selections and their worlds, so that none of one round share a world.
func pack(rounds [][]worlds.Change, selections []selection, support []uint64) [][]worlds.Change {
	for r := range rounds {
		rounds[r] = rounds[r][:0]
	}
	var free [64]int
	for at, s := range selections {
		var set uint64
		for _, o := range s.options {
			for _, k := range o.useful {
				set |= support[k]
			}
		}
		if set == 0 {
			continue
		}
		round := 0
		for rest := set; rest != 0; rest &= rest - 1 {
			round = max(round, free[bits.TrailingZeros64(rest)])
		}
		for rest := set; rest != 0; rest &= rest - 1 {
			free[bits.TrailingZeros64(rest)] = round + 1
		}
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], worlds.Change{At: at, Worlds: set})
	}
	return rounds
}

func (t *trier) tryTogether(b *batch, selections []selection, round []worlds.Change, removed []float64) {
	t.turned = t.turned[:0]
	for _, entry := range round {
		for _, o := range selections[entry.At].options {
			for _, k := range o.useful {
				t.turn(b, k, b.Coins[k]&entry.Worlds)
			}
		}
	}
	changes, _ := t.Follow(b.Block)
	for _, c := range changes {
		for e, saved := 0, c.Worlds; saved != 0 && b.worth[c.At] > 0; e++ {
			removed[round[e].At] += b.worth[c.At] * b.Weigh(saved&round[e].Worlds)
			saved &^= round[e].Worlds
		}
	}
	t.undo(b, changes)
}
