package capture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"credence/internal/format/textfile"
	"credence/internal/traffic"
)

// maxRecordBytes limits a packet with its record. It is also the size of the
// read buffer, in which packets are decoded without a copy. Capture tools stop
// at 256 KiB.
const maxRecordBytes = 1 << 20

// rawPacket is valid until the next one is read.
type rawPacket struct {
	time     int64
	linkType uint16
	data     []byte
}

// take returns the next n bytes, which are valid until the next read.
func take(r *bufio.Reader, n int64) ([]byte, error) {
	if n > maxRecordBytes {
		return nil, fmt.Errorf("the capture is damaged: a record claims %d bytes, and the limit is %d", n, maxRecordBytes)
	}
	data, err := r.Peek(int(n))
	if err != nil {
		return nil, err
	}
	_, err = r.Discard(len(data))
	return data, err
}

// packetFile reads the next record, which need not be a packet.
type packetFile interface {
	next(r *bufio.Reader) (p rawPacket, isPacket bool, err error)
}

// pcapFile reads the classic format (draft-ietf-opsawg-pcap).
type pcapFile struct {
	order    binary.ByteOrder
	tick     int64
	linkType uint16
}

func (f *pcapFile) next(r *bufio.Reader) (rawPacket, bool, error) {
	if f.order == nil {
		return rawPacket{}, false, f.readHeader(r)
	}
	header, err := take(r, 16)
	if err != nil {
		return rawPacket{}, false, err
	}
	p := rawPacket{time: int64(f.order.Uint32(header))*1e9 + int64(f.order.Uint32(header[4:]))*f.tick, linkType: f.linkType}
	p.data, err = take(r, int64(f.order.Uint32(header[8:])))
	return p, true, err
}

func (f *pcapFile) readHeader(r *bufio.Reader) error {
	const nanosecondMagic = 0xa1b23c4d
	header, err := take(r, 24)
	if err != nil {
		return err
	}
	f.order, f.tick = binary.LittleEndian, 1000
	if header[0] == nanosecondMagic>>24 {
		f.order = binary.BigEndian
	}
	if f.order.Uint32(header) == nanosecondMagic {
		f.tick = 1
	}
	f.linkType = uint16(f.order.Uint32(header[20:]))
	return nil
}

func readPackets(name string, r *bufio.Reader, file packetFile, visit func(*traffic.Event) error) (Summary, error) {
	d := newDissector(visit)
	for d.err == nil {
		if _, err := r.Peek(1); errors.Is(err, io.EOF) {
			break
		}
		p, isPacket, err := file.next(r)
		if isEnd(err) {
			d.noteCut()
			break
		}
		if err != nil {
			return d.summary, textfile.Errorf(name, 0, "after packet %d: %w", d.summary.Packets, err)
		}
		if isPacket {
			d.dissect(p)
		}
	}
	d.finish()
	return d.summary, d.err
}
