// Package traffic describes what a sensor sees on the wire, whatever file or
// simulation it comes from: ARP messages and DNP3 application messages.
package traffic

import (
	"cmp"
	"net/netip"
)

// MAC is an Ethernet address. It is zero where a capture has no Ethernet layer.
type MAC [6]byte

// Protocol says which message an event holds.
type Protocol uint8

// The protocols of an event.
const (
	ProtocolDNP3 Protocol = iota
	ProtocolARP
)

// Event is one message seen by a sensor.
type Event struct {
	// Time is Unix time in nanoseconds.
	Time int64
	// Src and Dst are the ends of the connection. For ARP they are the
	// sender's and the target's protocol addresses, with port 0.
	Src, Dst netip.AddrPort
	// SrcMAC and DstMAC come from the Ethernet header.
	SrcMAC, DstMAC MAC
	Protocol       Protocol
	ARP            ARP
	DNP3           DNP3
}

// ARP is a request or a reply (RFC 826).
type ARP struct {
	Reply bool
	// SenderMAC is the address claimed for the event's Src. It need not be the
	// one in the Ethernet header.
	SenderMAC MAC
}

// DNP3 is one application fragment (IEEE 1815), after reassembly.
type DNP3 struct {
	// Source and Destination are link-layer addresses.
	Source, Destination uint16
	Function            Function
	// Sequence is the application sequence number, which a response repeats.
	Sequence uint8
	// Retransmission reports whether the TCP segment had been seen before.
	Retransmission bool
	// Length is the size of the application fragment in bytes.
	Length uint32
	// Points and Objects may be shared between events, or reused by the producer
	// for its next event: consumers neither change nor keep the slices.
	Points []Point
	// Objects lists a captured message's object headers, also those that have
	// no values, as in a read.
	Objects []Object
}

// Object is a type of DNP3 object.
type Object struct{ Group, Variation uint8 }

// Function is a DNP3 application function code.
type Function uint8

// The function codes that have a meaning to this product.
const (
	Confirm                 Function = 0
	Read                    Function = 1
	Select                  Function = 3
	Operate                 Function = 4
	DirectOperate           Function = 5
	DirectOperateNoResponse Function = 6
	Response                Function = 129
	UnsolicitedResponse     Function = 130
)

var functionNames = [256]string{
	"CONFIRM", "READ", "WRITE", "SELECT", "OPERATE", "DIRECT_OPERATE", "DIRECT_OPERATE_NR", "IMMED_FREEZE",
	"IMMED_FREEZE_NR", "FREEZE_CLEAR", "FREEZE_CLEAR_NR", "FREEZE_AT_TIME", "FREEZE_AT_TIME_NR", "COLD_RESTART",
	"WARM_RESTART", "INITIALIZE_DATA", "INITIALIZE_APPL", "START_APPL", "STOP_APPL", "SAVE_CONFIG",
	"ENABLE_UNSOLICITED", "DISABLE_UNSOLICITED", "ASSIGN_CLASS", "DELAY_MEASURE", "RECORD_CURRENT_TIME", "OPEN_FILE",
	"CLOSE_FILE", "DELETE_FILE", "GET_FILE_INFO", "AUTHENTICATE_FILE", "ABORT_FILE", "ACTIVATE_CONFIG",
	"AUTHENTICATE_REQ", "AUTH_REQ_NO_ACK",
	Response: "RESPONSE", "UNSOLICITED_RESPONSE", "AUTHENTICATE_RESP",
}

// Name returns the function's name in IEEE 1815, or UNKNOWN.
func (f Function) Name() string { return cmp.Or(functionNames[f], "UNKNOWN") }

// FromOutstation reports whether outstations, not masters, send the function.
func (f Function) FromOutstation() bool { return f >= Response }

// IsCommand reports whether the function selects or operates an output.
func (f Function) IsCommand() bool { return Select <= f && f <= DirectOperateNoResponse }

// Point is one object of a DNP3 message.
type Point struct {
	Group, Variation uint8
	Index            uint32
	// Value is the state of a binary object, the number in a counter or an analog
	// one, or the control code of a relay command.
	Value float64
}

// The object groups that the simulator sends.
const (
	GroupBinaryInput  = 1
	GroupRelayCommand = 12
	GroupAnalogInput  = 30
	GroupSetPoint     = 41
)

// The control codes that pulse a breaker's close and trip coils.
const (
	ControlClose = 0x41
	ControlTrip  = 0x81
)

// PointKind is a family of object groups. The static and event groups of one
// kind report the same points.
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

// Kind returns the family of the point's group.
func (p Point) Kind() PointKind {
	switch p.Group {
	case GroupBinaryInput, 2:
		return BinaryInput
	case 3, 4:
		return DoubleBitInput
	case 10, 11:
		return BinaryOutput
	case GroupAnalogInput, 32:
		return AnalogInput
	case 40, 42:
		return AnalogOutput
	case GroupRelayCommand:
		return RelayCommand
	case GroupSetPoint:
		return SetPoint
	}
	return OtherPoint
}

// Opens reports whether the point is a relay command that trips or latches off.
func (p Point) Opens() bool {
	const coilMask, tripCoil, operationMask, latchOff = 0xc0, 0x80, 0x0f, 4
	if p.Kind() != RelayCommand {
		return false
	}
	code := uint8(p.Value)
	return code&coilMask == tripCoil || code&operationMask == latchOff
}
