package watch

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"credence/internal/bayes"
	"credence/internal/ingest/alertlog"
)

// Signal is an alert, or a detector's decision that there is an attack.
type Signal struct {
	Time      time.Time `json:"time"`
	Sensor    string    `json:"sensor"`
	Signature string    `json:"signature,omitempty"`
	Message   string    `json:"message,omitempty"`
	// Host is the target.
	Host string `json:"host,omitempty"`
	// Source is the sender. It stands in for Host if no rule that names a host
	// matches that, as when a compromised machine calls out.
	Source string `json:"source,omitempty"`
	// Score is from 0 to 1: 1 for a plain alert, or a detector's score for its
	// decision. A signal that scores 0 matches no rule.
	Score float64 `json:"score"`
}

// FromAlert returns the signal of a sensor's alert.
func FromAlert(sensor string, alert alertlog.Alert) Signal {
	return Signal{
		Time: alert.Time, Sensor: sensor, Signature: alert.Signature, Message: alert.Message,
		Host: addressText(alert.Destination.Addr()), Source: addressText(alert.Source.Addr()), Score: 1,
	}
}

func addressText(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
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
	sensor, signature string
	// parts is the signature, split at its wildcards.
	parts []string
	host  host
}

// target is a node that a signal speaks for.
type target struct {
	node        int
	reliability float64
}

// matchesSignature takes a folded id and message.
func (p *pattern) matchesSignature(id, message string) bool {
	// People know the rule 1:2010935 as 2010935.
	_, number, _ := strings.Cut(id, ":")
	if p.signature == id || p.signature == number || containsInOrder(message, p.parts) {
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
type subject struct{ sensor, signature, message, host, source string }

// match holds each node that a subject speaks for, once.
type match struct {
	// sensor is folded, so that two spellings are one witness.
	sensor  string
	nodes   []int
	targets []target
}

// matcher applies rules. Sensors repeat themselves, so it remembers its answers.
type matcher struct {
	patterns   []pattern
	remembered map[subject]*match
}

func newMatcher(model *bayes.Model, settings Settings) (*matcher, error) {
	if err := settings.Validate(model); err != nil {
		return nil, err
	}
	m, nodes := &matcher{remembered: map[subject]*match{}}, newNodeFinder(model)
	for _, rule := range settings.Rules {
		// Validate has seen to both errors.
		node, _ := nodes.find(rule.Node)
		where, _ := parseHostPattern(rule.Host)
		signature := fold(rule.Signature)
		m.patterns = append(m.patterns, pattern{target{node, rule.Reliability}, fold(rule.Sensor), signature, strings.Split(signature, "*"), where})
	}
	return m, nil
}

func (m *matcher) match(s *Signal) *match {
	key := subject{s.Sensor, s.Signature, s.Message, s.Host, s.Source}
	found, ok := m.remembered[key]
	if ok {
		return found
	}
	found = m.scan(key)
	if len(s.Sensor)+len(s.Signature)+len(s.Message)+len(s.Host)+len(s.Source)+8*len(found.nodes) <= maxRememberedBytes {
		if len(m.remembered) == maxRemembered {
			clear(m.remembered)
		}
		m.remembered[key] = found
	}
	return found
}

func (m *matcher) scan(s subject) *match {
	sensor, id, message := fold(s.sensor), fold(s.signature), fold(s.message)
	destination, source := parseHost(s.host), parseHost(s.source)
	var anywhere, atHost, atSource []target
	for i := range m.patterns {
		p := &m.patterns[i]
		switch {
		case p.sensor != "" && p.sensor != "*" && p.sensor != sensor, !p.matchesSignature(id, message):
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
	found := &match{sensor: sensor, targets: slices.CompactFunc(targets, func(a, b target) bool { return a.node == b.node })}
	for _, t := range found.targets {
		found.nodes = append(found.nodes, t.node)
	}
	found.nodes = slices.Clip(found.nodes)
	return found
}
