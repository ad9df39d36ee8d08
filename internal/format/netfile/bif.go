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
		switch p.statement = p.start; {
		case p.accept("network"):
			p.words("{")
			p.skipProperties()
			p.expect("}")
		case p.accept("variable"):
			p.variable()
		case p.accept("probability"):
			p.probability()
		case !p.accept(";"):
			p.unexpected("network, variable or probability")
		}
	}
	if p.err != nil {
		return nil, d.errorf(d.lineAt(p.statement), "%w", p.err)
	}
	return p.model(d)
}

func (p *bifParser) variable() {
	name := strings.Join(p.names("{", "", func([]string) bool { return true }), " ")
	p.skipProperties()
	p.expect("type", "discrete", "[")
	count := p.token()
	p.advance()
	p.expect("]", "{")
	states := p.names("}", ",", func(states []string) bool { return count == strconv.Itoa(len(states)) })
	if count != strconv.Itoa(len(states)) {
		p.fail(fmt.Errorf("the variable %.80q announces %.20s states, and lists %d", name, count, len(states)))
	}
	p.accept(";")
	p.skipProperties()
	p.expect("}")
	p.fail(p.declare(name, states))
}

func (p *bifParser) probability() {
	p.expect("(")
	family := p.names(")", ",|", func(names []string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { _, declared := p.positions[name]; return !declared })
	})
	if len(family) == 0 {
		p.unexpected("a variable between the brackets before it")
		return
	}
	node, err := p.define(family[0], family[1:])
	p.fail(err)
	if p.expect("{"); p.err == nil {
		p.entries(node)
	}
}

// entries reads the body of a probability block.
func (p *bifParser) entries(node *bayes.ModelNode) {
	width, block := len(node.States), p.statement
	given := make([]bool, len(node.Probabilities)/width)
	var fallback []float64
	for p.skipProperties(); p.err == nil && !p.accept("}"); p.skipProperties() {
		switch p.statement = p.start; {
		case p.accept("default"):
			fallback = make([]float64, width)
			p.numbers(node, fallback)
		case p.accept("table"):
			p.table(node, given)
		case p.accept("("):
			p.row(node, given)
		default:
			p.unexpected(`table, default, a row or "}"`)
		}
	}
	for row := range given {
		switch {
		case given[row] || p.err != nil:
		case fallback != nil:
			copy(node.Probabilities[row*width:], fallback)
		default:
			p.statement = block
			p.fail(fmt.Errorf("the table of %.80q lacks the row (%.200s)", node.Name, rowLabel(p.parentStates(node), row)))
		}
	}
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

func (p *bifParser) numbers(node *bayes.ModelNode, numbers []float64) {
	p.fail(parseNumbers(node.Name, numbers, p.words(";")))
}

// table reads a whole table, in which the node's own state varies slowest.
func (p *bifParser) table(node *bayes.ModelNode, given []bool) {
	if slices.Contains(given, true) {
		p.fail(fmt.Errorf("the variable %.80q has two tables", node.Name))
	}
	numbers := make([]float64, len(node.Probabilities))
	p.numbers(node, numbers)
	for i, number := range numbers {
		state, row := i/len(given), i%len(given)
		node.Probabilities[row*len(node.States)+state], given[row] = number, true
	}
}

func (p *bifParser) row(node *bayes.ModelNode, given []bool) {
	labels := p.names(")", ",", func(labels []string) bool { return len(labels) == len(node.Parents) })
	if len(labels) != len(node.Parents) {
		p.fail(fmt.Errorf("the row must name a state for each parent of %.80q: %d, not %d", node.Name, len(node.Parents), len(labels)))
		return
	}
	row := 0
	for i, states := range p.parentStates(node) {
		state := slices.Index(states, labels[i])
		if state < 0 {
			p.fail(fmt.Errorf("the variable %.80q has no state %.80q", node.Parents[i], labels[i]))
			return
		}
		row = row*len(states) + state
	}
	if given[row] {
		p.fail(fmt.Errorf("the table of %.80q has the row (%.200s) twice", node.Name, strings.Join(labels, ", ")))
	}
	given[row] = true
	p.numbers(node, node.Probabilities[row*len(node.States):][:len(node.States)])
}
