package capture

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/gopacket/gopacket/layers"

	"credence/internal/traffic"
)

// dnp3 is IEEE 1815. A message is one application fragment.
var dnp3 = protocol{
	name:      "DNP3",
	tshark:    "dnp3",
	recognize: isDNP3,
	split:     layers.ScanDNP3,
	marker:    []byte{0x05, 0x64},
	continues: func(frame []byte) bool {
		return len(frame) > dnp3HeaderBytes && frame[dnp3HeaderBytes]&dnp3FirstSegment == 0
	},
	newDecoder: func(out *sink) decoder { return &dnp3Decoder{out: out} },
}

const (
	// A link frame is a header and blocks of data, each followed by its CRC.
	dnp3HeaderBytes, dnp3BlockBytes, dnp3CRCBytes = 10, 16, 2
	// The data starts with the transport header, which is one byte.
	dnp3FinalSegment, dnp3FirstSegment, dnp3SequenceMask = 0x80, 0x40, 0x3f
	// dnp3MaxFragments limits the stations that interleave fragments on a stream.
	dnp3MaxFragments = 16
)

// isDNP3 reports whether the payload holds a link header with a right CRC, or
// is nothing but the beginning of a header.
func isDNP3(key flowKey, payload []byte) bool {
	// A header that lies behind room for those of IP and UDP belongs to a tunnel's hosts.
	const tunnelBytes = 28
	advance, frame, _ := layers.ScanDNP3(payload, false) // It fails only at the end of a file.
	at := advance - len(frame)
	return at == 0 || len(payload)-at >= dnp3HeaderBytes && (key.tcp || at < tunnelBytes)
}

// dnp3Decoder joins transport segments. layers.DNP3Assembler cannot count what
// is lost: it reports 0 of 2 messages that lack their last segment.
type dnp3Decoder struct {
	out     *sink
	segment []byte
	open    []dnp3Fragment
}

type dnp3Fragment struct {
	source, destination uint16
	sequence            uint8
	data                []byte
	// broken marks one that has lost a segment.
	broken bool
}

func (d *dnp3Decoder) held() (messages, size int) {
	for _, f := range d.open {
		size += cap(f.data)
	}
	return len(d.open), size + cap(d.segment)
}

// decode strips the CRCs itself, as layers.DNP3 would also decode the objects
// of each first segment, which is too slow; see readDNP3Objects.
func (d *dnp3Decoder) decode(frame []byte) bool {
	d.segment = d.segment[:0]
	for block := range slices.Chunk(frame[dnp3HeaderBytes:], dnp3BlockBytes+dnp3CRCBytes) {
		end := len(block) - dnp3CRCBytes
		if layers.DNP3CRC(block[:end]) != binary.LittleEndian.Uint16(block[end:]) {
			return false
		}
		d.segment = append(d.segment, block[:end]...)
	}
	if len(d.segment) > 0 {
		d.join(binary.LittleEndian.Uint16(frame[6:]), binary.LittleEndian.Uint16(frame[4:]), d.segment[0], d.segment[1:])
	}
	return true
}

// join adds a segment to its fragment.
func (d *dnp3Decoder) join(source, destination uint16, header byte, data []byte) {
	first, final, sequence := header&dnp3FirstSegment != 0, header&dnp3FinalSegment != 0, header&dnp3SequenceMask
	i := slices.IndexFunc(d.open, func(f dnp3Fragment) bool { return f.source == source && f.destination == destination })
	if first && i >= 0 {
		d.abandon(i)
	}
	switch {
	case first && final:
		d.deliver(source, destination, data)
		return
	case first || i < 0:
		if len(d.open) == dnp3MaxFragments {
			d.abandon(0)
		}
		i, d.open = len(d.open), append(d.open, dnp3Fragment{source: source, destination: destination, broken: !first})
	case sequence == d.open[i].sequence: // The link layer has repeated a frame.
		return
	case sequence != (d.open[i].sequence+1)&dnp3SequenceMask, len(d.open[i].data)+len(data) > maxMessageBytes:
		d.open[i].data, d.open[i].broken = nil, true
	}
	f := &d.open[i]
	f.sequence, f.data = sequence, append(f.data, data...)
	if final && f.broken {
		d.abandon(i)
	} else if final {
		d.deliver(source, destination, f.data)
		d.open = slices.Delete(d.open, i, i+1)
	}
}

func (d *dnp3Decoder) abandon(i int) {
	d.out.omitIncomplete(1, "DNP3")
	d.open = slices.Delete(d.open, i, i+1)
}

var dnp3Functions = [256]string{
	"CONFIRM", "READ", "WRITE", "SELECT", "OPERATE", "DIRECT_OPERATE", "DIRECT_OPERATE_NR", "IMMED_FREEZE",
	"IMMED_FREEZE_NR", "FREEZE_CLEAR", "FREEZE_CLEAR_NR", "FREEZE_AT_TIME", "FREEZE_AT_TIME_NR", "COLD_RESTART",
	"WARM_RESTART", "INITIALIZE_DATA", "INITIALIZE_APPL", "START_APPL", "STOP_APPL", "SAVE_CONFIG",
	"ENABLE_UNSOLICITED", "DISABLE_UNSOLICITED", "ASSIGN_CLASS", "DELAY_MEASURE", "RECORD_CURRENT_TIME", "OPEN_FILE",
	"CLOSE_FILE", "DELETE_FILE", "GET_FILE_INFO", "AUTHENTICATE_FILE", "ABORT_FILE", "ACTIVATE_CONFIG",
	"AUTHENTICATE_REQ", "AUTH_REQ_NO_ACK",
	layers.DNP3FuncResponse: "RESPONSE", "UNSOLICITED_RESPONSE", "AUTHENTICATE_RESP",
}

func dnp3Role(function layers.DNP3AppFunc) traffic.Role {
	switch {
	case function == layers.DNP3FuncConfirm:
		return traffic.Receipt
	case function < layers.DNP3FuncResponse:
		return traffic.Request
	case function == layers.DNP3FuncResponse:
		return traffic.Response
	}
	return traffic.Report
}

func (d *dnp3Decoder) deliver(source, destination uint16, fragment []byte) {
	const controlAndFunction, sequenceMask = 2, 0x0f
	if len(fragment) < controlAndFunction {
		d.out.omitIncomplete(1, "DNP3")
		return
	}
	m, function := &d.out.message, layers.DNP3AppFunc(fragment[1])
	m.SrcUnit, m.DstUnit, m.Sequence, m.Length = source, destination, uint16(fragment[0]&sequenceMask), uint32(len(fragment))
	m.Role, m.Function = dnp3Role(function), traffic.Function{
		Code: uint8(function), Name: cmp.Or(dnp3Functions[function], "UNKNOWN"),
		Commands: layers.DNP3FuncSelect <= function && function <= layers.DNP3FuncDirectOperateNR,
	}
	if !readDNP3Objects(m, fragment[controlAndFunction:]) {
		d.out.omit(1, "DNP3 object", "unknown or malformed, so the message's values end there")
	}
	d.out.emit()
}
