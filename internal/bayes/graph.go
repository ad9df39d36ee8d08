package bayes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/lists"
)

// Edge leads from one node to another, by their indices.
type Edge struct{ From, To int }

// EdgeProbability is the probability that a directed edge is in a graph.
type EdgeProbability struct {
	Edge
	Probability float64
}

// LikeliestFirst compares edges by their probability, and equal ones by their ends.
func LikeliestFirst(a, b EdgeProbability) int {
	return cmp.Or(cmp.Compare(b.Probability, a.Probability), a.From-b.From, a.To-b.To)
}

// Graph is a partially directed graph over named nodes. An undirected edge
// stands in both directions. Memory grows with the number of edges.
type Graph struct {
	Names []string
	// in and out hold each node's tails and heads, sorted.
	in, out [][]int
}

// NewGraph returns a graph of the named nodes with the given edges.
func NewGraph(names []string, edges ...Edge) *Graph {
	g := &Graph{Names: names, in: make([][]int, len(names)), out: make([][]int, len(names))}
	for _, e := range edges {
		g.AddEdge(e.From, e.To)
	}
	return g
}

// GraphOf returns the graph in which each of the named nodes has the given parents.
func GraphOf(names []string, families [][]int) *Graph {
	g := NewGraph(names)
	for child, parents := range families {
		for _, parent := range parents {
			g.AddEdge(parent, child)
		}
	}
	return g
}

// AddEdge adds the edge from → to, if it is absent. Adding its reverse too
// makes it undirected.
func (g *Graph) AddEdge(from, to int) {
	g.out[from] = withNode(g.out[from], to)
	g.in[to] = withNode(g.in[to], from)
}

// RemoveEdge removes the edge from → to, and leaves its reverse.
func (g *Graph) RemoveEdge(from, to int) {
	g.out[from] = withoutNode(g.out[from], to)
	g.in[to] = withoutNode(g.in[to], from)
}

func withNode(nodes []int, node int) []int {
	if i, found := slices.BinarySearch(nodes, node); !found {
		return slices.Insert(nodes, i, node)
	}
	return nodes
}

func withoutNode(nodes []int, node int) []int {
	if i, found := slices.BinarySearch(nodes, node); found {
		return slices.Delete(nodes, i, i+1)
	}
	return nodes
}

// HasEdge reports whether from → to is an edge, directed or not.
func (g *Graph) HasEdge(from, to int) bool {
	_, found := slices.BinarySearch(g.out[from], to)
	return found
}

// Adjacent reports whether any edge joins a and b.
func (g *Graph) Adjacent(a, b int) bool { return g.HasEdge(a, b) || g.HasEdge(b, a) }

// Directed reports whether from → to is an edge and its reverse is not.
func (g *Graph) Directed(from, to int) bool { return g.HasEdge(from, to) && !g.HasEdge(to, from) }

// Undirected reports whether an undirected edge joins a and b.
func (g *Graph) Undirected(a, b int) bool { return g.HasEdge(a, b) && g.HasEdge(b, a) }

// Edges returns the edges sorted by tail, then head. An undirected edge appears
// in both directions.
func (g *Graph) Edges() []Edge {
	edges := []Edge{}
	for from, heads := range g.out {
		for _, to := range heads {
			edges = append(edges, Edge{from, to})
		}
	}
	return edges
}

// Joined marks the nodes that have an edge.
func (g *Graph) Joined() []bool {
	return lists.Map(Indices(len(g.Names)), func(node int) bool { return len(g.in[node])+len(g.out[node]) > 0 })
}

// Parents returns the nodes with a directed edge to node, sorted.
func (g *Graph) Parents(node int) []int {
	return slices.DeleteFunc(slices.Clone(g.in[node]), func(tail int) bool { return g.HasEdge(node, tail) })
}

// Families returns each node's Parents.
func (g *Graph) Families() [][]int { return lists.Map(Indices(len(g.Names)), g.Parents) }

// Children returns the nodes with a directed edge from node, sorted.
func (g *Graph) Children(node int) []int {
	return slices.DeleteFunc(slices.Clone(g.out[node]), func(head int) bool { return g.HasEdge(head, node) })
}

// Neighbours returns the nodes with an undirected edge to node, sorted.
func (g *Graph) Neighbours(node int) []int {
	return slices.DeleteFunc(slices.Clone(g.out[node]), func(head int) bool { return !g.HasEdge(head, node) })
}

// Reaches reports whether a path of directed edges, possibly empty, leads from
// one node to another.
func (g *Graph) Reaches(from, to int) bool {
	seen := make([]bool, len(g.Names))
	for stack := []int{from}; len(stack) > 0; {
		node := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if node == to {
			return true
		}
		for _, head := range g.out[node] {
			if !seen[head] && !g.HasEdge(head, node) {
				seen[head] = true
				stack = append(stack, head)
			}
		}
	}
	return false
}

// TopologicalOrder returns the nodes with every parent before its children,
// and whether that is possible: ok is false if directed edges form a cycle.
func (g *Graph) TopologicalOrder() (order []int, ok bool) {
	waiting := make([]int, len(g.Names))
	for node := range waiting {
		if waiting[node] = len(g.Parents(node)); waiting[node] == 0 {
			order = append(order, node)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, child := range g.Children(order[i]) {
			if waiting[child]--; waiting[child] == 0 {
				order = append(order, child)
			}
		}
	}
	return order, len(order) == len(g.Names)
}

// Over returns the same edges in a graph of the named nodes. It panics unless
// names holds every node of g.
func (g *Graph) Over(names []string) *Graph {
	index := lists.Positions(names)
	for _, name := range g.Names {
		if _, ok := index[name]; !ok {
			panic(fmt.Sprintf("bayes: no node named %q", name))
		}
	}
	moved := NewGraph(names)
	for _, e := range g.Edges() {
		moved.AddEdge(index[g.Names[e.From]], index[g.Names[e.To]])
	}
	return moved
}

// Cycle returns the names along a cycle, the first of them again at the end, or
// nil if there is none. An edge that stands in both directions is a cycle.
func (g *Graph) Cycle() []string {
	onPath, cleared := make([]bool, len(g.Names)), make([]bool, len(g.Names))
	var path []int
	var visit func(node int) bool
	visit = func(node int) bool {
		if cleared[node] {
			return false
		}
		if path = append(path, node); onPath[node] {
			return true
		}
		onPath[node] = true
		if slices.ContainsFunc(g.out[node], visit) {
			return true
		}
		path, cleared[node] = path[:len(path)-1], true
		return false
	}
	if !slices.ContainsFunc(ByName(g.Names), visit) {
		return nil
	}
	return lists.At(g.Names, path[slices.Index(path, path[len(path)-1]):])
}

// Indices returns the numbers from 0 to n-1.
func Indices(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// ByName returns the indices of names in the order that sorts them.
func ByName(names []string) []int {
	order := Indices(len(names))
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(names[a], names[b]) })
	return order
}

// Places returns each node's place in an order.
func Places(order []int) []int {
	place := make([]int, len(order))
	for i, node := range order {
		place[node] = i
	}
	return place
}
