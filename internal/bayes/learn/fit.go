package learn

import (
	"fmt"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
)

// FitModel gives a learned graph its parameters: gates where every column is 0
// or 1, and otherwise tables, smoothed by one row spread over each
// distribution. Known gates, such as those learned through noise, are kept.
// Undirected edges are directed without a cycle.
func FitModel(samples *bayes.Samples, graph *bayes.Graph, known []NodeGate) (*bayes.Model, error) {
	graph = graph.Over(samples.Names())
	for _, edge := range graph.Edges() {
		if graph.Orient(edge.From, edge.To) || graph.Orient(edge.To, edge.From) {
			graph.ApplyMeekRules()
		}
	}
	on, binary := make([]bayes.Bits, len(graph.Names)), true
	for column := range on {
		on[column] = make(bayes.Bits, len(bayes.AllRows(samples.Rows())))
		for state, name := range samples.States(column) {
			if binary = binary && (name == "0" || name == "1"); name == "1" {
				on[column] = samples.Sets(column)[state]
			}
		}
		binary = binary && len(graph.Parents(column)) <= gates.MaxParents
	}
	model, scorer := &bayes.Model{Format: bayes.ModelFormat}, gates.NewScorer(on, samples.Rows())
	for column, name := range graph.Names {
		node, parents := bayes.ModelNode{Name: name}, graph.Parents(column)
		if binary {
			gate := nodeGate(scorer.Fit(column, parents))
			if known != nil && known[column].Gate != "" && len(known[column].Exploits) == len(parents) {
				gate = known[column]
			}
			node.Gate, node.Leak = gate.Gate, gate.Leak
			for k, parent := range parents {
				node.Exploits = append(node.Exploits, bayes.Exploit{From: graph.Names[parent], Probability: gate.Exploits[k]})
			}
		} else if err := fitTable(&node, samples, column, parents); err != nil {
			return nil, err
		}
		model.Nodes = append(model.Nodes, node)
	}
	return model, model.Validate()
}

func fitTable(node *bayes.ModelNode, samples *bayes.Samples, column int, parents []int) error {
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
		sum := 0.0
		for _, count := range distribution {
			sum += count
		}
		for state := range distribution {
			distribution[state] /= sum
		}
	}
	return nil
}
