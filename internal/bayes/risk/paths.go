package risk

import (
	"cmp"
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
}

// Paths returns up to perAsset of the most likely paths to each critical asset,
// by asset and then best first. A model with table nodes has none.
func Paths(model *bayes.Model, posterior infer.Posterior, evidence []infer.Evidence, perAsset int) []Path {
	if model.HasTables() || perAsset <= 0 {
		return nil
	}
	c, families := worlds.NewCircuit(model), model.Families()
	beliefs := infer.Beliefs(c, evidence, posterior.Marginals)
	informed := c.Bearing(beliefs, nil)
	arriving, leaving := make([][]*trail, len(c.Gates)), make([][]*trail, len(c.Gates))
	for g, gate := range c.Gates {
		i, node, parents := gate.Node, &model.Nodes[gate.Node], families[gate.Node]
		fallen := lists.Map(parents, func(parent int) float64 { return posterior.Marginals[parent][1] })
		leak, steps := stepChances(node, fallen, beliefs[g].Guess, informed[g])
		trails := []*trail{{node: i, probability: leak}}
		for k, parent := range parents {
			for _, before := range leaving[parent] {
				trails = append(trails, &trail{i, before, before.probability * steps[k]})
			}
		}
		trails = slices.DeleteFunc(trails, func(t *trail) bool { return t.probability == 0 })
		slices.SortStableFunc(trails, func(x, y *trail) int { return cmp.Compare(y.probability, x.probability) })
		arriving[i] = slices.Clone(trails[:min(perAsset, len(trails))])
		if leaving[i] = arriving[i]; beliefs[g].Known() {
			leaving[i] = []*trail{{node: i, probability: 1}}
		}
	}
	var paths []Path
	for i, trails := range arriving {
		for k := 0; k < len(trails) && model.Nodes[i].Value > 0; k++ {
			paths = append(paths, trails[k].path(model, families))
		}
	}
	return paths
}

// stepChances returns the chance that a node falls by its leak, and that it falls
// by each parent if that has fallen. With evidence at or below the node, they are
// scaled to agree with its posterior. So is an AND gate's, whose parents seldom
// fall independently.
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
			steps[k] = min(1, steps[k]*scale)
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
