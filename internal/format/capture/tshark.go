package capture

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strconv"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/traffic"
)

// tsharkPacket gathers the fields of one packet. DNP3 is decoded from the
// payload's bytes, as for a pcap: tshark's own fields round values to six
// digits, change between versions, and leave out retransmissions.
type tsharkPacket struct {
	event traffic.Event
	// protocol is ipTCP, ipUDP or 0.
	protocol                      uint8
	payload                       []byte
	sequence, rawSequence, stream uint32
	dated, isARP, syn, hasDNP3    bool
}

// readTsharkJSON visits the events in the output of tshark -T json.
func readTsharkJSON(ctx context.Context, name string, r io.Reader, visit func(*traffic.Event) error) (Summary, error) {
	d := newDissector(visit)
	var p tsharkPacket
	withoutPayload := 0
	fields := fieldReader{field: p.set, wanted: p.wants}
	err := fields.packets(ctx, r, func() error {
		if !p.dated {
			return errors.New("frame.time_epoch is missing; export with tshark -T json and all fields")
		}
		if p.hasDNP3 && len(p.payload) == 0 {
			withoutPayload++
		}
		p.passTo(d)
		p = tsharkPacket{payload: p.payload[:0]}
		return d.err
	})
	switch {
	case d.err != nil:
		return d.summary, d.err
	case errors.Is(err, io.ErrUnexpectedEOF):
		d.noteCut()
	case err != nil:
		return d.summary, textfile.Errorf(name, 0, "packet %d: %w", d.summary.Packets+1, err)
	}
	if withoutPayload > 0 {
		const advice = "lack tcp.payload and udp.payload; use the pcap, or export all fields with a current tshark"
		if d.summary.Messages == 0 {
			return d.summary, textfile.Errorf(name, 0, "the DNP3 packets %s", advice)
		}
		d.summary.Notes = append(d.summary.Notes, fmt.Sprintf("%d DNP3 packets were skipped, as they %s.", withoutPayload, advice))
	}
	d.finish()
	return d.summary, d.err
}

func (p *tsharkPacket) passTo(d *dissector) {
	d.summary.count(p.event.Time)
	d.event = p.event
	switch {
	case !p.event.Src.IsValid() || !p.event.Dst.IsValid():
	case p.isARP:
		d.event.Protocol = traffic.ProtocolARP
		d.emit()
	case p.protocol != 0:
		// Older versions count each connection's bytes from 0. Spacing them apart
		// keeps a new connection on the same ports from looking like a repeat.
		const streamSpacing = 1 << 24
		sequence := cmp.Or(p.rawSequence, p.sequence+p.stream*streamSpacing)
		key := flowKey{p.event.Src, p.event.Dst, p.protocol}
		if p.syn {
			d.flows.forget(key)
			sequence++
		}
		d.flows.add(key, sequence, p.payload)
	}
}

// wants leaves out ICMP among the rest, and so the packets that it quotes.
func (p *tsharkPacket) wants(key []byte) bool {
	switch string(key) {
	case "_source", "layers", "frame", "eth", "sll", "arp", "ip", "ipv6", "tcp", "tcp.flags_tree", "udp":
		return true
	case "dnp3":
		p.hasDNP3 = true
	}
	return false
}

func (p *tsharkPacket) set(key, value []byte) (err error) {
	switch e := &p.event; string(key) {
	case "frame.time_epoch":
		t, timeErr := table.ParseTime(string(value))
		e.Time, p.dated, err = t.UnixNano(), true, timeErr
	case "eth.src", "sll.src.eth":
		err = parseMAC(&e.SrcMAC, value)
	case "eth.dst":
		err = parseMAC(&e.DstMAC, value)
	case "arp.src.hw_mac":
		err = parseMAC(&e.ARP.SenderMAC, value)
	case "arp.opcode":
		e.ARP.Reply = string(value) == "2"
		p.isARP = e.ARP.Reply || string(value) == "1"
	case "ip.src", "ipv6.src", "arp.src.proto_ipv4":
		err = parseHost(&e.Src, value)
	case "ip.dst", "ipv6.dst", "arp.dst.proto_ipv4":
		err = parseHost(&e.Dst, value)
	case "tcp.srcport":
		p.protocol, err = ipTCP, parsePort(&e.Src, value)
	case "udp.srcport":
		p.protocol, err = ipUDP, parsePort(&e.Src, value)
	case "tcp.dstport", "udp.dstport":
		err = parsePort(&e.Dst, value)
	case "tcp.stream":
		err = parseCount(&p.stream, value)
	case "tcp.seq":
		err = parseCount(&p.sequence, value)
	case "tcp.seq_raw":
		err = parseCount(&p.rawSequence, value)
	case "tcp.flags.syn":
		p.syn = string(value) == "1" || string(value) == "True"
	case "tcp.payload", "udp.payload":
		p.payload, err = appendOctets(p.payload[:0], value)
	}
	if err != nil {
		return fmt.Errorf("%.40q is not a valid %s", value, key)
	}
	return nil
}

// appendOctets decodes text such as 05:64:0b.
func appendOctets(octets, text []byte) (_ []byte, err error) {
	for i := 0; i < len(text) && err == nil; i += 3 {
		octets, err = hex.AppendDecode(octets, text[i:min(i+2, len(text))])
	}
	return octets, err
}

func parseMAC(mac *traffic.MAC, text []byte) error {
	octets, err := appendOctets(mac[:0], text)
	if len(octets) != len(mac) {
		return hex.ErrLength
	}
	return err
}

func parseHost(end *netip.AddrPort, text []byte) error {
	host, err := netip.ParseAddr(string(text))
	*end = netip.AddrPortFrom(host, 0)
	return err
}

func parsePort(end *netip.AddrPort, text []byte) error {
	port, err := strconv.ParseUint(string(text), 10, 16)
	*end = netip.AddrPortFrom(end.Addr(), uint16(port))
	return err
}

func parseCount(count *uint32, text []byte) error {
	parsed, err := strconv.ParseUint(string(text), 10, 32)
	*count = uint32(parsed)
	return err
}
