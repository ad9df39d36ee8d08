package learn

import (
	"context"
	"slices"

	"credence/internal/bayes"
)

// k2 is the algorithm of Cooper and Herskovits (1992): each node takes, from the
// nodes before it in an order, the parent that raises its score most, until none
// does. Without a given order it estimates one.
func k2(ctx context.Context, t *task) (Result, error) {
	order := t.order
	if order == nil {
		order = estimateOrder(ctx, t)
	}
	families := make([][]int, len(order))
	t.each(ctx, len(order), func(c *counter, place int) {
		child := order[place]
		parents := t.mandatory.Parents(child)
		candidates := slices.DeleteFunc(slices.Clone(order[:place]), func(other int) bool {
			return !t.allowed(other, child) || slices.Contains(parents, other)
		})
		for len(parents) < t.limit(child) {
			c.focus(child, parents)
			best, gain := bestParent(candidates, func(parent int) float64 { return c.gain(t.Score, parent) + t.logPrior(parent, child) })
			if gain < minGain {
				break
			}
			parents = append(parents, candidates[best])
			candidates = slices.Delete(candidates, best, best+1)
		}
		families[child] = parents
	})
	result := Result{Graph: bayes.GraphOf(t.names, families)}
	if t.order != nil && t.priorStrength == 0 && len(t.prior.Edges()) > 0 {
		result.note("K2 in a given order has no graph to start from, so a prior of strength 0 changed nothing.")
	}
	return result, nil
}
