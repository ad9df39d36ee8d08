package learn

import (
	"context"
	"fmt"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
	"credence/internal/lists"
)

// FitModel gives a directed graph over the samples' columns its parameters: gates
// where every column is 0 or 1, and otherwise tables, smoothed by one row spread
// over each distribution. Known gates, such as those learned through noise, are
// kept. A family is fitted to the rows that show it in full.
func FitModel(ctx context.Context, samples *bayes.Samples, graph *bayes.Graph, known []bayes.NodeGate) (_ *bayes.Model, err error) {
	defer halt.Catch(&err)
	stop, binary := halt.On(ctx), true
	for column := range graph.Names {
		binary = binary && len(graph.Parents(column)) <= gates.MaxParents &&
			!slices.ContainsFunc(samples.States(column), func(state string) bool { return state != "0" && state != "1" })
	}
	model := &bayes.Model{Format: bayes.ModelFormat}
	for column, name := range graph.Names {
		node, parents := bayes.ModelNode{Name: name}, graph.Parents(column)
		switch {
		case !binary:
			if err := fitTable(stop, &node, samples, column, parents); err != nil {
				return nil, err
			}
		case known != nil && known[column].Gate != "" && len(known[column].Exploits) == len(parents):
			node = known[column].Node(graph, column)
		default:
			node = fitGate(stop, samples, column, parents).Node(graph, column)
		}
		model.Nodes = append(model.Nodes, node)
	}
	return model, model.Validate()
}

func fitGate(stop halt.Signal, samples *bayes.Samples, column int, parents []int) bayes.NodeGate {
	family := append(slices.Clone(parents), column)
	on, rows := make([][]int, len(family)), 0
	for row := range samples.Rows() {
		stop.Check()
		if slices.ContainsFunc(family, func(member int) bool { return samples.Cell(row, member) == "" }) {
			continue
		}
		for k, member := range family {
			if samples.Cell(row, member) == "1" {
				on[k] = append(on[k], rows)
			}
		}
		rows++
	}
	complete := bayes.BinarySamples(make([]string, len(family)), rows, on)
	sets := lists.Map(bayes.Indices(len(family)), func(k int) bayes.Bits { return complete.Sets(k)[1] })
	return gates.NewScorer(sets, rows).Fit(len(parents), bayes.Indices(len(parents)))
}

func fitTable(stop halt.Signal, node *bayes.ModelNode, samples *bayes.Samples, column int, parents []int) error {
	node.Gate, node.States = bayes.Table, samples.States(column)
	cells := len(node.States)
	for _, parent := range parents {
		node.Parents = append(node.Parents, samples.Names()[parent])
		if cells *= len(samples.States(parent)); cells > bayes.MaxTableCells {
			return fmt.Errorf("the table of %q would have more than %d cells", node.Name, bayes.MaxTableCells)
		}
	}
	node.Probabilities = slices.Repeat([]float64{1 / float64(len(node.States))}, cells)
	family := append(slices.Clone(parents), column)
	for row := range samples.Rows() {
		stop.Check()
		cell, observed := 0, true
		for _, member := range family {
			state := slices.IndexFunc(samples.Sets(member), func(set bayes.Bits) bool { return set.Has(row) })
			cell, observed = cell*len(samples.Sets(member))+state, observed && state >= 0
		}
		if observed {
			node.Probabilities[cell]++
		}
	}
	for distribution := range slices.Chunk(node.Probabilities, max(1, len(node.States))) {
		bayes.Normalise(distribution)
	}
	return nil
}
