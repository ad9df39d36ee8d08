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
// model's nodes, followed by the links of wide gates and the clocks of knots.
type factorization struct {
	nodes   int
	states  []int
	factors []factor
	// wholeGates marks the factors that are all of a gate outside knots.
	wholeGates map[int]bool
}

// factorize returns nil if the tables of knots alone would pass the limit of cells.
func factorize(model *bayes.Model, limit float64) *factorization {
	f := &factorization{nodes: len(model.Nodes), states: make([]int, len(model.Nodes)), factors: make([]factor, 0, len(model.Nodes))}
	families := model.Families()
	inputs, knotted := make([][]gateInput, len(families)), make([]bool, len(families))
	for i := range model.Nodes {
		f.states[i] = len(model.Nodes[i].StateNames())
		inputs[i] = inputsOf(&model.Nodes[i], families[i])
	}
	var knots []knot
	for nodes, isKnot := range bayes.FlowOf(families).Stages {
		if isKnot {
			knots = append(knots, newKnot(nodes, families))
			if limit -= knots[len(knots)-1].cells; limit < 0 {
				return nil
			}
		}
		for _, i := range nodes {
			knotted[i] = isKnot
		}
	}
	for _, k := range knots {
		f.addKnot(model, k, inputs)
	}
	f.wholeGates = make(map[int]bool, len(families))
	for i, parents := range families {
		if node := &model.Nodes[i]; node.Gate == bayes.Table {
			f.addTable(append(parents, i), node)
		} else if !knotted[i] {
			f.addGate(i, node.Gate, node.Leak, inputs[i], wholeGateParents)
			f.wholeGates[len(f.factors)-1] = len(parents) <= wholeGateParents
		}
	}
	return f
}

func (f *factorization) addVariable(states int) int {
	f.states = append(f.states, states)
	return len(f.states) - 1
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
	// delay is 1 for an edge that runs against the order of its knot.
	delay int
}

func inputsOf(node *bayes.ModelNode, parents []int) []gateInput {
	chances := node.Chances()
	inputs := make([]gateInput, len(chances))
	for k, chance := range chances {
		inputs[k] = gateInput{variable: parents[k], chance: chance}
	}
	return inputs
}

// addGate turns a gate of more than whole inputs into a chain, each link of which
// joins one more parent to the result so far.
func (f *factorization) addGate(variable int, gate bayes.Gate, leak float64, inputs []gateInput, whole int) {
	if len(inputs) > whole {
		// Chains that take shared parents in one order stay narrow side by side.
		slices.SortFunc(inputs, func(a, b gateInput) int { return a.variable - b.variable })
		for ; len(inputs) > 2; inputs = inputs[1:] {
			link := f.addVariable(f.states[variable])
			f.addGateTable(link, gate, 0, inputs[:2])
			inputs[1] = gateInput{variable: link, chance: 1}
		}
	}
	f.addGateTable(variable, gate, leak, inputs)
}

// addGateTable tabulates a gate as bayes.ModelNode.Chances defines it. State 0 is safe, and
// among more than two a higher one is an earlier fall. So OR takes the highest state that gets
// through, and AND the lowest. No chance is got by subtracting from 1, which would round a tiny one to zero.
func (f *factorization) addGateTable(variable int, gate bayes.Gate, leak float64, inputs []gateInput) {
	states, cells, scope := f.states[variable], f.states[variable], make([]int, 0, len(inputs)+1)
	for _, input := range inputs {
		scope, cells = append(scope, input.variable), cells*f.states[input.variable]
	}
	values, and := make([]float64, cells), gate == bayes.AND && len(inputs) > 0
	if and {
		values[states-1] = 1
	} else {
		values[0] = 1
	}
	// Each input splits every row so far into one for each of its states.
	rows := 1
	for _, input := range inputs {
		count := f.states[input.variable]
		for row := rows*count - 1; row >= 0; row-- {
			next, arrival := values[row*states:][:states], max(0, row%count*(states-1)/(count-1)-input.delay)
			copy(next, values[row/count*states:])
			joinStep(next, and, arrival, input.chance)
		}
		rows *= count
	}
	for row := 0; row < rows && leak > 0; row++ {
		joinStep(values[row*states:][:states], false, states-1, leak)
	}
	f.factors = append(f.factors, factor{append(scope, variable), values})
}

// joinStep changes a distribution by a step that arrives in some state with a chance, and else not at all.
func joinStep(row []float64, and bool, arrival int, chance float64) {
	if !and {
		for state, p := range row[:arrival] {
			row[state], row[arrival] = p*(1-chance), row[arrival]+p*chance
		}
		return
	}
	for state := 1; state < len(row); state++ {
		p := row[state]
		row[state] = 0
		row[0] += p * (1 - chance)
		row[min(state, arrival)] += p * chance
	}
}
