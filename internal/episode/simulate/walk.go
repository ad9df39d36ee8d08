package simulate

import (
	"math"
	"math/rand/v2"

	"credence/internal/bayes"
)

// step is a node's fall, in seconds from the start of its attack.
type step struct {
	node, cause int
	at          float64
}

const noCause = -1

// gate is a node, ready to be attacked many times.
type gate struct {
	node        int
	needsAll    bool
	leak, delay float64
	parents     []int
	chances     []float64
}

// gatesOf returns a model's gates, parents first, each with a delay drawn for it.
func gatesOf(model *bayes.Model, settings Settings, rng *rand.Rand) (gates []gate) {
	families := model.Families()
	order, _ := model.Graph().TopologicalOrder()
	for _, i := range order {
		node, delay := &model.Nodes[i], logUniform(settings.ShortestDelay.Seconds(), settings.LongestDelay.Seconds(), rng)
		gates = append(gates, gate{node: i, needsAll: node.Gate == bayes.AND, leak: node.Leak, delay: delay, parents: families[i], chances: node.Chances()})
	}
	return gates
}

// walk returns the steps of one attack, each after its cause. Nodes fall as often
// as in the model's samples.
func walk(gates []gate, rng *rand.Rand) (steps []step) {
	times := make([]float64, len(gates))
	for _, g := range gates {
		fall := g.fall(times, rng)
		if times[g.node] = fall.at; !math.IsInf(fall.at, 1) {
			steps = append(steps, fall)
		}
	}
	return steps
}

// fall takes an OR gate's first way in, and an AND gate's last. A time of +Inf
// means never.
func (g gate) fall(times []float64, rng *rand.Rand) step {
	fall := step{g.node, noCause, math.Inf(1)}
	for k, parent := range g.parents {
		arrival := math.Inf(1)
		if !math.IsInf(times[parent], 1) && rng.Float64() < g.chances[k] {
			arrival = times[parent] + g.delay*math.Exp(delaySigma*rng.NormFloat64())
		}
		if k == 0 || g.needsAll == (arrival > fall.at) {
			fall.cause, fall.at = parent, arrival
		}
	}
	if rng.Float64() < g.leak {
		if unaided := g.delay * rng.ExpFloat64(); unaided < fall.at {
			fall.cause, fall.at = noCause, unaided
		}
	}
	return fall
}
