package capture

import (
	"math"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"credence/internal/traffic"
)

// iec104 is IEC 60870-5-104. A message is one data unit (ASDU), so S and U frames give none.
var iec104 = protocol{
	name:       "IEC 104",
	tshark:     "iec60870_104",
	recognize:  onPort(layers.TCPPortIEC104, startsIEC104),
	split:      resuming(layers.ScanIEC104, startsIEC104, isSoundIEC104),
	newDecoder: func(out *sink) decoder { return &iec104Decoder{out: out, requests: newRequests[uint16]()} },
}

const iec104HeaderBytes, iec104SequenceMask = 6, 0x7fff

func startsIEC104(data []byte) bool {
	advance, frame, _ := layers.ScanIEC104(data[:min(len(data), iec104HeaderBytes)], false) // It fails only at the end of a file.
	return advance == len(frame)
}

func isSoundIEC104(frame []byte) bool {
	var apdu layers.IEC104
	return apdu.DecodeFromBytes(frame, gopacket.NilDecodeFeedback) == nil && len(apdu.ASDU.Raw) == 0
}

// iec104Type describes the objects of a type of data unit.
type iec104Type struct {
	object string
	kind   traffic.PointKind
	// value is nil where an object has none.
	value            func(*layers.IEC104Object) float64
	commands, single bool
}

var iec104Types = func() (types [256]iec104Type) {
	type object = layers.IEC104Object
	state := func(o *object) float64 { return float64(o.Command.State) }
	on := func(o *object) float64 { return float64(o.Raw[0] & 1) }
	double := func(o *object) float64 { return float64(o.DoublePoint) }
	bits := func(o *object) float64 { return float64(o.Bitstring) }
	normalized := (*object).NormalizedValue
	scaled := func(o *object) float64 { return float64(o.Scaled) }
	float := func(o *object) float64 { return float64(o.Float) }
	// The numbers of one line differ in their time tags.
	add := func(name string, kind traffic.PointKind, value func(*object) float64, numbers ...layers.IEC104TypeID) {
		for _, n := range numbers {
			types[n] = iec104Type{object: name, kind: kind, value: value, commands: kind == traffic.RelayCommand || kind == traffic.SetPoint}
		}
	}
	add("single point", traffic.BinaryInput, on, 1, 2, 30)
	add("double point", traffic.DoubleBitInput, double, 3, 4, 31)
	add("step position", traffic.AnalogInput, func(o *object) float64 { return float64(o.Step) }, 5, 6, 32)
	add("bit string", traffic.OtherPoint, bits, 7, 8, 33)
	add("measured value", traffic.AnalogInput, normalized, 9, 10, 21, 34)
	add("measured value", traffic.AnalogInput, scaled, 11, 12, 35)
	add("measured value", traffic.AnalogInput, float, 13, 14, 36)
	add("counter", traffic.OtherPoint, func(o *object) float64 { return float64(o.Counter.Value) }, 15, 16, 37, 41)
	add("protection event", traffic.DoubleBitInput, double, 17, 38)
	add("protection event", traffic.OtherPoint, func(o *object) float64 { return float64(o.Event) }, 18, 19, 39, 40)
	add("packed points", traffic.OtherPoint, func(o *object) float64 { return float64(o.Status) }, 20)
	add("single command", traffic.RelayCommand, state, 45, 58)
	add("double command", traffic.RelayCommand, state, 46, 59)
	add("step command", traffic.RelayCommand, state, 47, 60)
	add("set-point", traffic.SetPoint, normalized, 48, 61)
	add("set-point", traffic.SetPoint, scaled, 49, 62)
	add("set-point", traffic.SetPoint, float, 50, 63)
	add("bit string command", traffic.RelayCommand, bits, 51, 64)
	add("parameter", traffic.SetPoint, normalized, 110)
	add("parameter", traffic.SetPoint, scaled, 111)
	add("parameter", traffic.SetPoint, float, 112)
	add("parameter", traffic.SetPoint, nil, 113)
	add("interrogation", traffic.OtherPoint, nil, 100, 101)
	add("point", traffic.OtherPoint, nil, 102)
	add("clock", traffic.OtherPoint, nil, 103)
	add("reset", traffic.RelayCommand, nil, 105)
	add("file", traffic.OtherPoint, nil, 120, 121, 122, 123, 124, 125, 126, 127)
	for _, n := range []int{13, 14, 36, 50, 63, 112} {
		types[n].single = true
	}
	return types
}()

type iec104Decoder struct {
	oneFrameMessages
	out  *sink
	apdu layers.IEC104
	// requests holds the send number of each.
	requests requests[uint16]
	// names holds those met so far, by type and cause.
	names [256]*[64]string
}

func (d *iec104Decoder) decode(frame []byte) bool {
	const identifierBytes = 6
	err := d.apdu.DecodeFromBytes(frame, gopacket.NilDecodeFeedback)
	if d.apdu.Format != layers.IEC104FormatI || len(frame) < iec104HeaderBytes+identifierBytes {
		return err == nil
	}
	m, unit := &d.out.message, &d.apdu.ASDU
	of := &iec104Types[unit.TypeID]
	m.Role, m.SrcUnit, m.DstUnit, m.Length = iec104Role(m, unit), unit.CommonAddr, 0, uint32(len(frame)-iec104HeaderBytes)
	if m.Role == traffic.Request {
		m.SrcUnit, m.DstUnit = 0, unit.CommonAddr
	}
	m.Function = traffic.Function{Code: uint8(unit.TypeID), Name: d.name(unit), Commands: m.Role == traffic.Request && of.commands}
	d.number(m, unit)
	if of.object != "" {
		m.Objects = append(m.Objects, of.object)
	}
	if unit.TypeID == layers.IEC104TypeRead && len(unit.Objects) > 0 {
		m.Range = traffic.Range{First: unit.Objects[0].IOA, Count: 1}
	}
	// A command switches off with 0 if it is single, and with 1 if it is double.
	off := math.NaN()
	switch of.object {
	case "single command":
		off = 0
	case "double command":
		off = 1
	}
	for i := 0; i < len(unit.Objects) && of.value != nil; i++ {
		m.Points = append(m.Points, traffic.Point{Type: of.object, Kind: of.kind, Single: of.single})
		point := &m.Points[i]
		point.Index, point.Value = unit.Objects[i].IOA, of.value(&unit.Objects[i])
		point.Opens = point.Value == off
	}
	if err != nil || len(unit.Raw) > 0 {
		d.out.omitValues("the message is malformed, or of an unknown type")
	}
	d.out.emit()
	return true
}

// name gives the type and the cause as tshark does.
func (d *iec104Decoder) name(unit *layers.IEC104ASDU) string {
	if d.names[unit.TypeID] == nil {
		d.names[unit.TypeID] = new([64]string)
	}
	name := &d.names[unit.TypeID][unit.Cause]
	if *name == "" {
		*name = unit.TypeID.String() + " " + unit.Cause.String()
	}
	if unit.Negative {
		return *name + "_NEGA"
	}
	return *name
}

func iec104Role(m *traffic.Message, unit *layers.IEC104ASDU) traffic.Role {
	cause, fromClient := unit.Cause, m.Src.Port() != layers.TCPPortIEC104
	if m.Src.Port() == m.Dst.Port() {
		fromClient = cause == layers.IEC104CauseActivation || cause == layers.IEC104CauseDeactivation || unit.TypeID == layers.IEC104TypeRead
	}
	switch {
	case fromClient:
		return traffic.Request
	case cause == layers.IEC104CauseActivationCon, cause == layers.IEC104CauseDeactivationCon, cause == layers.IEC104CauseRequest,
		layers.IEC104CauseUnknownType <= cause && cause <= layers.IEC104CauseUnknownObject:
		return traffic.Response
	}
	return traffic.Report
}

// number gives a response the send number of the request for the same type and
// object. Without one it takes the latest number that it acknowledges.
func (d *iec104Decoder) number(m *traffic.Message, unit *layers.IEC104ASDU) {
	subject := uint32(unit.TypeID) << 24
	if unit.Cause == layers.IEC104CauseRequest {
		subject = uint32(layers.IEC104TypeRead) << 24
	}
	if len(unit.Objects) > 0 {
		subject |= unit.Objects[0].IOA
	}
	switch m.Sequence = d.apdu.SendSeq; {
	case m.Role == traffic.Request && !m.Retransmission:
		d.requests.put(exchangeOf(m, subject), m.Sequence)
	case m.Role == traffic.Response:
		m.Sequence = (d.apdu.RecvSeq - 1) & iec104SequenceMask
		if sent, known := d.requests.get(exchangeOf(m, subject)); known {
			m.Sequence = sent
		}
	}
}
