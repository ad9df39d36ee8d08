package noisy

import (
	"math"
	"slices"
)

// toggled returns a new list with the node added or removed.
func toggled(nodes []int, node int) []int {
	if i := slices.Index(nodes, node); i >= 0 {
		return slices.Concat(nodes[:i], nodes[i+1:])
	}
	return slices.Concat(nodes, []int{node})
}

// propose returns a neighbour of a shape. The proposal is symmetric, and may be the shape itself.
func (c *chain) propose(s shape) shape {
	move := c.rng.Float64()
	if len(c.options) == 0 {
		move /= 10
	}
	switch {
	case move < 0.05:
		s.leaky = !s.leaky
	case move < 0.2:
		s.and = !s.and
	}
	if move < 0.1 {
		return s
	}
	// The most correlated options are tried most often.
	option := c.options[int(float64(len(c.options))*math.Pow(c.rng.Float64(), 1.7))]
	if move < 0.65 {
		s.parents = toggled(s.parents, option)
	} else if len(s.parents) > 0 && !slices.Contains(s.parents, option) {
		if i := c.rng.IntN(len(s.parents)); slices.Contains(c.options, s.parents[i]) {
			s.parents = slices.Clone(s.parents)
			s.parents[i] = option
		}
	}
	return s
}

// update takes Metropolis steps on a node's family with its state summed out,
// then draws its parameters and its state. With prune it first drops the parents that do not pay.
func (c *chain) update(node, steps int, prune bool) {
	c.weigh(node)
	c.options = c.options[:0]
	for _, candidate := range c.candidates[node] {
		if !c.descends[candidate] && !slices.Contains(c.barred, candidate) {
			c.options = append(c.options, candidate)
		}
	}
	f := c.families[node]
	c.score(node, &f, math.Inf(-1))
	f.drawn = c.draw(&f, c.rng)
	try := func(s shape, slack float64) {
		g := f.edited(s)
		if !c.admits(node, &g) || s.and == f.and && s.leaky == f.leaky && slices.Equal(s.parents, f.parents) {
			return
		}
		if c.score(node, &g, f.score-slack); g.score+slack > f.score {
			f = g
			f.drawn = c.draw(&f, c.rng)
		}
	}
	if prune {
		for _, parent := range f.parents {
			if slices.Contains(c.options, parent) {
				try(shape{toggled(f.parents, parent), f.and, f.leaky}, 0)
			}
		}
		try(shape{f.parents, true, f.leaky}, 0)
	}
	for range steps {
		try(c.propose(f.shape), c.rng.ExpFloat64())
	}
	c.setFamily(node, f)
	c.impute(node)
}
