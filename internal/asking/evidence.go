package asking

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/format/table"
)

// gateAliases are other words for each of bayes.GateStates.
var gateAliases = [][]string{{"false", "no", "0"}, {"true", "yes", "1"}}

// ParseEvidence reads texts of the form NODE=STATE, or NODE=STATE~0.8 for soft
// evidence, in which the state has likelihood 0.8 and the others share 0.2. Exact
// spelling wins; failing that, letter case and surrounding spaces are ignored. A
// gate's states are also true and false, yes and no, or 1 and 0.
func ParseEvidence(model *bayes.Model, texts []string) ([]infer.Evidence, error) {
	exact, loose := newSpelling(model, func(s string) string { return s }), newSpelling(model, foldCase)
	var evidence []infer.Evidence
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
func readEvidence(model *bayes.Model, text string, ofNode, ofState *spelling) ([]infer.Evidence, error) {
	name, _, divided := strings.Cut(text, "=")
	if !divided {
		return nil, errors.New("write it as NODE=STATE")
	}
	var readings []infer.Evidence
	fault := fmt.Errorf("there is no node %q", name)
	for at, letter := range text {
		if letter != '=' {
			continue
		}
		for _, i := range ofNode.nodes[ofNode.fold(text[:at])] {
			states, likelihood, err := ofState.readState(&model.Nodes[i], text[at+1:])
			for _, state := range states {
				readings = append(readings, infer.Soft(i, state, len(model.Nodes[i].StateNames()), likelihood))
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
			likelihood, ok := table.Share(text[at+1:])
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
