package learn

import (
	"context"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/timed"
)

// autoTimed is the default learner where the samples come with their episodes.
func autoTimed(ctx context.Context, t *task) (Result, error) {
	place := bayes.Places(t.order)
	p := timed.Problem{
		Episodes: t.episodes, LogPrior: t.logPrior, MaxParents: t.MaxParents, Threads: t.Threads, Seed: t.Seed,
		Allowed: func(from, to int) bool { return t.allowed(from, to) && (t.order == nil || place[from] < place[to]) },
	}
	for node, name := range t.names {
		number, _ := slices.BinarySearch(t.episodes.Nodes, name)
		p.Nodes, p.Required, p.Suggested = append(p.Nodes, number), append(p.Required, t.required(node)), append(p.Suggested, t.prior.Parents(node))
	}
	found, err := timed.Learn(ctx, p)
	if err != nil {
		return Result{}, err
	}
	result := Result{Graph: found.Graph, Probabilities: append([]bayes.EdgeProbability{}, found.Edges...)}
	for _, fit := range found.Fits {
		result.Gates = append(result.Gates, NodeGate{fit.Gate, fit.Exploits, fit.Leak, &StepErrors{fit.False, fit.Miss}})
	}
	return result, nil
}
