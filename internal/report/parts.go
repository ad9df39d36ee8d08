package report

import (
	"cmp"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// Part is a piece of a graph that no edge or cluster ties to the rest. A page
// lays each out alone, and packs them to suit its width.
type Part struct {
	// Nodes and Edges are positions in the graph.
	Nodes []int `json:"nodes"`
	Edges []int `json:"edges,omitempty"`
	// Folds are ever narrower ways to stack the nodes, for a page too narrow for the part.
	Folds []Fold `json:"folds,omitempty"`
}

// Fold puts a part's nodes in rows of at most Width.
type Fold struct {
	Width int `json:"width"`
	// Rows holds the row of each of the part's Nodes. No edge joins two of one row.
	Rows []int `json:"rows"`
}

var foldWidths = []int{16, 11, 8, 6, 5, 4, 3, 2}

// Folding makes edges long, and with more of them a layout takes too long.
const maxFoldedEdges = 200

// Parts splits the graph, largest first. Hidden edges count, so pictures that
// share a layout have the same parts.
func (g Graph) Parts() []Part {
	leader := bayes.Indices(len(g.Nodes))
	find := func(node int) int {
		for leader[node] != node {
			node, leader[node] = leader[node], leader[leader[node]]
		}
		return node
	}
	firstOf, nodes := map[string]int{}, slices.Clone(leader)
	for i, node := range g.Nodes {
		if first, seen := firstOf[node.Cluster]; seen {
			leader[i] = first
		} else if node.Cluster != "" {
			firstOf[node.Cluster] = i
		}
	}
	for _, edge := range g.Edges {
		leader[find(edge.From)] = find(edge.To)
	}
	edgesOf := map[int][]int{}
	for i, edge := range g.Edges {
		edgesOf[find(edge.From)] = append(edgesOf[find(edge.From)], i)
	}
	var parts []Part
	for _, group := range lists.GroupBy(nodes, find) {
		part := Part{Nodes: group.Items, Edges: edgesOf[group.Key]}
		if len(part.Edges) <= maxFoldedEdges {
			part.Folds = g.flowOf(part).folds()
		}
		parts = append(parts, part)
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return parts
}

// flow is a part with the edges that close cycles turned round. Nodes are positions in the part.
type flow struct {
	// order has parents before their children, and keeps branches together.
	order             []int
	parents, children [][]int
}

func (g Graph) flowOf(part Part) flow {
	n := len(part.Nodes)
	f, targets := flow{parents: make([][]int, n), children: make([][]int, n)}, make([][]int, n)
	for _, i := range part.Edges {
		from, _ := slices.BinarySearch(part.Nodes, g.Edges[i].From)
		to, _ := slices.BinarySearch(part.Nodes, g.Edges[i].To)
		targets[from] = append(targets[from], to)
	}
	seen, finished := make([]bool, n), make([]int, n)
	var visit func(int)
	visit = func(node int) {
		if seen[node] {
			return
		}
		seen[node] = true
		for _, next := range targets[node] {
			visit(next)
		}
		finished[node], f.order = len(f.order), append(f.order, node)
	}
	for node := range n {
		visit(node)
	}
	slices.Reverse(f.order)
	for node := range n {
		for _, next := range targets[node] {
			from, to := node, next
			if finished[from] < finished[to] {
				from, to = to, from
			}
			if from != to {
				f.children[from], f.parents[to] = append(f.children[from], to), append(f.parents[to], from)
			}
		}
	}
	return f
}

func (f flow) folds() (folds []Fold) {
	for _, width := range foldWidths {
		if width >= len(f.order)-1 {
			continue
		}
		if rows := f.stack(width); len(folds) == 0 || !slices.Equal(rows, folds[len(folds)-1].Rows) {
			folds = append(folds, Fold{width, rows})
		}
	}
	return folds
}

// stack puts each node in the first row with room below its parents, and then
// moves nodes wherever that shortens the edges.
func (f flow) stack(width int) []int {
	rows, filled := make([]int, len(f.order)), map[int]int{}
	put := func(node, row, step int) {
		for filled[row] >= width {
			row += step
		}
		rows[node] = row
		filled[row]++
	}
	rowsOf := func(nodes []int) []int { return lists.Map(nodes, func(node int) int { return rows[node] }) }
	isSource := func(node int) bool { return len(f.parents[node]) == 0 && len(f.children[node]) > 0 }
	for _, node := range f.order {
		if !isSource(node) {
			put(node, slices.Max(append(rowsOf(f.parents[node]), 0))+1, 1)
		}
	}
	// Sources come last, as they would otherwise crowd the top, far from their children.
	for _, node := range lists.Where(f.order, isSource) {
		put(node, slices.Min(rowsOf(f.children[node]))-1, -1)
	}
	for moved := true; moved; {
		moved = false
		for _, node := range slices.Backward(f.order) {
			step, limits := 1, rowsOf(f.children[node])
			if pull := len(f.children[node]) - len(f.parents[node]); pull == 0 {
				continue
			} else if pull < 0 {
				step, limits = -1, rowsOf(f.parents[node])
			}
			for row := rows[node] + step; !slices.Contains(limits, row); row += step {
				if filled[row] < width {
					filled[rows[node]]--
					put(node, row, 0)
					moved = true
				}
			}
		}
	}
	return rows
}
