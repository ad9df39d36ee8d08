package timed

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// chances are the values over which a cause's chance is summed out.
var chances = [...]float64{0.003, 0.008, 0.02, 0.05, 0.11, 0.22, 0.36, 0.5, 0.64, 0.78, 0.9, 0.97}

// overChances holds a number for each of the chances.
type overChances [len(chances)]float64

// A cause with the chance q multiplies the likelihood of each run by 1 + qx. The
// slope x is negative where the node stayed quiet, and large where the cause
// explains a step that little else does.

// losses holds the slopes of a term's quiet runs, pooled by size.
type losses [24]struct{ runs, sum float64 }

func (l *losses) add(slope, copies float64) {
	bin := &l[min(int(-slope*float64(len(l))), len(l)-1)]
	bin.runs, bin.sum = bin.runs+copies, bin.sum+copies*slope
}

func (f *fitter) losses(t *term) (l losses) {
	family := &f.families[f.node]
	for _, q := range t.quiets {
		l.add(-q.weight*family.silence(f.escapes[q.run]), f.runs[q.run].copies)
	}
	return l
}

func (l *losses) logLikelihood(chance float64) (sum float64) {
	for _, bin := range l {
		if bin.runs > 0 {
			sum += bin.runs * math.Log1p(chance*bin.sum/bin.runs)
		}
	}
	return sum
}

// profile is a possible cause whose term is out: its losses, and the slopes of
// the node's steps under any delay.
type profile struct {
	losses losses
	slopes func(delay) []float64
}

func (f *fitter) profile(t *term) profile {
	var last delay
	return profile{f.losses(t), func(d delay) []float64 {
		if d == last {
			return f.slopes
		}
		f.stop.Check()
		f.slopes, last = f.slopes[:0], d
		for _, c := range t.contacts {
			density, sooner := t.at(c, &d)
			f.slopes = append(f.slopes, density/f.hazards[c.sighting]-sooner)
		}
		return f.slopes
	}}
}

// gain returns the log likelihood that the cause adds.
func (p *profile) gain(c cause) float64 {
	sum := p.losses.logLikelihood(c.chance)
	for _, slope := range p.slopes(c.delay) {
		sum += math.Log1p(c.chance * slope)
	}
	return sum
}

// addGains adds the log likelihood of the slopes under each of the chances. It
// multiplies, and takes a logarithm only when a product could leave the range.
func addGains(gains *overChances, slopes []float64) {
	const batch = 96
	var products overChances
	for len(slopes) > 0 {
		for k := range products {
			products[k] = 1
		}
		used := 0
		for ; used < min(len(slopes), batch) && products[len(products)-1] < 1e150; used++ {
			slope := slopes[used]
			for k, chance := range &chances {
				products[k] *= 1 + chance*slope
			}
		}
		for k, product := range products {
			gains[k] += math.Log(product)
		}
		slopes = slopes[used:]
	}
}

// weigh returns the log Bayes factor of a cause under log priors for its chance
// and its delay, and its likeliest chance and delay.
func (f *fitter) weigh(p *profile, of cause, chancePrior *overChances, delayPrior []float64) (logFactor float64, best cause) {
	base := *chancePrior
	for k, chance := range chances {
		base[k] += p.losses.logLikelihood(chance)
	}
	fits, posts := make([]float64, len(f.delays)), make([]float64, len(f.delays))
	shaped := func(shape int) delay {
		d := f.delays[shape]
		if of.parent == stirred {
			d.early, d.lead = of.delay.early, of.delay.lead
		}
		return d
	}
	for shape := range f.delays {
		d := shaped(shape)
		if fits[shape] = math.Inf(-1); !math.IsInf(delayPrior[shape], -1) {
			gains := base
			addGains(&gains, p.slopes(d))
			fits[shape] = floats.LogSumExp(gains[:])
		}
		posts[shape] = fits[shape] + delayPrior[shape]
	}
	best = cause{parent: of.parent, shape: floats.MaxIdx(posts)}
	best.delay = shaped(best.shape)
	// A parabola through the fits at half and at twice the median finds it finely.
	if s := best.shape; s >= 2 && s+2 < len(fits) {
		if bend := 2*fits[s] - fits[s-2] - fits[s+2]; bend > 1 && !math.IsInf(bend, 1) {
			best.delay.median *= math.Exp2(min(max((fits[s+2]-fits[s-2])/(2*bend), -0.5), 0.5))
		}
	}
	best.chance = p.likeliestChance(best.delay)
	return floats.LogSumExp(posts), best
}

// likeliestChance bisects the derivative of the log likelihood, which is concave.
// Half a success and half a failure keep it off the bounds.
func (p *profile) likeliestChance(d delay) float64 {
	slopes := p.slopes(d)
	low, high := math.Log(1e-6), math.Log(0.99)
	for range 12 {
		middle := (low + high) / 2
		chance := math.Exp(middle)
		rise := 0.5/chance - 0.5/(1-chance)
		for _, slope := range slopes {
			rise += slope / (1 + chance*slope)
		}
		for _, bin := range p.losses {
			if bin.runs > 0 {
				rise += bin.sum / (1 + chance*bin.sum/bin.runs)
			}
		}
		if rise > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp((low + high) / 2)
}

// score returns the log posterior of the terms that are in, less a constant.
func (f *fitter) score() float64 {
	sum := logSum{product: 1}
	cost, miss := 0.0, f.families[f.node].miss
	for _, t := range f.terms {
		if t.in {
			cost += t.cost
			for _, c := range t.contacts {
				_, sooner := t.at(c, &t.delay)
				sum.add(1 - t.chance*sooner)
			}
		}
	}
	for i, hazard := range f.hazards {
		sum.add(hazard / f.strayRate(i))
	}
	for run, escaped := range f.escapes {
		if escaped > 1-1e-9 {
			continue
		}
		if copies := f.runs[run].copies; copies == 1 {
			sum.add(miss + (1-miss)*escaped)
		} else {
			cost += copies * math.Log(miss+(1-miss)*escaped)
		}
	}
	return cost + sum.total()
}

// logSum adds logarithms by multiplying, as far as the range allows.
type logSum struct{ logs, product float64 }

func (s *logSum) add(factor float64) {
	if s.product *= factor; s.product > 1e100 || s.product < 1e-100 {
		s.logs, s.product = s.total(), 1
	}
}

func (s *logSum) total() float64 { return s.logs + math.Log(s.product) }
