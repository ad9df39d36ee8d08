package noisy

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"credence/internal/bayes"
)

// The logits of a family's parameters are its chances', and then its two rates'.
type (
	vector [maxInputs + 2]float64
	matrix [maxInputs + 2]vector
)

// cell counts the rows of each class that have one pattern of inputs.
type cell struct {
	pattern uint
	rows    [classes]float64
}

// fitter fits gates and rates to the evidence about one node.
type fitter struct {
	evidence
	sensors [2]beta
	cells   []cell
	// split holds a set of rows for each depth of the tabulation.
	split [maxInputs]bayes.Bits
	// curvature is that of the last fit, decomposed.
	curvature matrix
	// work counts the words and rows visited, in units of about a nanosecond.
	work int
}

// tabulate adds the cells of the given rows, whose first depth inputs are as in pattern.
func (t *fitter) tabulate(data *table, inputs []bayes.Bits, rows bayes.Bits, depth int, pattern uint) {
	if depth == len(inputs) {
		t.cells = append(t.cells, cell{pattern: pattern})
		for at := range t.classes {
			t.cells[len(t.cells)-1].rows[at] = data.both(rows, t.classes[at].rows)
		}
		t.work += len(rows) * (3 + len(t.classes)/2)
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
		t.tabulate(data, inputs, part, depth+1, pattern|1<<depth)
	}
	if anyOff != 0 {
		for w, word := range rows {
			part[w] ^= word
		}
		t.tabulate(data, inputs, part, depth+1, pattern)
	}
}

// fit moves a family's mode to that of its posterior, by Gauss-Newton steps on the logits. It returns the log-likelihood there,
// and what Laplace's approximation adds to it to give the marginal likelihood. It gives up once their sum looks far below the bar.
func (t *fitter) fit(f *family, bar float64) (logLikelihood, occam float64) {
	const maxSteps, maxStep, tolerance = 12, 1.2, 0.15
	k := f.inputCount()
	for steps := 1; ; steps++ {
		var slope vector
		t.differentiate(f, &slope)
		gain, determinant := solve(&t.curvature, &slope, k+2)
		if done := gain < tolerance || steps == maxSteps; done || steps%3 == 1 && !math.IsInf(bar, -1) {
			logLikelihood, occam = t.logLikelihood(&f.mode), t.logDensity(f)-math.Log(determinant)/2
			if done || logLikelihood+occam+3*gain+1 < bar {
				return logLikelihood, occam + min(gain, tolerance)
			}
		}
		longest := maxStep
		for _, step := range slope[:k+2] {
			longest = max(longest, math.Abs(step))
		}
		f.mode = f.mode.moved(&slope, k, maxStep/longest)
	}
}

func (p parameters) moved(step *vector, k int, scale float64) parameters {
	move := func(chance, step, most float64) float64 {
		odds := chance / (1 - chance) * math.Exp(step*scale)
		return max(minRate, min(most, odds/(1+odds)))
	}
	for j := range k {
		p.chance[j] = move(p.chance[j], step[j], 1-minRate)
	}
	for kind := range p.rates {
		p.rates[kind] = move(p.rates[kind], step[k+kind], maxRate)
	}
	return p
}

// draw returns parameters from Laplace's approximation of the family that was last fitted.
func (t *fitter) draw(f *family, rng *rand.Rand) parameters {
	var step vector
	k, a := f.inputCount(), &t.curvature
	for j := k + 1; j >= 0; j-- {
		step[j] = rng.NormFloat64() / math.Sqrt(a[j][j])
		for i := j + 1; i < k+2; i++ {
			step[j] -= a[i][j] / a[j][j] * step[i]
		}
	}
	return f.mode.moved(&step, k, 1)
}

func (t *fitter) logLikelihood(p *parameters) (sum float64) {
	scale := scales(t.under, p.rates)
	for i := range t.cells {
		off := silence(&p.chance, t.cells[i].pattern)
		for at := range t.classes {
			if class, n := &t.classes[at], t.cells[i].rows[at]; n > 0 {
				sum += n * math.Log(off*scale[class.report][0]+(1-off)*class.ratio*scale[class.report][1])
			}
		}
	}
	t.work += 7 * len(t.cells) * len(t.classes)
	return sum
}

// logDensity returns the log prior density of the mode's logits, times √(2π) for each.
func (t *fitter) logDensity(f *family) (sum float64) {
	for j, p := range f.mode.chance[:f.inputCount()] {
		sum += f.prior(j).logDensity(p)
	}
	for kind, rate := range f.mode.rates {
		sum += t.sensors[kind].logDensity(rate)
	}
	return sum + float64(f.inputCount()+2)*math.Log(math.Sqrt2*math.SqrtPi)
}

// differentiate finds the gradient of the log posterior in the logits, and the lower triangle of the Gauss-Newton matrix.
func (t *fitter) differentiate(f *family, slope *vector) {
	k, p, a := f.inputCount(), &f.mode, &t.curvature
	clear(a[:k+2])
	scale := scales(t.under, p.rates)
	// By each report, the change in its log-likelihood with the logit of the false alerts' rate if safe, and of the misses' if compromised.
	lean := [reports][2]float64{{1 - p.rates[falseAlert], -p.rates[miss]}, {-p.rates[falseAlert], 1 - p.rates[miss]}}
	for i := range t.cells {
		c := &t.cells[i]
		off := silence(&p.chance, c.pattern)
		var first, second, withFalse, withMiss float64
		for at := range t.classes {
			class, n := &t.classes[at], c.rows[at]
			if n == 0 {
				continue
			}
			ifSafe, ifFallen := scale[class.report][0], class.ratio*scale[class.report][1]
			share := off / (off*ifSafe + (1-off)*ifFallen)
			safe, d := share*ifSafe, share*(ifFallen-ifSafe)
			byFalse, byMiss := safe*lean[class.report][0], (1-safe)*lean[class.report][1]
			first, second, withFalse, withMiss = first+n*d, second+n*d*d, withFalse+n*d*byFalse, withMiss+n*d*byMiss
			slope[k], slope[k+1] = slope[k]+n*byFalse, slope[k+1]+n*byMiss
			a[k][k], a[k+1][k], a[k+1][k+1] = a[k][k]+n*byFalse*byFalse, a[k+1][k]+n*byFalse*byMiss, a[k+1][k+1]+n*byMiss*byMiss
		}
		for rest := c.pattern; rest != 0; rest &= rest - 1 {
			j := bits.TrailingZeros(rest)
			slope[j], a[k][j], a[k+1][j] = slope[j]+first, a[k][j]+withFalse, a[k+1][j]+withMiss
			for later := rest; later != 0; later &= later - 1 {
				a[bits.TrailingZeros(later)][j] += second
			}
		}
	}
	addPrior := func(j int, prior beta, chance float64) {
		slope[j], a[j][j] = slope[j]+prior.a-(prior.a+prior.b)*chance, a[j][j]+(prior.a+prior.b)*chance*(1-chance)
	}
	for j, chance := range p.chance[:k] {
		for l := range j + 1 {
			a[j][l] *= chance * p.chance[l]
		}
		slope[j], a[k][j], a[k+1][j] = slope[j]*chance, a[k][j]*chance, a[k+1][j]*chance
		addPrior(j, f.prior(j), chance)
	}
	for kind, rate := range p.rates {
		addPrior(k+kind, t.sensors[kind], rate)
	}
	t.work += 300 + len(t.cells)*(20+4*len(t.classes))
}

// solve replaces b with A⁻¹b by an LDLᵀ decomposition of the lower triangle a,
// and returns bᵀA⁻¹b/2 and the determinant. It allocates nothing.
func solve(a *matrix, b *vector, k int) (gain, determinant float64) {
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
