package capture

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gopacket/gopacket/pcapgo"
)

// maxRecordBytes limits a packet with its record. It is also the size of the
// read buffer. Capture tools stop at 256 KiB.
const maxRecordBytes = 1 << 20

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

// pcapFile reads the classic format.
type pcapFile struct{ *pcapgo.Reader }

func (f *pcapFile) next(d *dissector, r *bufio.Reader) (err error) {
	if f.Reader == nil {
		// pcapgo shares r's buffer, as that is larger than the one it would make.
		if f.Reader, err = pcapgo.NewReader(r); err == nil {
			f.SetSnaplen(maxRecordBytes)
		}
		return err
	}
	data, info, err := f.ZeroCopyReadPacketData()
	// pcapgo also stops before a packet whose original length is too small, which tshark reads.
	if info.CaptureLength > min(info.Length, maxRecordBytes) {
		data, err = take(r, int64(info.CaptureLength))
	}
	if err == nil {
		d.dissect(info.Timestamp.UnixNano(), f.LinkType(), data)
	}
	return err
}

// byRecord returns the reader that calls next for each record, which need not be a packet.
func byRecord(next func(*dissector, *bufio.Reader) error) reader {
	return func(ctx context.Context, d *dissector, r *bufio.Reader) error {
		for d.err == nil && ctx.Err() == nil {
			if _, err := r.Peek(1); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			if err := next(d, r); err != nil {
				return fmt.Errorf("after packet %d: %w", d.Packets, err)
			}
		}
		return nil
	}
}
