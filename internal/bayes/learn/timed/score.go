package timed

import "math"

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
