package watch

import (
	"slices"

	"credence/internal/bayes"
)

// Namer applies rules that have no graph yet, to name the nodes of one that is to
// be learned. It is not safe for concurrent use.
type Namer struct {
	// Nodes holds the rules' nodes, each once.
	Nodes   []string
	matcher *matcher
}

// NewNamer returns the namer of some rules, or their first fault.
func NewNamer(rules []Rule) (*Namer, error) {
	namer, model, known := &Namer{}, &bayes.Model{}, map[string]bool{}
	for _, rule := range rules {
		if key := fold(rule.Node); !known[key] {
			known[key], namer.Nodes = true, append(namer.Nodes, rule.Node)
			model.Nodes = append(model.Nodes, bayes.ModelNode{Name: rule.Node, Gate: bayes.Entry})
		}
	}
	settings := DefaultSettings()
	settings.Rules = slices.Clone(rules)
	var err error
	namer.matcher, err = newMatcher(model, settings)
	return namer, err
}

// Match returns the places in Nodes of those that a signal speaks for. The caller
// must not change them.
func (n *Namer) Match(signal Signal) []int { return n.matcher.match(&signal).nodes }
