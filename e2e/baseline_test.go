package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/format/capture/capturetest"
	"credence/internal/sharedtest"
	"credence/internal/testbed/simulate"

	. "credence/internal/site/sitetest"
)

// historian writes some rows of a rig whose flow is throttled in rows 1,100 to 1,200.
func historian(from, until int, header, layout string) string {
	rig, table := simulate.Rig(5, 1300, simulate.Throttled, 1100, 1200), header
	for _, feature := range rig.Features {
		table += "," + strings.ToUpper(feature.Name)
	}
	for row := from; row < until; row++ {
		table += "\n" + time.Unix(0, rig.Times[row]).UTC().Format(layout)
		for _, feature := range rig.Features {
			table += fmt.Sprint(",", feature.Values[row])
		}
	}
	return table + "\n"
}

// byReading turns a wide table into a long one.
func byReading(wide string) string {
	rows, long := ReadSheet(wide), []string{"Timestamp,Tag,Value"}
	for _, row := range rows[1:] {
		for i, value := range row[1:] {
			long = append(long, row[0]+","+rows[0][i+1]+","+value)
		}
	}
	return strings.Join(long, "\n")
}

func baselineOf(t *testing.T, normal ...string) (detector string) {
	t.Helper()
	detector = filepath.Join(t.TempDir(), "detector.json")
	command(t, append([]string{"baseline", "--save-detector", detector}, normal...)...)
	return detector
}

// detectBothWays returns the incidents in a file, which standard input must give too.
func detectBothWays(t *testing.T, detector, file string) Sheet {
	t.Helper()
	found, live := command(t, "detect", detector, file), exec.CommandContext(t.Context(), binary, "detect", detector, "-")
	live.Stdin = bytes.NewReader(must(os.ReadFile(file)))
	followed := slices.DeleteFunc(ReadSheet(string(must(live.Output()))), func(row []string) bool { return row[len(row)-1] == "open" })
	if !slices.EqualFunc(found, followed, func(a, b []string) bool { return slices.Equal(a[1:], b[1:]) }) {
		t.Errorf("the file gives %q, and the stream %q", found, followed)
	}
	return found
}

func TestABaselineReadsAHistorianAsItComes(t *testing.T) {
	t.Parallel()
	normal := WriteFile(t, "normal.csv", historian(0, 1000, "time", time.RFC3339))
	detector := baselineOf(t, normal)
	want := detectBothWays(t, detector, WriteFile(t, "new.csv", historian(1000, 1300, "time", time.RFC3339)))
	if !slices.Equal(want[0][:8], []string{"scenario", "start", "end", "windows", "peak_score", "distrusted", "hosts", "reason"}) || len(want) != 2 {
		t.Fatalf("got %q", want)
	}
	WantText(t, want.Column("reason")[0], "FLOW has kept at about")
	ofLong := baselineOf(t, WriteFile(t, "long.csv", byReading(historian(0, 1000, "time", time.RFC3339))))
	if !bytes.Equal(must(os.ReadFile(ofLong)), must(os.ReadFile(detector))) {
		t.Error("a long table gives another baseline")
	}
	for name, table := range map[string]string{
		"date and time apart": historian(1000, 1300, "Date,Time", "02/01/2006,15:04:05"),
		"semicolons":          strings.NewReplacer(",", ";", ".", ",").Replace(historian(1000, 1300, "Timestamp", time.DateTime)),
		"a title and a label": "Pump 3\n\n" + historian(1000, 1300, "DATETIME,ATT_FLAG", time.DateTime+",-999"),
		"long":                byReading(historian(1000, 1300, "time", time.RFC3339)),
	} {
		if got := detectBothWays(t, detector, WriteFile(t, "new.csv", table)); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s gives %q", name, got)
		}
	}
	for want, args := range map[string][]string{
		"64 rows (1m4s), and there are 30":  {"baseline", "--save-detector", detector, WriteFile(t, "few.csv", historian(0, 30, "time", time.RFC3339))},
		"is an input, and is left as it is": {"baseline", "--save-detector", normal, normal},
		"none of the baseline's signals":    {"detect", detector, WriteFile(t, "other.csv", "time,x\n1700000000,1\n")},
		"the detector learned from none":    {"detect", detector, WriteFile(t, "a.pcap", string(dnp3Polls(0, time.Minute)))},
	} {
		if _, said, err := tryCommand(t, args...); err == nil || !strings.Contains(said, want) {
			t.Errorf("want %q, got %v: %s", want, err, said)
		}
	}
}

// withCell replaces one in some lines of a table.
func withCell(table string, column, from, until int, cell string) string {
	lines := strings.Split(table, "\n")
	for i := from; i < until; i++ {
		cells := strings.Split(lines[i], ",")
		cells[column] = cell
		lines[i] = strings.Join(cells, ",")
	}
	return strings.Join(lines, "\n")
}

func followTable(t *testing.T, detector, table string) (rows Sheet, said string) {
	t.Helper()
	var notes bytes.Buffer
	live := exec.CommandContext(t.Context(), binary, "detect", detector, "-")
	live.Stdin, live.Stderr = strings.NewReader(table), &notes
	return ReadSheet(string(must(live.Output()))), notes.String()
}

func TestABaselineAnnouncesASecondCause(t *testing.T) {
	t.Parallel()
	detector := baselineOf(t, WriteFile(t, "normal.csv", historian(0, 1000, "time", time.RFC3339)))
	// The second is the weaker.
	table := withCell(withCell(historian(1000, 1100, "time", time.RFC3339), 8, 10, 101, "9000"), 6, 60, 70, "0.05")
	detectBothWays(t, detector, WriteFile(t, "new.csv", table))
	rows, _ := followTable(t, detector, table)
	why := rows.Column("reason")
	if last := len(why) - 1; last < 2 || slices.Max(rows.Column("incident")) != "1" || !strings.HasPrefix(why[0], "VOLTAGE ") || why[last] != why[last-1] {
		t.Fatalf("got %q", rows)
	}
	WantText(t, why[len(why)-1], strings.SplitAfter(why[0], ". ")[0], "Also, VIBRATION_X ")
}

func TestABaselineBearsAHistoriansFaults(t *testing.T) {
	t.Parallel()
	normal, later := historian(0, 1000, "time", time.RFC3339), historian(1000, 1300, "time", time.RFC3339)
	detector := baselineOf(t, WriteFile(t, "normal.csv", withCell(normal, 2, 500, 501, "I/O Timeout")))
	want := detectBothWays(t, detector, WriteFile(t, "bad.csv", withCell(later, 2, 20, 23, "Bad")))
	rows, said := followTable(t, detector, withCell(withCell(later, 2, 20, 23, "Bad"), 0, 5, 6, "2030-01-01T00:00:00Z"))
	if len(want) < 2 || rows.Column("start")[0] != want.Column("start")[0] {
		t.Errorf("a row from the future gives %q, and not %q", rows, want)
	}
	WantText(t, said, "Left out 1 row: its time lies far ahead", `Left out 1 cell of "CURRENT"`, `Left out 3 cells of "CURRENT"`)

	halves := []string{"baseline", "--save-detector", detector}
	for _, dropped := range [][2]int{{1, 5}, {5, 9}} {
		half := ""
		for line := range strings.FieldsSeq(normal) {
			half += strings.Join(slices.Delete(strings.Split(line, ","), dropped[0], dropped[1]), ",") + "\n"
		}
		halves = append(halves, WriteFile(t, fmt.Sprint(dropped[0], ".csv"), half))
	}
	if summary := command(t, halves...); summary.Column("learned_from")[0] != "1000" {
		t.Errorf("two tables of the same times give %q", summary)
	}
}

func dnp3Packet(at time.Duration, from, to string, sequence uint32, fragment ...byte) []byte {
	frames := capturetest.Frames(1, 2, fragment)
	packet := capturetest.TCP(netip.MustParseAddrPort(from), netip.MustParseAddrPort(to), sequence*uint32(len(frames)), 0, frames)
	return capturetest.AppendPacket(nil, Intrusion*1e9+int64(at), packet)
}

// dnp3Polls has one a second.
func dnp3Polls(from, until time.Duration) []byte {
	const rawIP, master, station = 101, "10.0.0.1:50000", "10.0.1.1:20000"
	file := capturetest.FileHeader(rawIP)
	for at := from; at < until; at += time.Second {
		n := uint32(at / time.Second)
		file = append(file, dnp3Packet(at, master, station, n, 0xc0|byte(n%16), 1, 60, 1, 6)...)
		file = append(file, dnp3Packet(at+20*time.Millisecond, station, master, n, 0xc0|byte(n%16), 129, 0, 0, 1, 2, 0, 0, 0, 0x81)...)
	}
	return file
}

// dnp3Trip comes from a host that never polls.
func dnp3Trip(at time.Duration) []byte {
	return dnp3Packet(at, "10.0.0.66:40000", "10.0.1.1:20000", 0, 0xc0, 5, 12, 1, 0x17, 1, 7, 0x81, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0)
}

func TestATripFromANewHostIsWrittenWhileTheCaptureIsOpen(t *testing.T) {
	t.Parallel()
	detector := baselineOf(t, WriteFile(t, "normal.pcap", string(dnp3Polls(0, 5*time.Minute))))
	capture := append(dnp3Polls(time.Hour, time.Hour+time.Minute), dnp3Trip(time.Hour+time.Minute)...)
	if found := detectBothWays(t, detector, WriteFile(t, "new.pcap", string(capture))); len(found) != 2 {
		t.Errorf("got %q", found)
	}
	live := exec.CommandContext(t.Context(), binary, "detect", detector, "-", "--format", "json")
	in, out := must(live.StdinPipe()), bufio.NewScanner(must(live.StdoutPipe()))
	if err := live.Start(); err != nil {
		t.Fatal(err)
	}
	must(in.Write(capture))
	for _, status := range []string{"open", "closed"} {
		type line struct{ Hosts, Reason, Status string }
		got, want := line{}, line{"10.0.0.66;10.0.1.1", "10.0.0.66 tripped relay 7 of 10.0.1.1; it has never sent a request before.", status}
		if !out.Scan() || json.Unmarshal(out.Bytes(), &got) != nil || got != want {
			t.Fatalf("got %s, want %v", out.Text(), want)
		}
		_ = in.Close()
	}
	if out.Scan() || live.Wait() != nil {
		t.Errorf("it goes on with %s", out.Text())
	}
}

func TestABaselineExplainsTheModbusAttacks(t *testing.T) {
	t.Parallel()
	path := func(name string) string { return sharedtest.Path(t, "process", "modbus", name+".pcap") }
	detector := baselineOf(t, path("normal"))
	const want = "192.168.1.101 wrote coil 2 of 192.168.1.102; it has never sent a request before."
	if found := detectBothWays(t, detector, path("fake_command")); !slices.Equal(found.Column("reason"), []string{want}) {
		t.Errorf("got %q", found)
	}
	found := detectBothWays(t, detector, path("moving_files"))
	if len(found) < 2 || found.Column("start")[0] != "2015-02-24T16:49:00Z" || slices.Max(found.Column("end")) != "2015-02-24T16:50:30Z" {
		t.Errorf("got %q", found)
	}
}

func TestAClassifierExplainsItselfOnBareAndLiveCaptures(t *testing.T) {
	t.Parallel()
	detector := filepath.Join(t.TempDir(), "detector.json")
	command(t, "fuse", sharedtest.Path(t, "mitm"), "--input", "captures", "--classifier", "dt", "--save-detector", detector)
	capture := sharedtest.Path(t, "mitm", "RawFiles", "router", "Raw", "UC2_router_5OS_poll30_dnp3_arp.json")
	found := command(t, "detect", detector, capture, "--location", "Router")
	live := exec.CommandContext(t.Context(), binary, "detect", detector, "-", "--location", "router")
	live.Stdin = bytes.NewReader(must(os.ReadFile(capture)))
	followed := ReadSheet(string(must(live.Output())))
	if len(found) < 2 || !slices.Equal(found[len(found)-1][1:], followed[len(followed)-1][1:]) {
		t.Fatalf("the file gives %q, and the stream %q", found, followed)
	}
	WantText(t, found.Column("reason")[0], "; router scores ", ", as ")
	WantText(t, found.Column("hosts")[0], "192.168.0.5")
}

func TestABaselineIsLearnedAndAppliedInTheBrowser(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open("http://" + s.Addr + "/detectors")
	b.press("#learn-baseline")
	b.upload("#upload-files", WriteFile(t, "normal.csv", historian(0, 1000, "time", time.RFC3339)))
	b.read("#files-files", ".csv")
	b.press("#submit")
	b.read("#table-summary", "The range and steps of 8 signals")
	b.read("main", "which a spec names as library:")
	b.press("a.apply")
	b.upload("#upload-files", WriteFile(t, "new.csv", historian(1000, 1300, "time", time.RFC3339)))
	b.read("#files-files", ".csv")
	b.press("#submit")
	b.read("#table-incidents", "FLOW has kept at about")
	b.read("#incident credence-chart", "Expected")
}
