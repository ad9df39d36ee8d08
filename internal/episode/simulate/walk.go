package simulate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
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
	// lags holds how long the step from each parent takes in this attack, and then the
	// leak. Each is tried once: NaN stands for not yet, and +Inf for a failure.
	lags []float64
}

// stagesOf returns a model's gates by the stages of its flow, each with a delay drawn for it.
func stagesOf(model *bayes.Model, settings Settings, rng *rand.Rand) (stages [][]gate) {
	families := model.Families()
	for nodes := range bayes.FlowOf(families).Stages {
		stages = append(stages, lists.Map(nodes, func(i int) gate {
			node, delay := &model.Nodes[i], logUniform(settings.ShortestDelay.Seconds(), settings.LongestDelay.Seconds(), rng)
			return gate{i, node.Gate == bayes.AND, node.Leak, delay, families[i], node.Chances(), make([]float64, len(families[i])+1)}
		}))
	}
	return stages
}

// walk returns the steps of one attack on so many nodes, each after its cause. Nodes
// fall as often as in the model's samples.
func walk(stages [][]gate, nodes int, rng *rand.Rand) (steps []step) {
	falls := slices.Repeat([]step{{at: math.Inf(1)}}, nodes)
	for _, gates := range stages {
		for _, g := range gates {
			for k := range g.lags {
				g.lags[k] = math.NaN()
			}
		}
		// Around a cycle, one fall can bring another forward.
		for again := true; again; {
			again = false
			for _, g := range gates {
				if fall := g.fall(falls, rng); fall.at < falls[g.node].at {
					falls[g.node], again = fall, len(gates) > 1
				}
			}
		}
		first := len(steps)
		for _, g := range gates {
			if !math.IsInf(falls[g.node].at, 1) {
				steps = append(steps, falls[g.node])
			}
		}
		slices.SortFunc(steps[first:], func(a, b step) int { return cmp.Compare(a.at, b.at) })
	}
	return steps
}

// fall takes an OR gate's first way in, and an AND gate's last. A time of +Inf
// means never.
func (g gate) fall(falls []step, rng *rand.Rand) step {
	lag := func(k int, chance float64, factor func() float64) float64 {
		if math.IsNaN(g.lags[k]) {
			if g.lags[k] = math.Inf(1); rng.Float64() < chance {
				g.lags[k] = g.delay * factor()
			}
		}
		return g.lags[k]
	}
	fall := step{g.node, noCause, math.Inf(1)}
	for k, parent := range g.parents {
		arrival := falls[parent].at
		if !math.IsInf(arrival, 1) {
			arrival += lag(k, g.chances[k], func() float64 { return math.Exp(delaySigma * rng.NormFloat64()) })
		}
		if k == 0 || g.needsAll == (arrival > fall.at) {
			fall.cause, fall.at = parent, arrival
		}
	}
	if unaided := lag(len(g.parents), g.leak, rng.ExpFloat64); unaided < fall.at {
		fall.cause, fall.at = noCause, unaided
	}
	return fall
}
