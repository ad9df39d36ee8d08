package capture

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"credence/internal/format/capture/capturetest"
	"credence/internal/testbed"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

func octets(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

// dialogue returns a capture of one connection, with a packet every millisecond. A line is a segment
// in hex, after > from the client or < from the server. Then ! repeats the sender's last, and ? is not captured.
func dialogue(port uint16, lines ...string) []byte {
	ends, file := [2]netip.AddrPort{testSource, netip.AddrPortFrom(testTarget.Addr(), port)}, capturetest.FileHeader(linkRaw)
	var sent [2]uint32
	var last [2][]byte
	for i, line := range lines {
		from := strings.IndexByte("><", line[0])
		if line[1] != '!' {
			payload := octets(strings.TrimPrefix(line[1:], "?"))
			last[from] = capturetest.TCP(ends[from], ends[1-from], sent[from], sent[1-from], payload)
			sent[from] += uint32(len(payload))
		}
		if line[1] != '?' {
			file = capturetest.AppendPacket(file, int64(i)*1e6, last[from])
		}
	}
	return file
}

func brief(m traffic.Message) string {
	text := fmt.Sprintf("%s %s #%d %d>%d", []string{"request", "receipt", "response", "report"}[m.Role], m.Function.Name, m.Sequence, m.SrcUnit, m.DstUnit)
	if m.Function.Commands {
		text += " commands"
	}
	if m.Range.Count > 0 {
		text += fmt.Sprint(" ", m.Range)
	}
	if len(m.Points) == 0 {
		text += fmt.Sprint(" ", m.Objects)
	}
	for _, p := range m.Points {
		if text += fmt.Sprintf(" %s %d=%v", p.Type, p.Index, p.Value); p.Opens {
			text += " opens"
		}
	}
	return text
}

const (
	readTwo, askedTwo = "0007 0000 0006 01 03 0008 0002", "request READ_HOLDING_REGISTERS #7 0>1 {8 2} [holding register]"
	twoRead, gotTwo   = "0007 0000 0007 01 03 04 0001 0002", "response READ_HOLDING_REGISTERS #7 1>0 holding register 8=1 holding register 9=2"
	gotNone           = "response READ_HOLDING_REGISTERS #7 1>0 [holding register]"
	noRequest         = "1 Modbus/TCP value list: the capture lacks the request"

	switchOff, askedOff = "680e 0a00 0000 2d01 0600 0300 050000 00", "request C_SC_NA_1 Act #5 0>3 commands single command 5=0 opens"
	switchOn, askedOn   = "680e 0c00 0000 2e01 0600 0300 060000 02", "request C_DC_NA_1 Act #6 0>3 commands double command 6=2"
	refusedOff          = "680e 0000 0e00 2d01 4700 0300 050000 00"
)

func TestDialogues(t *testing.T) {
	for name, c := range map[string]struct {
		file []byte
		want []string
		note string
	}{
		"units in and over segments": {dialogue(502, ">"+readTwo+"0008 00", ">00 0006 01 05 0002 0000", "<0008 0000 0003 01 85 02"+twoRead), []string{
			askedTwo, "request WRITE_SINGLE_COIL #8 0>1 commands coil 2=0 opens", "response WRITE_SINGLE_COIL_EXCEPTION #8 1>0 [illegal data address]", gotTwo,
		}, ""},
		"retransmissions":      {dialogue(502, ">"+readTwo, "<"+twoRead, ">!", "<!"), []string{askedTwo, gotTwo, askedTwo, gotTwo}, ""},
		"a missed request":     {dialogue(502, ">"+readTwo, "<"+twoRead, ">?"+readTwo, "<"+twoRead), []string{askedTwo, gotTwo, gotNone}, noRequest},
		"a response too short": {dialogue(502, ">"+readTwo, "<0007 0000 0005 01 03 02 0001"), []string{askedTwo, gotNone}, noRequest},
		"a keep-alive first":   {dialogue(502, ">00", ">"+readTwo), []string{askedTwo}, "1 Modbus/TCP message: incomplete"},
		"a false header":       {dialogue(502, ">"+readTwo+"ffff ffff 0001 0000 0009 0105"+readTwo), []string{askedTwo, askedTwo}, "1 Modbus/TCP frame: damaged"},
		"a number like DNP3":   {dialogue(502, ">0564 0000 0002 01 11"), []string{"request REPORT_SLAVE_ID #1380 0>1 []"}, ""},
		"writes": {dialogue(502, ">0001 0000 0008 01 0f 0003 0002 01 02", ">0002 0000 000d 01 17 0001 0004 0009 0001 02 00ff",
			">0003 0000 0007 01 06 0004 0005 ee", ">0004 0000 0006 01 08 0004 0000"), []string{
			"request WRITE_MULTIPLE_COILS #1 0>1 commands coil 3=0 opens coil 4=1",
			"request READ_WRITE_MULTIPLE_REGISTERS #2 0>1 commands {1 4} holding register 9=255",
			"request WRITE_SINGLE_REGISTER #3 0>1 commands holding register 4=5", "request DIAGNOSTICS #4 0>1 commands [force listen only mode]",
		}, ""},
		"commands in a row": {dialogue(2404, ">6804 0700 0000"+switchOff+switchOn, "<6804 0100 0e00"+refusedOff), []string{
			askedOff, askedOn, "response C_SC_NA_1 ActCon_NEGA #5 3>0 single command 5=0 opens",
		}, ""},
		"a read": {dialogue(2404, ">680d 0200 0000 6601 0500 0300 090000", "<6810 0800 0600 0b01 0500 0300 090000 feff00"), []string{
			"request C_RD_NA_1 Req #1 0>3 {9 1} [point]", "response M_ME_NB_1 Req #1 3>0 measured value 9=-2",
		}, ""},
		"a false start after a gap": {dialogue(2404, ">"+switchOff, ">?6820", ">00 68f0 0000 0000"+switchOn),
			[]string{askedOff, askedOn}, "1 IEC 104 message: incomplete"},
		"a private type": {dialogue(2404, "<680b 0200 0000 c801 0300 0300 01"), []string{"report Unknown(200) Spont #1 3>0 []"}, "1 IEC 104 value list"},
	} {
		messages, summary, err := readEvents(t, c.file)
		var got []string
		for _, m := range messages {
			got = append(got, brief(m))
		}
		if notes := strings.Join(summary.Notes, " "); err != nil || !slices.Equal(got, c.want) || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %q, %q, %v", name, got, notes, err)
		}
	}
}

func TestOtherBytesOnAProtocolsPortArePackets(t *testing.T) {
	web := ">" + hex.EncodeToString([]byte("GET / HTTP/1.1"))
	for _, file := range [][]byte{dialogue(502, web, ">"+readTwo, web), dialogue(2404, web, ">"+switchOff, web)} {
		var got []traffic.Role
		_, err := ReadAll(t.Context(), "test", bytes.NewReader(file), func(m *traffic.Message) error {
			got = append(got, m.Role)
			return nil
		})
		if err != nil || !slices.Equal(got, []traffic.Role{traffic.Packet, traffic.Request, traffic.Packet}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestResponsesAreTimed(t *testing.T) {
	column := slices.IndexFunc(features.Columns[:], func(f testbed.Feature) bool { return f.Name == "response_ms" })
	for _, file := range [][]byte{dialogue(502, ">"+readTwo, ">0009 0000 0002 01 11", "<"+twoRead), dialogue(2404, ">"+switchOff, ">"+switchOn, "<"+refusedOff)} {
		messages, _, _ := readEvents(t, file)
		if got := features.Extract(messages).Values[column]; got[2] != 2 {
			t.Errorf("got %v", got)
		}
	}
}

func TestCutsChangeNoMessage(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		for port, unit := range map[uint16]string{502: readTwo, 2404: switchOff} {
			var lines []string
			for piece := range slices.Chunk(bytes.Repeat(octets(unit), 5), rapid.IntRange(1, 40).Draw(r, "size")) {
				lines = append(lines, ">"+hex.EncodeToString(piece))
			}
			if _, s, err := readEvents(t, dialogue(port, lines...)); err != nil || s.Messages != 5 || s.Notes != nil {
				r.Fatalf("port %d: got %+v, %v", port, s, err)
			}
		}
	})
}

func fuzzDialogue(f *testing.F, port uint16) {
	f.Fuzz(func(t *testing.T, asked, answered []byte) {
		table, server := testFlows(func(m *traffic.Message) {
			if len(m.Points) > 8*int(m.Length) || strings.ContainsAny(m.Function.Name+strings.Join(m.Objects, ""), ",\"\n") {
				t.Errorf("got %+v", m)
			}
		}), netip.AddrPortFrom(testTarget.Addr(), port)
		for i, key := range []flowKey{{testSource, server, true}, {server, testSource, true}} {
			table.out.message.Src, table.out.message.Dst = key.src, key.dst
			table.add(key, 0, false, [][]byte{asked, answered}[i])
		}
	})
}

func FuzzModbus(f *testing.F) {
	f.Add(octets(readTwo+"0001 0000 0008 01 0f 0003 0002 01 02"), octets(twoRead))
	f.Add(octets("0001 0000 0006 01 01 0000 0009"), octets("0001 0000 0005 01 01 02 ff01"))
	fuzzDialogue(f, 502)
}

func FuzzIEC104(f *testing.F) {
	f.Add(octets(switchOff+switchOn), octets(refusedOff))
	fuzzDialogue(f, 2404)
}
