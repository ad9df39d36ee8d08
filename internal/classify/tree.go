package classify

import (
	"context"
	"math/rand/v2"
	"slices"

	"credence/internal/halt"
	"credence/internal/lists"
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
	// Attack is the share of attacks among the training rows that came to a leaf.
	Attack float64 `json:"attack,omitempty"`
}

// Predict returns the share of attacks in each row's leaf.
func (t Tree) Predict(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	return Forest{[]Tree{t}}.Predict(ctx, table, rows)
}

// fitTree grows an unpruned CART (Breiman et al. 1984). Each split is the exact
// best by Gini impurity, midway between two values; the seed picks among
// equally good features.
func fitTree(ctx context.Context, training Training, settings Settings, treeSeed uint64) Model {
	g := newGrower(halt.On(ctx), training, settings.MaxDepth, len(training.Table.columns), seed.Rand(treeSeed, "tree"))
	return g.tree(onceEach(training))
}

func onceEach(training Training) []weighted {
	once := [...]tally{oneNormal, oneAttack}
	return lists.Map(training.Rows, func(row int) weighted { return weighted{once[training.class(row)], uint32(row)} })
}

// grower grows trees on one table, one after another.
type grower struct {
	stop     halt.Signal
	columns  []ranking
	maxDepth int
	// tries is how many features are drawn for a split.
	tries     int
	random    *rand.Rand
	histogram histogram
	features  []int32
	spare     []weighted
	nodes     []Node
}

func newGrower(stop halt.Signal, training Training, maxDepth, tries int, random *rand.Rand) *grower {
	g := &grower{stop: stop, maxDepth: maxDepth, tries: tries, random: random, spare: make([]weighted, len(training.Rows))}
	mostLevels := 0
	for i, c := range training.Table.columns {
		g.stop.Check()
		g.columns = append(g.columns, c.ranked())
		g.features = append(g.features, int32(i))
		mostLevels = max(mostLevels, len(g.columns[i].levels))
	}
	g.histogram = newHistogram(mostLevels, len(training.Rows))
	return g
}

// tree grows a tree on rows, which it overwrites.
func (g *grower) tree(rows []weighted) Tree {
	var total tally
	for _, w := range rows {
		total += w.tally
	}
	g.nodes = g.nodes[:0]
	g.grow(rows, g.spare[:len(rows)], total, g.features, 1)
	return Tree{slices.Clone(g.nodes)}
}

// grow appends the subtree of rows, whose first split would be at the given
// depth. It overwrites rows and spare, and reorders features.
func (g *grower) grow(rows, spare []weighted, total tally, features []int32, depth int) {
	at := len(g.nodes)
	normals, attacks := total.classes()
	g.nodes = append(g.nodes, Node{Attack: float64(attacks) / float64(attacks+normals)})
	if attacks == 0 || normals == 0 || g.maxDepth > 0 && depth > g.maxDepth {
		return
	}
	g.stop.Check()
	feature, best, features := g.bestSplit(rows, total, features)
	if len(features) == 0 {
		return
	}
	c := &g.columns[feature]
	g.nodes[at] = Node{Feature: feature, Threshold: midway(c.levels[best.below], c.levels[best.above])}
	left := partition(rows, spare, c.ranks, best.below)
	right := len(rows) - left
	g.grow(rows[:left], spare[right:], best.left, features, depth+1)
	g.nodes[at].Right = int32(len(g.nodes))
	g.grow(spare[:right], rows[left:], total-best.left, features, depth+1)
}

// bestSplit tries features in random order. As in scikit-learn, a constant one
// uses up a try, but the draws go on until one varies. It also returns the
// features not found constant, as no other can split a descendant.
func (g *grower) bestSplit(rows []weighted, total tally, features []int32) (feature int32, best cut, varying []int32) {
	best.gain = -1
	for i, tried := 0, 0; i < len(features) && (tried < g.tries || i == 0); tried++ {
		drawn := i + g.random.IntN(len(g.columns)-tried)
		if drawn >= len(features) {
			continue // one that an ancestor found constant
		}
		features[i], features[drawn] = features[drawn], features[i]
		found, varies := g.histogram.bestCut(&g.columns[features[i]], rows, total, best.gain)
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

// partition moves the rows ranked at most limit to the front, and the rest to
// the front of spare. It keeps their order, so that columns are still read front
// to back, and returns how many stay.
//
//go:noinline
func partition(rows, spare []weighted, ranks []uint32, limit uint32) int {
	kept := 0
	for i, w := range rows {
		rows[kept], spare[i-kept] = w, w
		kept += int((uint64(ranks[w.row]) - uint64(limit) - 1) >> 63) // a branch here would be unpredictable
	}
	return kept
}

// midway returns a threshold t with below ≤ t < above, even for adjacent floats.
func midway(below, above float64) float64 {
	if middle := below/2 + above/2; below <= middle && middle < above {
		return middle
	}
	return below
}
