package report

import (
	"cmp"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// survey tells what matters in a graph. Heat only decides which assets get the
// room, since a new reading would otherwise move a live picture.
type survey struct {
	Graph
	// in and out hold each node's edges.
	in, out [][]int
	// order has the nodes breadth first from the entry points, rank their places in
	// it, and parent the node before each on its shortest way, or -1.
	order, rank, parent []int
}

func surveyOf(g Graph) survey {
	n := len(g.Nodes)
	s := survey{Graph: g, in: make([][]int, n), out: make([][]int, n), rank: slices.Repeat([]int{-1}, n), parent: make([]int, n)}
	for i, edge := range g.Edges {
		s.out[edge.From], s.in[edge.To] = append(s.out[edge.From], i), append(s.in[edge.To], i)
	}
	reach := func(node, parent int) {
		if s.rank[node] < 0 {
			s.rank[node], s.parent[node], s.order = len(s.order), parent, append(s.order, node)
		}
	}
	for _, node := range s.where(s.isEntry) {
		reach(node, -1)
	}
	for next, unreached := 0, 0; next < n; next++ {
		// A cycle may have no way in.
		for ; next == len(s.order); unreached++ {
			reach(unreached, -1)
		}
		for _, i := range s.out[s.order[next]] {
			if g.Edges[i].Style != ClosedEdge {
				reach(g.Edges[i].To, s.order[next])
			}
		}
	}
	return s
}

func (s survey) where(holds func(node int) bool) []int {
	return lists.Where(bayes.Indices(len(s.Nodes)), holds)
}

func (s survey) isEntry(node int) bool { return len(s.in[node]) == 0 }

// isStep tells an exploit of a logical attack graph from a condition.
func (s survey) isStep(node int) bool { return s.Nodes[node].Name == "" }

// selection returns the one node that is ringed where no path is lit, as in the editor, or -1.
func (s survey) selection() int {
	rings := s.where(func(node int) bool { return s.Nodes[node].Ring })
	if len(rings) != 1 || slices.ContainsFunc(s.Edges, func(edge Edge) bool { return edge.Lit }) {
		return -1
	}
	return rings[0]
}

// neighbours returns a node, and up to limit of its neighbours each way. Steps are looked through.
func (s survey) neighbours(centre, limit int) []int {
	found := []int{centre}
	for _, edges := range [][][]int{s.in, s.out} {
		beyond := func(node, edge int) int { return s.Edges[edge].From + s.Edges[edge].To - node }
		ways := lists.Map(edges[centre], func(edge int) []int {
			way := []int{beyond(centre, edge)}
			if s.isStep(way[0]) {
				way = append(way, lists.Map(edges[way[0]], func(further int) int { return beyond(way[0], further) })...)
			}
			return way
		})
		matters := func(way []int) bool {
			end := way[len(way)-1]
			return s.Nodes[end].Critical || s.Nodes[end].Ring || end == s.parent[centre] || slices.ContainsFunc(edges[end], s.isLit)
		}
		others := lists.Where(ways, func(way []int) bool { return !matters(way) })
		found = append(found, take(append(lists.Where(ways, matters), others...), limit)...)
	}
	return found
}

func (s survey) isLit(edge int) bool { return s.Edges[edge].Lit }

// isOnWay reports whether an edge is the likeliest way to its node, or for want of one the shortest.
func (s survey) isOnWay(edge Edge) bool {
	return edge.Lit || s.parent[edge.To] == edge.From && !slices.ContainsFunc(s.in[edge.To], s.isLit)
}

// ranking returns every node once, in groups that belong together, such as a path.
// The first groups matter most, and only so many matter at all. A brief
// ranking gives no shortest way to a node that has a likeliest.
func (s survey) ranking(brief bool) (groups [][]int, matter int) {
	// A crowd of either would leave no room for the paths.
	const fewRings, fewEntries, fewNeighbours = 12, 6, 8
	ranked := make([]bool, len(s.Nodes))
	add := func(nodes ...int) {
		var group []int
		for _, node := range nodes {
			if !ranked[node] {
				ranked[node], group = true, append(group, node)
			}
		}
		groups = append(groups, group)
	}
	each := func(nodes []int) {
		for _, node := range nodes {
			add(node)
		}
	}
	// trace adds the way back from each of the ends.
	trace := func(ends []int, before func(node int) []int) {
		seen := make([]bool, len(s.Nodes))
		for _, end := range ends {
			var way []int
			for queue := []int{end}; len(queue) > 0; queue = queue[1:] {
				if node := queue[0]; node >= 0 && !seen[node] {
					seen[node], way, queue = true, append(way, node), append(queue, before(node)...)
				}
			}
			add(way...)
		}
	}
	lit := func(node int) []int {
		return lists.Map(lists.Where(s.in[node], s.isLit), func(edge int) int { return s.Edges[edge].From })
	}
	shortest := func(node int) []int { return s.parent[node : node+1] }

	rings, entries := s.where(func(node int) bool { return s.Nodes[node].Ring }), s.where(s.isEntry)
	assets := s.where(func(node int) bool { return s.Nodes[node].Critical })
	slices.SortStableFunc(assets, func(a, b int) int { return cmp.Compare(s.Nodes[b].Heat, s.Nodes[a].Heat) })
	each(rings[:min(len(rings), fewRings)])
	if selected := s.selection(); selected >= 0 {
		each(s.neighbours(selected, fewNeighbours))
	}
	trace(lists.Where(assets, func(node int) bool { return len(lit(node)) > 0 }), lit)
	trace(lists.Where(slices.Concat(assets, rings), func(node int) bool { return !brief || len(lit(node)) == 0 }), shortest)
	each(entries[:min(len(entries), fewEntries)])
	matter = len(groups)
	// The ways into substations tie an unfolded one to the boxes around it.
	substations := lists.GroupBy(s.order, func(node int) string { return s.Nodes[node].Cluster })
	trace(lists.Map(substations, func(g lists.Group[string, int]) int { return g.Items[0] }), shortest)
	deepest := slices.Clone(s.order)
	slices.Reverse(deepest)
	trace(lists.Where(deepest, func(node int) bool { return !s.isStep(node) }), shortest)
	trace(deepest, shortest)
	if len(assets) == 0 {
		matter = len(groups)
	}
	return groups, matter
}

// take returns at most limit nodes of the first groups. It cuts a group only if half the room would be left empty.
func take(groups [][]int, limit int) (nodes []int) {
	for _, group := range groups {
		if len(nodes)+len(group) > limit && 2*len(nodes) >= limit {
			break
		}
		nodes = append(nodes, group[:min(len(group), limit-len(nodes))]...)
	}
	return nodes
}
