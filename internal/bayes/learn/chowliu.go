package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
)

// chowLiu finds the tree with the most mutual information along its edges (Chow
// and Liu, 1968). Nodes that share no information stay apart.
//
// Every root fits the samples equally well. Edges lead away from the user's
// root, else from the first node of the given order, else from the node that is
// most often on, as far as the constraints let them.
func chowLiu(ctx context.Context, t *task) (Result, error) {
	info := t.information(ctx)
	t.weigh(info)
	required := t.mandatory.Edges()
	tree := bayes.NewGraph(t.names)
	for _, e := range append(kruskal(t.stop, info), required...) {
		tree.AddEdge(e.From, e.To)
		tree.AddEdge(e.To, e.From)
	}
	t.directByConstraints(tree)
	for _, root := range t.roots(tree) {
		directAway(tree, root)
	}
	result := Result{Graph: tree}
	if len(t.prior.Edges()) > 0 {
		result.note("Chow-Liu adds the prior's strength to the weight of its edges. It does not start from them, and the root decides their direction.")
	}
	for node, name := range t.names {
		if parents := len(tree.Parents(node)); parents > 1 || parents > 0 && name == t.Root {
			result.note("The constraints direct some edges toward the root, so the graph is not a rooted tree.")
		}
	}
	return result, nil
}

// weigh turns information into the weights of undirected edges.
func (t *task) weigh(info information) {
	for _, e := range t.prior.Edges() {
		if t.allowed(e.From, e.To) {
			info[e.From][e.To] += t.priorStrength
			info[e.To][e.From] += t.priorStrength
		}
	}
	if !t.constrained {
		return
	}
	for x, row := range info {
		t.stop.Check()
		for y := range row {
			if t.mandatory.Adjacent(x, y) {
				row[y] = math.Inf(1)
			} else if !t.allowed(x, y) && !t.allowed(y, x) {
				row[y] = 0
			}
		}
	}
}

// roots lists the nodes to direct edges away from, by precedence. A node that
// has a parent comes early, so that it gets no second one.
func (t *task) roots(tree *bayes.Graph) []int {
	var roots []int
	if root := slices.Index(t.names, t.Root); root >= 0 {
		roots = append(roots, root)
	}
	for node := range t.names {
		if len(tree.Parents(node)) > 0 {
			roots = append(roots, node)
		}
	}
	return slices.Concat(roots, t.order, t.byActivity())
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
func kruskal(stop halt.Signal, info information) []bayes.Edge {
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
			stop.Check()
			for y := x + 1; y < len(row); y++ {
				if tree[x] != tree[y] && row[y] >= best[len(best)/4] {
					batch = append(batch, weighted{row[y], int32(x), int32(y)})
				}
			}
		}
		halt.Sort(stop, batch, func(a, b weighted) int {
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
