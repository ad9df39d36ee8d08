package capture

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"credence/internal/sharedtest"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

func TestTsharkPublishedCaptures(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(sharedtest.Path(t, "mitm", "RawFiles"), "*", "Raw", "*.json"))
	var arp, fresh, resent int
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		_, err = Read(t.Context(), path, file, func(e *traffic.Message) error {
			switch {
			case e.Role == traffic.Claim:
				arp++
			case e.Retransmission:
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

// describe returns a capture's events, feature rows and summary as text, in
// which NaN equals itself.
func describe(t *testing.T, file []byte) (lines []string) {
	t.Helper()
	extractor := features.NewExtractor()
	summary, err := ReadAll(t.Context(), "f", bytes.NewReader(file), func(e *traffic.Message) error {
		lines = append(lines, fmt.Sprint(*e, extractor.Observe(e)))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return append(lines, fmt.Sprint(summary, err))
}

func TestJSONGivesThePcapsFeatures(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		sharedtest.Skip(t, "tshark is not installed")
	}
	paths, _ := filepath.Glob(filepath.Join(sharedtest.Path(t, "files", "captures"), "*.pcap"))
	if len(paths) == 0 {
		t.Fatal("no captures")
	}
	paths = append(paths, sharedtest.Path(t, "process", "modbus", "moving_files.pcap"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			pcap, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			args := []string{"-r", path, "-T", "json"}
			if strings.Contains(path, "udp") {
				args = append(args, "--no-duplicate-keys")
			}
			exported, err := exec.CommandContext(t.Context(), "tshark", args...).Output()
			if err != nil {
				t.Fatal(err)
			}
			if got, want := describe(t, exported), describe(t, pcap); !reflect.DeepEqual(got, want) {
				t.Errorf("the JSON gives %s, the pcap %s", got[len(got)-1], want[len(want)-1])
			}
		})
	}
}

const (
	jsonRead = `{"_source": {"layers": {"frame": {"frame.time_epoch": "1602963690.281257000"},
"ip": {"ip.src": "10.0.0.1", "ip.addr": "10.0.0.1", "ip.dst": "10.0.0.2", "ip.addr": "10.0.0.2"},
"tcp": {"tcp.srcport": "5", "tcp.dstport": "20000", "tcp.seq": "1",
"tcp.payload": "05:64:0b:c4:59:02:01:00:d4:49:c0:c0:01:3c:01:06:ff:50"}, "dnp3": {}}}}`
	jsonARP = `{"_source": {"layers": {"frame": {"frame.time_epoch": "2020-10-17T19:41:31.000000000Z"}, "eth": {"eth.src": "00:00:00:aa:00:22"},
"arp": {"arp.opcode": "2", "arp.src.proto_ipv4": "10.0.0.1", "arp.dst.proto_ipv4": "10.0.0.2"}}}}`
)

func readJSON(t *testing.T, file string) (Summary, error) {
	t.Helper()
	return Read(t.Context(), "f", strings.NewReader(file), func(*traffic.Message) error { return nil })
}

func TestTsharkCutAnywhere(t *testing.T) {
	start := "[" + jsonRead
	rest := "," + jsonARP + "]"
	for n := range len(rest) {
		s, err := readJSON(t, start+rest[:n])
		if err != nil || s.Messages != 1 || len(s.Notes) != 1 || !strings.Contains(s.Notes[0], "cut off") {
			t.Fatalf("cut at %d: got %v, %v", n, s, err)
		}
	}
	if s, err := readJSON(t, start+rest+"\n"+start+rest); err != nil || s.Packets != 4 || s.Last != 1602963691e9 || s.Notes != nil {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestTsharkFaults(t *testing.T) {
	for file, want := range map[string]string{
		"[" + jsonARP + ",1]":    "f: packet 2: expected the output of tshark",
		`[{"_source": {}}]`:      "f: packet 1: frame.time_epoch is missing",
		"[" + jsonARP + ",{oh}]": "f: packet 2: the JSON is broken at byte",
		"[" + strings.Replace(jsonRead, "20000", "70000", 1) + "]":   `f: packet 1: "70000" is not a valid tcp.dstport`,
		"[" + strings.Replace(jsonRead, "tcp.payload", "x", 1) + "]": "f: the DNP3 packets lack tcp.payload",
		`[{"_source": "` + strings.Repeat("x", maxJSONPacketBytes):   "f: packet 1: the packet is longer than the limit",
	} {
		if _, err := readJSON(t, file); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzTsharkJSON(f *testing.F) {
	f.Add("[" + jsonRead + "," + jsonARP + "," + jsonRead + "]")
	f.Fuzz(func(t *testing.T, file string) {
		if s, err := readJSON(t, file); err == nil && s.Last < s.First {
			t.Fatalf("the span runs backwards: %v", s)
		}
	})
}
