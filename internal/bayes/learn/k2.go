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
		var err error
		if order, err = estimateOrder(ctx, t); err != nil {
			return Result{}, err
		}
	}
	families := make([][]int, len(order))
	err := t.each(ctx, len(order), func(c *counter, place int) {
		child, candidates := order[place], slices.Clone(order[:place])
		var parents []int
		for len(parents) < t.MaxParents && ctx.Err() == nil {
			c.focus(child, parents)
			best, gain := c.bestParent(t.Score, candidates)
			if gain < minGain {
				break
			}
			parents = append(parents, candidates[best])
			candidates = slices.Delete(candidates, best, best+1)
		}
		families[child] = parents
	})
	graph := bayes.NewGraph(t.names)
	for child, parents := range families {
		for _, parent := range parents {
			graph.AddEdge(parent, child)
		}
	}
	return Result{Graph: graph}, err
}
