package capture

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"credence/internal/traffic"
)

// gopacket leaves the layer types from 1000 to its users.
const (
	layerAnyIP gopacket.LayerType = 1000 + iota
	layerHSR
	layerERSPANIII
)

func init() {
	const etherOldQinQ, etherHSR, etherERSPANIII, linuxVXLANPort = 0x9100, 0x892f, 0x22eb, 8472
	for ether, layer := range map[int]gopacket.LayerType{etherOldQinQ: layers.LayerTypeDot1Q, etherHSR: layerHSR, etherERSPANIII: layerERSPANIII} {
		layers.EthernetTypeMetadata[ether] = layers.EnumMetadata{DecodeWith: layer, LayerType: layer}
	}
	layers.RegisterUDPPortLayerType(linuxVXLANPort, layers.LayerTypeVXLAN)
}

// missingLayers returns those that gopacket lacks for its parser. Its own for
// Linux cooked captures lose every packet of an interface with an address over
// 8 bytes, and in version 2 of a GRE interface, all of which tshark reads.
// They store the sender's address.
func missingLayers(sender *traffic.MAC) []gopacket.DecodingLayer {
	cooked := func(size uint8, address []byte) {
		if int(size) == len(sender) {
			*sender = traffic.MAC(address)
		}
	}
	return []gopacket.DecodingLayer{
		&header{kind: layers.LayerTypeLinuxSLL, needs: 16, read: func(data []byte) (int, gopacket.LayerType) {
			cooked(data[5], data[6:])
			return 16, etherLayer(data[14:])
		}},
		&header{kind: layers.LayerTypeLinuxSLL2, needs: 20, read: func(data []byte) (int, gopacket.LayerType) {
			cooked(data[11], data[12:])
			return 20, etherLayer(data)
		}},
		// The numbers of address families differ by system; IP's version does not.
		&header{kind: layers.LayerTypeLoopback, needs: 4, read: func([]byte) (int, gopacket.LayerType) { return 4, layerAnyIP }},
		&header{kind: layerAnyIP, needs: 1, read: func(data []byte) (int, gopacket.LayerType) { return 0, ipLayers[data[0]>>4] }},
		&header{kind: layerHSR, needs: 6, read: func(data []byte) (int, gopacket.LayerType) { return 6, etherLayer(data[4:]) }},
		&header{kind: layerERSPANIII, needs: 20, read: readERSPANIII},
		&header{kind: layers.LayerTypeMPLS, needs: 8, read: readMPLS},
	}
}

// ipLayers gives the layer of each version.
var ipLayers = [16]gopacket.LayerType{4: layers.LayerTypeIPv4, 6: layers.LayerTypeIPv6}

func etherLayer(field []byte) gopacket.LayerType {
	return layers.EthernetType(binary.BigEndian.Uint16(field)).LayerType()
}

// readERSPANIII follows draft-foschiano-erspan. The last bit announces a platform's own header.
func readERSPANIII(data []byte) (int, gopacket.LayerType) {
	const ipFrame = 2
	size := 12 + 8*int(data[11]&1)
	if data[10]>>2&0x1f == ipFrame {
		return size, layerAnyIP
	}
	return size, layers.LayerTypeEthernet
}

// readMPLS reads a label. What follows the last one is not stated: it is IP,
// or Ethernet with or without a control word (RFC 4448).
func readMPLS(data []byte) (int, gopacket.LayerType) {
	switch {
	case data[2]&1 == 0:
		return 4, layers.LayerTypeMPLS
	case ipLayers[data[4]>>4] != gopacket.LayerTypeZero:
		return 4, layerAnyIP
	case data[4] == 0 && data[5] == 0:
		return 8, layers.LayerTypeEthernet
	}
	return 4, layers.LayerTypeEthernet
}

var errShortHeader = errors.New("the packet ends within a header")

// header is a layer of which only the size and the next layer matter.
type header struct {
	layers.BaseLayer
	kind, next gopacket.LayerType
	// read is given at least needs bytes, and returns no greater size.
	needs int
	read  func(data []byte) (size int, next gopacket.LayerType)
}

func (h *header) CanDecode() gopacket.LayerClass    { return h.kind }
func (h *header) NextLayerType() gopacket.LayerType { return h.next }

func (h *header) DecodeFromBytes(data []byte, _ gopacket.DecodeFeedback) error {
	if len(data) < h.needs {
		return errShortHeader
	}
	size, next := h.read(data)
	h.Payload, h.next = data[size:], next
	return nil
}

// ipv6 fills in the length 0 that segmentation offload leaves, which gopacket takes only in IPv4.
type ipv6 struct{ layers.IPv6 }

func (ip *ipv6) DecodeFromBytes(data []byte, feedback gopacket.DecodeFeedback) error {
	const headerBytes = 40
	if len(data) > headerBytes && data[4] == 0 && data[5] == 0 && layers.IPProtocol(data[6]) != layers.IPProtocolIPv6HopByHop {
		binary.BigEndian.PutUint16(data[4:], uint16(min(len(data)-headerBytes, math.MaxUint16)))
	}
	return ip.IPv6.DecodeFromBytes(data, feedback)
}

// udp keeps a client that happens on a tunnel's port from being taken for the tunnel.
type udp struct{ layers.UDP }

func (u *udp) NextLayerType() gopacket.LayerType {
	if recognize(flowKey{}, u.Payload) != nil {
		return gopacket.LayerTypePayload
	}
	return u.UDP.NextLayerType()
}
