package classify

import (
	"context"
	"math/rand/v2"

	"credence/internal/seed"
)

// Tree is a fitted decision tree. Its first node is the root.
type Tree struct {
	Nodes []Node `json:"nodes"`
}

// Node is a leaf if Right is 0. Otherwise, rows whose Feature exceeds Threshold
// go to the node with the index Right, and the rest to the next node.
type Node struct {
	Feature   int32   `json:"feature,omitempty"`
	Right     int32   `json:"right,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
	// Attack is the share of attacks among the training rows that came here.
	Attack float64 `json:"attack"`
}

// Predict returns the share of attacks in each row's leaf.
func (t Tree) Predict(table *Table, rows []int) []float64 {
	scores := make([]float64, len(rows))
	for i, row := range rows {
		at := int32(0)
		for node := &t.Nodes[0]; node.Right != 0; node = &t.Nodes[at] {
			at++
			if table.columns[node.Feature].values[row] > node.Threshold {
				at = node.Right
			}
		}
		scores[i] = t.Nodes[at].Attack
	}
	return scores
}

// fitTree grows an unpruned CART (Breiman et al. 1984). Each split is the exact
// best by Gini impurity, midway between two values; the seed picks among
// equally good features.
func fitTree(ctx context.Context, training Training, settings Settings, treeSeed uint64) (Model, error) {
	g := grower{maxDepth: settings.MaxDepth, random: seed.Rand(treeSeed, "tree")}
	var features []int32
	mostLevels := 0
	for i, c := range training.Table.columns {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		g.columns = append(g.columns, c.ranked())
		features = append(features, int32(i))
		mostLevels = max(mostLevels, len(g.columns[i].levels))
	}
	g.histogram = newHistogram(mostLevels)
	g.spare = make([]uint32, len(training.Rows))
	var root nodeRows
	for _, row := range training.Rows {
		if training.Attack[row] {
			root.attack = append(root.attack, uint32(row))
		} else {
			root.normal = append(root.normal, uint32(row))
		}
	}
	if err := g.grow(ctx, root, features, 1); err != nil {
		return nil, err
	}
	return Tree{g.nodes}, nil
}

// nodeRows keeps the classes apart, so that counting never reads a label.
type nodeRows struct {
	normal, attack []uint32
}

type grower struct {
	columns   []ranking
	maxDepth  int
	random    *rand.Rand
	histogram histogram
	spare     []uint32
	nodes     []Node
}

// grow appends the subtree of rows, whose first split would be at the given
// depth. It reorders rows and features.
func (g *grower) grow(ctx context.Context, rows nodeRows, features []int32, depth int) error {
	at := len(g.nodes)
	g.nodes = append(g.nodes, Node{Attack: float64(len(rows.attack)) / float64(len(rows.attack)+len(rows.normal))})
	if len(rows.attack) == 0 || len(rows.normal) == 0 || g.maxDepth > 0 && depth > g.maxDepth {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	feature, best, features := g.bestSplit(rows, features)
	if len(features) == 0 {
		return nil
	}
	c := g.columns[feature]
	g.nodes[at].Feature = feature
	g.nodes[at].Threshold = midway(c.levels[best.below], c.levels[best.above])
	var left, right nodeRows
	left.normal, right.normal = g.partition(rows.normal, c.ranks, best.below)
	left.attack, right.attack = g.partition(rows.attack, c.ranks, best.below)
	if err := g.grow(ctx, left, features, depth+1); err != nil {
		return err
	}
	g.nodes[at].Right = int32(len(g.nodes))
	return g.grow(ctx, right, features, depth+1)
}

// bestSplit tries the features in random order. It also returns those that vary
// among the rows, as no other can split a descendant.
func (g *grower) bestSplit(rows nodeRows, features []int32) (feature int32, best cut, varying []int32) {
	best.gain = -1
	for i := 0; i < len(features); {
		drawn := i + g.random.IntN(len(features)-i)
		features[i], features[drawn] = features[drawn], features[i]
		found, varies := g.histogram.bestCut(&g.columns[features[i]], rows, best.gain)
		if !varies {
			last := len(features) - 1
			features[i], features[last] = features[last], features[i]
			features = features[:last]
			continue
		}
		if found.gain > best.gain {
			feature, best = features[i], found
		}
		i++
	}
	return feature, best, features
}

// partition moves the rows ranked at most limit to the front. It keeps their
// order, so that columns are still read front to back.
func (g *grower) partition(rows, ranks []uint32, limit uint32) (left, right []uint32) {
	kept := 0
	for i, row := range rows {
		rows[kept], g.spare[i-kept] = row, row
		kept += int((uint64(ranks[row]) - uint64(limit) - 1) >> 63) // a branch here would be unpredictable
	}
	copy(rows[kept:], g.spare)
	return rows[:kept], rows[kept:]
}

// midway returns a threshold t with below ≤ t < above, even for adjacent floats.
func midway(below, above float64) float64 {
	if middle := below/2 + above/2; below <= middle && middle < above {
		return middle
	}
	return below
}
