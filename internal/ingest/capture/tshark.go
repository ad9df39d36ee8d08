package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"

	"credence/internal/ingest/table"
	"credence/internal/ingest/textfile"
	"credence/internal/ingest/traffic"
)

// tsharkPacket gathers the fields of one packet.
type tsharkPacket struct {
	event    traffic.Event
	message  traffic.DNP3
	object   traffic.Point
	messages []traffic.DNP3
	payload  string
	resent   bool
}

// readTsharkJSON visits the events in the output of tshark -T json.
func readTsharkJSON(ctx context.Context, name string, r io.Reader, visit func(*traffic.Event) error) (Summary, error) {
	var summary Summary
	var p tsharkPacket
	// tshark does not dissect a retransmission, so it repeats the original.
	sent := map[string][]traffic.DNP3{}
	fields := fieldReader{field: p.set, wanted: func(key []byte) bool { return !bytes.HasPrefix(key, []byte("icmp")) }}
	err := fields.packets(ctx, r, func() error {
		defer func() { p = tsharkPacket{} }()
		if summary.Packets++; summary.Packets == 1 {
			summary.First = p.event.Time
		}
		summary.First, summary.Last = min(summary.First, p.event.Time), max(summary.Last, p.event.Time)
		if p.event.Protocol == traffic.ProtocolARP {
			return visit(&p.event)
		}
		if len(sent) > 1024 {
			clear(sent)
		}
		if p.resent && p.messages == nil {
			p.messages = sent[p.payload]
		}
		sent[p.payload] = p.messages
		for _, p.event.DNP3 = range p.messages {
			p.event.DNP3.Retransmission = p.resent
			summary.Messages++
			if err := visit(&p.event); err != nil {
				return err
			}
		}
		return nil
	})
	if errors.Is(err, io.ErrUnexpectedEOF) {
		summary.Notes = append(summary.Notes, fmt.Sprintf("The capture is cut off after packet %d.", summary.Packets))
	} else if err != nil {
		return summary, textfile.Errorf(name, 0, "packet %d: %w", summary.Packets+1, err)
	}
	return summary, nil
}

func (p *tsharkPacket) set(key, value []byte) (err error) {
	number := func() (n uint64) {
		n, err = strconv.ParseUint(string(value), 0, 32)
		return n
	}
	address := func(end *netip.AddrPort) {
		var host netip.Addr
		host, err = netip.ParseAddr(string(value))
		*end = netip.AddrPortFrom(host, 0)
	}
	mac := func(to *traffic.MAC) {
		var parsed net.HardwareAddr
		parsed, err = net.ParseMAC(string(value))
		copy(to[:], parsed)
	}
	e := &p.event
	switch string(key) {
	case "frame.time_epoch":
		t, err := table.ParseTime(string(value))
		e.Time = t.UnixNano()
		return err
	case "eth.src":
		mac(&e.SrcMAC)
	case "eth.dst":
		mac(&e.DstMAC)
	case "arp.src.hw_mac":
		mac(&e.ARP.SenderMAC)
	case "arp.opcode":
		e.Protocol, e.ARP.Reply = traffic.ProtocolARP, number() == 2
	case "ip.src", "ipv6.src", "arp.src.proto_ipv4":
		address(&e.Src)
	case "ip.dst", "ipv6.dst", "arp.dst.proto_ipv4":
		address(&e.Dst)
	case "tcp.srcport", "udp.srcport":
		e.Src = netip.AddrPortFrom(e.Src.Addr(), uint16(number()))
	case "tcp.dstport", "udp.dstport":
		e.Dst = netip.AddrPortFrom(e.Dst.Addr(), uint16(number()))
	case "tcp.payload":
		p.payload = string(value)
	case "tcp.analysis.retransmission":
		p.resent = true
	case "dnp3.src":
		p.message.Source = uint16(number())
	case "dnp3.dst":
		p.message.Destination = uint16(number())
	case "dnp3.al.fragment.reassembled.length":
		p.message.Length = uint32(number())
	case "dnp3.al.seq":
		p.message.Sequence = uint8(number())
	case "dnp3.al.func":
		p.message.Function = traffic.Function(number())
		p.messages = append(p.messages, p.message)
	case "dnp3.al.obj":
		n := number()
		p.object = traffic.Point{Group: uint8(n >> 8), Variation: uint8(n)}
	case "dnp3.al.index", "dnp3.al.point_index":
		p.object.Index = uint32(number())
		if n := len(p.messages); n > 0 {
			p.messages[n-1].Points = append(p.messages[n-1].Points, p.object)
		}
	case "dnp3.al.bit", "dnp3.al.2bit", "dnp3.al.biq.b7", "dnp3.al.boq.b7", "dnp3.ctl.op",
		"dnp3.al.ana.int", "dnp3.al.ana.float", "dnp3.al.ana.double",
		"dnp3.al.anaout.int", "dnp3.al.anaout.float", "dnp3.al.anaout.double":
		return p.addValue(value, 1)
	case "dnp3.ctl.trip":
		return p.addValue(value, 64)
	}
	return err
}

func (p *tsharkPacket) addValue(text []byte, weight float64) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if n := len(p.messages); n > 0 && len(p.messages[n-1].Points) > 0 {
		points := p.messages[n-1].Points
		points[len(points)-1].Value += weight * value
	}
	return err
}
