// Package infer computes the posterior probabilities of a model's nodes.
package infer

import (
	"context"
	"errors"
	"slices"

	"credence/internal/bayes"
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
	seed uint64
}

// Seeded returns the network with another seed for approximate answers.
func (n *Network) Seeded(seed uint64) *Network {
	return &Network{model: n.model, tree: n.tree, seed: seed}
}

// Posterior is the answer to a query.
type Posterior struct {
	// Marginals holds each node's distribution, in the model's order.
	Marginals [][]float64
	// Exact is false if the marginals are estimates.
	Exact bool
}

// Compile validates and prepares a model, which must not change afterwards.
func Compile(model *bayes.Model) (*Network, error) {
	if err := model.Validate(); err != nil {
		return nil, err
	}
	limit := float64(MaxGateCells)
	if model.HasTables() {
		limit = MaxCells
	}
	return &Network{model: model, tree: newJunctionTree(factorize(model), limit)}, nil
}

// Model returns the model that was compiled.
func (n *Network) Model() *bayes.Model { return n.model }

// Posteriors returns every node's distribution given the evidence. Several
// pieces on one node count as independent. Evidence of probability zero gives an
// *ImpossibleError.
func (n *Network) Posteriors(ctx context.Context, evidence []Evidence) (Posterior, error) {
	for _, piece := range evidence {
		if err := piece.check(n.model); err != nil {
			return Posterior{}, err
		}
	}
	if n.tree == nil {
		marginals, err := approximate(ctx, n.model, evidence, n.seed)
		return Posterior{Marginals: marginals}, err
	}
	q, err := n.tree.collect(ctx, evidence)
	if errors.Is(err, errImpossible) {
		err = explain(n.model, evidence, func(some []Evidence) error {
			_, err := n.tree.collect(ctx, some)
			return err
		})
	}
	if err != nil {
		return Posterior{}, err
	}
	marginals, err := q.distribute()
	return Posterior{Marginals: marginals, Exact: true}, err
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
