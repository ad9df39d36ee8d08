package noisy

import "slices"

// edited returns a copy of f with other parents or another gate. Inputs that
// stay keep their chances, as a start for fitting.
func (f *family) edited(parents []int, k kind) family {
	g := family{parents: parents, kind: k}
	for j := range g.chance {
		g.chance[j] = 0.5
	}
	switch {
	case g.conjunctive() || f.conjunctive():
		if g.conjunctive() == f.conjunctive() {
			g.chance = f.chance
		}
	case g.inputCount() <= maxInputs:
		for j, parent := range parents {
			if old := slices.Index(f.parents, parent); old >= 0 {
				g.chance[j] = f.chance[old]
			}
		}
		if g.spontaneous() && len(parents) > 0 {
			g.chance[len(parents)] = 0.1
		}
	}
	return g
}

// toggled returns a new list with the node added or removed.
func toggled(nodes []int, node int) []int {
	if i := slices.Index(nodes, node); i >= 0 {
		return slices.Concat(nodes[:i], nodes[i+1:])
	}
	return slices.Concat(nodes, []int{node})
}

// propose returns a neighbour of f. The proposal is symmetric, and may be f itself.
func (c *chain) propose(f *family) (parents []int, k kind) {
	parents, k = f.parents, f.kind
	move := c.rng.Float64()
	if move < 0.2 || len(c.options) == 0 {
		k = (k + 1 + kind(c.rng.IntN(int(kinds)-1))) % kinds
	}
	if move < 0.1 || len(c.options) == 0 {
		return parents, k
	}
	option := c.options[c.rng.IntN(len(c.options))]
	if move < 0.65 {
		return toggled(parents, option), k
	}
	if len(parents) > 0 && !slices.Contains(parents, option) {
		if i := c.rng.IntN(len(parents)); slices.Contains(c.options, parents[i]) {
			parents = slices.Clone(parents)
			parents[i] = option
		}
	}
	return parents, k
}

// update takes Metropolis steps on a node's family with its state summed out,
// then draws its state. With prune it first drops the parents that do not pay.
func (c *chain) update(node, steps int, prune bool) {
	c.weigh(node)
	c.options = c.options[:0]
	for _, candidate := range c.candidates[node] {
		if !c.descends[candidate] && !slices.Contains(c.barred, candidate) {
			c.options = append(c.options, candidate)
		}
	}
	f := c.families[node]
	c.score(node, &f)
	try := func(parents []int, k kind, slack float64) {
		g := f.edited(parents, k)
		if !c.admits(node, &g) || k == f.kind && slices.Equal(parents, f.parents) {
			return
		}
		if c.score(node, &g); g.score+slack > f.score {
			f = g
		}
	}
	if prune {
		for _, parent := range f.parents {
			if slices.Contains(c.options, parent) {
				try(toggled(f.parents, parent), f.kind, 0)
			}
		}
		try(f.parents, and, 0)
	}
	for range steps {
		parents, k := c.propose(&f)
		try(parents, k, c.rng.ExpFloat64())
	}
	c.setFamily(node, f)
	c.impute(node)
}
