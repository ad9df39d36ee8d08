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

// tsharkFields are the columns of credence extract, for the generated objects.
var tsharkFields = strings.Fields(`frame.time_epoch ip.src tcp.srcport ip.dst tcp.dstport dnp3.src dnp3.dst dnp3.al.func
	dnp3.al.seq tcp.analysis.retransmission dnp3.al.fragment.reassembled.length dnp3.al.obj dnp3.al.point_index
	dnp3.al.biq.b7 dnp3.al.ana.float`)

func capturesSuite(ctx context.Context, s *session) report {
	program := s.buildServer(ctx)
	path := filepath.Join(s.scratch, "polls.pcap")
	version, err := exec.CommandContext(ctx, "tshark", "--version").Output()
	if err != nil {
		failf("install tshark: %w", err)
	}
	small, large := sized[int64](s, 30e6, 1e6), sized[int64](s, 2e9, 1e7)
	var messages int
	writeFile(path, func(w io.Writer) { messages = must(writePolls(w, s.seed, small, busy)) })
	ours := extraction(exec.CommandContext(ctx, program, "extract", path), func() int { return messages + 1 })
	args := []string{"-n", "-r", path, "-Y", "dnp3.al.func", "-T", "fields"}
	for _, field := range tsharkFields {
		args = append(args, "-e", field)
	}
	theirs := extraction(exec.CommandContext(ctx, "tshark", args...), func() int { return messages })
	streamed := streamPolls(exec.CommandContext(ctx, program, "extract", "/dev/stdin"), s.seed, large)
	name := number(float64(large)/1e9) + " GB capture"
	return report{
		setting: fmt.Sprintf("The first capture has %d MB and %d messages. The peer is tshark %s.", small/1e6, messages, bytes.Fields(version)[2]),
		figures: []figure{
			{name: "Seconds, first capture", ours: spentSeconds(ours), peer: "tshark", theirs: spentSeconds(theirs), speedUp: true, target: 20},
			{name: "Seconds, " + name, ours: spentSeconds(streamed)},
			{name: "Peak memory in MB, " + name, ours: peakMB(streamed), target: 300},
		},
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

var firstPoll = time.Unix(1.7e9, 0).UTC()

func busy(time.Time) time.Duration { return time.Millisecond }

// writePolls writes a pcap in which a master polls outstations for their binary
// and analog inputs, and returns the number of messages. Packets lie a pause,
// and up to 10 ms more, apart.
func writePolls(w io.Writer, root uint64, size int64, pause func(now time.Time) time.Duration) (messages int, err error) {
	const outstations, linkEthernet, ethernetHeader = 200, 1, "\x02\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00\x02\x08\x00"
	random, out := seed.Rand(root, "captures"), bufio.NewWriterSize(w, 1<<20)
	var asked, answered [outstations]uint32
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
		outstation := netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 1, byte(1 + i)}), 20000)
		control, last := 0xc0|byte(messages/2%16), byte(4+i%60)
		response := []byte{control, 129, 0, 0, 1, 2, 0, 0, last}
		for range last + 1 {
			response = append(response, 1|byte(random.IntN(2))<<7)
		}
		response = append(response, 30, 5, 0, 0, last)
		for range last + 1 {
			response = binary.LittleEndian.AppendUint32(append(response, 1), math.Float32bits(500*random.Float32()))
		}
		send(master, outstation, &asked[i], answered[i], capturetest.Frames(1, uint16(2+i), []byte{control, 1, 60, 1, 6}))
		send(outstation, master, &answered[i], asked[i], capturetest.Frames(uint16(2+i), 1, response))
		send(master, outstation, &asked[i], answered[i], nil)
		_, err = out.Write(records)
		size, records = size-int64(len(records)), records[:0]
	}
	return messages, out.Flush()
}
