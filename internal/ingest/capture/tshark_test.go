package capture

import (
	"os"
	"path/filepath"
	"testing"

	"credence/internal/ingest/traffic"
	"credence/internal/sharedtest"
)

func TestTsharkPublishedCaptures(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(sharedtest.Path(t, "mitm", "RawFiles"), "*", "Raw", "*.json"))
	var arp, fresh, resent int
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		_, err = readTsharkJSON(t.Context(), path, file, func(e *traffic.Event) error {
			switch {
			case e.Protocol == traffic.ProtocolARP:
				arp++
			case e.DNP3.Retransmission:
				resent++
			default:
				fresh++
			}
			return nil
		})
		if closed := file.Close(); err != nil || closed != nil {
			t.Fatal(err, closed)
		}
	}
	// The files hold 1543 arp.opcode, 1842 dnp3.al.func and 34
	// tcp.analysis.retransmission fields; two packets have both of the last.
	if arp != 1543 || fresh != 1840 || resent != 34 {
		t.Errorf("got %d ARP messages, %d DNP3 messages and %d retransmissions", arp, fresh, resent)
	}
}
