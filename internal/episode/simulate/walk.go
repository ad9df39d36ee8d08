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

// walker draws attacks, whose nodes fall as often as in the model's samples.
type walker struct {
	// gates has parents first.
	gates []gate
	rng   *rand.Rand
}

func newWalker(model *bayes.Model, settings Settings, rng *rand.Rand) walker {
	w, positions := walker{rng: rng}, model.Positions()
	order, _ := model.Graph().TopologicalOrder()
	for _, i := range order {
		node := &model.Nodes[i]
		g := gate{node: i, needsAll: node.Gate == bayes.AND, leak: node.Leak, chances: node.Chances()}
		g.delay = logUniform(settings.ShortestDelay.Seconds(), settings.LongestDelay.Seconds(), rng)
		for _, parent := range node.ParentNames() {
			g.parents = append(g.parents, positions[parent])
		}
		w.gates = append(w.gates, g)
	}
	return w
}

// walk returns the steps of one attack, each after its cause.
func (w walker) walk() (steps []step) {
	times := make([]float64, len(w.gates))
	for _, g := range w.gates {
		fall := g.fall(times, w.rng)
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
