package gates

import (
	"math"
	"math/bits"
)

// noisyOR fits a noisy-OR gate. Its parameters are the hazards -log(1-p) of the
// exploits and then of the leak, in which the log posterior is concave.
type noisyOR struct {
	hazard [MaxParents + 1]float64
	// size is the number of parameters: the leak is one only if it was seen.
	size  int
	prior beta
	// These are indexed by a configuration of the parents.
	fired, quiet, slope, curve [1 << MaxParents]float64
	hessian                    [MaxParents + 1][MaxParents + 1]float64
}

func (o *noisyOR) probability(i int) float64 {
	if i >= o.size {
		return 0
	}
	return -math.Expm1(-o.hazard[i])
}

// fit returns the log marginal likelihood, by Newton's method and a Laplace step
// in the log hazards. Counts has the rows with the child on per configuration;
// failed has those with it off and each parent on, then all with it off, and is
// overwritten.
func (o *noisyOR) fit(counts []int, failed []float64) float64 {
	k := len(failed) - 1
	score := -float64(k) * o.prior.logNorm
	o.size = k
	if counts[0] > 0 {
		o.size++
		failed[k]++
		score += math.Log(leakShare)
	}
	for i := range k {
		failed[i] += exploitFailures
	}
	o.guess(counts, failed)
	determinant, remaining := 0.0, 0.0
	for round := 0; ; round++ {
		var step [MaxParents + 1]float64
		o.differentiate(k, failed, &step)
		determinant, remaining = o.solve(&step)
		if remaining < 0.03 || round == 30 {
			break
		}
		for i, h := range o.hazard[:o.size] {
			if step[i] < 0 { // The same to first order, but never below zero.
				o.hazard[i] = h * h / (h - step[i])
			} else {
				o.hazard[i] += step[i]
			}
		}
	}
	for c, n := range counts {
		if n > 0 {
			score += float64(n) * math.Log(1-o.quiet[c])
		}
	}
	density := 1.0
	for i, h := range o.hazard[:o.size] {
		score -= h * failed[i]
		if i < k {
			density *= o.probability(i)
		}
	}
	return score + remaining + (o.prior.a-1)*math.Log(density) - math.Log(determinant)/2 + float64(o.size)*math.Log(2*math.Pi)/2
}

// guess starts from hazards that share each firing equally among its causes.
func (o *noisyOR) guess(counts []int, failed []float64) {
	k := len(failed) - 1
	var credit [MaxParents + 1]float64
	for c, n := range counts {
		o.fired[c] = float64(n)
		if n > 0 {
			share := float64(n) / float64(bits.OnesCount(uint(c))+o.size-k)
			for rest := uint(c | 1<<k); rest != 0; rest &= rest - 1 {
				credit[bits.TrailingZeros(rest)] += share
			}
		}
	}
	credit[k] = min(credit[k], 2*o.fired[0])
	for i := range o.size {
		o.hazard[i] = math.Log(1 + (credit[i]+1)/failed[i])
	}
}

// differentiate fills in the gradient and the negated Hessian.
func (o *noisyOR) differentiate(k int, failed []float64, gradient *[MaxParents + 1]float64) {
	quiet, slope, curve := o.quiet[:1<<k], o.slope[:1<<k], o.curve[:1<<k]
	var miss [MaxParents + 1]float64
	for i, h := range o.hazard[:o.size] {
		miss[i] = math.Exp(-h)
	}
	quiet[0] = 1
	if o.size > k {
		quiet[0] = miss[k]
	}
	for i := range k {
		for c, q := range quiet[:1<<i] {
			quiet[c|1<<i] = q * miss[i]
		}
	}
	for c, q := range quiet {
		slope[c], curve[c] = 0, 0
		if n := o.fired[c]; n > 0 {
			r := 1 / (1 - q)
			slope[c], curve[c] = n*q*r, n*q*r*r
		}
	}
	// Summing over supersets leaves, at each set of parents, the total of the
	// configurations in which they are all on.
	for bit := 1; bit < len(quiet); bit <<= 1 {
		for c := bit; c < len(quiet); c = (c + 1) | bit {
			slope[c^bit] += slope[c]
			curve[c^bit] += curve[c]
		}
	}
	mask := len(quiet) - 1 // The leak is always on.
	for i, h := range o.hazard[:o.size] {
		gradient[i] = slope[1<<i&mask] - failed[i] + 1/h
		for j := range i + 1 {
			o.hessian[i][j] = curve[(1<<i|1<<j)&mask]
		}
		o.hessian[i][i] += 1 / (h * h)
		if i < k {
			r := 1 / (1 - miss[i])
			gradient[i] += (o.prior.a - 1) * miss[i] * r
			o.hessian[i][i] += (o.prior.a - 1) * miss[i] * r * r
		}
	}
}

// solve turns the gradient into Newton's step by an LDL factorisation in place.
// It returns the Hessian's determinant and the gain that the step promises.
func (o *noisyOR) solve(x *[MaxParents + 1]float64) (determinant, gain float64) {
	h, n := &o.hessian, o.size
	determinant = 1
	for j := range n {
		determinant *= h[j][j]
		inverse := 1 / h[j][j]
		for i := n - 1; i > j; i-- {
			factor := h[i][j] * inverse
			for m := j + 1; m <= i; m++ {
				h[i][m] -= factor * h[m][j]
			}
			x[i] -= factor * x[j]
			h[i][j] = factor
		}
		gain += x[j] * x[j] * inverse / 2
		x[j] *= inverse
	}
	for j := n - 1; j >= 0; j-- {
		for i := j + 1; i < n; i++ {
			x[j] -= h[i][j] * x[i]
		}
	}
	return determinant, gain
}
