package dnp3_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"credence/internal/format/capture/capturetest"
	"credence/internal/format/dnp3"
	"credence/internal/traffic"
)

func decode(data []byte, chunkBytes int) (messages []string, faults dnp3.Faults) {
	decoder := dnp3.Decoder{Emit: func(m *traffic.DNP3) {
		text := m.Function.Name()
		for _, p := range m.Points {
			text += fmt.Sprintf(" %d=%s", p.Index, dnp3.AppendValue(nil, p))
		}
		messages = append(messages, text)
	}}
	var stream dnp3.Stream
	for chunk := range slices.Chunk(data, chunkBytes) {
		decoder.Feed(&stream, chunk)
	}
	return messages, decoder.Faults
}

func TestCRCHasTheCatalogueCheckValue(t *testing.T) {
	if got := dnp3.CRC([]byte("123456789")); got != 0xea82 {
		t.Errorf("got %#x", got)
	}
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
}

func TestObjects(t *testing.T) {
	for _, f := range fragments {
		got, faults := decode(capturetest.Frames(1, 2, []byte(f.data)), 1)
		if strings.Join(got, ";") != f.want || faults != (dnp3.Faults{Partial: f.partial}) {
			t.Errorf("got %q, %+v; want %q", got, faults, f.want)
		}
	}
}

func TestDamageCostsOnlyItsMessage(t *testing.T) {
	const fullFrameBytes = 292
	read, long := capturetest.Frames(1, 2, []byte(fragments[0].data)), capturetest.Frames(1, 2, make([]byte, 600))
	got, faults := decode(slices.Concat(
		[]byte("\x05\x64noise"), read[:14], read, long[:fullFrameBytes], long[2*fullFrameBytes:],
		capturetest.Frames(1, 2, make([]byte, dnp3.MaxFragmentBytes+1)), read), 100)
	if !slices.Equal(got, []string{"READ", "READ"}) || faults != (dnp3.Faults{Damaged: 1, Incomplete: 2}) {
		t.Errorf("got %q, %+v", got, faults)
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
		if valid := 2 <= len(fragment) && len(fragment) <= dnp3.MaxFragmentBytes; valid != (len(got) == 1) {
			t.Errorf("got %q", got)
		}
	})
}
