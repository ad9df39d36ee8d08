// Package capturetest writes DNP3 captures for tests and benchmarks.
package capturetest

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/gopacket/gopacket/layers"
)

var little, big = binary.LittleEndian, binary.BigEndian

// Frames wraps an application fragment in transport segments and link frames.
func Frames(source, destination uint16, fragment []byte) []byte {
	const segmentBytes, blockBytes, unconfirmedData, first, final = 249, 16, 0x44, 0x40, 0x80
	var frames []byte
	addBlock := func(block []byte) { frames = little.AppendUint16(append(frames, block...), layers.DNP3CRC(block)) }
	for at := 0; at < len(fragment); at += segmentBytes {
		end := min(at+segmentBytes, len(fragment))
		segment := append([]byte{byte(at / segmentBytes % 64)}, fragment[at:end]...)
		if at == 0 {
			segment[0] |= first
		}
		if end == len(fragment) {
			segment[0] |= final
		}
		addBlock(little.AppendUint16(little.AppendUint16([]byte{0x05, 0x64, byte(5 + len(segment)), unconfirmedData}, destination), source))
		for block := range slices.Chunk(segment, blockBytes) {
			addBlock(block)
		}
	}
	return frames
}

// TCP returns an IP packet that holds a segment. Its check sums are zero.
func TCP(src, dst netip.AddrPort, sequence, acknowledged uint32, payload []byte) []byte {
	const protocol, hops, pushAndAck = 6, 64, 0x18
	segment := big.AppendUint16(big.AppendUint16(nil, src.Port()), dst.Port())
	segment = big.AppendUint32(big.AppendUint32(segment, sequence), acknowledged)
	segment = append(append(segment, 5<<4, pushAndAck, 0xff, 0xff, 0, 0, 0, 0), payload...)
	header := append(big.AppendUint16([]byte{0x45, 0}, uint16(20+len(segment))), 0, 0, 0, 0, hops, protocol, 0, 0)
	if src.Addr().Is6() {
		header = append(big.AppendUint16([]byte{0x60, 0, 0, 0}, uint16(len(segment))), protocol, hops)
	}
	return slices.Concat(header, src.Addr().AsSlice(), dst.Addr().AsSlice(), segment)
}

// FileHeader returns the start of a pcap file with times in nanoseconds.
func FileHeader(linkType uint32) (header []byte) {
	for _, word := range []uint32{0xa1b23c4d, 4<<16 | 2, 0, 0, 1 << 18, linkType} {
		header = little.AppendUint32(header, word)
	}
	return header
}

// AppendPacket appends a packet's record to a pcap file.
func AppendPacket(file []byte, time int64, packet []byte) []byte {
	for _, word := range []uint32{uint32(time / 1e9), uint32(time % 1e9), uint32(len(packet)), uint32(len(packet))} {
		file = little.AppendUint32(file, word)
	}
	return append(file, packet...)
}
