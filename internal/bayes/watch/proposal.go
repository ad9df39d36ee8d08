package watch

import (
	"fmt"
	"slices"

	"credence/internal/bayes"
)

// Proposal is a change to one edge.
type Proposal struct {
	// Add is set to add the edge, and unset to drop it.
	Add  bool   `json:"add"`
	From string `json:"from"`
	To   string `json:"to"`
	// Confidence is the learner's probability that the change is right.
	Confidence float64 `json:"confidence"`
	// Probability is the step's chance of success: as learned for an edge to add,
	// and as the model has it for one to drop.
	Probability float64 `json:"probability"`
	// Support counts the episodes that speak for the change, Of those that could.
	Support int    `json:"support"`
	Of      int    `json:"of"`
	Reason  string `json:"reason"`
}

// Key identifies a proposal, whatever its support has come to.
func (p Proposal) Key() string { return fmt.Sprintf("%t-%x-%x", p.Add, p.From, p.To) }

// Apply changes a valid model, and returns a sentence that says how. After an
// error the model is as it was.
func (p Proposal) Apply(model *bayes.Model) (note string, err error) {
	for _, name := range []string{p.From, p.To} {
		if model.Node(name) == nil {
			return "", fmt.Errorf("the graph has no node %q", name)
		}
	}
	changed := *model
	changed.Nodes = slices.Clone(model.Nodes)
	node, edge, verb := changed.Node(p.To), p.From+" → "+p.To, "Added"
	switch present := slices.Contains(node.ParentNames(), p.From); {
	case node.Gate == bayes.Table:
		return "", fmt.Errorf("%q has a full table, which a change of its parents would not fit", p.To)
	case p.Add && present:
		return "", fmt.Errorf("the graph already has the edge %s", edge)
	case p.Add:
		node.Gate = gateAfterAdding(node)
		node.Exploits = append(slices.Clip(node.Exploits), bayes.Exploit{From: p.From, Name: "unidentified step " + edge, Probability: p.Probability})
	case present:
		verb = "Dropped"
		node.Exploits = slices.DeleteFunc(slices.Clone(node.Exploits), func(e bayes.Exploit) bool { return e.From == p.From })
	default:
		return "", fmt.Errorf("the graph has no edge %s", edge)
	}
	if err := changed.Validate(); err != nil {
		return "", fmt.Errorf("the edge %s cannot be changed: %w", edge, err)
	}
	*model = changed
	return fmt.Sprintf("%s %s, as %d of %d episodes suggest.", verb, edge, p.Support, p.Of), nil
}

// gateAfterAdding returns a node's gate once it has one more parent: a further
// condition of a true AND gate, and otherwise another way in.
func gateAfterAdding(node *bayes.ModelNode) bayes.Gate {
	if node.Gate == bayes.AND && len(node.Exploits) > 1 {
		return bayes.AND
	}
	return bayes.OR
}
