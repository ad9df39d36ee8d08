package learn

import (
	"cmp"
	"context"
	"slices"

	"credence/internal/bayes"
)

// chowLiu finds the tree with the most mutual information along its edges (Chow
// and Liu, 1968). Nodes that share no information stay apart.
//
// Every root fits the samples equally well. Edges lead away from the first node
// of the given order or, without one, from the node that is most often on.
func chowLiu(ctx context.Context, t *task) (Result, error) {
	info, err := t.information(ctx)
	if err != nil {
		return Result{}, err
	}
	tree := bayes.NewGraph(t.names)
	for _, e := range kruskal(info) {
		tree.AddEdge(e.From, e.To)
		tree.AddEdge(e.To, e.From)
	}
	roots := t.order
	if roots == nil {
		roots = t.byActivity()
	}
	for _, root := range roots {
		directAway(tree, root)
	}
	return Result{Graph: tree}, ctx.Err()
}

func directAway(tree *bayes.Graph, node int) {
	for _, child := range tree.Neighbours(node) {
		tree.RemoveEdge(child, node)
		directAway(tree, child)
	}
}

// kruskal returns a spanning forest of greatest weight. Of equal edges it takes
// the one between the lowest nodes.
//
// Sorting every pair would cost more than counting them. So it takes the edges
// in batches, heaviest first, and drops those within a tree before each sort.
func kruskal(info information) []bayes.Edge {
	type weighted struct {
		weight float64
		x, y   int32
	}
	tree := make([]int, len(info))
	for node := range tree {
		tree[node] = node
	}
	var forest []bayes.Edge
	for {
		// A batch reaches down far enough to join three quarters of the trees.
		best := make([]float64, len(info))
		for x, row := range info {
			for y, weight := range row {
				if tree[x] != tree[y] && weight > best[tree[x]] {
					best[tree[x]] = weight
				}
			}
		}
		best = slices.DeleteFunc(best, func(weight float64) bool { return weight < minGain })
		if len(best) == 0 {
			return forest
		}
		slices.Sort(best)
		var batch []weighted
		for x, row := range info {
			for y := x + 1; y < len(row); y++ {
				if tree[x] != tree[y] && row[y] >= best[len(best)/4] {
					batch = append(batch, weighted{row[y], int32(x), int32(y)})
				}
			}
		}
		slices.SortFunc(batch, func(a, b weighted) int {
			return cmp.Or(cmp.Compare(b.weight, a.weight), int(a.x-b.x), int(a.y-b.y))
		})
		for _, e := range batch {
			if kept, merged := tree[e.x], tree[e.y]; kept != merged {
				forest = append(forest, bayes.Edge{From: int(e.x), To: int(e.y)})
				for node := range tree {
					if tree[node] == merged {
						tree[node] = kept
					}
				}
			}
		}
	}
}
