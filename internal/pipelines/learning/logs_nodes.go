package learning

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/format/signals"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/words"
)

// What a node may be.
const bySignature, byClass, byHost, bySignatureAndHost, byClassAndHost = "signature", "class", "host", "signature+host", "class+host"

var nodeChoices = menu.Options{
	{Value: bySignature, Label: "A signature"},
	{Value: byClass, Label: "A class of signatures"},
	{Value: byHost, Label: "A host"},
	{Value: bySignatureAndHost, Label: "A signature on a host"},
	{Value: byClassAndHost, Label: "A class on a host"},
}

// subject is what the alerts of one node share.
type subject struct{ signature, class, host string }

// name is cut to the length that a graph allows, and spares the host.
func (s subject) name() string {
	what, where := s.signature+s.class, words.Cut(s.host, bayes.MaxNameLength/2)
	if what != "" && where != "" {
		where = " on " + where
	}
	return words.Cut(what, bayes.MaxNameLength-len(where)) + where
}

// rule takes the alerts of the subject.
func (s subject) rule() watch.Rule {
	rule := watch.Rule{Class: strings.ToLower(s.class), Host: watch.ExactHost(strings.ToLower(s.host))}
	if s.signature != "" {
		rule.Signature = watch.Exactly(s.signature)
	}
	return rule
}

// nodeNamer tells the nodes of each alert, and remembers the rules that would tell them again.
type nodeNamer struct {
	by string
	// table is nil unless the user gave names, and rules are its rows.
	table *watch.Namer
	rules []watch.Rule
	known map[subject][]string
	// matched marks the table's nodes that have an alert.
	matched []bool
	// unnamed counts the alerts that the table does not name, and lacking those without a class or host.
	unnamed, lacking int
	latest           string
	scratch          []string
}

func newNodeNamer(by string) *nodeNamer { return &nodeNamer{by: by, known: map[subject][]string{}} }

func (n *nodeNamer) readNames(name string, file io.Reader) (err error) {
	if n.rules, err = signals.ReadRules(name, file); err != nil {
		return err
	}
	n.table = watch.NewNamer(n.rules)
	n.matched = make([]bool, len(n.table.Nodes))
	return nil
}

func (n *nodeNamer) acrossHosts() bool {
	return strings.Contains(n.by, byHost) || slices.ContainsFunc(n.rules, func(rule watch.Rule) bool { return rule.Host != "" })
}

// nodes returns an alert's nodes, until the next call.
func (n *nodeNamer) nodes(alert alertlog.Alert) []string {
	if n.table != nil {
		n.scratch = n.scratch[:0]
		for _, node := range n.table.Match(signals.FromAlert(alert.Sensor, alert)) {
			n.scratch, n.matched[node] = append(n.scratch, n.table.Nodes[node]), true
		}
		if len(n.scratch) > 0 {
			return n.scratch
		}
		n.unnamed++
	}
	of := n.subjectOf(alert)
	name, known := n.known[of]
	if !known {
		of = subject{strings.Clone(of.signature), strings.Clone(of.class), strings.Clone(of.host)}
		name = []string{of.name()}
		n.known[of], n.latest = name, name[0]
	}
	return name
}

// subjectOf falls back on the signature where an alert lacks a class or a host.
func (n *nodeNamer) subjectOf(alert alertlog.Alert) (of subject) {
	needsClass, needsHost := strings.HasPrefix(n.by, byClass), strings.HasSuffix(n.by, byHost)
	if needsClass {
		of.class = alert.Class
	}
	if needsHost {
		of.host = alert.Target()
	}
	if needsClass && of.class == "" || needsHost && of.host == "" {
		n.lacking++
	}
	if of.class == "" && (n.by != byHost || of.host == "") {
		of.signature = alert.Name()
	}
	return of
}

func (n *nodeNamer) notes() (notes []string) {
	var unmatched []string
	for node, matched := range n.matched {
		if !matched {
			unmatched = append(unmatched, n.table.Nodes[node])
		}
	}
	if unmatched != nil {
		notes = append(notes, "No alert matches these nodes of the table of names, so check their spelling: "+words.ListSome(unmatched, 10)+".")
	}
	if n.unnamed > 0 {
		notes = append(notes, fmt.Sprintf("No row of the table of names matches %s, which keep their own names.", report.Count(n.unnamed, "alert")))
	}
	if n.lacking > 0 {
		notes = append(notes, fmt.Sprintf("The %s is not stated in %s, where the signature names the node.",
			strings.ReplaceAll(strings.TrimPrefix(n.by, "signature+"), "+", " or "), report.Count(n.lacking, "alert")))
	}
	return notes
}

// watchRules returns the rules of each node, by its name in lower case. Their
// reliabilities are the table's, or else 0.
func (n *nodeNamer) watchRules() map[string][]watch.Rule {
	rules := map[string][]watch.Rule{}
	for _, of := range slices.SortedFunc(maps.Keys(n.known), func(a, b subject) int {
		return cmp.Or(cmp.Compare(a.signature, b.signature), cmp.Compare(a.class, b.class), cmp.Compare(a.host, b.host))
	}) {
		// Spellings that differ in letter case are one node, and need one rule.
		key, rule := strings.ToLower(n.known[of][0]), of.rule()
		if !slices.ContainsFunc(rules[key], func(r watch.Rule) bool {
			return strings.EqualFold(r.Signature, rule.Signature) && r.Class == rule.Class && r.Host == rule.Host
		}) {
			rules[key] = append(rules[key], rule)
		}
	}
	for _, rule := range n.rules {
		rules[strings.ToLower(rule.Node)] = append(rules[strings.ToLower(rule.Node)], rule)
	}
	return rules
}
