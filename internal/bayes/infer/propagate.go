package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// leastProduct is the smallest product that is trusted outside logarithms.
const leastProduct = 1e-280

var (
	errImpossible = errors.New("the evidence has probability zero")
	errUnderflow  = errors.New("a product is too small for floating point")
)

// query is one Hugin propagation. It stores messages, and never a clique's cells.
type query struct {
	walker
	// observed has the likelihoods that each clique takes.
	observed [][]*table
	// messages has what each clique sent its parent, and later the reply.
	messages []*table
}

// collect passes messages to the roots: in plain numbers, or if those could
// underflow, in logarithms.
func (t *junctionTree) collect(ctx context.Context, evidence []Evidence) (*query, error) {
	q := &query{walker{ctx: ctx, tree: t}, make([][]*table, len(t.cliques)), make([]*table, len(t.cliques))}
	for _, e := range evidence {
		likelihood := slices.Clone(e.Likelihood)
		if !q.rescale(likelihood) {
			return nil, errImpossible
		}
		home := t.homes[e.Node]
		q.observed[home] = append(q.observed[home], t.newTable([]int{e.Node}, likelihood))
	}
	err := q.sendUp()
	if errors.Is(err, errUnderflow) {
		q.logarithms = true
		err = q.sendUp()
	}
	return q, err
}

// gather makes a clique's tables, evidence and children's messages the inputs.
func (q *query) gather(i int) {
	c := &q.tree.cliques[i]
	q.inputs, q.outputs = append(append(q.inputs[:0], c.tables...), q.observed[i]...), q.outputs[:0]
	if q.logarithms {
		for k, input := range q.inputs {
			q.inputs[k] = &table{factor: factor{input.scope, lists.Map(input.values, math.Log)}, live: input.live}
		}
	}
	for _, child := range c.children {
		q.inputs = append(q.inputs, q.messages[child])
	}
}

func (q *query) addOutput(scope []int) []float64 {
	values := make([]float64, q.tree.cells(scope))
	if q.logarithms {
		for i := range values {
			values[i] = q.zero()
		}
	}
	q.outputs = append(q.outputs, factor{scope, values})
	return values
}

func (q *query) message(scope []int, values []float64) *table {
	if q.logarithms {
		return &table{factor: factor{scope, values}}
	}
	return q.tree.newTable(scope, values)
}

func (q *query) sendUp() error {
	for i := range q.tree.cliques {
		c := &q.tree.cliques[i]
		if c.scope == nil {
			continue
		}
		q.gather(i)
		least := 1.0
		for _, input := range q.inputs {
			least *= input.least
		}
		if least < leastProduct && !q.logarithms {
			return errUnderflow
		}
		sums := q.addOutput(c.separator)
		if err := q.walk(c.scope); err != nil {
			return err
		}
		if !q.rescale(sums) {
			return errImpossible
		}
		q.messages[i] = q.message(c.separator, sums)
	}
	return nil
}

// distribute passes messages back from the roots, and returns the marginals.
func (q *query) distribute() ([][]float64, error) {
	marginals := make([][]float64, len(q.tree.homes))
	for i := len(q.tree.cliques) - 1; i >= 0; i-- {
		c := &q.tree.cliques[i]
		if c.scope == nil {
			continue
		}
		q.gather(i)
		if len(c.separator) > 0 {
			q.inputs = append(q.inputs, q.messages[i])
		}
		for _, child := range c.children {
			q.addOutput(q.tree.cliques[child].separator)
		}
		for k, node := range c.nodes {
			marginals[node] = q.addOutput(c.nodes[k : k+1])
		}
		if err := q.walk(c.scope); err != nil {
			return nil, err
		}
		q.messages[i] = nil
		for k, child := range c.children {
			reply := q.outputs[k]
			q.rescale(reply.values)
			q.divide(reply.values, q.messages[child].values)
			q.messages[child] = q.message(reply.scope, reply.values)
		}
	}
	for _, marginal := range marginals {
		if q.logarithms {
			q.rescale(marginal)
			for state, x := range marginal {
				marginal[state] = math.Exp(x)
			}
		}
		bayes.Normalise(marginal)
	}
	return marginals, nil
}
