package risk

import (
	"cmp"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/infer/worlds"
	"credence/internal/lists"
)

// Path is a chain of exploits that ends at a critical asset.
type Path struct {
	Asset int
	// Nodes runs to the asset from an entry point, a leak, or the last node on the
	// way that is known to be compromised.
	Nodes []int
	// Needs holds the other nodes that the AND gates on the path require.
	Needs []int
	// Probability estimates the chance that every step succeeds, Needs included.
	Probability float64
}

// trail is a path, from its last node back.
type trail struct {
	node        int
	before      *trail
	probability float64
	// number orders equally likely trails.
	number int
}

// Paths returns up to perAsset of the most likely paths to each critical asset,
// by asset and then best first. None passes a node twice. A model with table nodes has none.
func Paths(network *infer.Network, posterior infer.Posterior, evidence []infer.Evidence, perAsset int) []Path {
	model := network.Model()
	if model.HasTables() || perAsset <= 0 {
		return nil
	}
	c, families := network.Circuit(), model.Families()
	kept := perAsset
	if len(c.Knots) > 0 {
		kept *= 2 // Some may turn out to go in a circle.
	}
	var paths []Path
	for i, trails := range likeliestTrails(network, families, posterior, infer.Beliefs(c, evidence, posterior.Marginals), kept) {
		for k := 0; k < len(trails) && model.Nodes[i].Value > 0; k++ {
			paths = append(paths, trails[k].path(model, families))
		}
	}
	counts := make(map[int]int)
	return lists.Where(walkable(c, paths), func(path Path) bool { counts[path.Asset]++; return counts[path.Asset] <= perAsset })
}

// likeliestTrails extends the likeliest trail so far, until each node has its share of them.
func likeliestTrails(network *infer.Network, families [][]int, posterior infer.Posterior, beliefs []worlds.Belief, share int) [][]*trail {
	type step struct {
		to     int
		chance float64
	}
	model, c := network.Model(), network.Circuit()
	informed, onward, arriving := c.Bearing(beliefs), make([][]step, len(families)), make([][]*trail, len(families))
	pending := lists.NewHeap(func(x, y *trail) bool {
		return cmp.Or(cmp.Compare(y.probability, x.probability), x.number-y.number) < 0
	})
	// What fell before the way to it was closed starts a trail, as a leak does.
	stranded := make([]float64, len(c.Gates))
	if slices.ContainsFunc(c.Closed, func(k int) bool { return informed[c.Coins[k].To] }) {
		for _, trace := range c.NewSolver().PastOf(beliefs) {
			stranded[trace.Gate] = max(stranded[trace.Gate], beliefs[trace.Witness].Guess)
		}
	}
	number := 0
	extend := func(t *trail) {
		for _, s := range onward[t.node] {
			if t.probability*s.chance > 0 && len(arriving[s.to]) < share && (c.Gates[c.Places[s.to]].Knot == nil || !t.passes(s.to)) {
				number++
				pending.Push(&trail{s.to, t, t.probability * s.chance, number})
			}
		}
	}
	for g, gate := range c.Gates {
		i := gate.Node
		fallen := lists.Map(families[i], func(parent int) float64 { return posterior.Marginals[parent][1] })
		leak, steps := stepChances(&model.Nodes[i], fallen, beliefs[g].Guess, informed[g] && gate.Knot == nil)
		for k, parent := range families[i] {
			onward[parent] = append(onward[parent], step{i, steps[k]})
		}
		if number++; leak+stranded[g] > 0 {
			pending.Push(&trail{node: i, probability: max(leak, stranded[g]), number: number})
		}
	}
	for g, gate := range c.Gates {
		if beliefs[g].Known() {
			extend(&trail{node: gate.Node, probability: 1})
		}
	}
	for pending.Len() > 0 {
		if t := pending.Pop(); len(arriving[t.node]) < share {
			if arriving[t.node] = append(arriving[t.node], t); !beliefs[c.Places[t.node]].Known() {
				extend(t)
			}
		}
	}
	return arriving
}

func (t *trail) passes(node int) bool { return t != nil && (t.node == node || t.before.passes(node)) }

// walkable drops the paths on which an AND gate needs what only the rest of the path gives. Each gets a
// world, in which its nodes have no other way in.
func walkable(c *worlds.Circuit, paths []Path) (kept []Path) {
	if len(c.Knots) == 0 {
		return paths
	}
	solver, b := c.NewSolver(), c.NewBlock()
	for some := range slices.Chunk(paths, 64) {
		for k, coin := range c.Coins {
			b.Coins[k] = -uint64(math.Ceil(coin.Chance))
		}
		for w, path := range some {
			b.Coins[c.Gates[c.Places[path.Nodes[0]]].Leak] |= 1 << w
			for at, node := range path.Nodes[1:] {
				gate := &c.Gates[c.Places[node]]
				for k := gate.First; k <= gate.Leak; k++ {
					if k == gate.Leak || !gate.AND && c.Coins[k].From != c.Places[path.Nodes[at]] {
						b.Coins[k] &^= 1 << w
					}
				}
			}
		}
		solver.Settle(b)
		for w, path := range some {
			if b.States[c.Places[path.Asset]]>>w&1 == 1 {
				kept = append(kept, path)
			}
		}
	}
	return kept
}

// stepChances returns the chance that a node falls by its leak, and that it falls
// by each parent if that has fallen. With evidence at or below the node, they are
// scaled to agree with its posterior. So is an AND gate's, whose parents seldom
// fall independently. No step is likelier than the posterior allows.
func stepChances(node *bayes.ModelNode, parents []float64, posterior float64, informed bool) (leak float64, steps []float64) {
	steps = node.Chances()
	all, some := 1.0, 0.0
	for k, chance := range steps {
		all, some = all*chance*parents[k], some+(1-some)*chance*parents[k]
	}
	and := node.Gate == bayes.AND && len(steps) > 0
	if and {
		some = all
	}
	expected, scale := some+(1-some)*node.Leak, 1.0
	if expected > 0 && (informed || and) {
		scale = posterior / expected
	}
	for k, parent := range parents {
		switch {
		case parent == 0:
			steps[k] = 0
		case and:
			steps[k] = min(1, all*scale/parent)
		default:
			steps[k] = min(1, steps[k]*scale, posterior/parent)
		}
	}
	return min(posterior, node.Leak*scale), steps
}

func (t *trail) path(model *bayes.Model, families [][]int) Path {
	path, listed := Path{Asset: t.node, Probability: t.probability}, make(map[int]bool)
	for step := t; step != nil; step = step.before {
		path.Nodes, listed[step.node] = append(path.Nodes, step.node), true
	}
	slices.Reverse(path.Nodes)
	for _, i := range path.Nodes[1:] {
		for _, parent := range families[i] {
			if model.Nodes[i].Gate == bayes.AND && !listed[parent] {
				path.Needs, listed[parent] = append(path.Needs, parent), true
			}
		}
	}
	return path
}
