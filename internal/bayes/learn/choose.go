package learn

import (
	"context"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/lists"
)

// choiceFolds deals the rows in turn, so that a table's order does not matter.
const choiceFolds = 3

// Choose returns the candidate whose graphs best predict held-out rows, and the first of equals. It sees nothing but the samples.
func Choose(
	ctx context.Context, samples *bayes.Samples, candidates int, learn func(candidate int, from *bayes.Samples) (*bayes.Graph, error),
) (best int, err error) {
	defer halt.Catch(&err)
	likelihoods := make([]float64, candidates)
	for fold := range min(choiceFolds, samples.Rows()-1) {
		isHeld := func(row int) bool { return row%choiceFolds == fold }
		rest := samples.At(lists.Where(bayes.Indices(samples.Rows()), func(row int) bool { return !isHeld(row) }))
		for candidate := range candidates {
			graph := acyclicPart(halt.Must(learn(candidate, rest)))
			for node := range graph.Names {
				halt.On(ctx).Check()
				likelihoods[candidate] += predict(samples, node, graph.Parents(node), isHeld)
			}
		}
	}
	for candidate, likelihood := range likelihoods {
		// Equivalent graphs differ by rounding alone.
		if likelihood > likelihoods[best]+1e-9*math.Abs(likelihood) {
			best = candidate
		}
	}
	return best, nil
}

// acyclicPart directs the undirected edges, and drops any that closes a cycle, as a cycle would predict each node from its own effects.
func acyclicPart(learned *bayes.Graph) *bayes.Graph {
	for _, e := range learned.Edges() {
		if learned.Undirected(e.From, e.To) && (learned.Orient(e.From, e.To) || learned.Orient(e.To, e.From)) {
			learned.ApplyMeekRules()
		}
	}
	part := bayes.NewGraph(learned.Names)
	for _, e := range learned.Edges() {
		if !part.Reaches(e.To, e.From) {
			part.AddEdge(e.From, e.To)
		}
	}
	return part
}

// predict returns the log likelihood of a node's held rows, under a table of the others with one row of prior in each line.
func predict(samples *bayes.Samples, node int, parents []int, isHeld func(row int) bool) (likelihood float64) {
	// lines numbers each row's combination of the parents' states, and unobserved is one too.
	lines, count := make([]int, samples.Rows()), 1
	for _, parent := range parents {
		numbers := map[[2]int]int{}
		for row, line := range lines {
			key := [2]int{line, stateAt(samples, row, parent)}
			if _, known := numbers[key]; !known {
				numbers[key] = len(numbers)
			}
			lines[row] = numbers[key]
		}
		count = len(numbers)
	}
	states := len(samples.States(node))
	counts, totals := make([]float64, count*states), make([]float64, count)
	for _, held := range []bool{false, true} {
		for row, line := range lines {
			switch state := stateAt(samples, row, node); {
			case state < 0 || isHeld(row) != held:
			case held:
				likelihood += math.Log((counts[line*states+state] + 1/float64(states)) / (totals[line] + 1))
			default:
				counts[line*states+state]++
				totals[line]++
			}
		}
	}
	return likelihood
}

func stateAt(samples *bayes.Samples, row, column int) int {
	return slices.IndexFunc(samples.Sets(column), func(set bayes.Bits) bool { return set.Has(row) })
}
