package netfile

import (
	"fmt"
	"slices"
	"strings"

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

// widen gives each variable of one state a second that never occurs, as other tools need two.
func widen(nodes []bayes.ModelNode) error {
	states, cells := map[string]int{}, 0
	for _, node := range nodes {
		states[node.Name] = len(node.States)
	}
	for i := range nodes {
		node := &nodes[i]
		if len(node.States) == 1 {
			node.States = []string{node.States[0], "not_" + node.States[0]}
			node.Probabilities = slices.Repeat([]float64{1, 0}, len(node.Probabilities))
		}
		// A block is a part of the table in which only later parents vary.
		block := len(node.States)
		for _, parent := range slices.Backward(node.Parents) {
			if states[parent] == 1 {
				if cells += len(node.Probabilities); cells > bayes.MaxTableCells {
					return fmt.Errorf("the table of %.80q has too many parents of one state to be written", node.Name)
				}
				var doubled []float64
				for rows := range slices.Chunk(node.Probabilities, block) {
					doubled = append(append(doubled, rows...), rows...)
				}
				node.Probabilities = doubled
			}
			block *= max(2, states[parent])
		}
	}
	return nil
}

// CheckTables returns the reason, if there is one, that BIF and XMLBIF cannot hold a valid model.
func CheckTables(model *bayes.Model) error {
	if !model.HasCycles() {
		return checkClosed(model)
	}
	const most = 8
	cycle := model.Graph().Cycle()
	if len(cycle) > most {
		cycle = slices.Replace(cycle, most-2, len(cycle)-1, "…")
	}
	return fmt.Errorf("BIF and XMLBIF cannot hold the cycle %s, and cutting it would change the probabilities; export JSON", strings.Join(cycle, " → "))
}

// checkClosed refuses an attack graph in which a closed exploit can still explain evidence.
func checkClosed(model *bayes.Model) error {
	if model.HasTables() {
		return nil
	}
	for _, node := range model.Nodes {
		if at := slices.IndexFunc(node.Exploits, func(e bayes.Exploit) bool { return e.Closed() && e.Probability > 0 }); at >= 0 {
			return fmt.Errorf("BIF and XMLBIF cannot say that the exploit from %.80q to %.80q worked until it was %s, so evidence would give other probabilities; "+
				"export JSON or an earlier version, or give each closed exploit the score 0", node.Exploits[at].From, node.Name, node.Exploits[at].Status)
		}
	}
	return nil
}

// exported returns the model as tables, with its names as a format spells them.
func exported(model *bayes.Model, spellName, spellState func(string) string) (*network, error) {
	if err := model.Validate(); err != nil {
		return nil, err
	}
	if err := CheckTables(model); err != nil {
		return nil, err
	}
	n := &network{nodes: tableNodes(model), positions: map[string]int{}}
	if err := widen(n.nodes); err != nil {
		return nil, err
	}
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
