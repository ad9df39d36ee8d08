// Package traffic describes what a sensor sees on the wire, whatever protocol,
// file or simulation it comes from.
package traffic

import "net/netip"

// MAC is an Ethernet address. It is zero where a capture has no Ethernet layer.
type MAC [6]byte

// Role is a message's part in a conversation. The client is the side that
// asks, such as a master, and the server is the device.
type Role uint8

const (
	// Request is sent by the client, which awaits a response.
	Request Role = iota
	// Receipt is the client's word that a message has arrived.
	Receipt
	// Response answers the request of the same Sequence.
	Response
	// Report is any other message of the server, such as an unsolicited one.
	Report
	// Claim says, as ARP does, that the host Src has the address Claimed.
	Claim
	// Packet is an IP packet in no protocol that is decoded. Its Protocol is TCP, UDP, ICMP or IP, and its Length that of the payload.
	Packet
)

// FromServer reports whether the device sends such a message.
func (r Role) FromServer() bool { return r == Response || r == Report }

// Message is one message seen by a sensor, after reassembly.
type Message struct {
	// Time is Unix time in nanoseconds.
	Time int64
	// Protocol is a name to show, such as DNP3.
	Protocol string
	// Src and Dst are the ends of the connection, inside any tunnel. A claim has no ports.
	Src, Dst netip.AddrPort
	// SrcMAC and DstMAC come from the Ethernet header, which Claimed need not match.
	SrcMAC, DstMAC, Claimed MAC
	// SrcUnit and DstUnit are the protocol's own addresses. One host may serve several.
	SrcUnit, DstUnit uint16
	Role             Role
	Function         Function
	Sequence         uint16
	// Retransmission reports whether the TCP segment had been seen before.
	Retransmission bool
	// Opens marks the Packet that asks for a TCP connection: a SYN without ACK.
	Opens bool
	// Length is the size of the application's message in bytes.
	Length uint32
	// Objects names the types that the message lists, also without values, as in a read.
	// Objects and Points may be shared between messages, or reused for the next
	// one: consumers neither change nor keep the slices.
	Objects []string
	Points  []Point
	// Range is the points of the first object that are named without values, as in a Modbus read.
	Range Range
}

// Range is Count points in a row.
type Range struct{ First, Count uint32 }

// Function is what a message asks for, in its protocol's terms.
type Function struct {
	Name string
	Code uint8
	// Commands reports whether it is a request to select, operate or write an output, or to change how the device runs.
	Commands bool
}

// Point is one value of a message.
type Point struct {
	// Type is one of the message's Objects.
	Type string
	// Value is a state, a number, or the protocol's code for a relay command.
	Value float64
	Index uint32
	Kind  PointKind
	// Opens marks a relay command that trips or switches off.
	Opens bool
	// Single marks a value that was sent as a 32-bit float.
	Single bool
}

// PointKind is a family of types. With the index it identifies a device's
// point, whether that is polled or reported as an event.
type PointKind uint8

// The kinds of point.
const (
	OtherPoint PointKind = iota
	BinaryInput
	DoubleBitInput
	BinaryOutput
	AnalogInput
	AnalogOutput
	RelayCommand
	SetPoint
)
