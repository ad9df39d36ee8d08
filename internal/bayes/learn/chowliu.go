package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/lists"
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
	tree := bayes.NewGraph(t.names)
	for _, e := range append(spanningForest(t.stop, info), t.mandatory.Edges()...) {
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
		counted := e.From > e.To && t.prior.HasEdge(e.To, e.From) && t.allowed(e.To, e.From)
		if t.allowed(e.From, e.To) && !counted {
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
	children := lists.Where(bayes.Indices(len(t.names)), func(node int) bool { return len(tree.Parents(node)) > 0 })
	return slices.Concat(roots, children, t.order, t.byActivity())
}

func directAway(tree *bayes.Graph, node int) {
	for _, child := range tree.Neighbours(node) {
		tree.RemoveEdge(child, node)
		directAway(tree, child)
	}
}

// spanningForest returns the forest of greatest weight, by Prim's method. Of equal
// edges it takes the one between the lowest nodes.
func spanningForest(stop halt.Signal, info information) (forest []bayes.Edge) {
	// Each node outside the forest has its best edge into it.
	outside, ways, weights := bayes.Indices(len(info)), make([]bayes.Edge, len(info)), make([]float64, len(info))
	beats := func(weight float64, e bayes.Edge, node int) bool {
		return weight > weights[node] || weight == weights[node] && cmp.Or(e.From-ways[node].From, e.To-ways[node].To) < 0
	}
	for next := 0; len(outside) > 0; {
		stop.Check()
		joined := outside[next]
		if weights[joined] >= minGain {
			forest = append(forest, ways[joined])
		}
		outside, next = slices.Delete(outside, next, next+1), 0
		for i, node := range outside {
			if weight, e := info[joined][node], pair(joined, node); beats(weight, e, node) {
				weights[node], ways[node] = weight, e
			}
			if beats(weights[node], ways[node], outside[next]) {
				next = i
			}
		}
	}
	return forest
}
