package risk

import (
	"cmp"
	"slices"
)

// option is an action with the coins that it removes.
type option struct {
	Action
	coins []int
	taken bool
}

func (a *analysis) patches() []*option {
	var options []*option
	byName := make(map[string]*option)
	for _, gate := range a.Gates {
		node := &a.model.Nodes[gate.Node]
		for i, exploit := range node.Exploits {
			name := cmp.Or(exploit.Name, exploit.From+" → "+node.Name)
			o := byName[name]
			if o == nil {
				o = &option{Action: Action{Kind: Patch, Name: name}}
				byName[name], options = o, append(options, o)
			}
			o.Cost, o.coins = max(o.Cost, exploit.PatchCost), append(o.coins, gate.First+i)
		}
	}
	return a.useful(options)
}

func (a *analysis) isolations() []*option {
	options := make([]*option, len(a.Gates))
	for g, gate := range a.Gates {
		node := &a.model.Nodes[gate.Node]
		options[g] = &option{Action: Action{Kind: Isolate, Name: node.Name, Cost: node.IsolationCost}}
	}
	for k, coin := range a.Coins {
		if coin.From >= 0 && a.value(coin.From) == 0 {
			options[coin.From].coins = append(options[coin.From].coins, k)
		}
	}
	return a.useful(options)
}

// useful fills in default costs, and drops what cannot matter to any asset.
func (a *analysis) useful(options []*option) []*option {
	for _, o := range options {
		o.Cost = cmp.Or(o.Cost, 1)
		o.coins = slices.DeleteFunc(o.coins, func(k int) bool { return !a.open[a.Coins[k].To] })
	}
	return slices.DeleteFunc(options, func(o *option) bool { return len(o.coins) == 0 })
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
	return a.spread(o, true)
}

func (a *analysis) mark(o *option) {
	step := 1
	if o.taken {
		step = -1
	}
	o.taken = !o.taken
	for _, k := range o.coins {
		a.removals[k] += step
	}
}

// edit is a word's value before a change.
type edit struct {
	word *uint64
	was  uint64
}

// spread follows a change in the option's coins through every world, and returns
// the risk that it removes. Unless keep is set, the worlds are then restored.
func (a *analysis) spread(o *option, keep bool) (removed float64) {
	for i := range a.batches {
		b, edits := &a.batches[i], a.edits[:0]
		for _, k := range o.coins {
			word := b.drawn[k]
			if a.removals[k] > 0 {
				word = 0
			}
			edits, b.Coins[k] = append(edits, edit{&b.Coins[k], b.Coins[k]}), word
			a.agenda.Add(a.Coins[k].To)
		}
		for ; a.agenda.Pending(); a.work++ {
			g := a.agenda.Next()
			was, now := b.States[g], a.Evaluate(g, b.Block)
			if was == now {
				continue
			}
			edits, b.States[g] = append(edits, edit{&b.States[g], was}), now
			if b.worth[g] > 0 {
				removed += b.worth[g] * (b.weigh(was&^now) - b.weigh(now&^was))
			}
			for _, child := range a.Gates[g].Children {
				if a.open[child] {
					a.agenda.Add(child)
				}
			}
		}
		if a.edits = edits; !keep {
			for _, e := range edits {
				*e.word = e.was
			}
		}
	}
	return removed
}
