package capture

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"credence/internal/format/capture/capturetest"
	"credence/internal/traffic"
)

func decode(data []byte, chunkBytes int) (messages []string, omitted map[string]int) {
	out := &sink{visit: func(m *traffic.Message) error {
		text := m.Function.Name
		for _, p := range m.Points {
			text += fmt.Sprintf(" %d=%.6g", p.Index, p.Value)
		}
		messages = append(messages, text)
		return nil
	}}
	stream := dnp3.newStream(out)
	for chunk := range slices.Chunk(data, chunkBytes) {
		stream.feed(chunk)
	}
	omitted = map[string]int{}
	for _, o := range out.omitted {
		omitted[o.What] += o.Count
	}
	return messages, omitted
}

var fragments = []struct {
	data, want string
	partial    int
}{
	{"\xc0\x01\x1e\x05\x00\x00\x09\x01\x02\x17\x02\x03\x04", "READ", 0},
	{"\xc0\x81\x00\x00\x03\x01\x00\x02\x04\x39", "RESPONSE 2=1 3=2 4=3", 0},
	{"\xc0\x81\x00\x00\x04\x03\x00\x00\x01\x81\x00\x00\x41\x00\x00", "RESPONSE 0=2 1=1", 0},
	{"\xc0\x82\x00\x00\x20\x02\x28\x01\x00\x00\x01\x01\xfe\xff", "UNSOLICITED_RESPONSE 256=-2", 0},
	{"\xc0\x05\x29\x03\x17\x01\x07\xcd\xcc\xcc\x3d\x00", "DIRECT_OPERATE 7=0.1", 0},
	{"\xc0\x81\x00\x00\x01\x02\x00\x00\x00\x81\xc8\x01\x00\x00\x00\x00", "RESPONSE 0=1", 1},
	{"\xc0\x81\x00\x00\x14\x06\x02\x00\x00\x00\x00\xff\xff\xff\xff\xff\xff", "RESPONSE 0=65535", 1},
	{"\xc0\x0b\x32\x02\x07\x01TIME..SPAN\x14\x01\x00\x00\x09", "FREEZE_AT_TIME", 0},
	{"\xc0\x81\x00\x00\x2b\x02\x17\x01\x05\x00\xfe\xff\x0d\x01\x17\x01\x06\x80", "RESPONSE 5=-2 6=1", 0},
	{"\xc0\x05\x78\x03\x07\x01SEQ.US\x0c\x01\x17\x01\x03\x81\x01ON..OFF.\x00", "DIRECT_OPERATE 3=129", 0},
}

func TestObjects(t *testing.T) {
	for _, f := range fragments {
		got, faults := decode(capturetest.Frames(1, 2, []byte(f.data)), 1)
		if strings.Join(got, ";") != f.want || faults["DNP3 object"] != f.partial || len(faults) != f.partial {
			t.Errorf("got %q, %+v; want %q", got, faults, f.want)
		}
	}
}

func TestDamageCostsOnlyItsMessage(t *testing.T) {
	const fullFrameBytes = 292
	read, long := capturetest.Frames(1, 2, []byte(fragments[0].data)), capturetest.Frames(1, 2, make([]byte, 600))
	got, faults := decode(slices.Concat(
		[]byte("\x05\x64noise"), read[:14], read, long[:fullFrameBytes], long[2*fullFrameBytes:],
		capturetest.Frames(1, 2, make([]byte, maxMessageBytes+1)), read), 100)
	if !slices.Equal(got, []string{"READ", "READ"}) || !maps.Equal(faults, map[string]int{"DNP3 frame": 2, "DNP3 message": 2}) {
		t.Errorf("got %q, %+v", got, faults)
	}
}

func TestEachLostMessageCountsOnce(t *testing.T) {
	const fullFrameBytes = 292
	read, long := capturetest.Frames(1, 2, []byte(fragments[0].data)), capturetest.Frames(1, 2, make([]byte, 900))
	badHeader := slices.Concat(read[:8], []byte("??"), read[10:])
	for _, chunkBytes := range []int{1, 1000} {
		got, faults := decode(slices.Concat(read, badHeader, badHeader, long[fullFrameBytes:], long[:fullFrameBytes], read), chunkBytes)
		if len(got) != 2 || !maps.Equal(faults, map[string]int{"DNP3 frame": 2, "DNP3 message": 2}) {
			t.Errorf("got %q, %v", got, faults)
		}
	}
}

func TestOnlyTripsAndLatchingOffOpen(t *testing.T) {
	for code, want := range map[byte]bool{0x81: true, 0x04: true, 0x41: false, 0x03: false} {
		var m traffic.Message
		m.Function.Code = 5
		if !readDNP3Objects(&m, append([]byte{12, 1, 0x17, 1, 3, code}, make([]byte, 10)...)) || m.Points[0].Opens != want {
			t.Errorf("code %#x: got %+v", code, m.Points)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(capturetest.Frames(1, 2, bytes.Repeat([]byte(fragments[1].data), 30)), uint8(7))
	f.Fuzz(func(t *testing.T, data []byte, chunk uint8) {
		whole, _ := decode(data, len(data)+1)
		if pieces, _ := decode(data, int(chunk)+1); !slices.Equal(whole, pieces) {
			t.Errorf("got %q whole, and %q in pieces", whole, pieces)
		}
	})
}

// FuzzApplication supplies the CRCs, which a fuzzer would not find.
func FuzzApplication(f *testing.F) {
	for _, fragment := range fragments {
		f.Add([]byte(fragment.data))
	}
	f.Fuzz(func(t *testing.T, fragment []byte) {
		got, _ := decode(capturetest.Frames(1, 2, fragment), 1000)
		if valid := 2 <= len(fragment) && len(fragment) <= maxMessageBytes; valid != (len(got) == 1) {
			t.Errorf("got %q", got)
		}
	})
}
