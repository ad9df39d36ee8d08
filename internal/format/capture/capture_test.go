package capture

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"credence/internal/format/capture/capturetest"
	"credence/internal/omission"
	"credence/internal/traffic"
)

var (
	testSource, testTarget = netip.MustParseAddrPort("10.0.0.1:40000"), netip.MustParseAddrPort("10.0.0.2:20000")
	testRead               = capturetest.Frames(1, 2, []byte{0xc3, 1, 60, 1, 6})
	testPacket             = capturetest.TCP(testSource, testTarget, 0, 0, testRead)
)

const (
	linkNull, linkEthernet, linkRaw, linkCooked, linkCooked2 = 0, 1, 101, 113, 276

	testEthernet = "DSTMACSRCMAC"
	testARP      = testEthernet + "\x08\x06\x00\x01\x08\x00\x06\x04\x00\x02CLAIMS\x0a\x00\x00\x01TARGET\x0a\x00\x00\x02"
)

func readEvents(t *testing.T, file []byte) (events []traffic.Message, summary Summary, err error) {
	summary, err = Read(t.Context(), "test", bytes.NewReader(file), func(e *traffic.Message) error {
		kept := *e
		kept.Points, kept.Objects = append([]traffic.Point(nil), e.Points...), append([]string(nil), e.Objects...)
		events = append(events, kept)
		return nil
	})
	return events, summary, err
}

func testFlows(visit func(*traffic.Message)) *flowTable {
	return newFlowTable(&sink{visit: func(m *traffic.Message) error {
		visit(m)
		return nil
	}})
}

func pcapOf(linkType uint32, packets ...[]byte) []byte {
	file := capturetest.FileHeader(linkType)
	for i, p := range packets {
		file = capturetest.AppendPacket(file, int64(i), p)
	}
	return file
}

// bigEndianPcapng has one packet at 1.5 s, in ticks of 1/1024 s from second 100.
func bigEndianPcapng() (file []byte) {
	block := func(kind uint32, body string) {
		body += "\x00\x00\x00"[:-len(body)&3]
		length := binary.BigEndian.AppendUint32(nil, uint32(12+len(body)))
		file = slices.Concat(binary.BigEndian.AppendUint32(file, kind), length, []byte(body), length)
	}
	size := string(binary.BigEndian.AppendUint32(nil, uint32(len(testPacket))))
	block(sectionBlock, "\x1a\x2b\x3c\x4d\x00\x01\x00\x00\xff\xff\xff\xff\xff\xff\xff\xff")
	block(interfaceBlock, "\x00\x65\x00\x00\x00\x00\x00\x00"+"\x00\x09\x00\x01\x8a\x00\x00\x00"+"\x00\x0e\x00\x08\x00\x00\x00\x00\x00\x00\x00\x64")
	block(packetBlock, "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x06\x00"+size+size+string(testPacket))
	return file
}

func TestPcapngClock(t *testing.T) {
	if events, _, err := readEvents(t, bigEndianPcapng()); err != nil || events[0].Time != 101.5e9 {
		t.Errorf("got %v, %v", events, err)
	}
}

func TestLinkLayersOnAnyPort(t *testing.T) {
	for kind, end := range map[string]string{"\x08\x00": "10.0.0.9:502", "\x86\xdd": "[fd00::9]:7"} {
		host := netip.MustParseAddrPort(end)
		for linkType, header := range map[uint32]string{
			linkNull: "\x02\x00\x00\x00", linkRaw: "", linkEthernet: testEthernet + "\x88\xa8\x00\x01\x81\x00\x00\x02" + kind,
			linkCooked: "\x00\x00\x00\x01\x00\x06SRCMAC\x00\x00" + kind, linkCooked2: kind + "\x00\x00\x00\x00\x00\x01\x00\x01\x00\x06SRCMAC\x00\x00",
		} {
			events, _, err := readEvents(t, pcapOf(linkType, append([]byte(header), capturetest.TCP(host, host, 0, 0, testRead)...)))
			if err != nil || events[0].Src != host || events[0].Sequence != 3 || (string(events[0].SrcMAC[:]) == "SRCMAC") != (len(header) > 4) {
				t.Errorf("link type %d: got %v, %v", linkType, events, err)
			}
		}
	}
}

func TestARPAloneIsNoDNP3(t *testing.T) {
	events, _, err := readEvents(t, pcapOf(linkEthernet, []byte(testARP)))
	e := events[0]
	if !errors.Is(err, ErrNoMessages) || string(e.Claimed[:]) != "CLAIMS" || e.Src.Addr() != testSource.Addr() || e.Dst.Addr() != testTarget.Addr() {
		t.Errorf("got %v, %v", events, err)
	}
}

func TestReadAllVisitsOtherPackets(t *testing.T) {
	const protocolAt, flagsAt = 9, 33
	with := func(at int, value byte, payload string) []byte {
		packet := capturetest.TCP(testSource, testTarget, 0, 0, []byte(payload))
		packet[at] = value
		return packet
	}
	file := pcapOf(linkRaw, with(flagsAt, 0x02, ""), with(flagsAt, 0x12, ""), with(flagsAt, 0x18, "GET /"), with(protocolAt, 1, ""), with(protocolAt, 89, ""))
	var got []string
	s, err := ReadAll(t.Context(), "test", bytes.NewReader(file), func(m *traffic.Message) error {
		got = append(got, fmt.Sprintf("%v %s %d %d %v", m.Role == traffic.Packet, m.Protocol, m.Dst.Port(), m.Length, m.Opens))
		return nil
	})
	want := []string{"true TCP 20000 0 true", "true TCP 20000 0 false", "true TCP 20000 5 false", "true ICMP 0 20 false", "true IP 0 20 false"}
	if err != nil || s.Notes != nil || s.Messages != 0 || !slices.Equal(got, want) {
		t.Errorf("got %q, %+v, %v", got, s, err)
	}
}

func TestCutOffCaptureYieldsWhatItHas(t *testing.T) {
	whole := pcapOf(linkRaw, testPacket, testPacket)
	for end := len(pcapOf(linkRaw, testPacket)) + 1; end < len(whole); end += 7 {
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		if _, err := zipper.Write(whole[:end]); err != nil || zipper.Flush() != nil {
			t.Fatal("cannot compress")
		}
		for _, file := range [][]byte{whole[:end], zipped.Bytes()} {
			if _, s, err := readEvents(t, file); err != nil || s.Messages != 1 || !strings.Contains(strings.Join(s.Notes, ""), "cut off") {
				t.Errorf("cut at %d: got %+v, %v", end, s, err)
			}
		}
	}
}

func TestReadStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stop, file := errors.New("stop"), pcapOf(linkRaw, testPacket, testPacket)
	if s, err := Read(ctx, "test", bytes.NewReader(file), func(*traffic.Message) error { return stop }); !errors.Is(err, stop) || s.Packets != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
	cancel()
	if _, err := Read(ctx, "test", bytes.NewReader(file), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAQuietPipeYieldsAtOnceAndStopsWhenCancelled(t *testing.T) {
	for _, file := range [][]byte{pcapOf(linkRaw, testPacket), bigEndianPcapng()} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			r, w := io.Pipe()
			visited := 0
			go func() {
				_, _ = w.Write(file)
				if synctest.Wait(); visited != 1 {
					t.Errorf("got %d messages while the pipe was open", visited)
				}
				cancel()
			}()
			_, err := Read(ctx, "test", r, func(*traffic.Message) error {
				visited++
				return nil
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestCancellingStopsWithinTheBuffer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s, err := Read(ctx, "test", bytes.NewReader(pcapOf(linkRaw, testPacket, testPacket)), func(*traffic.Message) error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || s.Packets != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestPcapLengths(t *testing.T) {
	const snapshot, captured, original = 16, 32, 36
	with := func(at int, length uint32) []byte {
		file := pcapOf(linkRaw, testPacket, testPacket)
		binary.LittleEndian.PutUint32(file[at:], length)
		return file
	}
	for _, file := range [][]byte{with(original, 0), with(snapshot, 1), with(snapshot, math.MaxUint32)} {
		if _, s, err := readEvents(t, file); err != nil || s.Messages != 2 {
			t.Errorf("got %+v, %v", s, err)
		}
	}
	if _, _, err := readEvents(t, with(captured, maxRecordBytes+1)); err == nil || !strings.Contains(err.Error(), "the limit is") {
		t.Errorf("got %v", err)
	}
}

func TestAGapDelaysNothingAndRepeatsAreFlagged(t *testing.T) {
	nth := func(n int) []byte {
		return capturetest.TCP(testSource, testTarget, uint32(n*len(testRead)), 0, testRead)
	}
	events, summary, err := readEvents(t, pcapOf(linkRaw, nth(0), nth(2), nth(2), nth(1), nth(4), nth(0)))
	if err != nil || len(events) != 6 || len(summary.Notes) != 1 || !strings.HasPrefix(summary.Notes[0], "Left out 1 TCP segment: missing") {
		t.Fatal(summary, err)
	}
	for i, e := range events {
		if e.Time != int64(i) || e.Retransmission != (i == 2 || i == 5) {
			t.Errorf("message %d: got %+v", i, e)
		}
	}
}

func TestShuffledOverlappingSegmentsGiveEachMessageOnce(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var stream []byte
		var got, want []int
		for _, size := range rapid.SliceOfN(rapid.IntRange(2, 700), 1, 6).Draw(r, "sizes") {
			stream, want = append(stream, capturetest.Frames(1, 2, make([]byte, size))...), append(want, size)
		}
		const base, lead = math.MaxUint32 - 100, 10
		cuts := append(rapid.SliceOfN(rapid.IntRange(lead, len(stream)), 0, maxRuns).Draw(r, "cuts"), lead, len(stream))
		slices.Sort(cuts)
		var segments [][2]int
		for i := range cuts[1:] {
			segments = append(segments, [2]int{cuts[i], min(cuts[i+1]+rapid.IntRange(0, 40).Draw(r, "overlap"), len(stream))})
		}
		table := testFlows(func(m *traffic.Message) {
			if !m.Retransmission {
				got = append(got, int(m.Length))
			}
		})
		for _, s := range append([][2]int{{0, lead}}, rapid.Permutation(segments).Draw(r, "order")...) {
			table.add(flowKey{tcp: true}, base+uint32(s[0]), false, stream[s[0]:s[1]])
		}
		table.close()
		lost := func(o omission.Omission) bool { return o.What != "DNP3 object" }
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || slices.ContainsFunc(table.out.omitted, lost) {
			r.Fatalf("got %v and %v, want %v", got, table.out.omitted, want)
		}
	})
}

func TestStateIsBounded(t *testing.T) {
	table, unfinished := testFlows(nil), capturetest.Frames(1, 2, make([]byte, 3000))[:2500]
	for port := range uint16(maxFlows + 100) {
		table.add(flowKey{src: netip.AddrPortFrom(testSource.Addr(), port), tcp: true}, 0, false, unfinished)
	}
	if table.held > maxHeldBytes || table.flows.Len() >= maxFlows {
		t.Errorf("%d flows hold %d bytes", table.flows.Len(), table.held)
	}
	if table.close(); table.held != 0 || table.out.omitted[0].Count != maxFlows+100 {
		t.Errorf("%d bytes are left, with %+v", table.held, table.out.omitted)
	}
}

func fuzzFile(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !Is(data) {
			return
		}
		if _, s, _ := readEvents(t, data); s.First > s.Last || s.Packets > len(data) {
			t.Errorf("got %+v", s)
		}
	})
}

func FuzzPcap(f *testing.F) {
	seeds := [][]byte{pcapOf(linkEthernet, []byte(testARP))}
	for _, e := range encapsulations() {
		seeds = append(seeds, e.file)
	}
	fuzzFile(f, seeds...)
}

func FuzzPcapng(f *testing.F) { fuzzFile(f, bigEndianPcapng()) }

// FuzzReassembly sends pieces of a sound stream, each an offset and a size.
func FuzzReassembly(f *testing.F) {
	stream := bytes.Repeat(slices.Concat(testRead, capturetest.Frames(1, 2, make([]byte, 300))), 5)
	f.Add([]byte{0, 50, 30, 200, 9, 255, 0, 50})
	f.Fuzz(func(t *testing.T, plan []byte) {
		table := testFlows(func(m *traffic.Message) {
			if m.Length != 5 && m.Length != 300 {
				t.Errorf("got a message that was not sent: %+v", m)
			}
		})
		for ; len(plan) >= 2; plan = plan[2:] {
			start := 5 * int(plan[0])
			table.add(flowKey{tcp: true}, uint32(start), false, stream[start:start+int(plan[1])])
		}
	})
}
