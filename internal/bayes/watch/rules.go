// Package watch keeps an attack graph current from alerts. Rules map signals to
// nodes, a Tracker turns them into soft evidence and episodes, and Propose
// learns from the episodes which edges to add or drop.
package watch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/words"
)

const (
	// MaxRules limits the rules in Settings.
	MaxRules = 10_000
	// DefaultReliability is that of a rule whose table gives none.
	DefaultReliability = 0.9
)

// Rule says which signals speak for the compromise of a node. An empty Sensor,
// Signature, Class or Host matches anything.
type Rule struct {
	Node   string `json:"node"`
	Sensor string `json:"sensor,omitempty"`
	// Signature is a signal's id, or else a part of its message in any letter
	// case. A * stands for any text. In double quotes, as Exactly writes it, it
	// is the whole id or message.
	Signature string `json:"signature,omitempty"`
	// Class is a signal's whole class, in any letter case.
	Class string `json:"class,omitempty"`
	// Host is an address, a CIDR range or a name. In double quotes it may be any name.
	Host string `json:"host,omitempty"`
	// Reliability is the belief that one such alert earns: above 0, up to 1.
	Reliability float64 `json:"reliability"`
}

// Exactly returns the Signature of a rule that takes only signals with this whole id or message.
func Exactly(text string) string { return `"` + cut(text) + `"` }

// ExactHost returns the Host of a rule that takes only this host, whatever its name holds.
func ExactHost(name string) string {
	if pattern, err := parseHostPattern(name); err == nil && pattern == parseHost(name) {
		return name
	}
	return `"` + name + `"`
}

// Settings say how signals are read. Start from DefaultSettings.
type Settings struct {
	Rules []Rule `json:"rules"`
	// EpisodeGap ends an episode that has had no new node for so long.
	EpisodeGap time.Duration `json:"episode_gap"`
	// ByHost keeps signals without a source apart by their hosts. Otherwise time alone may link them.
	ByHost bool `json:"by_host,omitempty"`
	// Neighbours are pairs of hosts, in either order, whose signals without a source may share an episode.
	Neighbours [][2]string `json:"neighbours,omitempty"`
}

// DefaultSettings returns settings without rules.
func DefaultSettings() Settings { return Settings{EpisodeGap: 30 * time.Minute} }

// Validate returns an error, fit to show, for the first setting that is out of
// range or does not suit the model.
func (s Settings) Validate(model *bayes.Model) error {
	if s.EpisodeGap <= 0 {
		return errors.New("the gap between episodes must be longer than 0")
	}
	if len(s.Rules) > MaxRules {
		return fmt.Errorf("there are %d rules, and the limit is %d", len(s.Rules), MaxRules)
	}
	for i, err := range Faults(model, s.Rules) {
		if err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return nil
}

// NodesOf returns each rule's node as the model spells it, or else as the rule does.
func NodesOf(model *bayes.Model, rules []Rule) []string {
	nodeOf := nodeFinder(model)
	return lists.Map(rules, func(rule Rule) string {
		if node := nodeOf(rule.Node); node >= 0 {
			return model.Nodes[node].Name
		}
		return rule.Node
	})
}

// Faults returns for each rule why it is out of range or does not suit the model, or nil.
func Faults(model *bayes.Model, rules []Rule) []error {
	nodeOf, faults := nodeFinder(model), make([]error, len(rules))
	for i, rule := range rules {
		if node := nodeOf(rule.Node); node < 0 {
			faults[i] = fmt.Errorf("the graph has no node %q", rule.Node)
		} else if faults[i] = rule.Check(); faults[i] == nil && compromisedState(&model.Nodes[node]) < 0 {
			faults[i] = fmt.Errorf("a watched node needs two states, one of them named as one of %s; %q has %s",
				strings.Join(compromisedNames, ", "), model.Nodes[node].Name, strings.Join(model.Nodes[node].States, ", "))
		}
	}
	return faults
}

// Key identifies a rule, wherever others' edits have moved it in the list.
func (r Rule) Key() string {
	return fmt.Sprintf("%q", []string{r.Node, r.Sensor, r.Signature, r.Class, r.Host})
}

// Check returns the fault of a rule's reliability or host, if it has one.
func (r Rule) Check() error {
	if !(r.Reliability > 0 && r.Reliability <= 1) {
		return fmt.Errorf("the reliability must be above 0 and at most 1, not %v", r.Reliability)
	}
	_, err := parseHostPattern(r.Host)
	return err
}

var compromisedNames = []string{"compromised", "true", "yes", "on", "1", "t"}

// compromisedState returns the state that an alert speaks for, or -1.
func compromisedState(node *bayes.ModelNode) int {
	states := node.StateNames()
	if len(states) != 2 {
		return -1
	}
	return slices.IndexFunc(states, func(state string) bool { return slices.Contains(compromisedNames, fold(state)) })
}

func fold(text string) string { return words.Key(strings.TrimSpace(text)) }

// nodeFinder returns a function that finds a node by its exact name, or else in any letter case, or gives -1.
func nodeFinder(model *bayes.Model) func(name string) int {
	exact, folded := model.Positions(), map[string][]int{}
	for i := range model.Nodes {
		key := fold(model.Nodes[i].Name)
		folded[key] = append(folded[key], i)
	}
	return func(name string) int {
		if node, ok := exact[name]; ok {
			return node
		}
		if nodes := folded[fold(name)]; len(nodes) == 1 {
			return nodes[0]
		}
		return -1
	}
}
