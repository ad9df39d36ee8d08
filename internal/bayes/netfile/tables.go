package netfile

import (
	"slices"

	"credence/internal/bayes"
)

// maxGateParents is the most parents that a gate's table is written with.
const maxGateParents = 8

// gateInput is a gate's parent, and the chance that the step from it succeeds.
type gateInput struct {
	parent string
	chance float64
}

// tableNodes returns the model's nodes as tables, followed by the helper nodes
// of gates with many parents. The model's own nodes keep their joint distribution.
func tableNodes(model *bayes.Model) []bayes.ModelNode {
	nodes, names := slices.Clone(model.Nodes), uniqueNames{}
	for i := range nodes {
		names[nodes[i].Name] = 1
	}
	for i, node := range model.Nodes {
		if node.Gate == bayes.Table {
			continue
		}
		var inputs []gateInput
		chances := node.Chances()
		for k, parent := range node.ParentNames() {
			inputs = append(inputs, gateInput{parent, chances[k]})
		}
		// Both gates are associative, so a helper can stand for a group of parents.
		for len(inputs) > maxGateParents {
			size := min(maxGateParents, len(inputs)-maxGateParents+1)
			helper := gateTable(names.claim(node.Name+"_part", "_"), node.Gate, 0, inputs[:size])
			nodes, inputs = append(nodes, helper), append(inputs[size:], gateInput{helper.Name, 1})
		}
		nodes[i] = gateTable(node.Name, node.Gate, node.Leak, inputs)
	}
	return nodes
}

// gateTable follows [bayes.ModelNode.Chances].
func gateTable(name string, gate bayes.Gate, leak float64, inputs []gateInput) bayes.ModelNode {
	node := bayes.ModelNode{Name: name, Gate: bayes.Table, States: bayes.GateStates}
	for _, input := range inputs {
		node.Parents = append(node.Parents, input.parent)
	}
	for row := range 1 << len(inputs) {
		all, some := 1.0, 0.0
		for k, input := range inputs {
			chance := input.chance * float64(row>>(len(inputs)-1-k)&1)
			all, some = all*chance, some+(1-some)*chance
		}
		if gate == bayes.AND && len(inputs) > 0 {
			some = all
		}
		compromised := some + (1-some)*leak
		node.Probabilities = append(node.Probabilities, 1-compromised, compromised)
	}
	return node
}

// exported returns the model as tables, with its names as a format spells them.
func exported(model *bayes.Model, spellName, spellState func(string) string) (*network, error) {
	if err := model.Validate(); err != nil {
		return nil, err
	}
	n := &network{nodes: tableNodes(model), positions: map[string]int{}}
	names, places := make([]string, len(n.nodes)), map[string]int{}
	for i := range n.nodes {
		names[i], places[n.nodes[i].Name] = n.nodes[i].Name, i
	}
	names = respell(names, spellName)
	for i := range n.nodes {
		node := &n.nodes[i]
		node.Name, node.States, node.Parents = names[i], respell(node.States, spellState), slices.Clone(node.Parents)
		for k, parent := range node.Parents {
			node.Parents[k] = names[places[parent]]
		}
		n.positions[node.Name] = i
	}
	return n, nil
}
