package capture

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"credence/internal/traffic"
)

// Link types, from tcpdump's registry.
const (
	linkNull     = 0
	linkEthernet = 1
	linkRawBSD   = 12
	linkRaw      = 101
	linkLoop     = 108
	linkCooked   = 113
	linkIPv4     = 228
	linkIPv6     = 229
	linkCooked2  = 276
)

const (
	etherIPv4     = 0x0800
	etherARP      = 0x0806
	etherIPv6     = 0x86dd
	etherVLAN     = 0x8100
	etherOuterTag = 0x88a8
	etherOldQinQ  = 0x9100
)

const (
	ipHopOptions         = 0
	ipTCP                = 6
	ipUDP                = 17
	ipRouting            = 43
	ipFragment           = 44
	ipDestinationOptions = 60
)

var network = binary.BigEndian

// dissector turns packets into events. It ignores IP and TCP check sums, which
// a capture on the sending host does not yet have.
type dissector struct {
	visit func(*traffic.Event) error
	// err is the first error of visit.
	err     error
	summary Summary
	// event holds the time and addresses of the current packet.
	event traffic.Event
	flows *flowTable

	unknownLinks, fragments, shortened int
	unknownLinkType                    uint16
}

func newDissector(visit func(*traffic.Event) error) *dissector {
	d := &dissector{visit: visit}
	d.flows = newFlowTable(func(message *traffic.DNP3) {
		d.summary.Messages++
		d.event.DNP3 = *message
		d.emit()
	})
	return d
}

func (d *dissector) emit() {
	if d.err == nil {
		d.err = d.visit(&d.event)
	}
}

func (d *dissector) dissect(p rawPacket) {
	d.summary.count(p.time)
	d.event = traffic.Event{Time: p.time}
	switch data := p.data; p.linkType {
	case linkEthernet:
		if len(data) >= 14 {
			d.event.DstMAC, d.event.SrcMAC = traffic.MAC(data), traffic.MAC(data[6:])
			d.etherPayload(network.Uint16(data[12:]), data[14:])
		}
	case linkCooked:
		if len(data) >= 16 {
			d.cookedSender(int(network.Uint16(data[4:])), data[6:])
			d.etherPayload(network.Uint16(data[14:]), data[16:])
		}
	case linkCooked2:
		if len(data) >= 20 {
			d.cookedSender(int(data[11]), data[12:])
			d.etherPayload(network.Uint16(data), data[20:])
		}
	case linkNull, linkLoop:
		// The numbers of address families differ by system; IP's version does not.
		d.ip(data[min(4, len(data)):])
	case linkRaw, linkRawBSD, linkIPv4, linkIPv6:
		d.ip(data)
	default:
		d.unknownLinks++
		d.unknownLinkType = p.linkType
	}
}

func (d *dissector) cookedSender(size int, address []byte) {
	if size == len(d.event.SrcMAC) {
		d.event.SrcMAC = traffic.MAC(address)
	}
}

func (d *dissector) etherPayload(kind uint16, data []byte) {
	for (kind == etherVLAN || kind == etherOuterTag || kind == etherOldQinQ) && len(data) >= 4 {
		kind, data = network.Uint16(data[2:]), data[4:]
	}
	switch kind {
	case etherIPv4, etherIPv6:
		d.ip(data)
	case etherARP:
		d.arp(data)
	}
}

func (d *dissector) arp(data []byte) {
	const ipv4OverEthernet, request, reply = "\x08\x00\x06\x04", 1, 2
	if len(data) < 28 || string(data[2:6]) != ipv4OverEthernet {
		return
	}
	if operation := network.Uint16(data[6:]); operation == request || operation == reply {
		d.event.Protocol = traffic.ProtocolARP
		d.event.ARP = traffic.ARP{Reply: operation == reply, SenderMAC: traffic.MAC(data[8:])}
		d.event.Src, d.event.Dst = netip.AddrPortFrom(ipv4(data[14:]), 0), netip.AddrPortFrom(ipv4(data[24:]), 0)
		d.emit()
	}
}

func ipv4(data []byte) netip.Addr { return netip.AddrFrom4([4]byte(data)) }
func ipv6(data []byte) netip.Addr { return netip.AddrFrom16([16]byte(data)) }

func (d *dissector) ip(data []byte) {
	switch {
	case len(data) >= 20 && data[0]>>4 == 4:
		const moreAndOffset = 0x3fff
		headerSize := int(data[0]&0x0f) * 4
		if network.Uint16(data[6:])&moreAndOffset != 0 {
			d.fragments++
		} else if whole := d.trim(data, int(network.Uint16(data[2:]))); 20 <= headerSize && headerSize <= len(whole) {
			d.transport(data[9], ipv4(data[12:]), ipv4(data[16:]), whole[headerSize:])
		}
	case len(data) >= 40 && data[0]>>4 == 6:
		next, payload := data[6], d.trim(data[40:], int(network.Uint16(data[4:])))
		for (next == ipHopOptions || next == ipRouting || next == ipDestinationOptions) && len(payload) >= 8 {
			next, payload = payload[0], payload[min(8+8*int(payload[1]), len(payload)):]
		}
		if next == ipFragment {
			d.fragments++
		}
		d.transport(next, ipv6(data[8:]), ipv6(data[24:]), payload)
	}
}

// trim cuts off the link layer's padding. Segmentation offload leaves the size 0.
func (d *dissector) trim(data []byte, size int) []byte {
	if size > len(data) {
		d.shortened++
	} else if size > 0 {
		return data[:size]
	}
	return data
}

func (d *dissector) transport(protocol uint8, src, dst netip.Addr, data []byte) {
	const udpHeaderBytes, tcpHeaderBytes, synFlag = 8, 20, 2
	if len(data) < udpHeaderBytes {
		return
	}
	d.event.Src, d.event.Dst = netip.AddrPortFrom(src, network.Uint16(data)), netip.AddrPortFrom(dst, network.Uint16(data[2:]))
	key := flowKey{d.event.Src, d.event.Dst, protocol}
	switch {
	case protocol == ipUDP:
		d.flows.add(key, 0, data[udpHeaderBytes:])
	case protocol == ipTCP && len(data) >= tcpHeaderBytes:
		sequence := network.Uint32(data[4:])
		if data[13]&synFlag != 0 {
			d.flows.forget(key)
			sequence++
		}
		if headerSize := int(data[12]>>4) * 4; tcpHeaderBytes <= headerSize && headerSize <= len(data) {
			d.flows.add(key, sequence, data[headerSize:])
		}
	}
}

// finish notes what could not be read.
func (d *dissector) finish() {
	d.flows.forgetAll()
	faults := d.flows.decoder.Faults
	for _, note := range []struct {
		what  string
		count int
	}{
		{fmt.Sprintf("Packets skipped for an unsupported link type, such as %d", d.unknownLinkType), d.unknownLinks},
		{"Packets captured only in part, as with a small snapshot length", d.shortened},
		{"IP fragments skipped", d.fragments},
		{"Gaps in TCP streams of DNP3, where the capture lacks packets", d.flows.gaps},
		{"DNP3 frames skipped for a wrong CRC", faults.Damaged},
		{"DNP3 messages skipped as incomplete or too long", faults.Incomplete},
		{"DNP3 messages read only up to an unknown or malformed object", faults.Partial},
	} {
		if note.count > 0 {
			d.summary.Notes = append(d.summary.Notes, fmt.Sprintf("%s: %d.", note.what, note.count))
		}
	}
}

func (d *dissector) noteCut() {
	d.summary.Notes = append(d.summary.Notes, fmt.Sprintf("The capture is cut off; the whole packets before the cut were read: %d.", d.summary.Packets))
}
