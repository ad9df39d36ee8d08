package capture

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gopacket/gopacket/layers"

	"credence/internal/format/capture/capturetest"
	"credence/internal/lists"
	"credence/internal/sharedtest"
	"credence/internal/traffic"
)

func wireshark(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		sharedtest.Skip(t, err.Error())
	}
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if err != nil {
		t.Fatal(program, err)
	}
	return output
}

type pdmlField struct {
	Name   string      `xml:"name,attr"`
	Value  string      `xml:"value,attr"`
	Show   string      `xml:"show,attr"`
	Fields []pdmlField `xml:",any"`
}

// facts lists what tshark shows of messages, in the order of eventFacts.
func (f pdmlField) facts(list []float64) []float64 {
	value, err := strconv.ParseFloat(f.Show, 64)
	if err != nil {
		n, _ := strconv.ParseUint(f.Show, 0, 32)
		value = float64(n)
	}
	switch strings.TrimPrefix(f.Name, "dnp3.") {
	case "al.obj":
		if int(value)>>8 == 80 { // Internal indications are no points.
			return list
		}
	case "al.seq", "al.func", "al.index", "al.point_index", "al.bit", "al.2bit", "al.biq.b7", "al.boq.b7", "al.cnt", "ctl.op",
		"al.ana.int", "al.ana.float", "al.ana.double", "al.anaout.int", "al.anaout.float", "al.anaout.double":
		list = append(list, value)
	case "ctl.trip":
		list[len(list)-1] += 64 * value
	}
	for _, child := range f.Fields {
		list = child.facts(list)
	}
	return list
}

func eventFacts(events []traffic.Message) (list []float64) {
	for _, e := range events {
		if e.Role != traffic.Claim {
			list = append(list, float64(e.Sequence), float64(e.Function.Code))
			for _, p := range e.Points {
				list = append(list, float64(p.Index), p.Value)
			}
		}
	}
	return list
}

// withoutWraps numbers each message's transport segments from 1, as tshark 4.0
// loses a message whose numbers wrap from 63 to 0.
func withoutWraps(file []byte) []byte {
	file = slices.Clone(file)
	var sequence byte
	for at := range len(file) - 13 {
		frame := file[at:]
		if frame[0] != 5 || frame[1] != 0x64 || frame[2] <= 5 || layers.DNP3CRC(frame[:8]) != binary.LittleEndian.Uint16(frame[8:]) {
			continue
		}
		if sequence++; frame[10]&0x40 != 0 {
			sequence = 1
		}
		frame[10] = frame[10]&0xc0 | sequence
		end := 10 + min(frame[2]-5, 16)
		binary.LittleEndian.PutUint16(frame[end:], layers.DNP3CRC(frame[10:end]))
	}
	return file
}

func agreeWithTshark(t *testing.T, file []byte) []traffic.Message {
	t.Helper()
	events, summary, err := readEvents(t, file)
	if err != nil || summary.Notes != nil {
		t.Fatal(summary, err)
	}
	var tree pdmlField
	if err := xml.Unmarshal(wireshark(t, withoutWraps(file), "tshark", "-n", "-r", "-", "-T", "pdml", "-J", "dnp3"), &tree); err != nil {
		t.Fatal(err)
	}
	got, want := eventFacts(events), tree.facts(nil)
	if len(got) != len(want) || summary.Packets != len(tree.Fields) {
		t.Fatalf("got %d numbers from %d packets, tshark %d from %d", len(got), summary.Packets, len(want), len(tree.Fields))
	}
	for i := range got {
		// tshark shows six digits of a float.
		if got[i] != want[i] && !(math.Abs(got[i]-want[i]) <= 1e-5*math.Abs(want[i])) {
			t.Fatalf("number %d: got %v, tshark %v", i, got[i], want[i])
		}
	}
	return events
}

// unitFacts lists what tshark shows of Modbus and IEC 104, a line for each message.
func (f pdmlField) unitFacts(lines []string) []string {
	_, name, _ := strings.Cut(f.Name, ".")
	switch value, _ := strconv.ParseFloat(f.Show, 64); {
	case f.Name == "mbtcp", f.Name == "iec60870_asdu":
		lines = append(lines, "")
	case name == "bitstring": // tshark reads it with the first byte highest.
		lines[len(lines)-1] += fmt.Sprintf(" %.5g", float64(binary.LittleEndian.Uint32(octets(f.Value))))
	case slices.Contains(strings.Fields(`trans_id unit_id func_code bitnum bitval regnum16 regval_uint16
		typeid addr ioa siq.spi diq.dpi vti.v normval scalval float bcr.count sco.on dco.on rco.up`), name):
		lines[len(lines)-1] += fmt.Sprintf(" %.5g", value)
	}
	for _, child := range f.Fields {
		lines = child.unitFacts(lines)
	}
	return lines
}

func agreeOnUnits(t *testing.T, file []byte) []traffic.Message {
	t.Helper()
	events, _, err := readEvents(t, file)
	var tree pdmlField
	shown := wireshark(t, file, "tshark", "-n", "-r", "-", "-T", "pdml", "-J", "mbtcp modbus iec60870_asdu")
	if err := cmp.Or(err, xml.Unmarshal(shown, &tree)); err != nil {
		t.Fatal(err)
	}
	want := tree.unitFacts(nil)
	messages := lists.Where(events, func(m traffic.Message) bool { return m.Role != traffic.Claim })
	if len(messages) != len(want) {
		t.Fatalf("got %d messages, tshark %d", len(messages), len(want))
	}
	for i, m := range messages {
		numbers := []float64{float64(m.Function.Code), float64(m.SrcUnit + m.DstUnit)}
		if m.Protocol == modbus.name {
			numbers = []float64{float64(m.Sequence), numbers[1], float64(m.Function.Code & 0x7f)}
			if code := m.Function.Code; code > 4 && code != 16 { // tshark shows the others' values as bytes.
				m.Points = nil
			}
		} else if len(m.Points) == 0 { // Such a unit is for the whole station.
			numbers = append(numbers, 0)
		}
		for _, p := range m.Points {
			numbers = append(numbers, float64(p.Index), p.Value)
		}
		if got := strings.Trim(fmt.Sprintf("%.5g", numbers), "[]"); " "+got != want[i] {
			t.Errorf("message %d: got %s, tshark%s", i, got, want[i])
		}
	}
	return events
}

func TestCapturesAgreeWithTshark(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(sharedtest.Path(t, "files", "captures"), "*"))
	plant, _ := filepath.Glob(filepath.Join(sharedtest.Path(t, "process", "modbus"), "*.pcap"))
	for _, path := range append(paths, plant...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			file, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			agree := agreeOnUnits
			if strings.HasPrefix(filepath.Base(path), "dnp3") {
				agree = agreeWithTshark
			}
			events := agree(t, file)
			converted, _, err := readEvents(t, wireshark(t, nil, "editcap", "-F", "pcapng", path, "-"))
			if err != nil || !reflect.DeepEqual(converted, events) {
				t.Errorf("the pcapng differs: %v", err)
			}
		})
	}
}

// Each message has two objects, so that a wrong size shows in the second.
func TestObjectVariationsAgreeWithTshark(t *testing.T) {
	sizes := map[byte][]int{
		1: {2: 1}, 2: {1: 1, 7, 3}, 10: {2: 1}, 11: {1: 1, 7},
		20: {1: 5, 3, 5: 4, 2}, 21: {1: 5, 3, 5: 11, 9, 9: 4, 2}, 22: {1: 5, 3, 5: 11, 9}, 23: {1: 5, 3, 5: 11, 9},
		30: {1: 5, 3, 4, 2, 5, 9}, 32: {1: 5, 3, 11, 9, 5, 9, 11, 15}, 40: {1: 5, 3, 5, 9}, 41: {1: 5, 3, 5, 9},
		42: {1: 5, 3, 11, 9, 5, 9, 11, 15},
	}
	file, sequence := capturetest.FileHeader(linkRaw), uint32(0)
	for group := range byte(50) {
		for variation, size := range sizes[group] {
			if size == 0 {
				continue
			}
			objects := bytes.Repeat([]byte("\x81\xc2\x43\x44\xc5\x46\x07"), 5)[:2*size]
			frames := capturetest.Frames(1, 2, slices.Concat([]byte{0xc0, 129, 0, 0, group, byte(variation), 0, 3, 4}, objects))
			file = capturetest.AppendPacket(file, 1e18, capturetest.TCP(testSource, testTarget, sequence, 1, frames))
			sequence += uint32(len(frames))
		}
	}
	agreeWithTshark(t, file)
}
