package capture

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strconv"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/traffic"
)

// tsharkPacket gathers the fields of one packet. A message is decoded from the
// payload's bytes, as for a pcap: tshark's own fields round values to six
// digits, change between versions, and leave out retransmissions.
type tsharkPacket struct {
	time                    int64
	src, dst                netip.AddrPort
	srcMAC, dstMAC, claimed traffic.MAC
	// innermost is the innermost of ARP, TCP and UDP, if no IP header follows it.
	innermost                     gopacket.LayerType
	payload                       []byte
	sequence, rawSequence, stream uint32
	// speaks names the protocol that tshark found, if it is one of ours.
	speaks string
	// ipBytes less headerBytes is the size of IP's payload.
	ipBytes, headerBytes  uint32
	dated, syn, ack, icmp bool
}

// Span returns the times of the earliest and the latest packet in the output
// of tshark -T json, which need hold no other field.
func Span(ctx context.Context, name string, r io.Reader) (first, last time.Time, err error) {
	var span sink
	err = eachTsharkPacket(ctx, r, func(p *tsharkPacket) error {
		span.begin(p.time)
		return nil
	})
	switch {
	case isEnd(err):
		return first, last, textfile.Errorf(name, 0, "the capture is cut off, so its last packet is unknown")
	case err != nil:
		return first, last, textfile.Errorf(name, 0, "%w", err)
	case span.Packets == 0:
		return first, last, textfile.Errorf(name, 0, "the capture has no packets")
	}
	return time.Unix(0, span.First).UTC(), time.Unix(0, span.Last).UTC(), nil
}

func readTsharkJSON(ctx context.Context, d *dissector, r *bufio.Reader) error {
	const advice = "lack tcp.payload and udp.payload; use the pcap, or export all fields with a current tshark"
	withoutPayload, protocol := 0, ""
	err := eachTsharkPacket(ctx, r, func(p *tsharkPacket) error {
		if p.speaks != "" && len(p.payload) == 0 {
			withoutPayload, protocol = withoutPayload+1, p.speaks
		}
		p.passTo(d)
		return d.err
	})
	if withoutPayload > 0 && d.Messages == 0 {
		return errors.New("the " + protocol + " packets " + advice)
	}
	d.omit(withoutPayload, "packet", "they "+advice)
	return err
}

func (p *tsharkPacket) passTo(d *dissector) {
	d.begin(p.time)
	m := &d.message
	m.Src, m.Dst, m.SrcMAC, m.DstMAC = p.src, p.dst, p.srcMAC, p.dstMAC
	switch {
	case !p.src.IsValid() || !p.dst.IsValid() || p.innermost == gopacket.LayerTypeZero && p.ipBytes < max(p.headerBytes, 1):
		d.omitForeign()
	case p.innermost == gopacket.LayerTypeZero && p.icmp:
		d.emitPacket("ICMP", int(p.ipBytes-p.headerBytes))
	case p.innermost == gopacket.LayerTypeZero:
		d.emitPacket("IP", int(p.ipBytes-p.headerBytes))
	case p.innermost == layers.LayerTypeARP:
		d.emitARP(p.claimed)
	default:
		// Older versions count each connection's bytes from 0. Spacing them apart
		// keeps a new connection on the same ports from looking like a repeat.
		const streamSpacing = 1 << 24
		sequence := cmp.Or(p.rawSequence, p.sequence+p.stream*streamSpacing)
		m.Opens = p.syn && !p.ack
		d.flows.add(flowKey{p.src, p.dst, p.innermost == layers.LayerTypeTCP}, sequence, p.syn, p.payload)
	}
}

// wants leaves out ICMP among the rest, and so the packets that it quotes.
func (p *tsharkPacket) wants(key []byte) bool {
	switch string(key) {
	case "_source", "layers", "frame", "eth", "sll", "arp", "ip", "ipv6", "tcp", "tcp.flags_tree", "udp":
		return true
	case "icmp", "icmpv6":
		p.icmp = true
	}
	for _, known := range protocols {
		if string(key) == known.tshark {
			p.speaks = known.name
		}
	}
	return false
}

// set takes a tunnel's fields first, and then those of what it carries in their place.
func (p *tsharkPacket) set(key, value []byte) (err error) {
	switch string(key) {
	case "frame.time_epoch":
		p.time, err = parseEpoch(string(value))
		p.dated = true
	case "eth.src", "sll.src.eth":
		err = parseMAC(&p.srcMAC, value)
	case "eth.dst":
		err = parseMAC(&p.dstMAC, value)
	case "arp.src.hw_mac":
		err = parseMAC(&p.claimed, value)
	case "arp.opcode":
		if p.innermost = gopacket.LayerTypeZero; string(value) == "1" || string(value) == "2" {
			p.innermost = layers.LayerTypeARP
		}
	case "ip.src", "ipv6.src":
		p.innermost, err = gopacket.LayerTypeZero, parseHost(&p.src, value)
	case "arp.src.proto_ipv4":
		err = parseHost(&p.src, value)
	case "ip.dst", "ipv6.dst", "arp.dst.proto_ipv4":
		err = parseHost(&p.dst, value)
	case "tcp.srcport":
		p.innermost, p.payload, err = layers.LayerTypeTCP, p.payload[:0], parsePort(&p.src, value)
	case "udp.srcport":
		p.innermost, p.payload, err = layers.LayerTypeUDP, p.payload[:0], parsePort(&p.src, value)
	case "tcp.dstport", "udp.dstport":
		err = parsePort(&p.dst, value)
	case "ip.hdr_len":
		err = parseCount(&p.headerBytes, value)
	case "ip.len":
		err = parseCount(&p.ipBytes, value)
	case "ipv6.plen":
		p.headerBytes, err = 0, parseCount(&p.ipBytes, value)
	case "tcp.stream":
		err = parseCount(&p.stream, value)
	case "tcp.seq":
		err = parseCount(&p.sequence, value)
	case "tcp.seq_raw":
		err = parseCount(&p.rawSequence, value)
	case "tcp.flags.syn":
		p.syn = string(value) == "1" || string(value) == "True"
	case "tcp.flags.ack":
		p.ack = string(value) == "1" || string(value) == "True"
	case "tcp.payload", "udp.payload":
		p.payload, err = appendOctets(p.payload[:0], value)
	}
	if err != nil {
		return fmt.Errorf("%.40q is not a valid %s", value, key)
	}
	return nil
}

// parseEpoch reads seconds since 1970, however few, or the date that newer versions write.
func parseEpoch(text string) (int64, error) {
	if since, err := time.ParseDuration(text + "s"); err == nil {
		return int64(since), nil
	}
	t, err := table.ParseTime(text)
	return t.UnixNano(), err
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
