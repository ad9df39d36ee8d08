// Package infer computes the posterior probabilities of a model's nodes.
package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"credence/internal/bayes"
	"credence/internal/bayes/infer/worlds"
	"credence/internal/lists"
	"credence/internal/parallel"
	"credence/internal/refusal"
)

// Limits on a junction tree, past which posteriors are approximate.
const (
	// MaxCells bounds the cells of all cliques of a model with tables.
	MaxCells = 1 << 28
	// MaxGateCells does so for a graph of gates, which has fewer zeros to skip
	// and is asked again at every alert.
	MaxGateCells = 1 << 24
	// MaxMessageCells bounds the cells of all separators, which a query stores.
	MaxMessageCells = 1 << 26
)

// Network is a model prepared for queries. It is safe for concurrent use.
type Network struct {
	model *bayes.Model
	// tree is nil if it would not fit.
	tree *junctionTree
	// Circuit returns the model's, which must have no tables.
	Circuit func() *worlds.Circuit
	closed  bool
	seed    uint64
}

// Seeded returns the network with another seed for approximate answers.
func (n *Network) Seeded(seed uint64) *Network {
	seeded := *n
	seeded.seed = seed
	return &seeded
}

// Posterior is the answer to a query.
type Posterior struct {
	// Marginals holds each node's distribution, in the model's order.
	Marginals [][]float64
	// Exact is false if the marginals are estimates.
	Exact bool
	// Margins holds, for sampled marginals, half the width of each node's 95% interval.
	Margins []float64
}

// Margin returns the widest of the Margins, rounded up to a thousandth, or 0 without any.
func (p Posterior) Margin() float64 {
	return math.Ceil(1000*slices.Max(slices.Concat(p.Margins, []float64{0}))) / 1000
}

// Accuracy says in a sentence how far the marginals can be trusted.
func (p Posterior) Accuracy() string {
	const reason = "The probabilities are approximate, as this graph is too densely connected for exact inference"
	switch {
	case p.Exact:
		return "The probabilities are exact."
	case p.Margins == nil:
		return reason + ". The error has no bound."
	}
	return fmt.Sprintf("%s. Sampling gives each within %.1f percentage points, at 95%% confidence.", reason, 100*p.Margin())
}

// Compile validates and prepares a model, which must not change afterwards.
func Compile(model *bayes.Model) (*Network, error) {
	if err := model.Validate(); err != nil {
		return nil, err
	}
	n := &Network{model: model, tree: treeOf(model, cellsPerTrial), Circuit: sync.OnceValue(func() *worlds.Circuit { return worlds.NewCircuit(model) })}
	if n.tree == nil && model.HasTables() && model.HasCycles() {
		return nil, refusal.Errorf("a graph with both cycles and probability tables needs exact inference, and this one is too densely connected for it")
	}
	n.closed = !model.HasTables() && slices.ContainsFunc(model.Nodes, func(node bayes.ModelNode) bool {
		return slices.ContainsFunc(node.Exploits, bayes.Exploit.Closed)
	})
	return n, nil
}

// Model returns the model that was compiled.
func (n *Network) Model() *bayes.Model { return n.model }

// Cells returns the size of the junction tree, which After walks once for each closing, or 0 without one.
func (n *Network) Cells() int {
	if n.tree == nil {
		return 0
	}
	return int(n.tree.triangulation.cells)
}

// Posteriors returns every node's distribution given the evidence. Several
// pieces on one node count as independent. Evidence of probability zero gives an
// *ImpossibleError.
//
// Evidence speaks of an attack graph as it stood before any exploit was closed, and so tells
// which exploits work. Closing then removes some. What has happened (worlds.Past)
// stays, and any other node is compromised only if it can still be reached.
func (n *Network) Posteriors(ctx context.Context, evidence []Evidence) (Posterior, error) {
	posteriors, err := n.After(ctx, evidence, nil)
	if err != nil {
		return Posterior{}, err
	}
	return posteriors[0], nil
}

// After returns, for each set of the Circuit's coins, the very Posteriors of the model in which those exploits are closed too.
func (n *Network) After(ctx context.Context, evidence []Evidence, closings ...[]int) ([]Posterior, error) {
	for _, piece := range evidence {
		if err := piece.check(n.model); err != nil {
			return nil, err
		}
	}
	posteriors, err := n.solve(ctx, evidence, closings, sampledSweeps)
	if errors.Is(err, errImpossible) {
		err = explain(n.model, evidence, func(some []Evidence) error {
			_, err := n.solve(ctx, some, closings[:1], 0)
			return err
		})
	}
	return posteriors, err
}

// solve answers by junction tree where one fits, and the rest from one set of worlds.
func (n *Network) solve(ctx context.Context, evidence []Evidence, closings [][]int, sweeps int) ([]Posterior, error) {
	posteriors := make([]Posterior, len(closings))
	if n.tree == nil && n.model.HasTables() {
		marginals, err := propagateLoopy(ctx, n.model, evidence)
		return []Posterior{{Marginals: marginals}}, err
	}
	faults := make([]error, len(closings))
	// A large tree's messages are too many to hold for several queries at once.
	threads := max(1, MaxGateCells/max(1, n.Cells()))
	err := parallel.Each(ctx, threads, len(closings), func() *Network { return n }, func(n *Network, i int) {
		posteriors[i], faults[i] = n.exactly(ctx, evidence, closings[i])
	})
	if err = cmp.Or(err, cmp.Or(faults...)); err != nil {
		return nil, err
	}
	var rest []*tally
	for i, coins := range closings {
		if !posteriors[i].Exact {
			rest = append(rest, &tally{Posterior: &posteriors[i], closed: slices.Concat(n.Circuit().Closed, coins)})
		}
	}
	if rest == nil {
		return posteriors, nil
	}
	return posteriors, n.countWorlds(ctx, evidence, rest, sweeps)
}

// exactly answers by junction tree. The Posterior is empty if none fits.
func (n *Network) exactly(ctx context.Context, evidence []Evidence, coins []int) (Posterior, error) {
	tree, observed := n.treeAfter(evidence, coins)
	if tree == nil {
		return Posterior{}, nil
	}
	q, err := tree.collect(ctx, observed)
	if err != nil {
		return Posterior{}, err
	}
	marginals, err := q.distribute()
	if err != nil {
		return Posterior{}, err
	}
	return Posterior{Marginals: marginals[:len(n.model.Nodes)], Exact: true}, nil
}

// treeAfter returns the tree with some coins closed, or nil, and the evidence as that tree takes it.
func (n *Network) treeAfter(evidence []Evidence, coins []int) (*junctionTree, []Evidence) {
	if n.tree == nil || len(coins) == 0 && (!n.closed || len(evidence) == 0) {
		return n.tree, evidence
	}
	model, c := n.model.Clone(), n.Circuit()
	for _, k := range coins {
		c.Exploit(model, k).Status = bayes.Patched
	}
	if twin, observed := twinOf(model, c, evidence); twin != nil {
		return treeOf(twin, cellsPerTrialOnce), observed
	}
	if len(coins) == 0 {
		return n.tree, evidence
	}
	return n.tree.refilled(model, lists.Map(coins, func(k int) int { return c.Gates[c.Coins[k].To].Node })), evidence
}

// explain returns the error for evidence that is impossible. The probe gives
// errImpossible for a part of it that is impossible too.
func explain(model *bayes.Model, evidence []Evidence, probe func([]Evidence) error) error {
	// Only evidence that rules a state out can be at fault.
	suspects := slices.DeleteFunc(slices.Clone(evidence), func(e Evidence) bool { return !slices.Contains(e.Likelihood, 0) })
	// The shortest impossible prefix ends in a piece that the conflict needs.
	var conflict []Evidence
	for {
		low, high := 0, len(suspects)
		for low < high {
			middle := (low + high) / 2
			switch err := probe(slices.Concat(conflict, suspects[:middle])); {
			case err == nil:
				low = middle + 1
			case errors.Is(err, errImpossible):
				high = middle
			default:
				return err
			}
		}
		if low == 0 {
			return &ImpossibleError{conflict, model}
		}
		conflict, suspects = slices.Insert(conflict, 0, suspects[low-1]), suspects[:low-1]
	}
}
