package capture

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

// maxRecordBytes limits a packet with its record. It is also the size of the
// read buffer. Capture tools stop at 256 KiB.
const maxRecordBytes = 1 << 20

// rawPacket is valid until the next one is read.
type rawPacket struct {
	time     int64
	linkType layers.LinkType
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

// pcapFile reads the classic format.
type pcapFile struct{ *pcapgo.Reader }

func (f *pcapFile) next(r *bufio.Reader) (_ rawPacket, isPacket bool, err error) {
	if f.Reader == nil {
		// pcapgo shares r's buffer, as that is larger than the one it would make.
		if f.Reader, err = pcapgo.NewReader(r); err == nil {
			f.SetSnaplen(maxRecordBytes)
		}
		return rawPacket{}, false, err
	}
	data, info, err := f.ZeroCopyReadPacketData()
	// pcapgo also stops before a packet whose original length is too small, which tshark reads.
	if info.CaptureLength > min(info.Length, maxRecordBytes) {
		data, err = take(r, int64(info.CaptureLength))
	}
	return rawPacket{info.Timestamp.UnixNano(), f.LinkType(), data}, true, err
}

// readPackets returns io.EOF or io.ErrUnexpectedEOF only if the file is cut off.
func (d *dissector) readPackets(ctx context.Context, r *bufio.Reader, file packetFile) error {
	for d.err == nil && ctx.Err() == nil {
		if _, err := r.Peek(1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		p, isPacket, err := file.next(r)
		if err != nil {
			return fmt.Errorf("after packet %d: %w", d.Packets, err)
		}
		if isPacket {
			d.dissect(p)
		}
	}
	return nil
}
