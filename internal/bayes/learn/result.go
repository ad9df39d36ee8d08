package learn

import (
	"cmp"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/noisy"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
)

// Result is what a learner found. Its nodes are the problem's columns.
type Result struct {
	// Graph has no directed cycle.
	Graph *bayes.Graph
	// Probabilities holds the posterior probability of each directed edge that
	// has any, likeliest first, if the learner estimates them.
	Probabilities []bayes.EdgeProbability
	// Gates is nil, or holds each node's gate.
	Gates []bayes.NodeGate
	// Noise is nil unless the learner found the alerts noisy.
	Noise *Noise
	// RHat compares MCMC's chains, and is near 1 if they agree. It is 0 where
	// there is nothing to compare.
	RHat float64
	// Notes are sentences for the user.
	Notes []string
}

// Noise holds the error rates of the alerts, as means over the sensors. Each node's own are in its gate.
type Noise struct {
	FalseAlert, Miss float64
	// Busy is nil unless a hidden common cause was found.
	Busy *noisy.Busy `json:",omitempty"`
}

// note adds a sentence, unless it is there.
func (r *Result) note(sentence string) {
	if !slices.Contains(r.Notes, sentence) {
		r.Notes = append(r.Notes, sentence)
	}
}

// merge adds what was found in a task whose nodes are the given columns. The
// task cannot see paths through other columns, so an edge may close a cycle.
func (r *Result) merge(stop halt.Signal, found Result, columns []int) {
	names, empty := r.Graph.Names, len(r.Graph.Edges()) == 0
	for _, e := range found.Graph.Edges() {
		stop.Check()
		from, to := columns[e.From], columns[e.To]
		if empty || found.Graph.Undirected(e.From, e.To) || !r.Graph.Reaches(to, from) {
			r.Graph.AddEdge(from, to)
		} else {
			r.note(omission.Of("edge", names[from]+" → "+names[to], "it would close a cycle with required edges").String())
		}
	}
	if found.Probabilities != nil && r.Probabilities == nil {
		r.Probabilities = []bayes.EdgeProbability{}
	}
	for _, p := range found.Probabilities {
		r.Probabilities = append(r.Probabilities, bayes.EdgeProbability{Edge: bayes.Edge{From: columns[p.From], To: columns[p.To]}, Probability: p.Probability})
	}
	if found.Gates != nil && r.Gates == nil {
		r.Gates = make([]bayes.NodeGate, len(names))
	}
	for node, gate := range found.Gates {
		r.Gates[columns[node]] = gateOver(gate, found.Graph.Parents(node), columns, r.Graph.Parents(columns[node]))
	}
	if found.Gates != nil || found.Noise != nil {
		r.Noise = found.Noise
	}
	r.RHat = max(r.RHat, found.RHat)
	for _, sentence := range found.Notes {
		r.note(sentence)
	}
}

// makeCertain gives the required edges the probability 1, if edges have any, and the graph's edges
// that are too unlikely to have been listed 0. It sorts them all.
func (r *Result) makeCertain(required []bayes.Edge) {
	if r.Probabilities == nil {
		return
	}
	certain := bayes.NewGraph(r.Graph.Names, required...)
	r.Probabilities = slices.DeleteFunc(r.Probabilities, func(p bayes.EdgeProbability) bool { return certain.Adjacent(p.From, p.To) })
	for _, e := range certain.Edges() {
		r.Probabilities = append(r.Probabilities, bayes.EdgeProbability{Edge: e, Probability: 1})
	}
	listed := bayes.NewGraph(r.Graph.Names, lists.Map(r.Probabilities, func(p bayes.EdgeProbability) bayes.Edge { return p.Edge })...)
	for _, e := range r.Graph.Edges() {
		if !listed.HasEdge(e.From, e.To) {
			r.Probabilities = append(r.Probabilities, bayes.EdgeProbability{Edge: e})
		}
	}
	names := r.Graph.Names
	slices.SortFunc(r.Probabilities, func(a, b bayes.EdgeProbability) int {
		if a.Probability != b.Probability {
			return cmp.Compare(b.Probability, a.Probability)
		}
		return cmp.Or(cmp.Compare(names[a.From], names[b.From]), cmp.Compare(names[a.To], names[b.To]))
	})
}

// gateOver returns the gate with its exploits in the order of the parent columns.
// If those are not the parents that it was fitted to, there is no gate to report.
func gateOver(g bayes.NodeGate, fitted, columns, parents []int) bayes.NodeGate {
	if len(fitted) != len(parents) {
		return bayes.NodeGate{}
	}
	exploits := slices.Clone(g.Exploits)
	for i, exploit := range g.Exploits {
		place := slices.Index(parents, columns[fitted[i]])
		if place < 0 {
			return bayes.NodeGate{}
		}
		exploits[place] = exploit
	}
	g.Exploits = exploits
	return g
}
