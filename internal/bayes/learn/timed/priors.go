package timed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// priors say what edges are like in these logs: how common, how strong and how
// slow. They are learned from the edges so far (empirical Bayes). Where exploits
// mostly work, a faint edge is then taken for an accident; in a dense web of faint
// ones it is believed.
type priors struct {
	// joined is the log odds of an edge where its effect follows its cause beyond
	// chance and both have other edges, and fresh of any other edge.
	joined, fresh float64
	degrees       []int
	chance        overChances
	// delay holds weights, not logarithms.
	delay []float64
}

// firstChances is worth a few edges.
var firstChances = overChances{0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.5, 0.5, 0.5, 0.4, 0.3}

var andPrior = logShares(firstChances)

func logShares(weights overChances) overChances {
	total := floats.Sum(weights[:])
	for k := range weights {
		weights[k] = math.Log(weights[k] / total)
	}
	return weights
}

func newPriors(delays, nodes int) priors {
	return priors{
		joined: -2, fresh: -math.Log(float64(nodes)), degrees: make([]int, nodes),
		chance: logShares(firstChances), delay: slices.Repeat([]float64{1}, delays),
	}
}

// learnPriors smooths the histograms of the clear edges' chances and delays, and
// finds the share of pairs that are edges.
func (m *model) learnPriors(updates []update) {
	const clearOdds, maxJoined = 4, 1 // log odds
	chance, degrees := firstChances, make([]int, len(updates))
	delay := slices.Repeat([]float64{4 / float64(len(m.delays))}, len(m.delays))
	var factors []float64
	var fresh, followed float64
	for node, u := range updates {
		for _, c := range u.causes {
			degrees[node]++
			degrees[c.parent]++
		}
		followed += float64(u.followed)
		for _, o := range u.opinions {
			if o.follows {
				factors = append(factors, o.logOdds-m.priors.joined)
			} else {
				fresh += logistic(o.logOdds)
			}
			if o.logOdds > clearOdds {
				spread(chance[:], floats.NearestIdx(chances[:], o.chance), 1)
				spread(delay, o.shape, 2)
			}
		}
	}
	joined := m.priors.joined
	for range 20 {
		edges := 0.0
		for _, factor := range factors {
			edges += logistic(factor + joined)
		}
		joined = math.Log((edges + 1) / (followed - edges + 4))
	}
	others := float64(len(updates)*(len(updates)-1)) - followed
	m.priors = priors{min(joined, maxJoined), min(math.Log((fresh+0.5)/(others+1)), joined), degrees, logShares(chance), delay}
}

func logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// edgeOdds returns the log odds of a term's edge before the alerts are weighed.
func (f *fitter) edgeOdds(t *term) float64 {
	odds := f.priors.fresh
	if t.follows {
		odds = f.priors.joined
	}
	// The model's small errors add up over a long log, and would pass for edges. So
	// an edge must gain a little in each further run that it touches. Where alerts
	// recur, true edges are as faint as that.
	const freeContacts, contactCost = 200, 0.03
	if !f.plain && !f.recurring {
		odds -= contactCost * float64(max(0, len(t.contacts)-freeContacts))
	}
	return odds + f.favour + f.LogPrior(t.parent, f.node)
}

// spread adds 1 to a bin and its two neighbours, a stride away.
func spread(bins []float64, at, stride int) {
	bins[at] += 0.5
	for _, side := range []int{at - stride, at + stride} {
		if side >= 0 && side < len(bins) {
			bins[side] += 0.25
		}
	}
}

// delayPrior returns the log prior of a term's delay. The ways into a node are
// apt to take as long as each other, so half of it follows the node's other terms.
func (f *fitter) delayPrior(of *term) []float64 {
	if of.parent == stirred {
		return slices.Repeat([]float64{-math.Log(float64(len(f.delays)))}, len(f.delays))
	}
	prior, others := slices.Clone(f.priors.delay), make([]float64, len(f.delays))
	for _, t := range f.terms[1:] {
		if t.in && t != of {
			spread(others, t.shape, 2)
		}
	}
	if total := floats.Sum(others); total > 0 {
		floats.AddScaled(prior, floats.Sum(prior)/total, others)
	}
	for shape, d := range f.delays {
		if d.loose && !f.early {
			prior[shape] = 0
		}
	}
	total := floats.Sum(prior)
	for shape := range prior {
		prior[shape] = math.Log(prior[shape] / total)
	}
	return prior
}
