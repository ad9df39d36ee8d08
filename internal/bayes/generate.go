package bayes

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"credence/internal/lists"
)

// Shape describes a family of synthetic attack graphs.
type Shape struct {
	// Clusters is the number of clusters, and Nodes the number of nodes in each.
	Clusters, Nodes int
	// MaxParents bounds a node's parents within its cluster. Edges between
	// clusters come on top. With 0 there is no edge, and no node is ever compromised.
	MaxParents int
	// ORShare is the chance that a node with parents is an OR gate.
	ORShare float64
	// Entry is the chance that an entry point is compromised; 0 means DefaultEntry.
	Entry float64
	// Leak is the other nodes' mean chance of compromise without a parent. Each has its own, from 0 to twice that.
	Leak float64
}

// The ORShare and Entry of the paper's experiments.
const (
	DefaultORShare = 0.8
	DefaultEntry   = 0.8
)

// cvssPerMille is the share of vulnerabilities in each tenth of the CVSS scale.
var cvssPerMille = [10]int{1, 7, 41, 23, 194, 207, 119, 264, 4, 140}

// Generate draws an attack graph by Algorithms 2 and 3 of the structure-learning
// paper. Within a cluster every node but the first takes 1 to MaxParents earlier
// nodes as parents, and each cluster draws one edge to or from another cluster.
// A cluster is a substation. Clusters and Nodes must be positive.
//
// The nodes are sorted by name, and the names are dealt at random, so that
// neither a name nor a position tells a learner the true order.
func Generate(shape Shape, rng *rand.Rand) *Model {
	n := shape.Clusters * shape.Nodes
	names, width := make([]string, n), max(2, len(strconv.Itoa(n)))
	for i := range names {
		names[i] = fmt.Sprintf("n%0*d", width, i+1)
	}
	graph, model := NewGraph(names), &Model{Format: ModelFormat, Simulated: true, Nodes: make([]ModelNode, n)}
	clusters := slices.Collect(slices.Chunk(rng.Perm(n), shape.Nodes))
	for c, members := range clusters {
		substation := fmt.Sprint("cluster ", c+1)
		for i, node := range members {
			model.Nodes[node] = ModelNode{Name: names[node], Substation: substation, Gate: Entry}
			if shape.MaxParents == 0 {
				continue
			}
			for count := min(i, 1+rng.IntN(shape.MaxParents)); len(graph.in[node]) < count; {
				graph.AddEdge(members[rng.IntN(i)], node)
			}
		}
	}
	if shape.MaxParents == 0 {
		return model
	}
	if len(clusters) > 1 {
		for c := range clusters {
			other := (c + 1 + rng.IntN(len(clusters)-1)) % len(clusters)
			graph.AddEdge(clusters[min(c, other)][rng.IntN(shape.Nodes)], clusters[max(c, other)][rng.IntN(shape.Nodes)])
		}
	}
	for i := range model.Nodes {
		model.Nodes[i].drawGate(lists.At(names, graph.in[i]), shape, rng)
	}
	// Leaks are drawn last, so that they leave the rest of the graph as it is without them.
	for i, node := range model.Nodes {
		if shape.Leak > 0 && node.Gate != Entry {
			model.Nodes[i].Leak = 2 * shape.Leak * rng.Float64()
		}
	}
	return model
}

func (n *ModelNode) drawGate(parents []string, shape Shape, rng *rand.Rand) {
	switch {
	case len(parents) == 0:
		n.Gate, n.Leak = Entry, cmp.Or(shape.Entry, DefaultEntry)
	case rng.Float64() < shape.ORShare:
		n.Gate = OR
	default:
		n.Gate = AND
	}
	for _, parent := range parents {
		n.Exploits = append(n.Exploits, Exploit{From: parent, Probability: drawExploit(rng)})
	}
}

// drawExploit returns the middle of a tenth of the CVSS scale, as a probability.
func drawExploit(rng *rand.Rand) float64 {
	tenth := 0
	for draw := rng.IntN(1000); draw >= cvssPerMille[tenth]; tenth++ {
		draw -= cvssPerMille[tenth]
	}
	return float64(2*tenth+1) / 20
}
