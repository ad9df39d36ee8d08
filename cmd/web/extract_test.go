package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"credence/internal/format/capture/capturetest"
	"credence/internal/sharedtest"
)

func extracted(t *testing.T, command extractCommand) (rows, notes string, err error) {
	var out, messages strings.Builder
	err = command.Run(t.Context(), console{out: &out, err: &messages})
	return out.String(), messages.String(), err
}

func TestExtractCapture(t *testing.T) {
	path := sharedtest.Path(t, "files", "captures", "dnp3_select_operate.pcap")
	for _, command := range []extractCommand{{File: path}, {File: path, Features: true}} {
		rows, notes, err := extracted(t, command)
		isTable := strings.HasPrefix(rows, "time,") && strings.Count(rows, "\n") == 5
		if err != nil || notes != "" || !isTable || strings.Contains(rows, ",3,SELECT,") == command.Features {
			t.Errorf("%+v: got %q, %q, %v", command, rows, notes, err)
		}
	}
	rows, notes, err := extracted(t, extractCommand{File: sharedtest.Path(t, "files", "captures", "modbus_tcp.pcap")})
	read := strings.Contains(rows, ",1,READ_COILS,1,false,5,coil[0-2],,Modbus/TCP\n")
	if err != nil || !read || !strings.Contains(rows, ",coil,coil[0]=0 [1]=0 [2]=1,Modbus/TCP\n") || !strings.Contains(notes, "of another protocol") {
		t.Errorf("Modbus: got %q, %q, %v", rows, notes, err)
	}
}

func TestRowsSpellNumbersAndTimesAsTheLibraryDoes(t *testing.T) {
	var rows rowWriter
	for _, n := range []int64{0, 9, 10, 99, 100, 1000, 9999, 10000, 99999, 100000, 1e9, 15e8, 10e9, -1, 1709553600e9 + 120} {
		got := string(appendNumber(rows.appendTime(nil, n), uint32(n), ','))
		if want := time.Unix(0, n).UTC().Format(time.RFC3339Nano) + strconv.Itoa(int(uint32(n))) + ","; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestExtractFollowsStandardInputUntilCancelled(t *testing.T) {
	const rawIP, setPoint = 101, "\xc0\x05\x29\x03\x17\x01\x07\xcd\xcc\xcc\x3d\x00"
	in, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = in
	host := netip.MustParseAddrPort("10.0.0.1:20000")
	packet := capturetest.TCP(host, host, 0, 0, capturetest.Frames(1, 2, []byte(setPoint)))
	if _, err := feed.Write(capturetest.AppendPacket(capturetest.FileHeader(rawIP), 0, packet)); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	done := make(chan error)
	go func() { done <- extractCommand{File: "-"}.Run(ctx, console{out: out, err: io.Discard}) }()
	rows := bufio.NewScanner(printed)
	rows.Scan() // the header
	if !rows.Scan() || !strings.HasSuffix(rows.Text(), ",5,DIRECT_OPERATE,0,false,12,g41v3,g41v3[7]=0.1,DNP3") {
		t.Errorf("got %q", rows.Text())
	}
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("the command was not cancelled")
	}
}

func TestExtractGuessesNoClockAndKeepsTextAsText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "alert")
	line := "03/04-05:06:07.000000  [**] [1:2:3] =1+1 [**] [Priority: 2] {TCP} 10.0.0.1:1 -> 10.0.0.2:20000\n"
	if err := os.WriteFile(path, []byte(line), 0o600); err != nil {
		t.Fatal(err)
	}
	rows, notes, err := extracted(t, extractCommand{File: path})
	asWritten := strings.Contains(rows, "\n03/04-05:06:07.000000,") && strings.HasSuffix(rows, ",'=1+1,,,10.0.0.2\n")
	if err != nil || !asWritten || !strings.Contains(notes, "--year and --zone") {
		t.Errorf("got %q, %q, %v", rows, notes, err)
	}
	rows, notes, err = extracted(t, extractCommand{File: path, Year: 2020, Zone: "UTC-5"})
	if err != nil || !strings.Contains(rows, "\n2020-03-04T10:06:07Z,") || notes != "" {
		t.Errorf("got %q, %q, %v", rows, notes, err)
	}
}

func TestExtractReadsTablesAndItsOwnRows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "alerts.csv")
	extract := func(content string, columns ...string) (string, error) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		rows, _, err := extracted(t, extractCommand{File: path, Column: columns})
		return rows, err
	}
	const table = "Seen,signature,host,sensor\n1709553602,Trip,plc,ids\n1709553601,Scan,web,ids\n"
	if _, err := extract(table); err == nil || !strings.HasSuffix(err.Error(), `as in "time=NAME", with --column`) {
		t.Errorf("without the time's column: got %v", err)
	}
	rows, err := extract(table, "time=Seen")
	if err != nil || !strings.Contains(rows, ",host,sensor,target\n2024-03-04T12:00:01Z,,,,,,Scan,,,Scan,web,ids,web\n") {
		t.Errorf("got %q, %v", rows, err)
	}
	rows += "2024-03-04T12:00:03Z,10.0.0.2,80,10.0.0.9,4000,TCP,1:5,2,Bad,Root,,,10.0.0.2\n"
	if again, err := extract(rows); err != nil || again != rows {
		t.Errorf("read again: got %q, %v", again, err)
	}
}
