package capture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"credence/internal/format/capture/capturetest"
	"credence/internal/traffic"
)

var (
	testSource, testTarget = netip.MustParseAddrPort("10.0.0.1:40000"), netip.MustParseAddrPort("10.0.0.2:20000")
	testRead               = capturetest.Frames(1, 2, []byte{0xc3, 1, 60, 1, 6})
	testPacket             = capturetest.TCP(testSource, testTarget, 0, 0, testRead)
)

const (
	testEthernet = "DSTMACSRCMAC"
	testARP      = testEthernet + "\x08\x06\x00\x01\x08\x00\x06\x04\x00\x02CLAIMS\x0a\x00\x00\x01TARGET\x0a\x00\x00\x02"
)

func readEvents(t *testing.T, file []byte) (events []traffic.Event, summary Summary, err error) {
	summary, err = Read(t.Context(), "test", bytes.NewReader(file), func(e *traffic.Event) error {
		kept := *e
		kept.DNP3.Points, kept.DNP3.Objects = slices.Clone(e.DNP3.Points), slices.Clone(e.DNP3.Objects)
		events = append(events, kept)
		return nil
	})
	return events, summary, err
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
			if err != nil || events[0].Src != host || events[0].DNP3.Sequence != 3 || (string(events[0].SrcMAC[:]) == "SRCMAC") != (len(header) > 4) {
				t.Errorf("link type %d: got %v, %v", linkType, events, err)
			}
		}
	}
}

func TestARPAloneIsNoDNP3(t *testing.T) {
	events, _, err := readEvents(t, pcapOf(linkEthernet, []byte(testARP)))
	want := traffic.ARP{Reply: true, SenderMAC: traffic.MAC([]byte("CLAIMS"))}
	if !errors.Is(err, ErrNoDNP3) || events[0].ARP != want || events[0].Src.Addr() != testSource.Addr() || events[0].Dst.Addr() != testTarget.Addr() {
		t.Errorf("got %v, %v", events, err)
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
	if s, err := Read(ctx, "test", bytes.NewReader(file), func(*traffic.Event) error { return stop }); !errors.Is(err, stop) || s.Packets != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
	cancel()
	if _, err := Read(ctx, "test", bytes.NewReader(file), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAGapDelaysNothingAndRepeatsAreFlagged(t *testing.T) {
	nth := func(n int) []byte {
		return capturetest.TCP(testSource, testTarget, uint32(n*len(testRead)), 0, testRead)
	}
	events, summary, err := readEvents(t, pcapOf(linkRaw, nth(0), nth(2), nth(2), nth(1), nth(4), nth(0)))
	if err != nil || len(events) != 6 || len(summary.Notes) != 1 || !strings.HasSuffix(summary.Notes[0], "packets: 1.") {
		t.Fatal(summary, err)
	}
	for i, e := range events {
		if e.Time != int64(i) || e.DNP3.Retransmission != (i == 2 || i == 5) {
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
		table := newFlowTable(func(m *traffic.DNP3) {
			if !m.Retransmission {
				got = append(got, int(m.Length))
			}
		})
		for _, s := range append([][2]int{{0, lead}}, rapid.Permutation(segments).Draw(r, "order")...) {
			table.add(flowKey{protocol: ipTCP}, base+uint32(s[0]), stream[s[0]:s[1]])
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || table.gaps != 0 {
			r.Fatalf("got %v and %d gaps, want %v", got, table.gaps, want)
		}
	})
}

func TestStateIsBounded(t *testing.T) {
	table, unfinished := newFlowTable(nil), capturetest.Frames(1, 2, make([]byte, 3000))[:2500]
	for port := range uint16(maxFlows + 100) {
		table.add(flowKey{src: netip.AddrPortFrom(testSource.Addr(), port), protocol: ipTCP}, 0, unfinished)
	}
	if table.held > maxHeldBytes || table.flows.Len() >= maxFlows {
		t.Errorf("%d flows hold %d bytes", table.flows.Len(), table.held)
	}
	if table.forgetAll(); table.held != 0 || table.decoder.Faults.Incomplete != maxFlows+100 {
		t.Errorf("%d bytes are left, with %+v", table.held, table.decoder.Faults)
	}
}

func fuzzFile(f *testing.F, file func() packetFile, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	r := bufio.NewReaderSize(nil, maxRecordBytes)
	f.Fuzz(func(t *testing.T, data []byte) {
		if formatOf(data) != formatOf(seeds[0]) {
			return
		}
		r.Reset(bytes.NewReader(data))
		s, _ := readPackets("fuzz", r, file(), func(*traffic.Event) error { return nil })
		if s.First > s.Last || s.Packets > len(data) {
			t.Errorf("got %+v", s)
		}
	})
}

func FuzzPcap(f *testing.F) {
	host := netip.MustParseAddrPort("[fd00::9]:7")
	fuzzFile(f, func() packetFile { return &pcapFile{} }, pcapOf(linkRaw, testPacket, capturetest.TCP(host, host, 0, 0, testRead)),
		pcapOf(linkEthernet, []byte(testARP), append([]byte(testEthernet+"\x08\x00"), testPacket...)))
}

func FuzzPcapng(f *testing.F) {
	fuzzFile(f, func() packetFile { return &pcapngFile{} }, bigEndianPcapng())
}

// FuzzReassembly sends pieces of a sound stream, each an offset and a size.
func FuzzReassembly(f *testing.F) {
	stream := bytes.Repeat(slices.Concat(testRead, capturetest.Frames(1, 2, make([]byte, 300))), 5)
	f.Add([]byte{0, 50, 30, 200, 9, 255, 0, 50})
	f.Fuzz(func(t *testing.T, plan []byte) {
		table := newFlowTable(func(m *traffic.DNP3) {
			if m.Length != 5 && m.Length != 300 {
				t.Errorf("got a message that was not sent: %+v", m)
			}
		})
		for ; len(plan) >= 2; plan = plan[2:] {
			start := 5 * int(plan[0])
			table.add(flowKey{protocol: ipTCP}, uint32(start), stream[start:start+int(plan[1])])
		}
	})
}
