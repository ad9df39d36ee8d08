package baseline

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"credence/internal/traffic"
)

// Fact is something that traffic shows about who talks to whom, and how. Its kind decides which fields it has.
type Fact struct {
	Kind FactKind   `json:"kind"`
	A    netip.Addr `json:"a,omitzero"`
	B    netip.Addr `json:"b,omitzero"`
	// What is a protocol, a function or a type of point, and Number a port or an index.
	What   string      `json:"what,omitempty"`
	Number uint32      `json:"number,omitempty"`
	Opens  bool        `json:"opens,omitempty"`
	MAC    traffic.MAC `json:"mac,omitzero"`
}

// FactKind is what a fact says. The numbers are stored.
type FactKind int

// The kinds, in the order in which they explain an alarm.
const (
	asks     FactKind = iota // A sends requests.
	commands                 // A sends commands.
	meets                    // A and B, in their order, talk.
	uses                     // A uses a function.
	controls                 // A commands B.
	writes                   // A point of B is written.
	reads                    // Points of B are read, up to an index.
	serves                   // A and B, in their order, use a protocol and port.
	leaves                   // As meets, where one has a public address.
	bears                    // A has a MAC address.
	kindCount
)

// kinds gives each one's strength, why it matters, and how many stretches of normal data may have had one all to themselves.
var kinds = [kindCount]struct {
	strength float64
	why      string
	loners   float64
}{
	asks:     {grave, "it has never sent a request before", 1},
	commands: {grave - 0.1, "it has never sent a command before", blockCount * 2},
	meets:    {plain + 0.5, "the two have never talked before", 1},
	uses:     {plain + 0.4, "it has never used that function", 1},
	controls: {plain, "it has never commanded that device", 0},
	writes:   {plain - 0.1, "that point has never been given such a command", 0},
	reads:    {plain - 0.5, "no read had ended at that point", 0},
	serves:   {plain - 0.4, "the two have never used that port", 0},
	leaves:   {plain + 0.2, "the two have never talked before", 0},
	bears:    {plain + 0.3, "", 1},
}

func compareFacts(a, b Fact) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.A.Compare(b.A), a.B.Compare(b.B), cmp.Compare(a.What, b.What), cmp.Compare(a.Number, b.Number),
		falseFirst(a.Opens, b.Opens), bytes.Compare(a.MAC[:], b.MAC[:]))
}

func falseFirst(a, b bool) int { return cmp.Compare(strconv.FormatBool(a), strconv.FormatBool(b)) }

// isBroadcast reports whether a message is for no one host. Such chatter comes and goes.
func isBroadcast(m *traffic.Message) bool {
	to := m.Dst.Addr()
	return m.DstMAC[0]&1 == 1 || to.IsMulticast() || to.Is4() && to.As4()[3] == 255 || m.Src.Addr().IsUnspecified()
}

// eachFact visits those of a message, with the point that each is about, if any.
func eachFact(m *traffic.Message, visit func(Fact, *traffic.Point)) {
	from, to := m.Src.Addr(), m.Dst.Addr()
	if m.Role == traffic.Claim {
		if !from.IsUnspecified() {
			visit(Fact{Kind: bears, A: from, MAC: m.Claimed}, nil)
		}
		return
	}
	if isBroadcast(m) {
		return
	}
	if m.SrcMAC != (traffic.MAC{}) {
		visit(Fact{Kind: bears, A: from, MAC: m.SrcMAC}, nil)
		visit(Fact{Kind: bears, A: to, MAC: m.DstMAC}, nil)
	}
	pair := Fact{Kind: meets, A: from, B: to}
	if to.Less(from) {
		pair.A, pair.B = to, from
	}
	if m.Role == traffic.Packet && (isPublic(from) != isPublic(to)) {
		pair.Kind = leaves
	}
	visit(pair, nil)
	switch m.Role {
	case traffic.Packet:
		// A bare segment may belong to a protocol that is decoded.
		if m.Length > 0 && pair.Kind == meets {
			visit(Fact{Kind: serves, A: pair.A, B: pair.B, What: m.Protocol, Number: uint32(servicePort(m))}, nil)
		}
	case traffic.Request:
		eachRequestFact(m, visit)
	}
}

func isPublic(host netip.Addr) bool { return host.IsGlobalUnicast() && !host.IsPrivate() }

// servicePort takes the lower port for the server's.
func servicePort(m *traffic.Message) uint16 { return min(m.Src.Port(), m.Dst.Port()) }

func eachRequestFact(m *traffic.Message, visit func(Fact, *traffic.Point)) {
	client, server := m.Src.Addr(), m.Dst.Addr()
	visit(Fact{Kind: asks, A: client}, nil)
	visit(Fact{Kind: uses, A: client, What: m.Function.Name}, nil)
	if !m.Function.Commands {
		if m.Range.Count > 0 {
			visit(Fact{Kind: reads, B: server, What: m.Function.Name, Number: m.Range.First + m.Range.Count - 1}, nil)
		}
		return
	}
	visit(Fact{Kind: commands, A: client}, nil)
	visit(Fact{Kind: controls, A: client, B: server}, nil)
	for i := range m.Points {
		p := &m.Points[i]
		visit(Fact{Kind: writes, B: server, What: p.Type, Number: p.Index, Opens: p.Opens}, p)
	}
}

// Describe says what a message did, of one of its points or, if that is nil, of the first.
func Describe(m *traffic.Message, p *traffic.Point) string {
	from, to := m.Src.Addr(), m.Dst.Addr()
	if p == nil && len(m.Points) > 0 {
		p = &m.Points[0]
	}
	switch {
	case m.Role == traffic.Packet && servicePort(m) > 0:
		return fmt.Sprintf("%s talked to %s on %s port %d", from, to, m.Protocol, servicePort(m))
	case m.Role == traffic.Packet:
		return fmt.Sprintf("%s sent %s to %s", from, m.Protocol, to)
	case m.Function.Commands && p != nil:
		return fmt.Sprintf("%s %s %s of %s", from, verb(m, p), pointName(p), to)
	case m.Range.Count > 0 && len(m.Objects) > 0 && m.Role == traffic.Request:
		return fmt.Sprintf("%s read %s %d to %d of %s", from, m.Objects[0], m.Range.First, m.Range.First+m.Range.Count-1, to)
	}
	return fmt.Sprintf("%s sent %s %s to %s", from, m.Protocol, m.Function.Name, to)
}

// commandStates are those of IEC 104, by their number.
var commandStates = map[string]map[float64]string{
	"single command": {0: "OFF", 1: "ON"}, "double command": {1: "OFF", 2: "ON"}, "step command": {1: "LOWER", 2: "HIGHER"},
}

// verb says what a command does to a point.
func verb(m *traffic.Message, p *traffic.Point) string {
	// These are parts of DNP3's control code.
	const closeBit, operation, latchOn = 0x40, 0x0f, 3
	switch code, state := int(p.Value), commandStates[p.Type][p.Value]; {
	case p.Kind == traffic.SetPoint:
		return "wrote " + number(p.Value) + " to"
	case state != "":
		return "sent " + state + " to"
	case p.Kind != traffic.RelayCommand || m.Protocol != "DNP3":
		return "wrote"
	case p.Opens:
		return "tripped"
	case code&closeBit != 0 || code&operation == latchOn:
		return "closed"
	}
	return "operated"
}

// orderOf identifies a command, whatever number it writes.
func orderOf(m *traffic.Message, p *traffic.Point) string {
	if p == nil && len(m.Points) == 0 {
		return m.Function.Name
	} else if p == nil {
		p = &m.Points[0]
	}
	return fmt.Sprint(pointName(p), p.Opens)
}

var pointWords = map[traffic.PointKind]string{
	traffic.BinaryInput: "binary input", traffic.DoubleBitInput: "double-bit input", traffic.BinaryOutput: "binary output",
	traffic.AnalogInput: "analog input", traffic.AnalogOutput: "analog output", traffic.RelayCommand: "relay", traffic.SetPoint: "set-point",
}

// pointName words DNP3's types, which are numbers such as g12v1, by their kind.
func pointName(p *traffic.Point) string {
	name := p.Type
	if words, known := pointWords[p.Kind]; known && (name == "" || strings.ContainsAny(name, "0123456789")) {
		name = words
	}
	return fmt.Sprint(name, " ", p.Index)
}
