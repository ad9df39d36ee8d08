// Package risk finds what is at stake in an attack graph, and which patches and
// isolations remove most of it.
//
// An action is an intervention on the worlds that the evidence leaves possible.
// The evidence first tells which exploits work, in the graph as it stood. The
// action then removes exploits. A node that was observed to be compromised stays
// so, and every other node is compromised only if it can still be reached.
package risk

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
)

// ErrTables is the error for a model that is not an attack graph.
var ErrTables = errors.New("risk analysis needs an attack graph of entry, AND and OR nodes, and this graph has nodes with probability tables")

// Kind is a kind of action.
type Kind string

// The kinds of action.
const (
	// Patch removes every exploit of one name.
	Patch Kind = "patch"
	// Isolate removes every exploit that starts at one node, which is not a
	// critical asset.
	Isolate Kind = "isolate"
)

// Action is something a defender can do.
type Action struct {
	Kind Kind
	// Name is the node's, the exploit's, or "from → to" for an exploit without one.
	Name string
	// Cost is, for a patch, the highest that its exploits state.
	Cost float64
}

// Effect is the risk that an action removes on its own.
type Effect struct {
	Action
	Removed float64
}

// Ranking holds the actions that remove any risk, best first.
type Ranking struct {
	// Baseline is the Total before any action.
	Baseline float64
	Effects  []Effect
	// Exact is false if the figures are estimates.
	Exact bool
}

// Total returns the expected loss: the sum of each node's value times its chance
// of compromise. A table node has no such chance, and adds nothing.
func Total(model *bayes.Model, posterior infer.Posterior) float64 {
	total := 0.0
	for i := range model.Nodes {
		if node := &model.Nodes[i]; node.Gate != bayes.Table {
			total += node.Value * posterior.Marginals[i][1]
		}
	}
	return total
}

// Rank returns the effect of each patch and isolation, taken alone.
func Rank(ctx context.Context, network *infer.Network, evidence []infer.Evidence) (Ranking, error) {
	a, err := analyseFully(ctx, network, evidence)
	if err != nil {
		return Ranking{}, err
	}
	effects, err := a.rank(ctx, slices.Concat(a.isolations(), a.patches()))
	return Ranking{Baseline: a.baseline, Effects: effects, Exact: a.exact}, err
}

// BestIsolation returns the isolation that removes most risk, or false if none
// removes any. The posterior must be that of the evidence. To keep up with live
// alerts, it looks at fewer worlds than Rank.
func BestIsolation(ctx context.Context, network *infer.Network, evidence []infer.Evidence, posterior infer.Posterior) (Effect, bool, error) {
	a, err := analyse(ctx, network.Model(), evidence, posterior, quick)
	if err != nil {
		return Effect{}, false, err
	}
	effects, err := a.rank(ctx, a.isolations())
	if len(effects) == 0 {
		return Effect{}, false, err
	}
	return effects[0], true, nil
}

func (a *analysis) rank(ctx context.Context, options []*option) ([]Effect, error) {
	var effects []Effect
	for _, o := range options {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if removed := a.try(o); removed > 0 {
			effects = append(effects, Effect{o.Action, removed})
		}
	}
	slices.SortFunc(effects, func(x, y Effect) int {
		return cmp.Or(cmp.Compare(y.Removed, x.Removed), cmp.Compare(x.Cost, y.Cost), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
	return effects, nil
}
