package netfile

import (
	"fmt"
	"strconv"

	"credence/internal/bayes"
)

var errTooManyNodes = fmt.Errorf("the graph has more than the limit of %d nodes", bayes.MaxModelNodes)

// network collects the variables and tables that BIF and XMLBIF declare apart.
type network struct {
	nodes     []bayes.ModelNode
	positions map[string]int
	cells     int
}

func newNetwork() *network { return &network{positions: map[string]int{}} }

func (n *network) declare(name string, states []string) error {
	switch _, taken := n.positions[name]; {
	case taken:
		return fmt.Errorf("the variable %.80q is declared twice", name)
	case len(states) == 0 || len(states) > bayes.MaxStates:
		return fmt.Errorf("the variable %.80q needs 1 to %d states", name, bayes.MaxStates)
	case len(n.nodes) == bayes.MaxModelNodes:
		return errTooManyNodes
	}
	n.positions[name] = len(n.nodes)
	n.nodes = append(n.nodes, bayes.ModelNode{Name: name, Gate: bayes.Table, States: states})
	return nil
}

func (n *network) node(name string) (*bayes.ModelNode, error) {
	at, declared := n.positions[name]
	if !declared {
		return nil, fmt.Errorf("the variable %.80q is not declared", name)
	}
	return &n.nodes[at], nil
}

// define gives a variable its parents, and a table of zeros.
func (n *network) define(name string, parents []string) (*bayes.ModelNode, error) {
	node, err := n.node(name)
	if err != nil {
		return nil, err
	}
	if node.Probabilities != nil {
		return nil, fmt.Errorf("the variable %.80q has two tables", name)
	}
	cells := len(node.States)
	for _, parentName := range parents {
		parent, err := n.node(parentName)
		if err != nil {
			return nil, err
		}
		cells = min(cells*len(parent.States), bayes.MaxTableCells+1)
	}
	if n.cells += cells; n.cells > bayes.MaxTableCells {
		return nil, fmt.Errorf("with that of %.80q, the tables have more than the limit of %d cells", name, bayes.MaxTableCells)
	}
	if len(parents) > 0 {
		node.Parents = parents
	}
	node.Probabilities = make([]float64, cells)
	return node, nil
}

func (n *network) model(d document) (*bayes.Model, error) {
	for i := range n.nodes {
		if n.nodes[i].Probabilities == nil {
			return nil, d.errorf(0, "the variable %.80q has no table", n.nodes[i].Name)
		}
	}
	return &bayes.Model{Format: bayes.ModelFormat, Nodes: n.nodes}, nil
}

// parseNumbers fills numbers, a part of the named variable's table, from words.
func parseNumbers(name string, numbers []float64, words []string) error {
	if len(words) != len(numbers) {
		return fmt.Errorf("the table of %.80q has a length of %d here, and needs %d", name, len(words), len(numbers))
	}
	for i, word := range words {
		var err error
		if numbers[i], err = strconv.ParseFloat(word, 64); err != nil {
			return fmt.Errorf("the table of %.80q holds %.40q, which is no number", name, word)
		}
	}
	return nil
}
