package bayes

import "math/rand/v2"

// Gate says how a node is compromised.
type Gate string

// The gates of an attack graph.
const (
	// Entry has no parents, and is compromised with its entry probability.
	Entry Gate = "entry"
	// AND needs every parent compromised and every exploit to succeed.
	AND Gate = "AND"
	// OR is a noisy-OR: one successful exploit from a compromised parent is enough.
	OR Gate = "OR"
)

// Node holds the parameters of one node of an attack graph.
type Node struct {
	Gate Gate
	// Cluster is the node's cluster, from zero.
	Cluster int
	// Exploits holds the success probability of the exploit from each parent,
	// in the order of Graph.Parents.
	Exploits []float64
	// EntryProbability is the chance that an Entry node is compromised.
	EntryProbability float64
}

// AttackGraph is a Bayesian attack graph: a directed acyclic graph whose nodes
// are compromised or not. Nodes is indexed as Names is.
type AttackGraph struct {
	*Graph
	Nodes []Node
}

// thin keeps each set bit of word with probability p. Every bit compares a
// uniform number of its own with p, one binary digit at a time, so that about
// eight random words decide all 64.
func thin(word uint64, p float64, rng *rand.Rand) uint64 {
	if p >= 1 {
		return word
	}
	var kept uint64
	for digits := uint64(p * (1 << 64)); word != 0 && digits != 0; digits <<= 1 {
		decided := word & rng.Uint64()
		kept |= decided & -(digits >> 63)
		word &^= decided
	}
	return kept
}
