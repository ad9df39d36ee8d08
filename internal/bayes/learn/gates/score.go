// Package gates learns attack graphs from binary samples. A Scorer rates a node
// as an AND or noisy-OR gate of its parents, and Search averages any such score
// over the orders of the nodes.
package gates

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/mathext"

	"credence/internal/bayes"
)

// MaxParents is the most parents that a gate can have.
const MaxParents = 10

// The priors. An exploit probability is Beta(3, 1.5): anything, but
// seldom near zero, where the edge would not be one. A leak is uniform if there
// is one at all.
const (
	exploitSuccesses = 3.0
	exploitFailures  = 1.5
	andShare         = 0.3
	leakShare        = 0.02
)

// Scorer rates families of binary columns. It belongs to one thread.
type Scorer struct {
	on   []bayes.Bits
	size []int
	rows int
	// together memoises, per child, the rows in which it and a parent are on.
	together []map[int]int
	// family is a child and some parents. Level i holds the child's rows split
	// by the first i of those, one configuration after another, counts[i] their
	// sizes, and all[i] the rows in which those parents are all on.
	family      []int
	levels, all [MaxParents]bayes.Bits
	counts      [MaxParents + 1][]int
	or          noisyOR
	priors      [MaxParents + 1]beta
	work        int
}

// NewScorer returns a scorer of the given number of rows, in which on holds the
// rows where each node is compromised. The sets must not change afterwards.
func NewScorer(on []bayes.Bits, rows int) *Scorer {
	s := &Scorer{on: on, rows: rows, size: make([]int, len(on)), together: make([]map[int]int, len(on))}
	for node, set := range on {
		s.size[node], s.together[node] = set.Count(), map[int]int{}
	}
	return s.Fork()
}

// Fork returns a scorer for another thread. No two may score the same child at once.
func (s *Scorer) Fork() *Scorer {
	fork := &Scorer{on: s.on, rows: s.rows, size: s.size, together: s.together}
	for k := range fork.counts {
		fork.counts[k] = make([]int, 1<<k)
		if k > 0 {
			fork.priors[k] = productPrior(k)
		}
	}
	fork.or.prior = fork.priors[1]
	return fork
}

// Work returns the work done so far, in units of about a nanosecond.
func (s *Scorer) Work() int { return s.work }

// Score returns the log marginal likelihood of a child given its parents, or
// -Inf for more than MaxParents. Successive calls are fastest if they differ
// only in the last parent.
func (s *Scorer) Score(child int, parents []int) float64 {
	switch {
	case len(parents) == 0:
		return logUniform(s.size[child], s.rows-s.size[child])
	case len(parents) > MaxParents:
		return math.Inf(-1)
	}
	and, or, _ := s.weigh(child, parents)
	return logAdd(and, or)
}

// Fit returns the likelier gate of a child with at most MaxParents parents.
func (s *Scorer) Fit(child int, parents []int) bayes.NodeGate {
	k := len(parents)
	if k == 0 {
		return bayes.NodeGate{Gate: bayes.Entry, Leak: float64(s.size[child]+1) / float64(s.rows+2)}
	}
	and, or, open := s.weigh(child, parents)
	fit := bayes.NodeGate{Gate: bayes.OR, Exploits: make([]float64, k)}
	if or > and {
		fit.Leak = s.or.probability(k)
		for i := range k {
			fit.Exploits[i] = s.or.probability(i)
		}
		return fit
	}
	fired, prior := s.counts[k][1<<k-1], s.priors[k]
	fit.Leak = float64(s.size[child]-fired) / float64(s.rows-open+1)
	if k > 1 {
		fit.Gate = bayes.AND
	}
	rate := (float64(fired) + prior.a) / (float64(open) + prior.a + prior.b)
	for i := range k {
		fit.Exploits[i] = math.Pow(max(rate-fit.Leak, 0)/(1-fit.Leak), 1/float64(k))
	}
	return fit
}

// weigh returns the log joint probability of the child's column with either
// gate, and the rows in which all parents are on. With one parent the gates are
// the same, and AND's closed form stands for both.
func (s *Scorer) weigh(child int, parents []int) (and, or float64, open int) {
	k := len(parents)
	counts, open := s.count(child, parents)
	fired := counts[1<<k-1]
	leaked := s.size[child] - fired
	and = s.priors[k].logMarginal(fired, open-fired)
	if leaked > 0 {
		and += math.Log(leakShare) + logUniform(leaked, s.rows-open-leaked)
	}
	s.work += 200
	if k == 1 {
		return and, math.Inf(-1), open
	}
	var failed [MaxParents + 1]float64
	for i, parent := range parents {
		both, ok := s.together[child][parent]
		if !ok {
			both = s.on[child].Overlap(s.on[parent])
			s.together[child][parent] = both
		}
		failed[i] = float64(s.size[parent] - both)
	}
	failed[k] = float64(s.rows - s.size[child])
	or = s.or.fit(counts, failed[:k+1])
	s.work += 250*k + 60<<k
	return and + math.Log(andShare), or + math.Log(1-andShare), open
}

// count returns the rows in which the child is on, per configuration of the
// parents (bit i is parent i), and the rows in which all parents are on.
func (s *Scorer) count(child int, parents []int) (counts []int, open int) {
	if len(s.family) == 0 || s.family[0] != child {
		s.family = append(s.family[:0], child)
		s.levels[0], s.counts[0][0] = s.on[child], s.size[child]
	}
	last, shared := len(parents)-1, 0
	for shared < last && shared+1 < len(s.family) && s.family[shared+1] == parents[shared] {
		shared++
	}
	s.family = append(s.family[:shared+1], parents[shared:last]...)
	for i := shared; i < last; i++ {
		s.split(i, s.on[parents[i]])
	}
	set, counts := s.on[parents[last]], s.counts[last+1]
	for c, size := range s.counts[last] {
		n := 0
		if size > 0 {
			n = set.Overlap(s.levels[last][c*len(set):])
			s.work += len(set) * 2 / 3 // With its share of the splits, which other families may have made.
		}
		counts[c], counts[c|1<<last] = size-n, n
	}
	if last == 0 {
		return counts, s.size[parents[0]]
	}
	return counts, set.Overlap(s.all[last])
}

// split fills the level below the given one.
func (s *Scorer) split(level int, set bayes.Bits) {
	words, half := len(set), 1<<level
	if s.levels[level+1] == nil {
		s.levels[level+1], s.all[level+1] = make(bayes.Bits, 2*half*words), make(bayes.Bits, words)
	}
	for w, word := range set {
		if level > 0 {
			word &= s.all[level][w]
		}
		s.all[level+1][w] = word
	}
	below := s.levels[level+1]
	for c, size := range s.counts[level] {
		n := 0
		if size > 0 {
			from, off, on := s.levels[level][c*words:][:words], below[c*words:][:words], below[(c+half)*words:][:words]
			for w, word := range set {
				both := from[w] & word
				off[w], on[w] = from[w]^both, both
				n += bits.OnesCount64(both)
			}
		}
		s.counts[level+1][c], s.counts[level+1][c+half] = size-n, n
	}
}

// beta is a Beta distribution with the logarithm of its normalising constant.
type beta struct{ a, b, logNorm float64 }

// productPrior matches the mean and variance of a product of k exploit probabilities.
func productPrior(k int) beta {
	total := exploitSuccesses + exploitFailures
	mean, square := math.Pow(exploitSuccesses/total, float64(k)), math.Pow(exploitSuccesses*(exploitSuccesses+1)/(total*(total+1)), float64(k))
	weight := (mean - square) / (square - mean*mean)
	a, b := mean*weight, (1-mean)*weight
	return beta{a, b, mathext.Lbeta(a, b)}
}

func (p beta) logMarginal(successes, failures int) float64 {
	return mathext.Lbeta(p.a+float64(successes), p.b+float64(failures)) - p.logNorm
}

func logUniform(successes, failures int) float64 {
	return beta{a: 1, b: 1}.logMarginal(successes, failures)
}

// logAdd returns log(exp(a) + exp(b)).
func logAdd(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if !(a-b < 30) {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}
