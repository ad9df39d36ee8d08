package noisy

import (
	"math"
	"math/bits"

	"credence/internal/bayes"
)

// kind is the way in which a node depends on its parents.
type kind uint8

const (
	or kind = iota
	// leakyOR may also fire without any parent.
	leakyOR
	and
	kinds
)

const (
	// maxInputs bounds the inputs of an OR gate, so that their pattern fits a byte.
	maxInputs = 8
	// floor is the chance that any gate fires without a cause. It keeps every
	// state possible.
	floor = 1e-4
)

var kindLogPrior = [kinds]float64{or: math.Log(0.7), leakyOR: math.Log(0.01), and: math.Log(0.29)}

// family is a node's parents and gate. Every gate is a noisy-OR of inputs: the
// parents of an OR gate, the conjunction of those of an AND gate, and an input
// that is always on for a leak or an entry node. A family's parents are never
// modified in place.
type family struct {
	parents []int
	kind    kind
	// chance holds each input's probability of firing the gate.
	chance [maxInputs]float64
	// penalty is the log prior and the Occam factor, and score adds the
	// log-likelihood of the evidence that the family was last fitted to.
	penalty, score float64
}

func (f *family) conjunctive() bool { return f.kind == and && len(f.parents) > 1 }

func (f *family) spontaneous() bool { return f.kind == leakyOR || len(f.parents) == 0 }

func (f *family) inputCount() int {
	switch {
	case f.conjunctive():
		return 1
	case f.spontaneous():
		return len(f.parents) + 1
	}
	return len(f.parents)
}

// priorAlpha returns α of the Beta(α, 2) prior of a family's chances. An exploit
// that an attacker bothers with is taken to work a little more often than not;
// leaks and products of exploits get no such lean.
func (f *family) priorAlpha() float64 {
	if f.conjunctive() || f.kind == leakyOR {
		return 2
	}
	return 3
}

// cell counts the rows of each evidence class that have one pattern of inputs.
type cell struct {
	pattern uint
	rows    [classes]float64
}

// fitter fits gates to the evidence about one node.
type fitter struct {
	*evidence
	cells []cell
	// alpha is the first parameter of the chances' Beta(alpha, 2) prior.
	alpha float64
	// split holds a set of rows for each depth of the tabulation.
	split [maxInputs]bayes.Bits
}

// tabulate adds the cells of the given rows, whose first depth inputs are as in
// pattern.
func (t *fitter) tabulate(inputs []bayes.Bits, rows bayes.Bits, depth int, pattern uint) {
	if depth == len(inputs) {
		t.cells = append(t.cells, cell{pattern, t.count(rows)})
		return
	}
	part, input := t.split[depth][:len(rows)], inputs[depth][:len(rows)]
	var anyOn, anyOff uint64
	for w, word := range rows {
		part[w] = word & input[w]
		anyOn |= part[w]
		anyOff |= word &^ input[w]
	}
	if anyOn != 0 {
		t.tabulate(inputs, part, depth+1, pattern|1<<depth)
	}
	if anyOff != 0 {
		for w, word := range rows {
			part[w] ^= word
		}
		t.tabulate(inputs, part, depth+1, pattern)
	}
}

// silence returns the chance that a gate stays off under a pattern of inputs.
func silence(chance *[maxInputs]float64, pattern uint) float64 {
	off := 1 - floor
	for ; pattern != 0; pattern &= pattern - 1 {
		off *= 1 - chance[bits.TrailingZeros(pattern)]
	}
	return off
}

// fit moves the k chances to their posterior mode, by Gauss-Newton steps on
// their logits. It returns the log-likelihood there,
// and what Laplace's approximation adds to it to give the marginal likelihood.
func (t *fitter) fit(chance *[maxInputs]float64, k int) (logLikelihood, occam float64) {
	const maxSteps, maxStep, tolerance = 12, 1.2, 0.1
	var gain, determinant float64
	for steps := 1; ; steps++ {
		var slope [maxInputs]float64
		var curvature [maxInputs][maxInputs]float64
		t.differentiate(chance, k, &slope, &curvature)
		gain, determinant = solve(&curvature, &slope, k)
		if gain < tolerance || steps == maxSteps {
			break
		}
		longest := maxStep
		for _, step := range slope[:k] {
			longest = max(longest, math.Abs(step))
		}
		for j, step := range slope[:k] {
			odds := chance[j] / (1 - chance[j]) * math.Exp(step*maxStep/longest)
			chance[j] = odds / (1 + odds)
		}
	}
	for i := range t.cells {
		on := 1 - silence(chance, t.cells[i].pattern)
		for class, n := range &t.cells[i].rows {
			if n > 0 {
				logLikelihood += n * math.Log(1+on*t.excess[class])
			}
		}
	}
	volume := 1 / math.Sqrt(determinant)
	for _, p := range chance[:k] {
		volume *= t.alpha * (t.alpha + 1) * math.Pow(p, t.alpha) * (1 - p) * (1 - p) * math.Sqrt2 * math.SqrtPi
	}
	return logLikelihood, math.Log(volume) + min(gain, tolerance)
}

// differentiate finds the gradient of the log posterior in the logits, and the
// lower triangle of the Gauss-Newton matrix.
func (t *fitter) differentiate(chance *[maxInputs]float64, k int, slope *[maxInputs]float64, curvature *[maxInputs][maxInputs]float64) {
	for i := range t.cells {
		c := &t.cells[i]
		if c.pattern == 0 {
			continue
		}
		off := silence(chance, c.pattern)
		var first, second float64
		for class, excess := range &t.excess {
			d := excess * off / (1 + (1-off)*excess)
			first += c.rows[class] * d
			second += c.rows[class] * d * d
		}
		for rest := c.pattern; rest != 0; rest &= rest - 1 {
			j := bits.TrailingZeros(rest)
			slope[j] += first
			for later := rest; later != 0; later &= later - 1 {
				curvature[bits.TrailingZeros(later)][j] += second
			}
		}
	}
	for j, p := range chance[:k] {
		slope[j] = slope[j]*p + t.alpha - (t.alpha+2)*p
		for l := range j + 1 {
			curvature[j][l] *= p * chance[l]
		}
		curvature[j][j] += (t.alpha + 2) * p * (1 - p)
	}
}

// solve replaces b with A⁻¹b by an LDLᵀ decomposition of the lower triangle a,
// and returns bᵀA⁻¹b/2 and the determinant. It allocates nothing.
func solve(a *[maxInputs][maxInputs]float64, b *[maxInputs]float64, k int) (gain, determinant float64) {
	determinant = 1
	for j := range k {
		determinant *= a[j][j]
		gain += b[j] * b[j] / a[j][j] / 2
		for i := j + 1; i < k; i++ {
			factor := a[i][j] / a[j][j]
			b[i] -= factor * b[j]
			for l := j + 1; l <= i; l++ {
				a[i][l] -= factor * a[l][j]
			}
		}
	}
	for j := k - 1; j >= 0; j-- {
		for i := j + 1; i < k; i++ {
			b[j] -= a[i][j] * b[i]
		}
		b[j] /= a[j][j]
	}
	return gain, determinant
}
