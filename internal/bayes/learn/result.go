package learn

import (
	"cmp"
	"fmt"
	"slices"

	"credence/internal/bayes"
)

// Result is what a learner found. Its nodes are the problem's columns.
type Result struct {
	// Graph has no directed cycle.
	Graph *bayes.Graph
	// Probabilities holds the posterior probability of each directed edge that
	// has any, likeliest first, if the learner estimates them.
	Probabilities []EdgeProbability
	// Gates is nil, or holds each node's gate.
	Gates []NodeGate
	// Noise is nil unless the learner found the alerts noisy.
	Noise *Noise
	// RHat compares MCMC's chains, and is near 1 if they agree. It is 0 where
	// there is nothing to compare.
	RHat float64
	// Notes are sentences for the user.
	Notes []string
}

// EdgeProbability is the probability that a directed edge is in the graph.
type EdgeProbability struct {
	bayes.Edge
	Probability float64
}

// NodeGate says how a node depends on its parents.
type NodeGate struct {
	// Gate is "" for a full table.
	Gate bayes.Gate
	// Exploits holds the success probability of the exploit from each parent,
	// in the order of Graph.Parents.
	Exploits []float64
	// Leak is the chance that the node is on without a cause among its parents.
	Leak float64
}

// Noise holds the error rates of the alerts.
type Noise struct {
	FalseAlert, Miss float64
}

func sortLikeliestFirst(probabilities []EdgeProbability, names []string) {
	slices.SortFunc(probabilities, func(a, b EdgeProbability) int {
		if a.Probability != b.Probability {
			return cmp.Compare(b.Probability, a.Probability)
		}
		return cmp.Or(cmp.Compare(names[a.From], names[b.From]), cmp.Compare(names[a.To], names[b.To]))
	})
}

// over returns a task's result in terms of the problem, whose columns its nodes
// are, with the required edges at the columns that the task left out.
func (r Result) over(p Problem, columns []int) Result {
	found, names := r.Graph, p.Samples.Names()
	r.Graph = bayes.NewGraph(names, p.Knowledge.Required...)
	outside := slices.DeleteFunc(r.Graph.Edges(), func(e bayes.Edge) bool {
		return slices.Contains(columns, e.From) && slices.Contains(columns, e.To)
	})
	for _, e := range found.Edges() {
		from, to := columns[e.From], columns[e.To]
		switch {
		case found.Undirected(e.From, e.To):
			r.Graph.AddEdge(from, to)
			r.Graph.AddEdge(to, from)
		case len(outside) > 0 && r.Graph.Reaches(to, from):
			r.Notes = append(r.Notes, fmt.Sprintf("The edge %s → %s was left out: it would close a cycle with required edges.", names[from], names[to]))
		default:
			r.Graph.AddEdge(from, to)
		}
	}
	for i, edge := range r.Probabilities {
		r.Probabilities[i].Edge = bayes.Edge{From: columns[edge.From], To: columns[edge.To]}
	}
	if r.Probabilities != nil {
		for _, e := range outside {
			r.Probabilities = append(r.Probabilities, EdgeProbability{e, 1})
		}
		sortLikeliestFirst(r.Probabilities, names)
	}
	if r.Gates != nil {
		gates := make([]NodeGate, len(names))
		for node, gate := range r.Gates {
			gates[columns[node]] = gate.over(found.Parents(node), columns, r.Graph.Parents(columns[node]))
		}
		r.Gates = gates
	}
	return r
}

// over returns the gate with its exploits in the order of the parent columns.
// If those are not the parents that it was fitted to, there is no gate to report.
func (g NodeGate) over(fitted, columns, parents []int) NodeGate {
	if len(fitted) != len(parents) {
		return NodeGate{}
	}
	exploits := slices.Clone(g.Exploits)
	for i, exploit := range g.Exploits {
		place := slices.Index(parents, columns[fitted[i]])
		if place < 0 {
			return NodeGate{}
		}
		exploits[place] = exploit
	}
	g.Exploits = exploits
	return g
}
