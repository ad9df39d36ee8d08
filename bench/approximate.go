//go:build linux && bench

package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/seed"
)

// approximateSuite asks graphs too wide for a junction tree, and times the risk
// analysis.
func approximateSuite(ctx context.Context, s *session) report {
	nodes, sweeps := sized(s, 3000, 200), sized(s, 10_000, 100)
	result := report{setting: fmt.Sprintf("One graph of each shape, with %d nodes unless stated. The reference makes %d sweeps.", nodes, sweeps)}
	for _, cluster := range []struct{ nodes, maxParents int }{{10, 5}, {50, 4}, {100, 3}, {100, 5}, {nodes, 3}} {
		shape := bayes.Shape{Clusters: nodes / cluster.nodes, Nodes: cluster.nodes, MaxParents: cluster.maxParents}
		c := newAskedGraph(shape, s.seed)
		var posterior infer.Posterior
		seconds := timed(0, func() { _, posterior = c.ask(ctx) })
		name := fmt.Sprintf("%d×%d, parent limit %d", shape.Clusters, shape.Nodes, shape.MaxParents)
		if posterior.Exact {
			name += " (exact)"
		}
		result.figures = append(result.figures,
			figure{name: name + ", seconds", ours: seconds, target: 1},
			figure{name: name + ", RMSE", ours: c.distance(posterior, sweeps), target: 0.03})
	}
	narrow := newAskedGraph(bayes.Shape{Clusters: 10, Nodes: 20, MaxParents: 3}, s.seed)
	_, exact := narrow.ask(ctx)
	if !exact.Exact {
		failf("no exact answer to check the reference against")
	}
	result.figures = append(result.figures,
		figure{name: "The reference against exact results, 200 nodes, RMSE", ours: narrow.distance(exact, sweeps), target: 0.015})
	for _, c := range []*askedGraph{narrow, newAskedGraph(bayes.Shape{Clusters: nodes / 100, Nodes: 100, MaxParents: 4}, s.seed)} {
		result.figures = append(result.figures, c.riskFigures(ctx)...)
	}
	return result
}

// askedGraph is an attack graph with evidence from one attack. It is also the
// reference sampler, which shares no code with the product's: a node falls if a
// uniform number of its own is below its chance given its parents, and a
// Metropolis chain redraws those numbers. The chain starts at the true attack,
// which is a draw from the posterior.
type askedGraph struct {
	*bayes.Graph
	model            *bayes.Model
	evidence         []infer.Evidence
	rng              *rand.Rand
	order            []int
	parents          [][]int
	uniforms         []float64
	fallen, observed []bool
}

func newAskedGraph(shape bayes.Shape, parent uint64) *askedGraph {
	shape.ORShare = bayes.DefaultORShare
	rng, n := seed.Rand(parent, "approximate", fmt.Sprint(shape)), shape.Clusters*shape.Nodes
	c := &askedGraph{model: bayes.Generate(shape, rng), rng: rng, uniforms: make([]float64, n), fallen: make([]bool, n), observed: make([]bool, n)}
	c.Graph = c.model.Graph()
	c.parents = c.Families()
	c.order, _ = c.TopologicalOrder()
	for _, i := range c.order {
		c.redraw(i)
	}
	for _, i := range rng.Perm(n)[:n/20] {
		likelihood := []float64{1, 0}
		if c.observed[i] = true; c.fallen[i] {
			slices.Reverse(likelihood)
		}
		c.evidence = append(c.evidence, infer.Evidence{Node: i, Likelihood: likelihood})
	}
	for _, i := range rng.Perm(n)[:n/20] {
		c.model.Nodes[i].Value = float64(1 + rng.IntN(10))
	}
	return c
}

func (c *askedGraph) ask(ctx context.Context) (*infer.Network, infer.Posterior) {
	network := must(infer.Compile(c.model))
	return network, must(network.Posteriors(ctx, c.evidence))
}

func (c *askedGraph) riskFigures(ctx context.Context) []figure {
	network, posterior := c.ask(ctx)
	seconds := func(name string, work func()) figure {
		return figure{name: fmt.Sprintf("%s, %d nodes, seconds", name, len(c.order)), ours: timed(steadySeconds, work)}
	}
	return []figure{
		seconds("Best isolation", func() { _, _, err := risk.BestIsolation(ctx, network, c.evidence, posterior); check(err) }),
		seconds("Ranking, a plan for a budget of 5 and the order", func() {
			must(risk.Advise(ctx, network, c.evidence, posterior, risk.Request{Budget: 5}))
		}),
	}
}

func (c *askedGraph) chance(i int) float64 {
	node, product := &c.model.Nodes[i], 1.0
	for k, parent := range c.parents[i] {
		switch {
		case node.Gate == bayes.AND && !c.fallen[parent]:
			return 0
		case node.Gate == bayes.AND:
			product *= node.Exploits[k].Probability
		case c.fallen[parent]:
			product *= 1 - node.Exploits[k].Probability
		}
	}
	switch node.Gate {
	case bayes.Entry:
		return node.Leak
	case bayes.AND:
		return product
	}
	return 1 - product
}

func (c *askedGraph) redraw(i int) {
	c.uniforms[i] = c.rng.Float64()
	c.fallen[i] = c.uniforms[i] < c.chance(i)
}

// likelihood returns the chance of the observed nodes among some, given their
// parents, after bringing the others into line with their numbers.
func (c *askedGraph) likelihood(nodes []int) float64 {
	product := 1.0
	for _, i := range nodes {
		switch p := c.chance(i); {
		case !c.observed[i]:
			c.fallen[i] = c.uniforms[i] < p
		case c.fallen[i]:
			product *= p
		default:
			product *= 1 - p
		}
	}
	return product
}

// dependents lists, for each unobserved node, itself and what it can change on
// the way to an observed node, parents first. The list is empty without such a way.
func (c *askedGraph) dependents() [][]int {
	lists, place := make([][]int, len(c.order)), make([]int, len(c.order))
	for at, i := range slices.Backward(c.order) {
		if place[i] = at; c.observed[i] {
			lists[i] = []int{i}
			continue
		}
		for _, child := range c.Children(i) {
			lists[i] = append(lists[i], lists[child]...)
		}
		if len(lists[i]) > 0 {
			slices.SortFunc(lists[i], func(a, b int) int { return place[a] - place[b] })
			lists[i] = slices.Insert(slices.Compact(lists[i]), 0, i)
		}
	}
	return lists
}

// distance returns the RMSE between a posterior and the reference, over the
// unobserved nodes.
func (c *askedGraph) distance(posterior infer.Posterior, sweeps int) float64 {
	lists, sums := c.dependents(), make([]float64, len(c.order))
	hidden := slices.DeleteFunc(slices.Clone(c.order), func(i int) bool { return c.observed[i] })
	for range sweeps {
		for _, i := range hidden {
			if old, proposed := c.uniforms[i], c.rng.Float64(); len(lists[i]) == 0 {
				c.redraw(i)
			} else if c.fallen[i] == (proposed < c.chance(i)) {
				c.uniforms[i] = proposed
			} else {
				before := c.likelihood(lists[i])
				if c.uniforms[i] = proposed; c.rng.Float64()*before >= c.likelihood(lists[i]) {
					c.uniforms[i] = old
					c.likelihood(lists[i])
				}
			}
			if c.fallen[i] {
				sums[i]++
			}
		}
	}
	squares := 0.0
	for _, i := range hidden {
		gap := sums[i]/float64(sweeps) - posterior.Marginals[i][1]
		squares += gap * gap
	}
	return math.Sqrt(squares / float64(len(hidden)))
}
