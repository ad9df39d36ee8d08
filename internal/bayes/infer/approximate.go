package infer

import (
	"context"
	"errors"
	"math/bits"

	"credence/internal/bayes"
	"credence/internal/bayes/infer/worlds"
	"credence/internal/seed"
)

const (
	warmUpSweeps  = 60
	sampledSweeps = 240
	// loopyWorlds is how many sampled worlds belief propagation counts for. It
	// keeps a chance too small to be sampled from being reported as zero.
	loopyWorlds = 64
)

// approximate estimates the marginals by loopy belief propagation, and in an
// attack graph then removes its bias by sampling.
func approximate(ctx context.Context, model *bayes.Model, evidence []Evidence, chainSeed uint64) ([][]float64, error) {
	marginals, err := estimateMarginals(ctx, model, evidence, chainSeed, warmUpSweeps, sampledSweeps)
	if errors.Is(err, errImpossible) {
		return nil, explain(model, evidence, func(some []Evidence) error {
			_, err := estimateMarginals(ctx, model, some, chainSeed, 0, 0)
			return err
		})
	}
	return marginals, err
}

func estimateMarginals(ctx context.Context, model *bayes.Model, evidence []Evidence, chainSeed uint64, warmUp, sweeps int) ([][]float64, error) {
	marginals, err := propagateLoopy(ctx, model, evidence)
	if err != nil || model.HasTables() {
		return marginals, err
	}
	circuit, counts := worlds.NewCircuit(model), make([]int, len(marginals))
	found, err := circuit.Sample(ctx, Beliefs(circuit, evidence, marginals), seed.Rand(chainSeed, "marginals"), warmUp, sweeps, func(b worlds.Block) {
		for g, word := range b.States {
			counts[g] += bits.OnesCount64(word)
		}
	})
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, errImpossible
	}
	for g, gate := range circuit.Gates {
		for state, count := range [2]int{64*sweeps - counts[g], counts[g]} {
			p := &marginals[gate.Node][state]
			*p = (float64(count) + loopyWorlds**p) / float64(64*sweeps+loopyWorlds)
		}
	}
	return marginals, nil
}

// Beliefs lays out evidence, and the marginals under it, by a circuit's gates.
func Beliefs(circuit *worlds.Circuit, evidence []Evidence, marginals [][]float64) []worlds.Belief {
	beliefs := make([]worlds.Belief, len(circuit.Gates))
	for g, gate := range circuit.Gates {
		beliefs[g].Guess = marginals[gate.Node][1]
	}
	for _, e := range evidence {
		beliefs[circuit.Places[e.Node]].Observe(e.Likelihood)
	}
	return beliefs
}
