package risk

import (
	"context"
	"math/bits"
	"slices"

	"credence/internal/bayes/infer/worlds"
)

// turnWork is what turning a coin and back costs, in coins read.
const turnWork = 3

// try returns the risk that toggling the option would remove.
func (a *analysis) try(o *option) float64 {
	a.mark(o)
	removed := a.spread(o, false)
	a.mark(o)
	return removed
}

// toggle takes an option, or takes it back, and returns the risk removed.
func (a *analysis) toggle(o *option) float64 {
	a.mark(o)
	return a.spread(o, true)
}

func (a *analysis) mark(o *option) {
	step := 1
	if o.taken {
		step = -1
	}
	o.taken = !o.taken
	for _, k := range o.useful {
		a.removals[k] += step
	}
}

func (a *analysis) turn(b *batch, k int, set uint64) {
	a.Work += turnWork
	a.Turn(b.Block, k, set)
	a.turned = append(a.turned, worlds.Change{At: k, Worlds: set})
}

func (a *analysis) undo(b *batch, changes []worlds.Change) {
	worlds.Undo(b.Coins, a.turned, worlds.All)
	worlds.Undo(b.States, changes, worlds.All)
}

// spread follows a change in the option's coins through every world, and returns
// the risk that it removes. Unless keep is set, the worlds are then restored.
func (a *analysis) spread(o *option, keep bool) (removed float64) {
	for i := range a.batches {
		b := &a.batches[i]
		a.turned = a.turned[:0]
		for _, k := range o.useful {
			word := b.drawn[k]
			if a.removals[k] > 0 {
				word = 0
			}
			a.turn(b, k, word^b.Coins[k])
		}
		changes, _ := a.Follow(b.Block)
		for _, c := range changes {
			if worth := b.worth[c.At]; worth > 0 {
				removed += worth * (b.Weigh(c.Worlds&^b.States[c.At]) - b.Weigh(c.Worlds&b.States[c.At]))
			}
		}
		if !keep {
			a.undo(b, changes)
		}
	}
	return removed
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

// rate finds the further risk that each selection would remove, and returns those that remove any, best for their cost first.
// A selection can matter only in the worlds where it is on the shortest way to an asset. Those are mostly few, so
// one round through a block tries several selections, each in its own worlds.
func (a *analysis) rate(ctx context.Context, selections []selection) []selection {
	var rounds [][]worlds.Change
	packed := len(selections) > 4*shortlist
	for at := 0; at < len(selections) && !packed; at++ {
		rounds = append(rounds, []worlds.Change{{At: at, Worlds: worlds.All}})
	}
	for i := range a.batches {
		b, before := &a.batches[i], a.Work
		if packed {
			rounds = a.pack(rounds, selections, a.Support(b.Coins, b.assets))
		}
		for r := 0; r < len(rounds) && len(rounds[r]) > 0 && ctx.Err() == nil; r++ {
			a.tryTogether(b, selections, rounds[r])
		}
		// A few selections that change little are quicker to try in all worlds than the ways are to find.
		packed = packed || a.Work-before > 3*len(a.Coins)
	}
	selections = slices.DeleteFunc(selections, func(s selection) bool { return s.removed <= a.negligible })
	slices.SortStableFunc(selections, byYield)
	return selections
}

// pack refills the rounds with the selections and their worlds, so that none of one round share a world.
func (a *analysis) pack(rounds [][]worlds.Change, selections []selection, support []uint64) [][]worlds.Change {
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

func (a *analysis) tryTogether(b *batch, selections []selection, round []worlds.Change) {
	a.turned = a.turned[:0]
	for _, entry := range round {
		for _, o := range selections[entry.At].options {
			for _, k := range o.useful {
				a.turn(b, k, b.Coins[k]&entry.Worlds)
			}
		}
	}
	changes, _ := a.Follow(b.Block)
	for _, c := range changes {
		for e, saved := 0, c.Worlds; saved != 0 && b.worth[c.At] > 0; e++ {
			selections[round[e].At].removed += b.worth[c.At] * b.Weigh(saved&round[e].Worlds)
			saved &^= round[e].Worlds
		}
	}
	a.undo(b, changes)
}
