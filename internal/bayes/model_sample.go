package bayes

import (
	"math/rand/v2"
	"slices"

	"credence/internal/halt"
)

// Sample draws independent rows from a valid model, 64 at a time, with a column
// per node. A gate's states are "0" and "1" (compromised).
func (m *Model) Sample(stop halt.Signal, rows int, rng *rand.Rand) *Samples {
	graph, positions, all := m.Graph(), m.Positions(), AllRows(rows)
	s := &Samples{names: graph.Names, states: make([][]string, len(m.Nodes)), sets: make([][]Bits, len(m.Nodes)), rows: rows}
	// drawn keeps the states in the model's order, by which tables are laid out.
	drawn := make([][]Bits, len(m.Nodes))
	order, _ := graph.TopologicalOrder()
	for _, i := range order {
		stop.Check()
		node := &m.Nodes[i]
		var parents [][]Bits
		for _, name := range node.ParentNames() {
			parents = append(parents, drawn[positions[name]])
		}
		states := node.States
		if node.Gate == Table {
			drawn[i] = node.sampleTable(stop, all, parents, rng)
		} else {
			drawn[i], states = node.sampleGate(all, parents, rng), []string{"0", "1"}
		}
		for _, state := range ByName(states) {
			s.states[i], s.sets[i] = append(s.states[i], states[state]), append(s.sets[i], drawn[i][state])
		}
	}
	return s
}

func (n *ModelNode) sampleGate(all Bits, parents [][]Bits, rng *rand.Rand) []Bits {
	chances, off, on := n.Chances(), make(Bits, len(all)), make(Bits, len(all))
	for w, word := range all {
		if n.Gate == AND && len(parents) > 0 {
			on[w] = word
		}
		for k, parent := range parents {
			if n.Gate == AND {
				on[w] = thin(on[w]&parent[1][w], chances[k], rng)
			} else {
				on[w] |= thin(parent[1][w]&^on[w], chances[k], rng)
			}
		}
		on[w] |= thin(word&^on[w], n.Leak, rng)
		off[w] = word &^ on[w]
	}
	return []Bits{off, on}
}

func (n *ModelNode) sampleTable(stop halt.Signal, all Bits, parents [][]Bits, rng *rand.Rand) []Bits {
	sets := make([]Bits, len(n.States))
	for state := range sets {
		sets[state] = make(Bits, len(all))
	}
	for row := range all.Count() {
		stop.Check()
		configuration := 0
		for _, parent := range parents {
			configuration = configuration*len(parent) + slices.IndexFunc(parent, func(set Bits) bool { return set.Has(row) })
		}
		// A rounded row may sum to less than 1; the rest goes to its last possible state.
		chosen, rest := 0, rng.Float64()
		for state, p := range n.Probabilities[configuration*len(sets):][:len(sets)] {
			if p > 0 && rest >= 0 {
				chosen, rest = state, rest-p
			}
		}
		sets[chosen][row/64] |= 1 << (row % 64)
	}
	return sets
}
