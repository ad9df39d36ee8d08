package risk

import (
	"context"

	"credence/internal/bayes/infer/worlds"
	"credence/internal/parallel"
)

const (
	// turnWork is what turning a coin and back costs, in coins read.
	turnWork = 3
	// The worlds are tried in so many shares, whatever the threads, so that every machine gives the same sums.
	shares = 4
)

// trier changes worlds, and takes the changes back. Each thread needs its own.
type trier struct {
	*worlds.Solver
	turned []worlds.Change
}

// inShares lets each share of the worlds add to so many sums. It is not cut short, as the worlds must stay alike.
func (a *analysis) inShares(count int, work func(t *trier, batches []batch, sums []float64)) []float64 {
	var parts [shares][]float64
	_ = parallel.Each(context.Background(), 1+len(a.batches)/shares, shares, func() *analysis { return a }, func(a *analysis, i int) {
		parts[i] = make([]float64, count)
		work(&a.triers[i], a.batches[i*len(a.batches)/shares:(i+1)*len(a.batches)/shares], parts[i])
	})
	sums := make([]float64, count)
	for i, part := range parts {
		a.Work, a.triers[i].Work = a.Work+a.triers[i].Work, 0
		for at, x := range part {
			sums[at] += x
		}
	}
	return sums
}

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
	a.note(o)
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

func (t *trier) turn(b *batch, k int, set uint64) {
	t.Work += turnWork
	t.Turn(b.Block, k, set)
	t.turned = append(t.turned, worlds.Change{At: k, Worlds: set})
}

func (t *trier) undo(b *batch, changes []worlds.Change) {
	worlds.Undo(b.Coins, t.turned, worlds.All)
	worlds.Undo(b.States, changes, worlds.All)
}

// spread follows a change in the option's coins through every world, and returns
// the risk that it removes. Unless keep is set, the worlds are then restored.
func (a *analysis) spread(o *option, keep bool) float64 {
	return a.inShares(1, func(t *trier, batches []batch, removed []float64) {
		for i := range batches {
			b := &batches[i]
			t.turned = t.turned[:0]
			for _, k := range o.useful {
				word := b.drawn[k]
				if a.removals[k] > 0 {
					word = 0
				}
				t.turn(b, k, word^b.Coins[k])
			}
			changes, _ := t.Follow(b.Block)
			for _, c := range changes {
				if worth := b.worth[c.At]; worth > 0 {
					removed[0] += worth * (b.Weigh(c.Worlds&^b.States[c.At]) - b.Weigh(c.Worlds&b.States[c.At]))
				}
			}
			if !keep {
				t.undo(b, changes)
			}
		}
	})[0]
}
