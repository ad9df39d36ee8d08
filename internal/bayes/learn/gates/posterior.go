package gates

import "credence/internal/bayes"

// minProbability is the least probability of an edge that is reported.
const minProbability = 0.01

// Belief is the posterior probability of a directed edge.
type Belief struct {
	bayes.Edge
	Probability float64
}

// Posterior is what Search found.
type Posterior struct {
	// Edges holds the plausible edges, likeliest first.
	Edges []Belief
	// Best holds each node's parents in the likeliest graph that was met, Order
	// an order of that graph, and Score its log posterior, less a constant.
	Best  [][]int
	Order []int
	Score float64
}

// Consensus returns the acyclic graph that is chosen, likeliest edge first, to
// have the least expected structural Hamming distance. An edge is wrong with
// probability 1-p, and leaving its pair empty with p plus that of its reverse.
func (p *Posterior) Consensus(names []string) *bayes.Graph {
	probability := make(map[bayes.Edge]float64, len(p.Edges))
	for _, e := range p.Edges {
		probability[e.Edge] = e.Probability
	}
	g := bayes.NewGraph(names)
	for _, e := range p.Edges {
		if 2*e.Probability+probability[bayes.Edge{From: e.To, To: e.From}] > 1 && !g.Reaches(e.To, e.From) {
			g.AddEdge(e.From, e.To)
		}
	}
	return g
}
