package infer

import (
	"slices"

	"credence/internal/bayes"
)

// wholeGateParents is the most parents of a gate that gets a single table.
const wholeGateParents = 4

// factor is a table over variables, of which the last varies fastest.
type factor struct {
	scope  []int
	values []float64
}

// factorization is a model as a product of small tables. Its variables are the
// model's nodes, followed by the links of wide gates.
type factorization struct {
	nodes   int
	states  []int
	factors []factor
}

func factorize(model *bayes.Model) *factorization {
	f := &factorization{nodes: len(model.Nodes), states: make([]int, len(model.Nodes)), factors: make([]factor, 0, len(model.Nodes))}
	for i := range model.Nodes {
		f.states[i] = len(model.Nodes[i].StateNames())
	}
	for i, parents := range model.Families() {
		node := &model.Nodes[i]
		if node.Gate == bayes.Table {
			f.addTable(append(parents, i), node)
			continue
		}
		inputs := make([]gateInput, len(parents))
		for k, chance := range node.Chances() {
			inputs[k] = gateInput{parents[k], chance}
		}
		f.addGate(i, node, inputs)
	}
	return f
}

func (f *factorization) addTable(scope []int, node *bayes.ModelNode) {
	values := slices.Clone(node.Probabilities)
	for row := range slices.Chunk(values, len(node.States)) {
		bayes.Normalise(row)
	}
	// A constant parent changes no index, and would only widen cliques.
	child := scope[len(scope)-1]
	if f.states[child] == 1 {
		scope, values = []int{child}, values[:1]
	}
	scope = slices.DeleteFunc(scope, func(v int) bool { return v != child && f.states[v] == 1 })
	f.factors = append(f.factors, factor{scope, values})
}

type gateInput struct {
	variable int
	chance   float64
}

// addGate turns a wide gate into a chain, each link of which joins one more
// parent to the result so far.
func (f *factorization) addGate(variable int, node *bayes.ModelNode, inputs []gateInput) {
	if len(inputs) > wholeGateParents {
		// Chains that take shared parents in one order stay narrow side by side.
		slices.SortFunc(inputs, func(a, b gateInput) int { return a.variable - b.variable })
		for ; len(inputs) > 2; inputs = inputs[1:] {
			link := len(f.states)
			f.states = append(f.states, 2)
			f.factors = append(f.factors, gateFactor(link, node.Gate, 0, inputs[:2]))
			inputs[1] = gateInput{link, 1}
		}
	}
	f.factors = append(f.factors, gateFactor(variable, node.Gate, node.Leak, inputs))
}

// gateFactor tabulates a gate as bayes.ModelNode.Chances defines it. No chance
// is got by subtracting from 1, which would round a tiny one to zero.
func gateFactor(variable int, gate bayes.Gate, leak float64, inputs []gateInput) factor {
	f := factor{make([]int, 0, len(inputs)+1), make([]float64, 0, 2<<len(inputs))}
	for _, input := range inputs {
		f.scope = append(f.scope, input.variable)
	}
	f.scope = append(f.scope, variable)
	and := gate == bayes.AND && len(inputs) > 0
	for row := range 1 << len(inputs) {
		off, on := 1.0, 0.0
		if and {
			off, on = 0, 1
		}
		for k, input := range inputs {
			chance := input.chance * float64(row>>(len(inputs)-1-k)&1)
			if and {
				off, on = off+on*(1-chance), on*chance
			} else {
				off, on = off*(1-chance), on+off*chance
			}
		}
		f.values = append(f.values, off*(1-leak), on+off*leak)
	}
	return f
}
