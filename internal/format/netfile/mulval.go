package netfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/halt"
)

var (
	// factTerm matches a quoted atom or a bare one.
	factTerm = regexp.MustCompile(`'[^']*'|[^\s(),']+`)
	ruleText = regexp.MustCompile(`^RULE \d+ \((.*?)\.?\)$`)
	cveID    = regexp.MustCompile(`^(?i)CVE-\d{4}-\d{4,}$`)
)

// terms returns a fact's predicate and arguments.
func (v vertex) terms() []string {
	terms := factTerm.FindAllString(v.Fact, -1)
	for i := range terms {
		terms[i] = strings.Trim(terms[i], "'")
	}
	return terms
}

// label is the vertex in words, without Prolog's punctuation and wildcards.
func (v vertex) label() string {
	label := ruleText.ReplaceAllString(v.Fact, "$1")
	if v.Type != rule {
		label = strings.Join(slices.DeleteFunc(v.terms(), func(term string) bool { return term == "_" }), " ")
	}
	return cmp.Or(strings.TrimSpace(fmt.Sprintf("%.100s", label)), fmt.Sprint("vertex ", v.ID))
}

func (v vertex) isAttacker() bool {
	return v.Type == givenFact && strings.HasPrefix(v.Fact, "attackerLocated(")
}

// vulnerability returns the exploit of a fact vulExists(host, id, ...), named
// by both, as a patch is applied to a host.
func (v vertex) vulnerability() (exploit bayes.Exploit, ok bool) {
	if v.Type != givenFact || !strings.HasPrefix(v.Fact, "vulExists(") {
		return exploit, false
	}
	terms := v.terms()
	if len(terms) < 3 {
		return exploit, false
	}
	exploit = bayes.Exploit{Name: terms[2] + " on " + terms[1], Probability: assumedExploit, Assumed: true}
	if cveID.MatchString(terms[2]) {
		exploit.CVE = strings.ToUpper(terms[2])
	}
	return exploit, true
}

// translation turns a proof into a model.
type translation struct {
	*proof
	model *bayes.Model
	names uniqueNames
	// nodes holds the place in the model of each vertex that has become a node.
	nodes map[int]int
}

func mulvalModel(d document, vertices []vertex, arcs []arc) (*bayes.Model, error) {
	p, err := newProof(halt.On(d.ctx), vertices, arcs)
	if err != nil {
		return nil, d.errorf(0, "%w", err)
	}
	t := translation{proof: p, names: uniqueNames{}, nodes: map[int]int{}, model: &bayes.Model{Format: bayes.ModelFormat, Notes: []string{
		fmt.Sprintf("MulVAL gives no probabilities. Assumed are %v for an entry point, %v for exploiting a vulnerability and %v for any other rule.",
			assumedEntry, assumedExploit, assumedStep),
		"Facts about the configuration are taken as true.",
	}}}
	goals := p.goals()
	for _, i := range p.earliest() {
		if v := p.vertices[i]; v.Type == derivedFact || v.isAttacker() {
			t.node(i)
		}
		if goals[i] {
			t.node(i).Value = 1
		}
	}
	if len(t.model.Nodes) > bayes.MaxModelNodes {
		return nil, d.errorf(0, "%w", errTooManyNodes)
	}
	for i, v := range p.vertices {
		if v.Type != derivedFact {
			continue
		}
		for _, r := range p.needs[i] {
			exploit := t.exploit(r)
			node := t.node(i)
			node.Exploits = append(node.Exploits, exploit)
		}
	}
	t.model.Notes = append(t.model.Notes, noteOnGoals(t.model))
	return t.model, nil
}

// link joins a rule's AND node to a fact. It is logic, and no weakness.
func link(from string) bayes.Exploit {
	return bayes.Exploit{From: from, Probability: 1, Status: bayes.Unpatchable}
}

// node returns the node of a vertex, and adds it at first. The pointer lasts
// until the next is added.
func (t *translation) node(i int) *bayes.ModelNode {
	t.stop.Check()
	if _, exists := t.nodes[i]; !exists {
		v := t.vertices[i]
		node := bayes.ModelNode{Name: t.names.claim(v.label(), " "), Description: v.Fact, Gate: bayes.Gate(v.Type)}
		if v.Type == givenFact {
			node.Gate, node.Leak = bayes.Entry, assumedEntry
		}
		t.nodes[i], t.model.Nodes = len(t.model.Nodes), append(t.model.Nodes, node)
	}
	return &t.model.Nodes[t.nodes[i]]
}

// exploit returns the way in which a rule reaches its conclusion: straight from
// its one condition, or else from an AND node that gathers what it needs.
func (t *translation) exploit(r int) bayes.Exploit {
	if _, exists := t.nodes[r]; exists {
		return link(t.node(r).Name)
	}
	conditions, steps := t.premises(r)
	if len(conditions) == 1 && len(steps) == 1 && len(t.feeds[r]) == 1 {
		steps[0].From = conditions[0]
		return steps[0]
	}
	gate := t.node(r)
	for k := range max(len(conditions), len(steps)) {
		exploit := link("")
		if k < len(steps) {
			exploit = steps[k]
		}
		exploit.From = conditions[min(k, len(conditions)-1)]
		gate.Exploits = append(gate.Exploits, exploit)
	}
	return link(gate.Name)
}

// premises returns the nodes that a rule needs, and the steps that must succeed:
// at least one of each.
func (t *translation) premises(r int) (conditions []string, steps []bayes.Exploit) {
	setting := ""
	for _, i := range t.needs[r] {
		v := t.vertices[i]
		if exploit, ok := v.vulnerability(); ok {
			steps = append(steps, exploit)
		} else if v.Type == derivedFact || v.isAttacker() {
			conditions = append(conditions, t.node(i).Name)
		} else if setting == "" {
			setting = v.label()
		}
	}
	if len(conditions) == 0 {
		conditions = []string{t.node(t.needs[r][0]).Name}
	}
	if len(steps) == 0 {
		// Named by the setting that allows it, which is what a defender would change.
		steps = []bayes.Exploit{{Name: t.vertices[r].label() + ": " + cmp.Or(setting, conditions[0]), Probability: assumedStep, Assumed: true}}
	}
	return conditions, steps
}
