package gates

import "math"

// The prior of a node's number of parents: each more costs parentCost, in log
// odds, and having none costs entryCost, since most nodes have some.
const (
	parentCost = 0.2
	entryCost  = 2.0
)

// parentPrior is the prior of a node's parents under an order: their number is
// drawn first, and then any set of that size among the nodes before it.
type parentPrior struct {
	// anywhere is the log prior of one set, by its size, among all the nodes.
	anywhere []float64
	// nearby[m][k] is the factor that corrects it for k parents among only m
	// earlier nodes that are related to the child. An unrelated parent is one of
	// very many that could fit by chance, and keeps its cost.
	nearby [65][]float64
}

func newParentPrior(nodes, maxParents int) *parentPrior {
	p := &parentPrior{anywhere: make([]float64, maxParents+1)}
	logSize := func(k int) float64 {
		if k == 0 {
			return -entryCost
		}
		return -parentCost * float64(k)
	}
	logSets := 0.0
	for k := range p.anywhere {
		p.anywhere[k] = logSize(k) - logSets
		logSets += math.Log(float64(max(nodes-1-k, k+1)) / float64(k+1))
	}
	for m := range p.nearby {
		factors, sum, sets := make([]float64, min(m, maxParents)+1), 0.0, 1.0
		for k := range factors {
			sum += math.Exp(logSize(k))
		}
		for k := range factors {
			factors[k] = math.Exp(logSize(k)-p.anywhere[k]) / (sum * sets)
			sets *= float64(m-k) / float64(k+1)
		}
		p.nearby[m] = factors
	}
	return p
}
