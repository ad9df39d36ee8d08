package bayes

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Limits on a model.
const (
	MaxModelNodes = 50_000
	MaxTableCells = 1 << 24
	MaxNameLength = 500
)

// rowTolerance lets published tables pass, whose rows are rounded.
const rowTolerance = 0.011

// Validate returns an error, fit to show, for the first fault of the model.
func (m *Model) Validate() error {
	if len(m.Nodes) > MaxModelNodes {
		return fmt.Errorf("the graph has %d nodes, and the limit is %d", len(m.Nodes), MaxModelNodes)
	}
	positions := make(map[string]int, len(m.Nodes))
	for i := range m.Nodes {
		name := m.Nodes[i].Name
		if strings.TrimSpace(name) == "" || len(name) > MaxNameLength {
			return fmt.Errorf("node %d needs a name of 1 to %d characters", i+1, MaxNameLength)
		}
		if _, taken := positions[name]; taken {
			return fmt.Errorf("two nodes are named %q", name)
		}
		positions[name] = i
	}
	for i := range m.Nodes {
		if err := m.check(&m.Nodes[i], positions); err != nil {
			return fmt.Errorf("node %q: %w", m.Nodes[i].Name, err)
		}
	}
	if !m.HasTables() {
		return nil
	}
	families := m.Families()
	for i := range families {
		if m.Nodes[i].Gate != Table {
			families[i] = nil
		}
	}
	if cycle := GraphOf(m.Names(), families).Cycle(); cycle != nil {
		return fmt.Errorf("nodes with probability tables cannot form a cycle: %s", strings.Join(cycle, " → "))
	}
	return nil
}

func isProbability(p float64) bool { return 0 <= p && p <= 1 }

func isAmount(x float64) bool { return 0 <= x && x <= 1e15 }

func (m *Model) check(n *ModelNode, positions map[string]int) error {
	cells := len(n.States)
	for _, name := range n.ParentNames() {
		at, known := positions[name]
		switch {
		case !known:
			return fmt.Errorf("there is no parent %q", name)
		case n.Gate != Table && m.Nodes[at].Gate == Table:
			return fmt.Errorf("a gate cannot have the table node %q as a parent", name)
		}
		if cells *= len(m.Nodes[at].StateNames()); cells > MaxTableCells {
			return fmt.Errorf("its table would have more than %d cells", MaxTableCells)
		}
	}
	if !isAmount(n.Value) || !isAmount(n.IsolationCost) {
		return errors.New("its value and cost must be 0 or more")
	}
	switch n.Gate {
	case Table:
		return n.checkTable(cells)
	case Entry, AND, OR:
		return n.checkGate()
	}
	return fmt.Errorf("its gate %q is none of entry, AND, OR and table", n.Gate)
}

func (n *ModelNode) checkGate() error {
	switch {
	case !isProbability(n.Leak):
		return fmt.Errorf("its probability %v is not from 0 to 1", n.Leak)
	case n.Gate == Entry && len(n.Exploits) > 0:
		return errors.New("an entry point has no exploits leading to it")
	case len(n.States)+len(n.Parents)+len(n.Probabilities) > 0:
		return errors.New("only a table node has states, parents and probabilities")
	}
	for _, exploit := range n.Exploits {
		if !isProbability(exploit.Probability) || !isAmount(exploit.PatchCost) {
			return fmt.Errorf("the exploit from %q needs a probability from 0 to 1, and a cost of 0 or more", exploit.From)
		}
		if !slices.Contains([]Status{Open, Patched, Isolated, Unpatchable}, exploit.Status) {
			return fmt.Errorf("the status %q of the exploit from %q is none of patched, isolated and unpatchable", exploit.Status, exploit.From)
		}
	}
	return nil
}

func hasRepeats(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
}

func (n *ModelNode) checkTable(cells int) error {
	switch {
	case len(n.Exploits) > 0 || n.Leak != 0:
		return errors.New("a table node has no exploits and no leak")
	case len(n.States) == 0 || len(n.States) > MaxStates:
		return fmt.Errorf("it needs 1 to %d states", MaxStates)
	case hasRepeats(n.States) || hasRepeats(n.Parents):
		return errors.New("it lists a state or a parent twice")
	case len(n.Probabilities) != cells:
		return fmt.Errorf("its table has a length of %d, and needs %d", len(n.Probabilities), cells)
	}
	for row := range slices.Chunk(n.Probabilities, len(n.States)) {
		sum := 0.0
		for _, p := range row {
			if sum += p; !isProbability(p) {
				return fmt.Errorf("its table holds %v, which is no probability", p)
			}
		}
		if math.Abs(sum-1) > rowTolerance {
			return fmt.Errorf("a row of its table, %v, sums to %v", row, sum)
		}
	}
	return nil
}

// Chances returns, in the order of ParentNames, the chance that the step from
// each parent of a gate succeeds. By the paper's Eq. 2, with a leak, an OR node
// then stays safe with probability (1 − leak) ∏(1 − chance) over its compromised
// parents. An AND node whose parents are all compromised falls with probability
// 1 − (1 − leak)(1 − ∏ chance); any other, and a gate without parents, by its leak.
func (n *ModelNode) Chances() []float64 {
	var chances []float64
	places := make(map[string]int, len(n.Exploits))
	for _, exploit := range n.Exploits {
		switch at, seen := places[exploit.From]; {
		case !seen:
			places[exploit.From], chances = len(chances), append(chances, exploit.Chance())
		case n.Gate == AND:
			chances[at] *= exploit.Chance()
		default:
			chances[at] = 1 - (1-chances[at])*(1-exploit.Chance())
		}
	}
	return chances
}
