package capture

import (
	"fmt"
	"net/netip"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"credence/internal/traffic"
)

// linkRawBSD is raw IP as most BSDs number it.
const linkRawBSD = 12

// linkLayers gives the layer that starts a packet of each link type.
var linkLayers = map[layers.LinkType]gopacket.LayerType{
	layers.LinkTypeEthernet: layers.LayerTypeEthernet,
	layers.LinkTypeLinuxSLL: layers.LayerTypeLinuxSLL, layers.LinkTypeLinuxSLL2: layers.LayerTypeLinuxSLL2,
	layers.LinkTypeNull: layers.LayerTypeLoopback, layers.LinkTypeLoop: layers.LayerTypeLoopback,
	layers.LinkTypeRaw: layerAnyIP, linkRawBSD: layerAnyIP, layers.LinkTypeIPv4: layerAnyIP, layers.LinkTypeIPv6: layerAnyIP,
}

// dissector turns packets into messages. It ignores IP and TCP check sums, which
// a capture on the sending host does not yet have.
type dissector struct {
	sink
	flows     *flowTable
	fragments *fragmentTable
	// unknownLink is the note on the first link type that is not read.
	unknownLink string

	parsers map[gopacket.LayerType]*gopacket.DecodingLayerParser
	decoded []gopacket.LayerType
	// After parsing, each layer is the innermost of its type.
	ethernet layers.Ethernet
	arp      layers.ARP
	ip4      layers.IPv4
	ip6      ipv6
	fragment layers.IPv6Fragment
	tcp      layers.TCP
	udp      udp
}

func newDissector(visit func(*traffic.Message) error) *dissector {
	d := &dissector{sink: sink{visit: visit}, parsers: map[gopacket.LayerType]*gopacket.DecodingLayerParser{}}
	d.flows, d.fragments = newFlowTable(&d.sink), newFragmentTable()
	return d
}

func (d *dissector) parser(first gopacket.LayerType) *gopacket.DecodingLayerParser {
	if d.parsers[first] == nil {
		parser := gopacket.NewDecodingLayerParser(first)
		// A slice finds a layer faster than the default map.
		var known gopacket.DecodingLayerContainer = gopacket.DecodingLayerSparse(nil)
		for _, layer := range append(missingLayers(&d.message.SrcMAC),
			&d.ethernet, &layers.Dot1Q{}, &layers.LLC{}, &layers.SNAP{}, &d.arp,
			&d.ip4, &d.ip6, &layers.IPv6ExtensionSkipper{}, &d.fragment, &layers.IPSecAH{}, &d.tcp, &d.udp,
			&layers.GRE{}, &layers.ERSPANII{}, &layers.VXLAN{}, &layers.Geneve{}, &layers.EtherIP{}) {
			known = known.Put(layer)
		}
		parser.SetDecodingLayerContainer(known)
		parser.IgnoreUnsupported = true
		d.parsers[first] = parser
	}
	return d.parsers[first]
}

func (d *dissector) dissect(time int64, linkType layers.LinkType, data []byte) {
	d.begin(time)
	if first, known := linkLayers[linkType]; known {
		d.parse(first, data)
		return
	}
	if d.unknownLink == "" {
		d.unknownLink = fmt.Sprintf("of a link type that is not read, such as %d", linkType)
	}
	d.omit(1, "packet", d.unknownLink)
}

// parse reads a packet, or a datagram whose fragments have been joined.
func (d *dissector) parse(first gopacket.LayerType, data []byte) {
	parser, m := d.parser(first), &d.message
	d.decoded = d.decoded[:0]
	err := parser.DecodeLayers(data, &d.decoded)
	// carried is what the innermost IP packet holds.
	innermost, carried, carriedBytes := gopacket.LayerTypeZero, first, len(data)
	for _, innermost = range d.decoded {
		switch innermost {
		case layers.LayerTypeEthernet:
			m.SrcMAC, m.DstMAC = traffic.MAC(d.ethernet.SrcMAC), traffic.MAC(d.ethernet.DstMAC)
		case layers.LayerTypeIPv4:
			m.Src, m.Dst = host(d.ip4.SrcIP), host(d.ip4.DstIP)
			carried, carriedBytes = d.ip4.NextLayerType(), len(d.ip4.Payload)
		case layers.LayerTypeIPv6:
			m.Src, m.Dst = host(d.ip6.SrcIP), host(d.ip6.DstIP)
			carried, carriedBytes = d.ip6.NextLayerType(), int(d.ip6.Length)
		}
	}
	if parser.Truncated && err == nil {
		d.omit(1, "packet end", "not captured, as with a small snapshot length")
	}
	switch {
	case err != nil:
		d.omit(1, "packet", "malformed, or cut off within the headers")
	case innermost == layers.LayerTypeTCP:
		m.Opens = d.tcp.SYN && !d.tcp.ACK
		d.flows.add(d.connect(uint16(d.tcp.SrcPort), uint16(d.tcp.DstPort), true), d.tcp.Seq, d.tcp.SYN, d.tcp.Payload)
	case innermost == layers.LayerTypeUDP:
		d.flows.add(d.connect(uint16(d.udp.SrcPort), uint16(d.udp.DstPort), false), 0, false, d.udp.Payload)
	case innermost == layers.LayerTypeARP && isClaim(&d.arp):
		m.Src, m.Dst = host(d.arp.SourceProtAddress), host(d.arp.DstProtAddress)
		d.emitARP(traffic.MAC(d.arp.SourceHwAddress))
	case parser.Truncated && (!d.all || carried == gopacket.LayerTypeFragment || innermost == layers.LayerTypeIPv6Fragment):
		// A fragment without its end would shorten the datagram.
	case innermost == layers.LayerTypeIPv4 && d.ip4.NextLayerType() == gopacket.LayerTypeFragment:
		d.defragment(asIPv6Fragment(&d.ip4))
	case innermost == layers.LayerTypeIPv6Fragment && d.fragment.NextLayerType() == gopacket.LayerTypeFragment:
		d.defragment(d.fragment)
	case !m.Src.IsValid():
		d.omitForeign()
	case carried == layers.LayerTypeICMPv4 || carried == layers.LayerTypeICMPv6:
		d.emitPacket("ICMP", carriedBytes)
	default:
		d.emitPacket("IP", carriedBytes)
	}
}

func (d *dissector) defragment(fragment layers.IPv6Fragment) {
	if whole := d.fragments.add(&d.message, fragment); whole != nil {
		d.parse(whole.NextHeader.LayerType(), whole.Payload)
	}
}

// connect gives the current packet its ports.
func (d *dissector) connect(srcPort, dstPort uint16, tcp bool) flowKey {
	m := &d.message
	m.Src, m.Dst = netip.AddrPortFrom(m.Src.Addr(), srcPort), netip.AddrPortFrom(m.Dst.Addr(), dstPort)
	return flowKey{m.Src, m.Dst, tcp}
}

func host(ip []byte) netip.AddrPort {
	address, _ := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(address, 0)
}

func isClaim(arp *layers.ARP) bool {
	ipv4OverEthernet := arp.Protocol == layers.EthernetTypeIPv4 && arp.HwAddressSize == 6 && arp.ProtAddressSize == 4
	return ipv4OverEthernet && (arp.Operation == layers.ARPRequest || arp.Operation == layers.ARPReply)
}
