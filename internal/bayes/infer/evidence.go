package infer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/bayes"
	cells "credence/internal/format/table"
)

// Evidence is an observation of one node.
type Evidence struct {
	// Node is a place in the model's Nodes.
	Node int
	// Likelihood is the chance of the observation in each state, up to a factor.
	Likelihood []float64
}

// Hard returns the evidence that a node with that many states is in the given one.
func Hard(node, state, states int) Evidence { return soft(node, state, states, 1) }

// soft gives a state the likelihood, and shares what is left of 1 among the rest.
func soft(node, state, states int, likelihood float64) Evidence {
	e := Evidence{node, slices.Repeat([]float64{(1 - likelihood) / float64(max(1, states-1))}, states)}
	e.Likelihood[state] = likelihood
	return e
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
	claims   []string
}

func impossible(model *bayes.Model, conflict []Evidence) *ImpossibleError {
	err := &ImpossibleError{Evidence: conflict}
	for _, e := range conflict {
		node := &model.Nodes[e.Node]
		var allowed []string
		for state, name := range node.StateNames() {
			if e.Likelihood[state] > 0 {
				allowed = append(allowed, name)
			}
		}
		claim := node.Name + "=" + strings.Join(allowed, " or ")
		if allowed == nil {
			claim = node.Name + " in none of its states"
		}
		err.claims = append(err.claims, claim)
	}
	return err
}

func (e *ImpossibleError) Error() string {
	verdict := " cannot hold together"
	if len(e.claims) == 1 {
		verdict = " cannot hold"
	}
	return "the evidence is impossible in this graph: " + strings.Join(e.claims, " and ") + verdict
}

// gateAliases are other words for each of bayes.GateStates.
var gateAliases = [][]string{{"false", "no", "0"}, {"true", "yes", "1"}}

// ParseEvidence reads texts of the form NODE=STATE, or NODE=STATE~0.8 for soft
// evidence, in which the state has likelihood 0.8 and the others share 0.2. Exact
// spelling wins; failing that, letter case and surrounding spaces are ignored. A
// gate's states are also true and false, yes and no, or 1 and 0.
func ParseEvidence(model *bayes.Model, texts []string) ([]Evidence, error) {
	exact, loose := newSpelling(model, func(s string) string { return s }), newSpelling(model, foldCase)
	var evidence []Evidence
	for _, text := range texts {
		readings, err := readEvidence(model, text, exact, exact)
		if len(readings) == 0 {
			readings, err = readEvidence(model, text, exact, loose)
		}
		if len(readings) == 0 {
			readings, err = readEvidence(model, text, loose, loose)
		}
		switch len(readings) {
		case 0:
			return nil, fmt.Errorf("evidence %q: %w", text, err)
		case 1:
			evidence = append(evidence, readings[0])
		default:
			return nil, fmt.Errorf("evidence %q fits more than one node or state; spell it as the graph does", text)
		}
	}
	return evidence, nil
}

func foldCase(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// spelling takes names as equal if they fold to the same text.
type spelling struct {
	fold  func(string) string
	nodes map[string][]int
}

func newSpelling(model *bayes.Model, fold func(string) string) *spelling {
	s := &spelling{fold, make(map[string][]int, len(model.Nodes))}
	for i := range model.Nodes {
		name := fold(model.Nodes[i].Name)
		s.nodes[name] = append(s.nodes[name], i)
	}
	return s
}

// readEvidence tries every "=" as the divider, since names and states may hold
// one. The error says why there is no reading, if there is none.
func readEvidence(model *bayes.Model, text string, ofNode, ofState *spelling) ([]Evidence, error) {
	name, _, divided := strings.Cut(text, "=")
	if !divided {
		return nil, errors.New("write it as NODE=STATE")
	}
	var readings []Evidence
	fault := fmt.Errorf("there is no node %q", name)
	for at, letter := range text {
		if letter != '=' {
			continue
		}
		for _, i := range ofNode.nodes[ofNode.fold(text[:at])] {
			states, likelihood, err := ofState.readState(&model.Nodes[i], text[at+1:])
			for _, state := range states {
				readings = append(readings, soft(i, state, len(model.Nodes[i].StateNames()), likelihood))
			}
			fault = err
		}
	}
	return readings, fault
}

func (s *spelling) readState(node *bayes.ModelNode, text string) (states []int, likelihood float64, err error) {
	if states = s.states(node, text); states != nil {
		return states, 1, nil
	}
	if at := strings.LastIndex(text, "~"); at >= 0 {
		if states = s.states(node, text[:at]); states != nil {
			likelihood, ok := cells.Share(text[at+1:])
			if !ok || likelihood < 0 || likelihood > 1 {
				return nil, 0, fmt.Errorf("the likelihood %q is not a number from 0 to 1, such as 0.8 or 80%%", text[at+1:])
			}
			return states, likelihood, nil
		}
	}
	return nil, 0, fmt.Errorf("%q has no state %q; it has %s", node.Name, text, strings.Join(node.StateNames(), ", "))
}

func (s *spelling) states(node *bayes.ModelNode, text string) (states []int) {
	text = s.fold(text)
	for state, name := range node.StateNames() {
		if s.fold(name) == text || node.Gate != bayes.Table && slices.Contains(gateAliases[state], text) {
			states = append(states, state)
		}
	}
	return states
}
