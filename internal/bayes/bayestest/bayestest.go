// Package bayestest makes small attack graphs for tests, and answers them from
// the definitions, by listing every world. It shares no code with inference.
package bayestest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
)

// Finding is the likelihood of an observation if a node is safe, and if it is compromised.
type Finding struct {
	Node       int
	Likelihood []float64
}

// Tangle returns a graph with cycles, AND gates, leaks, shared names and assets, and at most so many uncertain exploits and leaks.
func Tangle(rng *rand.Rand, nodes, coins int) *bayes.Model {
	chance := func() float64 {
		if coins == 0 || rng.IntN(5) == 0 {
			return 1
		}
		coins--
		return 0.05 + 0.9*rng.Float64()
	}
	model := &bayes.Model{Nodes: []bayes.ModelNode{{Name: "0", Gate: bayes.Entry, Leak: chance()}}}
	for i := 1; i < nodes; i++ {
		node := bayes.ModelNode{Name: fmt.Sprint(i), Gate: bayes.OR, Value: float64(rng.IntN(2) * rng.IntN(9)), IsolationCost: float64(rng.IntN(3))}
		for k := range 1 + rng.IntN(3) {
			from := rng.IntN([]int{i, nodes}[min(k, 1)])
			name := []string{"", "", "", "CVE-2000-0001 on a", "CVE-2000-0001 on b"}[rng.IntN(5)]
			node.Exploits = append(node.Exploits, bayes.Exploit{From: fmt.Sprint(from), Name: name, Probability: chance(), PatchCost: float64(rng.IntN(3))})
		}
		if rng.IntN(5) == 0 {
			node.Gate = bayes.AND
		}
		if coins > 0 && rng.IntN(6) == 0 {
			node.Leak = chance() / 4
		}
		model.Nodes = append(model.Nodes, node)
	}
	rng.Shuffle(nodes, func(i, j int) { model.Nodes[i], model.Nodes[j] = model.Nodes[j], model.Nodes[i] })
	return model
}

// Findings returns up to most, hard and soft, each on another node. They may be impossible.
func Findings(rng *rand.Rand, model *bayes.Model, most int) (findings []Finding) {
	for _, node := range rng.Perm(len(model.Nodes))[:rng.IntN(most+1)] {
		findings = append(findings, Finding{node, [][]float64{{0, 1}, {0, 1}, {1, 0}, {0.1, 1}, {3, 1}}[rng.IntN(5)]})
	}
	return findings
}

// world says which of each node's exploits work, and then whether its leak does.
type world [][]bool

// reach returns the nodes that fall, given those that have, those that cannot, and whether closed exploits still work.
func reach(model *bayes.Model, parents [][]int, works world, fallen, barred []bool, asItStood bool) []bool {
	fallen = slices.Clone(fallen)
	for grown := true; grown; {
		grown = false
		for i := range model.Nodes {
			node, steps := &model.Nodes[i], 0
			for k, exploit := range node.Exploits {
				if works[i][k] && fallen[parents[i][k]] && (asItStood || !exploit.Closed()) {
					steps++
				}
			}
			falls := works[i][len(node.Exploits)] || steps > 0 && (node.Gate == bayes.OR || steps == len(node.Exploits))
			if falls && !fallen[i] && !barred[i] {
				fallen[i], grown = true, true
			}
		}
	}
	return fallen
}

// Chances returns each node's chance of compromise, or false if the findings are impossible.
func Chances(model *bayes.Model, findings []Finding) ([]float64, bool) {
	n, positions := len(model.Nodes), model.Positions()
	parents, chances, works := make([][]int, n), make([][]float64, n), make(world, n)
	for i, node := range model.Nodes {
		for _, exploit := range node.Exploits {
			parents[i], chances[i] = append(parents[i], positions[exploit.From]), append(chances[i], exploit.Probability)
		}
		chances[i] = append(chances[i], node.Leak)
		for _, chance := range chances[i] {
			works[i] = append(works[i], chance > 0)
		}
	}
	// without has what can fall at all if one node does not.
	none, without := make([]bool, n), make([][]bool, n)
	for i := range without {
		barred := make([]bool, n)
		for _, f := range findings {
			barred[f.Node] = f.Likelihood[1] == 0
		}
		barred[i] = true
		without[i] = reach(model, parents, works, none, barred, true)
	}
	sums, total := make([]float64, n), 0.0
	var visit func(i, k int, weight float64)
	visit = func(i, k int, weight float64) {
		switch {
		case weight == 0:
		case i < n && k == len(chances[i]):
			visit(i+1, 0, weight)
		case i < n:
			works[i][k] = true
			visit(i, k+1, weight*chances[i][k])
			works[i][k] = false
			visit(i, k+1, weight*(1-chances[i][k]))
		default:
			before, happened := reach(model, parents, works, none, none, true), make([]bool, n)
			for _, f := range findings {
				if !before[f.Node] {
					weight *= f.Likelihood[0]
					continue
				}
				weight *= f.Likelihood[1]
				for j := range happened {
					happened[j] = happened[j] || f.Likelihood[1] > f.Likelihood[0] && !without[j][f.Node]
				}
			}
			total += weight
			for j, fallen := range reach(model, parents, works, happened, none, false) {
				if fallen {
					sums[j] += weight
				}
			}
		}
	}
	visit(0, 0, 1)
	for i := range sums {
		sums[i] /= total
	}
	return sums, total > 0
}
