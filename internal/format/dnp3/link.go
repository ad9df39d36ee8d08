// Package dnp3 decodes the link, transport and application layers of DNP3
// (IEEE 1815) from a stream of bytes.
package dnp3

import (
	"bytes"
	"encoding/binary"
)

// A link frame is a header and blocks of data, each followed by its CRC.
const (
	startBytes  = "\x05\x64"
	headerBytes = 10
	blockBytes  = 16
	crcBytes    = 2
	// The header's length field also counts the control byte and the addresses.
	emptyLength = 5
)

var crcTable = func() (table [256]uint16) {
	const reflectedPolynomial = 0xa6bc
	for i := range table {
		crc := uint16(i)
		for range 8 {
			crc = crc>>1 ^ crc&1*reflectedPolynomial
		}
		table[i] = crc
	}
	return table
}()

// CRC returns the check sum of a link header or block (CRC-16/DNP).
func CRC(data []byte) uint16 {
	var crc uint16
	for _, b := range data {
		crc = crc>>8 ^ crcTable[byte(crc)^b]
	}
	return ^crc
}

func endsInItsCRC(block []byte) bool {
	end := len(block) - crcBytes
	return CRC(block[:end]) == binary.LittleEndian.Uint16(block[end:])
}

// nextHeader returns the offset of the first sound link header, or of what may
// become one with more data, or else len(data).
func nextHeader(data []byte) int {
	for at := 0; ; at++ {
		i := bytes.IndexByte(data[at:], startBytes[0])
		if i < 0 {
			return len(data)
		}
		at += i
		rest := data[at:]
		if len(rest) > 1 && rest[1] != startBytes[1] {
			continue
		}
		if len(rest) < headerBytes || rest[2] >= emptyLength && endsInItsCRC(rest[:headerBytes]) {
			return at
		}
	}
}

// Recognize reports whether data holds a link header with a right CRC, or is
// nothing but the beginning of a header.
func Recognize(data []byte) bool {
	at := nextHeader(data)
	return len(data)-at >= headerBytes || at == 0 && len(data) > 0
}

// MessageStart returns the offset of the first link frame that begins a
// message. Without one, it returns where to search again once data has grown.
func MessageStart(data []byte) (at int, found bool) {
	for ; ; at++ {
		at += nextHeader(data[at:])
		if len(data)-at <= headerBytes {
			return at, false
		}
		if data[at+2] == emptyLength || data[at+headerBytes]&firstSegment != 0 {
			return at, true
		}
	}
}

func frameBytes(header []byte) int {
	size := int(header[2]) - emptyLength
	return headerBytes + size + (size+blockBytes-1)/blockBytes*crcBytes
}

// appendUserData appends a frame's data without the CRCs, and reports whether
// they were right.
func appendUserData(data, frame []byte) ([]byte, bool) {
	for rest := frame[headerBytes:]; len(rest) > 0; {
		block := rest[:min(len(rest), blockBytes+crcBytes)]
		if !endsInItsCRC(block) {
			return data, false
		}
		data, rest = append(data, block[:len(block)-crcBytes]...), rest[len(block):]
	}
	return data, true
}
