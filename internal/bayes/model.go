package bayes

import (
	"slices"

	"credence/internal/lists"
)

// The versions of a Model's JSON. The second adds cycles, and an exploit's status.
const (
	ModelFormat       = 1
	NewestModelFormat = 2
)

// Model is a Bayesian network as people describe it: named nodes that are gates
// of an attack graph, or full tables. Its JSON is the product's own format.
//
// Gates may form cycles. Once it is settled which exploits and leaks work, a gate is
// compromised if an attacker can reach it from the leaks: no cycle sustains itself.
type Model struct {
	Format int         `json:"format"`
	Nodes  []ModelNode `json:"nodes"`
	// Notes tell where it came from, and what importing it changed.
	Notes []string `json:"notes,omitempty"`
	// Simulated marks a model that was generated, or learned from simulated data.
	Simulated bool `json:"simulated,omitempty"`
}

// Gate says how a node is compromised.
type Gate string

// The gates of an attack graph.
const (
	// Entry has no parents, and is compromised with its entry probability.
	Entry Gate = "entry"
	// AND needs every parent compromised and every exploit to succeed.
	AND Gate = "AND"
	// OR is a noisy-OR: one successful exploit from a compromised parent is enough.
	OR Gate = "OR"
	// Table is the "gate" of a node that has a full conditional probability table.
	Table Gate = "table"
)

// GateStates are the states of a node that is not a Table; the second is
// "compromised".
var GateStates = []string{"safe", "compromised"}

// ModelNode is a security condition, or any discrete variable.
type ModelNode struct {
	// Name is unique in the model.
	Name string `json:"name"`
	// Description says what the condition is, such as "root on the historian".
	Description string `json:"description,omitempty"`
	Substation  string `json:"substation,omitempty"`
	// Value is the loss if the node is compromised. A critical asset has one.
	Value float64 `json:"value,omitempty"`
	// IsolationCost is what isolating it takes from a budget; 0 means 1.
	IsolationCost float64 `json:"isolation_cost,omitempty"`

	Gate Gate `json:"gate"`
	// Leak is the chance of a compromise that no parent explains. It is an Entry
	// node's whole probability.
	Leak float64 `json:"leak,omitempty"`
	// Exploits lead here from the parents of an AND or OR gate. Several may come
	// from one parent.
	Exploits []Exploit `json:"exploits,omitempty"`

	// States, Parents and Probabilities describe a Table node. Probabilities has
	// a distribution over States for each configuration of Parents, in which the
	// last parent varies fastest.
	States        []string  `json:"states,omitempty"`
	Parents       []string  `json:"parents,omitempty"`
	Probabilities []float64 `json:"probabilities,omitempty"`
}

// Exploit is one way from a parent to a node.
type Exploit struct {
	From string `json:"from"`
	// Name identifies the weakness. One patch removes every exploit of that name.
	Name string `json:"name,omitempty"`
	// Probability is the chance of success: a CVSS score over 10.
	Probability float64 `json:"probability"`
	// Vector and CVE say where the score came from, if it was looked up.
	Vector string `json:"vector,omitempty"`
	CVE    string `json:"cve,omitempty"`
	// Assumed marks a probability that was neither measured nor published.
	Assumed bool `json:"assumed,omitempty"`
	// PatchCost is what patching it takes from a budget; 0 means 1.
	PatchCost float64 `json:"patch_cost,omitempty"`
	Status    Status  `json:"status,omitempty" enum:"patched,isolated,unpatchable"`
}

// Status says what has been done about an exploit, or can be.
type Status string

// The statuses of an exploit. One that is closed stays in the graph: its AND gate
// still needs it, and it still explains what happened before.
const (
	Open    Status = ""
	Patched Status = "patched"
	// Isolated closes it, as its source has been cut off.
	Isolated Status = "isolated"
	// Unpatchable leaves it open, and keeps a patch for it out of all advice.
	Unpatchable Status = "unpatchable"
)

// Closed reports whether the exploit no longer works.
func (e Exploit) Closed() bool { return e.Status == Patched || e.Status == Isolated }

// Chance returns the exploit's probability, or 0 once it is closed.
func (e Exploit) Chance() float64 {
	if e.Closed() {
		return 0
	}
	return e.Probability
}

// Versioned returns a valid model with the lowest Format that holds it.
func (m *Model) Versioned() *Model {
	versioned := *m
	versioned.Format = ModelFormat
	hasStatus := func(node ModelNode) bool {
		return slices.ContainsFunc(node.Exploits, func(e Exploit) bool { return e.Status != Open })
	}
	if slices.ContainsFunc(m.Nodes, hasStatus) || m.HasCycles() {
		versioned.Format = NewestModelFormat
	}
	return &versioned
}

// Clone returns a copy whose nodes and exploits can be changed.
func (m *Model) Clone() *Model {
	clone := *m
	clone.Nodes = slices.Clone(m.Nodes)
	for i := range clone.Nodes {
		clone.Nodes[i].Exploits = slices.Clone(clone.Nodes[i].Exploits)
	}
	return &clone
}

// StateNames returns the node's states.
func (n *ModelNode) StateNames() []string {
	if n.Gate == Table {
		return n.States
	}
	return GateStates
}

// ParentNames returns the node's parents, each once.
func (n *ModelNode) ParentNames() []string {
	if n.Gate == Table {
		return n.Parents
	}
	var parents []string
	seen := make(map[string]bool, len(n.Exploits))
	for _, exploit := range n.Exploits {
		if !seen[exploit.From] {
			seen[exploit.From] = true
			parents = append(parents, exploit.From)
		}
	}
	return parents
}

// Node returns the node with a name, or nil.
func (m *Model) Node(name string) *ModelNode {
	if at := slices.IndexFunc(m.Nodes, func(node ModelNode) bool { return node.Name == name }); at >= 0 {
		return &m.Nodes[at]
	}
	return nil
}

// HasTables reports whether some node is no gate. Exploits and risk have a meaning only if none is.
func (m *Model) HasTables() bool {
	return slices.ContainsFunc(m.Nodes, func(node ModelNode) bool { return node.Gate == Table })
}

// Positions maps each node's name to its place in Nodes.
func (m *Model) Positions() map[string]int {
	positions := make(map[string]int, len(m.Nodes))
	for i := range m.Nodes {
		positions[m.Nodes[i].Name] = i
	}
	return positions
}

// Families returns the places in Nodes of each node's ParentNames, which must exist.
func (m *Model) Families() [][]int {
	families, positions := make([][]int, len(m.Nodes)), m.Positions()
	for i := range m.Nodes {
		for _, parent := range m.Nodes[i].ParentNames() {
			families[i] = append(families[i], positions[parent])
		}
	}
	return families
}

// Graph returns the structure of a model whose parents all exist. Two nodes that
// attack each other look like an undirected edge in it; Families and Flow tell them apart.
func (m *Model) Graph() *Graph { return GraphOf(m.Names(), m.Families()) }

// Names returns the nodes' names.
func (m *Model) Names() []string {
	return lists.Map(m.Nodes, func(node ModelNode) string { return node.Name })
}

// NodeGate says how a node was found to depend on its parents.
type NodeGate struct {
	// Gate is "" for a full table.
	Gate Gate `json:"gate"`
	// Exploits holds the success probability of the exploit from each parent,
	// in the order of Graph.Parents. Data show only the product of an AND gate's,
	// so each parent gets an equal factor. A run stores them with its edges.
	Exploits []float64 `json:"-"`
	// Leak is the chance that the node is on without a cause among its parents.
	// That of an entry is its entry probability.
	Leak float64 `json:"leak"`
	// FalseAlert is the chance of an alert while the node is safe. It is nil unless noisy samples tell it.
	FalseAlert *float64 `json:"false_alert,omitempty"`
	// False is the share of the node's steps or alerts that are false, and Miss the
	// chance that a true one has no alert. Each is nil unless episodes or noisy samples tell it.
	False *float64 `json:"false,omitempty"`
	Miss  *float64 `json:"miss,omitempty"`
}

// Node returns the gate as a node of a model, with its parents in the graph.
func (g NodeGate) Node(graph *Graph, column int) ModelNode {
	node := ModelNode{Name: graph.Names[column], Gate: g.Gate, Leak: g.Leak}
	for k, parent := range graph.Parents(column) {
		node.Exploits = append(node.Exploits, Exploit{From: graph.Names[parent], Probability: g.Exploits[k]})
	}
	return node
}

// Normalise scales weights so that they sum to 1.
func Normalise(weights []float64) {
	sum := 0.0
	for _, x := range weights {
		sum += x
	}
	for i := range weights {
		weights[i] /= sum
	}
}
