//go:build linux && bench

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"credence/internal/format/capture/capturetest"
	"credence/internal/seed"
)

// polled is a protocol in which a master polls.
type polled struct {
	name string
	port uint16
	// filter and fields make tshark print the columns of credence extract, for the generated objects.
	filter, fields string
	// exchange returns the nth poll of an outstation, and the answer with its inputs.
	exchange func(random *rand.Rand, n, station uint16, inputs byte) (request, response []byte)
}

var polledProtocols = []polled{
	{"DNP3", 20000, "dnp3.al.func", `dnp3.src dnp3.dst dnp3.al.func dnp3.al.seq dnp3.al.fragment.reassembled.length dnp3.al.obj
		dnp3.al.point_index dnp3.al.biq.b7 dnp3.al.ana.float`, pollDNP3},
	{"Modbus/TCP", 502, "modbus", `mbtcp.unit_id modbus.func_code mbtcp.trans_id mbtcp.len modbus.reference_num modbus.word_cnt
		modbus.regnum16 modbus.regval_uint16`, pollModbus},
	{"IEC 104", 2404, "iec60870_asdu", `iec60870_asdu.addr iec60870_asdu.typeid iec60870_asdu.causetx iec60870_104.tx iec60870_104.apdulen
		iec60870_asdu.ioa iec60870_asdu.float`, pollIEC104},
}

func capturesSuite(ctx context.Context, s *session) report {
	program := s.buildServer(ctx)
	path := filepath.Join(s.scratch, "polls.pcap")
	version, err := exec.CommandContext(ctx, "tshark", "--version").Output()
	if err != nil {
		failf("install tshark: %w", err)
	}
	small, large := sized[int64](s, 30e6, 1e6), sized[int64](s, 2e9, 1e7)
	var figures []figure
	for _, p := range polledProtocols {
		var messages int
		writeFile(path, func(w io.Writer) { messages = must(p.write(w, s.seed, small, busy)) })
		ours := extraction(exec.CommandContext(ctx, program, "extract", path), func() int { return messages + 1 })
		args := []string{"-n", "-r", path, "-Y", p.filter, "-T", "fields"}
		for field := range strings.FieldsSeq("frame.time_epoch ip.src tcp.srcport ip.dst tcp.dstport tcp.analysis.retransmission " + p.fields) {
			args = append(args, "-e", field)
		}
		theirs := extraction(exec.CommandContext(ctx, "tshark", args...), func() int { return messages })
		figures = append(figures, figure{
			name: fmt.Sprintf("Seconds, %d %s messages", messages, p.name), ours: spentSeconds(ours),
			peer: "tshark", theirs: spentSeconds(theirs), speedUp: true, target: 20,
		})
	}
	streamed := streamPolls(exec.CommandContext(ctx, program, "extract", "/dev/stdin"), s.seed, large)
	name := number(float64(large)/1e9) + " GB of DNP3"
	return report{
		setting: fmt.Sprintf("Each protocol's capture has %d MB. The peer is tshark %s.", small/1e6, bytes.Fields(version)[2]),
		figures: append(figures,
			figure{name: "Seconds, " + name, ours: spentSeconds(streamed)},
			figure{name: "Peak memory in MB, " + name, ours: peakMB(streamed), target: 300}),
	}
}

type lineCount int

func (n *lineCount) Write(text []byte) (int, error) {
	*n += lineCount(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

// extraction runs a command on one thread, and checks how many lines it printed.
func extraction(command *exec.Cmd, want func() int) *os.ProcessState {
	var lines lineCount
	command.Stdout = &lines
	onOneThread(command)
	if want := want(); int(lines) != want {
		failf("%s printed %d lines, not %d", command.Path, lines, want)
	}
	return command.ProcessState
}

// streamPolls pipes a capture into a command, so that it needs no disk.
func streamPolls(command *exec.Cmd, root uint64, size int64) *os.ProcessState {
	reader, writer := io.Pipe()
	defer reader.Close()
	written := make(chan int, 1)
	go func() {
		messages, err := writePolls(writer, root, size, busy)
		written <- messages
		writer.CloseWithError(err)
	}()
	command.Stdin = reader
	return extraction(command, func() int { return <-written + 1 })
}

const ethernetHeader = "\x02\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00\x02\x08\x00"

var firstPoll = time.Unix(1.7e9, 0).UTC()

func busy(time.Time) time.Duration { return time.Millisecond }

// writePolls writes them in DNP3.
var writePolls = polledProtocols[0].write

// write writes a pcap in which a master polls outstations, and returns the
// number of messages. Packets lie a pause, and up to 10 ms more, apart.
func (p polled) write(w io.Writer, root uint64, size int64, pause func(now time.Time) time.Duration) (messages int, err error) {
	const outstations, linkEthernet = 200, 1
	random, out := seed.Rand(root, "captures"), bufio.NewWriterSize(w, 1<<20)
	var asked, answered [outstations]uint32
	var polls [outstations]uint16
	records, now := capturetest.FileHeader(linkEthernet), firstPoll
	send := func(src, dst netip.AddrPort, sequence *uint32, acknowledged uint32, frames []byte) {
		now = now.Add(pause(now) + time.Duration(random.Int64N(1e7)))
		packet := slices.Concat([]byte(ethernetHeader), capturetest.TCP(src, dst, *sequence, acknowledged, frames))
		records = capturetest.AppendPacket(records, now.UnixNano(), packet)
		*sequence += uint32(len(frames))
	}
	for ; size > 0 && err == nil; messages += 2 {
		i := random.IntN(outstations)
		master := netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 0, 1}), uint16(50000+i))
		outstation := netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 1, byte(1 + i)}), p.port)
		request, response := p.exchange(random, polls[i], uint16(2+i), byte(5+i%60))
		polls[i]++
		send(master, outstation, &asked[i], answered[i], request)
		send(outstation, master, &answered[i], asked[i], response)
		send(master, outstation, &asked[i], answered[i], nil)
		_, err = out.Write(records)
		size, records = size-int64(len(records)), records[:0]
	}
	return messages, out.Flush()
}

func appendFloat(data []byte, random *rand.Rand) []byte {
	return binary.LittleEndian.AppendUint32(data, math.Float32bits(500*random.Float32()))
}

func pollDNP3(random *rand.Rand, n, station uint16, inputs byte) (request, response []byte) {
	control := 0xc0 | byte(n%16)
	response = []byte{control, 129, 0, 0, 1, 2, 0, 0, inputs - 1}
	for range inputs {
		response = append(response, 1|byte(random.IntN(2))<<7)
	}
	response = append(response, 30, 5, 0, 0, inputs-1)
	for range inputs {
		response = appendFloat(append(response, 1), random)
	}
	return capturetest.Frames(1, station, []byte{control, 1, 60, 1, 6}), capturetest.Frames(station, 1, response)
}

func pollModbus(random *rand.Rand, n, station uint16, inputs byte) (request, response []byte) {
	response = []byte{byte(n >> 8), byte(n), 0, 0, 0, 3 + 2*inputs, byte(station), 3, 2 * inputs}
	for range inputs {
		response = binary.BigEndian.AppendUint16(response, uint16(random.Uint32()))
	}
	return []byte{byte(n >> 8), byte(n), 0, 0, 0, 6, byte(station), 3, 0, 0, 0, inputs}, response
}

// pollIEC104 answers an interrogation with one data unit, which holds half of the inputs.
func pollIEC104(random *rand.Rand, n, station uint16, inputs byte) (request, response []byte) {
	inputs = (inputs + 1) / 2
	frame := func(received uint16, unit ...byte) []byte {
		return append([]byte{0x68, byte(4 + len(unit)), byte(n << 1), byte(n >> 7), byte(received << 1), byte(received >> 7)}, unit...)
	}
	response = []byte{13, 0x80 | inputs, 20, 0, byte(station), 0, 1, 0, 0}
	for range inputs {
		response = append(appendFloat(response, random), 0)
	}
	return frame(n, 100, 1, 6, 0, byte(station), 0, 0, 0, 0, 20), frame(n+1, response...)
}
