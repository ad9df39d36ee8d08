package learn

import (
	"cmp"
	"math"
	"slices"
)

// Score names a measure of how well a graph fits samples. Scores are natural
// logarithms and sums over the nodes; higher is better.
type Score string

// The scores.
const (
	// LogLikelihood is the maximised log-likelihood. More parents never lower it.
	LogLikelihood Score = "loglik"
	// BIC is the log-likelihood less log(rows)/2 per free parameter.
	BIC Score = "bic"
	// K2 is the marginal likelihood under uniform priors (Cooper and Herskovits, 1992).
	K2 Score = "k2"
	// BDeu is the marginal likelihood under a uniform prior worth one row.
	BDeu Score = "bdeu"
)

// Scores returns every score.
func Scores() []Score { return []Score{BIC, K2, BDeu, LogLikelihood} }

// minGain is the least change of a score that is not taken for rounding error.
const minGain = 1e-6

// gain returns how much one more parent raises the current family's score. Both
// sides are scored on the same rows, or a parent with unobserved cells would
// win by leaving fewer rows to explain.
func (c *counter) gain(score Score, parent int) float64 {
	t := c.count(parent)
	return c.evaluate(score, &t.with, t.rows) - c.evaluate(score, &t.without, t.rows)
}

// bestParent returns the index of the candidate that gains most, the first of
// equals, and its gain.
func bestParent(candidates []int, gainOf func(parent int) float64) (best int, gain float64) {
	gain = math.Inf(-1)
	for i, candidate := range candidates {
		if g := gainOf(candidate); g > gain+minGain {
			best, gain = i, g
		}
	}
	return best, gain
}

// familyScore returns the score of a child with its parents. Where cells are
// unobserved, it is the child's own score plus each parent's gain, the largest
// first; on complete columns that sum is the usual score.
func (c *counter) familyScore(score Score, child int, parents []int) float64 {
	if len(parents) > 0 && c.complete(parents) {
		c.focus(child, parents[:len(parents)-1])
		t := c.count(parents[len(parents)-1])
		return c.evaluate(score, &t.with, t.rows)
	}
	c.focus(child, nil)
	t := c.count(child)
	sum := c.evaluate(score, &t.without, t.rows)
	parents = slices.Clone(parents)
	for i := range parents {
		c.focus(child, parents[:i])
		best, gain := bestParent(parents[i:], func(parent int) float64 { return c.gain(score, parent) })
		parents[i], parents[i+best] = parents[i+best], parents[i]
		sum += gain
	}
	return sum
}

// evaluate scores a table of the current child.
func (c *counter) evaluate(score Score, n *counts, rows int) float64 {
	if rows == 0 {
		return 0
	}
	states := c.arity(c.family[0])
	switch score {
	case BIC:
		logRows := c.nLogN[rows] / float64(rows)
		return c.logLikelihood(n) - logRows/2*float64(states-1)*n.configurations
	case K2:
		return sumAt(c.logFactorial, n.cells) - sumAt(c.logFactorial[states-1:], n.totals) +
			float64(len(n.totals))*c.logFactorial[states-1]
	case BDeu:
		prior := cmp.Or(c.priorRows, 1)
		return c.risingFrom(prior/(n.configurations*float64(states))).sum(n.cells) -
			c.risingFrom(prior/n.configurations).sum(n.totals)
	default:
		return c.logLikelihood(n)
	}
}

func (t *table) logLikelihood(n *counts) float64 {
	return sumAt(t.nLogN, n.cells) - sumAt(t.nLogN, n.totals)
}

func sumAt(values []float64, indices []int) float64 {
	sum := 0.0
	for _, i := range indices {
		sum += values[i]
	}
	return sum
}

// risingFactorial gives log Γ(prior+n) − log Γ(prior), tabled for small n.
type risingFactorial struct {
	prior, logGammaPrior float64
	small                [512]float64
}

func (c *counter) risingFrom(prior float64) *risingFactorial {
	r := c.rising[prior]
	if r == nil {
		r = &risingFactorial{prior: prior}
		r.logGammaPrior, _ = math.Lgamma(prior)
		for n := 1; n < len(r.small); n++ {
			r.small[n] = r.small[n-1] + math.Log(prior+float64(n-1))
		}
		if c.rising == nil {
			c.rising = map[float64]*risingFactorial{}
		}
		c.rising[prior] = r
	}
	return r
}

func (r *risingFactorial) sum(counts []int) float64 {
	sum := 0.0
	for _, n := range counts {
		if n < len(r.small) {
			sum += r.small[n]
		} else {
			logGamma, _ := math.Lgamma(r.prior + float64(n))
			sum += logGamma - r.logGammaPrior
		}
	}
	return sum
}
