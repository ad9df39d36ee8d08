package watch

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"credence/internal/lists"
	"credence/internal/words"
)

// Signal is an alert, or a detector's decision that there is an attack.
type Signal struct {
	Time      time.Time `json:"time"`
	Sensor    string    `json:"sensor"`
	Signature string    `json:"signature,omitempty"`
	Message   string    `json:"message,omitempty"`
	Class     string    `json:"class,omitempty"`
	// Host is the target.
	Host string `json:"host,omitempty"`
	// Source is the attacker. It stands in for Host if no rule that names a host
	// matches that, as when a compromised machine calls out.
	Source string `json:"source,omitempty"`
	// Score is from 0 to 1: 1 for a plain alert, or a detector's score for its
	// decision. A signal that scores 0 matches no rule.
	Score float64 `json:"score"`
}

// maxTextBytes bounds each text of a signal that is kept, and so the memory of them all.
const maxTextBytes = 500

func cut(text string) string { return words.Cut(text, maxTextBytes) }

// Shorten cuts the signal's texts, and copies them out of whatever held them.
func (s *Signal) Shorten() {
	for _, text := range []*string{&s.Signature, &s.Message, &s.Class, &s.Host, &s.Source} {
		*text = strings.Clone(cut(*text))
	}
}

// host is a name or an address. As a pattern, its zero value matches anything.
type host struct {
	name   string
	prefix netip.Prefix
}

func parseHost(text string) host {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	if err != nil {
		return host{name: fold(text)}
	}
	address = address.Unmap()
	return host{prefix: netip.PrefixFrom(address, address.BitLen())}
}

func parseHostPattern(text string) (host, error) {
	if name, quoted := unquote(text); quoted {
		return parseHost(name), nil
	}
	if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
		return host{prefix: prefix}, nil
	}
	h := parseHost(text)
	if h.name == "*" {
		return host{}, nil
	}
	// A mistyped address would otherwise pass for a name, and never match.
	numeric := strings.Contains(h.name, ".") && strings.Trim(h.name, "0123456789.-") == ""
	if numeric || strings.ContainsAny(h.name, "/:*,;") {
		return host{}, fmt.Errorf("the host %q is not one address, range such as 10.0.1.0/24, or name", text)
	}
	return h, nil
}

func (h host) covers(other host) bool {
	if h.prefix.IsValid() {
		return h.prefix.Contains(other.prefix.Addr())
	}
	return h.name == other.name
}

// pattern is a Rule, ready to match.
type pattern struct {
	target
	sensor, signature, class string
	// parts is the signature, split at its wildcards. It is nil for one in quotes.
	parts []string
	// id is the signature, shortened if it is a printedID.
	id   string
	host host
}

// printedID matches an id as logs print it, with the revision that an alert's id lacks: [1:1000002:1].
var printedID = regexp.MustCompile(`^\[?(\d+:\d+)(:\d+)?\]?$`)

func newPattern(rule Rule, node int) pattern {
	p := pattern{target: target{node, rule.Reliability}, sensor: foldName(rule.Sensor), class: foldName(cut(rule.Class))}
	// Check has seen to the error.
	p.host, _ = parseHostPattern(rule.Host)
	if text, quoted := unquote(rule.Signature); quoted {
		p.signature = fold(cut(text))
	} else {
		p.signature = fold(text)
		p.parts = strings.Split(p.signature, "*")
	}
	p.id = printedID.ReplaceAllString(p.signature, "$1")
	return p
}

func unquote(text string) (inner string, quoted bool) {
	if text = strings.TrimSpace(text); len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1], true
	}
	return text, false
}

// foldName returns "" for the name that stands for any.
func foldName(name string) string {
	if name = fold(name); name == "*" {
		return ""
	}
	return name
}

// target is a node that a signal speaks for.
type target struct {
	node        int
	reliability float64
}

// matchesSignature takes a folded id and message.
func (p *pattern) matchesSignature(id, message string) bool {
	if p.parts == nil {
		return p.signature == id || p.id == id || p.signature == message
	}
	// People know the rule 1:2010935 as 2010935.
	_, number, _ := strings.Cut(id, ":")
	if p.signature == id || p.id == id || p.signature == number || containsInOrder(message, p.parts) {
		return true
	}
	last := len(p.parts) - 1
	return last > 0 && strings.HasPrefix(id, p.parts[0]) && strings.HasSuffix(id, p.parts[last]) && containsInOrder(id, p.parts)
}

func containsInOrder(text string, parts []string) bool {
	for _, part := range parts {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return true
}

// Limits on the matches that are remembered.
const (
	maxRemembered      = 8192
	maxRememberedBytes = 1024
)

// subject is all of a signal that rules look at.
type subject struct{ sensor, signature, message, class, host, source string }

// match holds each node that a subject speaks for, once.
type match struct {
	// sensor is folded, so that two spellings are one witness.
	sensor              string
	source, destination host
	nodes               []int
	targets             []target
}

// matcher applies rules. Sensors repeat themselves, so it remembers its answers.
type matcher struct {
	patterns   []pattern
	index      index
	remembered map[subject]*match
}

// newMatcher takes sound rules, and the place of each one's node by its name.
func newMatcher(rules []Rule, nodeOf func(name string) int) *matcher {
	m := &matcher{index: index{map[string][]int{}, map[int]bool{}, map[int]bool{}}, remembered: map[subject]*match{}}
	for i, rule := range rules {
		m.patterns = append(m.patterns, newPattern(rule, nodeOf(rule.Node)))
		m.index.add(m.patterns[i], i)
	}
	return m
}

func (m *matcher) match(s *Signal) *match {
	key := subject{s.Sensor, s.Signature, s.Message, s.Class, s.Host, s.Source}
	found, ok := m.remembered[key]
	if ok {
		return found
	}
	found = m.scan(key)
	if len(s.Sensor)+len(s.Signature)+len(s.Message)+len(s.Class)+len(s.Host)+len(s.Source)+8*len(found.nodes) <= maxRememberedBytes {
		if len(m.remembered) == maxRemembered {
			clear(m.remembered)
		}
		m.remembered[key] = found
	}
	return found
}

func (m *matcher) scan(s subject) *match {
	sensor, id, message, class := fold(s.sensor), fold(cut(s.signature)), fold(cut(s.message)), fold(cut(s.class))
	destination, source := parseHost(s.host), parseHost(s.source)
	var anywhere, atHost, atSource []target
	for _, place := range m.index.candidates(sensor, class, id, message, destination, source) {
		switch p := &m.patterns[place]; {
		case p.sensor != "" && p.sensor != sensor, p.class != "" && p.class != class, !p.matchesSignature(id, message):
		case p.host == host{}:
			anywhere = append(anywhere, p.target)
		case p.host.covers(destination):
			atHost = append(atHost, p.target)
		case p.host.covers(source):
			atSource = append(atSource, p.target)
		}
	}
	if atHost == nil {
		atHost = atSource
	}
	targets := slices.Concat(anywhere, atHost)
	slices.SortFunc(targets, func(a, b target) int {
		return cmp.Or(cmp.Compare(a.node, b.node), cmp.Compare(b.reliability, a.reliability))
	})
	found := &match{sensor: sensor, source: source, destination: destination}
	found.targets = slices.CompactFunc(targets, func(a, b target) bool { return a.node == b.node })
	found.nodes = lists.Map(found.targets, func(t target) int { return t.node })
	return found
}

// Namer applies rules that have no graph yet, to name the nodes of one that is to
// be learned. It is not safe for concurrent use.
type Namer struct {
	// Nodes holds the rules' nodes, each once.
	Nodes   []string
	matcher *matcher
}

// NewNamer returns the namer of rules that pass their Check.
func NewNamer(rules []Rule) *Namer {
	namer, places := &Namer{}, map[string]int{}
	namer.matcher = newMatcher(rules, func(name string) int {
		if _, known := places[fold(name)]; !known {
			places[fold(name)], namer.Nodes = len(namer.Nodes), append(namer.Nodes, name)
		}
		return places[fold(name)]
	})
	return namer
}

// Match returns the places in Nodes of those that a signal speaks for. The caller
// must not change them.
func (n *Namer) Match(signal Signal) []int { return n.matcher.match(&signal).nodes }
