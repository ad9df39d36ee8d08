//go:build linux && bench

package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"credence/internal/format/capture/capturetest"
	"credence/internal/seed"
)

const largestCap = 3 << 30

// largestSuite goes just past the limits that take too long or too much memory for the tests.
func largestSuite(ctx context.Context, s *session) report {
	program, millions := s.buildServer(ctx), sized(s, 102, 3)
	learn := []string{"baseline", "--save-detector", filepath.Join(s.scratch, "largest.json")}
	var figures []figure
	for _, c := range []struct {
		name, file, said string
		parts            int
		arguments        []string
		write            func(w io.Writer, millions int, dataSeed uint64)
	}{
		{"A table's numbers, refused", "numbers.csv", "100000000 numbers", 1, learn, writeNumbers},
		{"Alerts for triage, refused", "alerts.csv.gz", "100,000,000", 3, []string{"triage"}, writeAlerts},
		{"Values in traffic, learned up to the limit", "values.pcap", "limit of 100,000,000", 1, learn, writeValues},
	} {
		script := slices.Concat([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, largestCap>>10), "sh", program}, c.arguments)
		for part := range c.parts {
			path := filepath.Join(s.scratch, fmt.Sprint(part, c.file))
			writeFile(path, func(w io.Writer) { c.write(w, millions/c.parts, s.seed+uint64(part)) })
			script = append(script, path)
		}
		command, start := exec.CommandContext(ctx, "sh", script...), time.Now()
		output, _ := command.CombinedOutput()
		// Running out of memory ends a Go program with status 2.
		if status := command.ProcessState.ExitCode(); status < 0 || status > 1 || !s.quick && !bytes.Contains(output, []byte(c.said)) {
			failf("%s: status %d\n%.1000s", c.name, status, output)
		}
		figures = append(figures,
			figure{name: c.name + ": seconds", ours: time.Since(start).Seconds()}, figure{name: c.name + ": peak MB", ours: peakMB(command.ProcessState)})
	}
	return report{setting: fmt.Sprintf("%d million of each, with the command's memory capped at %d GiB.", millions, largestCap>>30), figures: figures}
}

func writeNumbers(w io.Writer, millions int, _ uint64) {
	const signals = 1000
	fmt.Fprint(w, "time")
	for i := range signals {
		fmt.Fprint(w, ",s", i)
	}
	cells := strings.Repeat(",1", signals)
	for row := range millions * 1e6 / signals {
		fmt.Fprint(w, "\n", firstPoll.Unix()+int64(row), cells)
	}
}

func writeAlerts(w io.Writer, millions int, dataSeed uint64) {
	packed, rng := must(gzip.NewWriterLevel(w, gzip.BestSpeed)), seed.Rand(dataSeed, "alerts")
	rows := []byte("time,signature,destination\n")
	for i := range int64(millions) * 1e6 {
		if rows = fmt.Appendf(rows, "%d,S%d,h%d\n", firstPoll.Unix()+i/50, rng.IntN(40), rng.IntN(200)); len(rows) > 1<<20 {
			must(packed.Write(rows))
			rows = rows[:0]
		}
	}
	must(packed.Write(rows))
	check(packed.Close())
}

// writeValues has a station report noise on all its analog inputs, once in each window.
func writeValues(w io.Writer, millions int, dataSeed uint64) {
	const rawIP, points, window = 101, 4000, 15 * time.Second
	station, master := netip.MustParseAddrPort("10.0.1.1:20000"), netip.MustParseAddrPort("10.0.0.1:50000")
	must(w.Write(capturetest.FileHeader(rawIP)))
	rng := seed.Rand(dataSeed, "values")
	for n := range millions * 1e6 / points {
		// A response with g30v4, from index 0 to the last.
		fragment := binary.LittleEndian.AppendUint16([]byte{0xc0 | byte(n%16), 129, 0, 0, 30, 4, 1, 0, 0}, points-1)
		for range points {
			fragment = binary.LittleEndian.AppendUint16(fragment, uint16(2300+10*rng.NormFloat64()))
		}
		frames := capturetest.Frames(2, 1, fragment)
		packet := capturetest.TCP(station, master, uint32(n*len(frames)), 0, frames)
		must(w.Write(capturetest.AppendPacket(nil, firstPoll.Add(time.Duration(n)*window).UnixNano(), packet)))
	}
}
