package infer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/infer/worlds"
)

// Evidence is an observation of one node.
type Evidence struct {
	// Node is a place in the model's Nodes.
	Node int
	// Likelihood is the chance of the observation in each state, up to a factor.
	Likelihood []float64
}

// Hard returns the evidence that a node with that many states is in the given one.
func Hard(node, state, states int) Evidence { return Soft(node, state, states, 1) }

// Soft gives a state the likelihood, and shares what is left of 1 among the rest.
func Soft(node, state, states int, likelihood float64) Evidence {
	e := Evidence{node, slices.Repeat([]float64{(1 - likelihood) / float64(max(1, states-1))}, states)}
	e.Likelihood[state] = likelihood
	return e
}

// Beliefs lays out evidence by a circuit's gates, with the marginals under it if they are given.
func Beliefs(circuit *worlds.Circuit, evidence []Evidence, marginals [][]float64) []worlds.Belief {
	beliefs := make([]worlds.Belief, len(circuit.Gates))
	for i, marginal := range marginals {
		beliefs[circuit.Places[i]].Guess = marginal[1]
	}
	for _, e := range evidence {
		beliefs[circuit.Places[e.Node]].Observe(e.Likelihood)
	}
	return beliefs
}

func (e Evidence) check(model *bayes.Model) error {
	if e.Node < 0 || e.Node >= len(model.Nodes) {
		return fmt.Errorf("the evidence is on node %d of a graph with %d", e.Node+1, len(model.Nodes))
	}
	node := &model.Nodes[e.Node]
	invalid := func(x float64) bool { return !(0 <= x && x <= math.MaxFloat64) }
	if states := len(node.StateNames()); len(e.Likelihood) != states || slices.ContainsFunc(e.Likelihood, invalid) {
		return fmt.Errorf("the evidence on %q needs %d likelihoods of 0 or more", node.Name, states)
	}
	return nil
}

// ImpossibleError reports evidence whose probability is zero.
type ImpossibleError struct {
	// Evidence cannot hold together, though it can without any one of its pieces.
	Evidence []Evidence
	model    *bayes.Model
}

func (e *ImpossibleError) Error() string {
	var claims []string
	for _, piece := range e.Evidence {
		node := &e.model.Nodes[piece.Node]
		var allowed []string
		for state, name := range node.StateNames() {
			if piece.Likelihood[state] > 0 {
				allowed = append(allowed, name)
			}
		}
		claim := node.Name + "=" + strings.Join(allowed, " or ")
		if allowed == nil {
			claim = node.Name + " in none of its states"
		}
		claims = append(claims, claim)
	}
	verdict := " cannot hold together"
	if len(claims) == 1 {
		verdict = " cannot hold"
	}
	return "the evidence is impossible in this graph: " + strings.Join(claims, " and ") + verdict
}
