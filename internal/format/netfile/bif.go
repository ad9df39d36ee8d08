package netfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"credence/internal/bayes"
	"credence/internal/halt"
)

type bifParser struct {
	bifScanner
	*network
	// statement is the offset at which the statement being read starts.
	statement int
}

func readBIF(d document) (*bayes.Model, error) {
	p := bifParser{bifScanner: bifScanner{stop: halt.On(d.ctx), text: string(d.data)}, network: newNetwork()}
	for p.advance(); p.token() != ""; {
		var err error
		switch p.statement = p.start; {
		case p.accept("network"):
			err = p.header()
		case p.accept("variable"):
			err = p.variable()
		case p.accept("probability"):
			err = p.probability()
		case !p.accept(";"):
			err = p.unexpected("network, variable or probability")
		}
		if err != nil {
			return nil, d.errorf(d.lineAt(p.statement), "%w", err)
		}
	}
	return p.model(d)
}

func (p *bifParser) header() error {
	if _, err := p.words("{"); err != nil {
		return err
	}
	p.skipProperties()
	return p.expect("}")
}

func (p *bifParser) variable() error {
	words, err := p.names("{", "", func([]string) bool { return true })
	if err != nil {
		return err
	}
	name := strings.Join(words, " ")
	p.skipProperties()
	if err := p.expect("type", "discrete", "["); err != nil {
		return err
	}
	count := p.token()
	p.advance()
	if err := p.expect("]", "{"); err != nil {
		return err
	}
	states, err := p.names("}", ",", func(states []string) bool { return count == strconv.Itoa(len(states)) })
	if err != nil {
		return err
	}
	if count != strconv.Itoa(len(states)) {
		return fmt.Errorf("the variable %.80q announces %.20s states, and lists %d", name, count, len(states))
	}
	p.accept(";")
	p.skipProperties()
	if err := p.expect("}"); err != nil {
		return err
	}
	return p.declare(name, states)
}

func (p *bifParser) probability() error {
	if err := p.expect("("); err != nil {
		return err
	}
	family, err := p.names(")", ",|", func(names []string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { _, declared := p.positions[name]; return !declared })
	})
	if err != nil {
		return err
	}
	if len(family) == 0 {
		return p.unexpected("a variable between the brackets before it")
	}
	node, err := p.define(family[0], family[1:])
	if err != nil {
		return err
	}
	if err := p.expect("{"); err != nil {
		return err
	}
	return p.entries(node)
}

// entries reads the body of a probability block.
func (p *bifParser) entries(node *bayes.ModelNode) error {
	width, block := len(node.States), p.statement
	given := make([]bool, len(node.Probabilities)/width)
	var fallback []float64
	for p.skipProperties(); !p.accept("}"); p.skipProperties() {
		var err error
		switch p.statement = p.start; {
		case p.accept("default"):
			fallback = make([]float64, width)
			err = p.numbers(node, fallback)
		case p.accept("table"):
			err = p.table(node, given)
		case p.accept("("):
			err = p.row(node, given)
		default:
			err = p.unexpected(`table, default, a row or "}"`)
		}
		if err != nil {
			return err
		}
	}
	for row := range given {
		if given[row] {
			continue
		}
		if fallback == nil {
			p.statement = block
			return fmt.Errorf("the table of %.80q lacks the row (%.200s)", node.Name, rowLabel(p.parentStates(node), row))
		}
		copy(node.Probabilities[row*width:], fallback)
	}
	return nil
}

func (n *network) parentStates(node *bayes.ModelNode) [][]string {
	states := make([][]string, len(node.Parents))
	for i, parent := range node.Parents {
		states[i] = n.nodes[n.positions[parent]].States
	}
	return states
}

// rowLabel lists the state of each parent in a row of a table.
func rowLabel(parentStates [][]string, row int) string {
	labels := make([]string, len(parentStates))
	for i, states := range slices.Backward(parentStates) {
		labels[i], row = states[row%len(states)], row/len(states)
	}
	return strings.Join(labels, ", ")
}

func (p *bifParser) numbers(node *bayes.ModelNode, numbers []float64) error {
	words, err := p.words(";")
	if err != nil {
		return err
	}
	return parseNumbers(node.Name, numbers, words)
}

// table reads a whole table, in which the node's own state varies slowest.
func (p *bifParser) table(node *bayes.ModelNode, given []bool) error {
	if slices.Contains(given, true) {
		return fmt.Errorf("the variable %.80q has two tables", node.Name)
	}
	numbers := make([]float64, len(node.Probabilities))
	if err := p.numbers(node, numbers); err != nil {
		return err
	}
	for i, number := range numbers {
		state, row := i/len(given), i%len(given)
		node.Probabilities[row*len(node.States)+state], given[row] = number, true
	}
	return nil
}

func (p *bifParser) row(node *bayes.ModelNode, given []bool) error {
	labels, err := p.names(")", ",", func(labels []string) bool { return len(labels) == len(node.Parents) })
	if err != nil {
		return err
	}
	if len(labels) != len(node.Parents) {
		return fmt.Errorf("the row must name a state for each parent of %.80q: %d, not %d", node.Name, len(node.Parents), len(labels))
	}
	row := 0
	for i, states := range p.parentStates(node) {
		state := slices.Index(states, labels[i])
		if state < 0 {
			return fmt.Errorf("the variable %.80q has no state %.80q", node.Parents[i], labels[i])
		}
		row = row*len(states) + state
	}
	if given[row] {
		return fmt.Errorf("the table of %.80q has the row (%.200s) twice", node.Name, strings.Join(labels, ", "))
	}
	given[row] = true
	return p.numbers(node, node.Probabilities[row*len(node.States):][:len(node.States)])
}
