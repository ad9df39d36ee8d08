//go:build linux

package e2e

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"credence/internal/format/capture/capturetest"

	. "credence/internal/site/sitetest"
)

const (
	mebibyte = 1 << 20
	// memoryCap limits the data segment, which holds Go's heap and stacks.
	memoryCap = 512 * mebibyte
)

// gzipBomb returns a gzip file of a head and then so many MiB of a filler.
func gzipBomb(head, filler string, mebibytes int) string {
	member := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(io.WriteString(w, text))
		must(0, w.Close())
		return packed.String()
	}
	return member(head) + strings.Repeat(member(strings.Repeat(filler, mebibyte/len(filler))), mebibytes)
}

// zipBomb returns a zip whose members each unpack to so many MiB of spaces.
func zipBomb(mebibytes int, names ...string) string {
	var block, archive bytes.Buffer
	deflater := must(flate.NewWriter(&block, flate.DefaultCompression))
	must(io.WriteString(deflater, strings.Repeat(" ", mebibyte)))
	must(0, deflater.Flush())
	const lastBlock = "\x03\x00"
	packed := strings.Repeat(block.String(), mebibytes) + lastBlock
	w := zip.NewWriter(&archive)
	for _, name := range names {
		header := zip.FileHeader{Name: name, Method: zip.Deflate, CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(mebibytes) * mebibyte}
		must(io.WriteString(must(w.CreateRaw(&header)), packed))
	}
	must(0, w.Close())
	return archive.String()
}

// series repeats a format with the numbers from 0 to n-1.
func series(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// capped runs a command with its memory capped from the start, and returns all that it wrote.
func capped(t *testing.T, wantStatus int, arguments ...string) string {
	t.Helper()
	script := fmt.Sprintf(`ulimit -d %d && exec "$@"`, memoryCap>>10)
	process := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, "sh", binary}, arguments...)...)
	// Each thread's stack counts against the cap.
	process.Env = append(os.Environ(), "GOMAXPROCS=2")
	output, _ := process.CombinedOutput()
	// Running out of memory ends a Go program with status 2.
	if status := process.ProcessState.ExitCode(); status != wantStatus {
		t.Errorf("exit status %d, want %d", status, wantStatus)
	}
	return string(output)
}

// storms returns a log of two calm days and then waves of alerts, each on hosts of its own.
func storms(waves, alerts int) string {
	const start, calm, pause = 1709287200, 300, 420
	var log strings.Builder
	log.WriteString("time,signature,source,destination\n")
	for i := range calm {
		fmt.Fprintf(&log, "%d,Usual,a,b\n", start-600*(calm-i))
	}
	for i := range waves * alerts {
		fmt.Fprintf(&log, "%d,S%[2]d,a%[2]d,b%[2]d\n", start+i/alerts*pause, i)
	}
	return log.String()
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	log := WriteFile(t, "log.csv", "time,signature,source,destination\n2024-03-01 10:00:00,Scan,10.0.0.1,10.0.0.2\n")
	endless := WriteFile(t, "methods.json", `{"learners": [{"name": "endless", "command": ["sh", "-c", "yes"]}]}`)
	deepJSON, baseline := strings.Repeat("[", 200_000), "baseline --save-detector "+log+".json"
	for _, c := range []struct{ name, command, content, limit string }{
		{"rows", "learn", gzipBomb("a\n", "0\n", 100), "limit of 50000000 rows"},
		{"empty rows", "learn", gzipBomb("a,b\n", "\n", 5000), "limit of 50000000 rows"},
		{"gzip bomb", "learn", gzipBomb("a,b\n", strings.Repeat(" ", mebibyte-1)+"\n", 5000), "limit of 500 times its size"},
		{"gzip bomb as a graph", "infer", gzipBomb("", " ", 5000), "limit of 32 MiB"},
		{"zip bomb", "fuse", zipBomb(3000, "a.csv", "b.csv", "c.csv"), "limit of 8 GiB, unpacked"},
		{"zip bomb as a graph", "infer", zipBomb(3000, "AttackGraph.xml"), "limit of 32 MiB"},
		{"xlsx bomb", "learn", zipBomb(900, "xl/styles.xml", "xl/worksheets/sheet1.xml"), "limit of 1 GiB, unpacked"},
		{"files", "fuse", zipBomb(0, strings.Fields(series("%d.csv ", 20_001))...), "limit of 20000 files"},
		{"deep folders", "fuse", zipBomb(0, strings.Repeat("a/", 100)+"b.csv"), "deeper than the limit of 8"},
		{"endless line", "learn", gzipBomb("a,b\n", "0", 5000), "longer than the limit of 4 MiB"},
		{"deep spec", "run", `{"kind": ` + deepJSON, "limit of 10000 levels"},
		{"deep manifest", "fuse", `{"scenarios": ` + deepJSON, "limit of 10000 levels"},
		{"deep JSON graph", "infer", `{"notes": ` + deepJSON, "limit of 10000 levels"},
		{"deep XML graph", "infer", gzipBomb("<BIF>", "<a>", 30), "limit of 10000 levels"},
		{"columns", "learn", series("n%d,", 16_385), "limit of 16384 columns"},
		{"nodes in samples", "learn", gzipBomb(series("n%d,", 8191)+"last\n", strings.Repeat("0,", 8191)+"1\n", 5000), "limit of 5000 nodes"},
		{"nodes in a graph", "infer", "from,to\n" + series("root,n%d\n", 50_000), "limit of 50000 nodes"},
		{"states", "learn", "a,b\n" + series("s%[1]d,0\ns%[1]d,1\n", 129), "more than 128 different values"},
		{"trials", "run", `{"kind": "learning-sweep", "repeats": 1000, "samples": [` + series("1%03d,", 200) + `5000]}`, "at most 100000"},
		{"spec size", "run", `{"name": "` + strings.Repeat("a", mebibyte) + `"}`, "at most 256 KiB"},
		{"marks", "triage " + log + " --attacks", "start,end\n" + strings.Repeat("2024-03-01,2024-03-02\n", 100_001), "limit of 100000 attacks"},
		{"hosts", "triage", "time,signature,source,destination\n" + series("1709287200,Scan,s%[1]d,d%[1]d\n", 1_000_001), "2,000,000 signatures and hosts"},
		{"incidents", "triage --false-alarms 24", storms(18, 3000), "limit of 50,000 incidents"},
		{"signals", baseline, "time,tag,value\n" + series("1709287200,t%d,1\n", 16_385), "limit of 16384 signals"},
		{"a long table's numbers", baseline, "time,tag,value\n" + series("1709287200,t%d,1\n", 16_000) + series("17093%05d,t0,1\n", 7000), "100000000 numbers"},
		{"graphs", "learn --seed " + series("%d,", 32) + "32", "a,b\n0,1\n1,0\n", "a page draws 32"},
		{"a method's output", "learn --algorithm endless --methods " + endless, "a,b\n0,1\n1,0\n", "printed more than 256 MiB"},
		{"manifest size", "fuse", gzipBomb("{", " ", 5000), "limit of 8 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			WantText(t, capped(t, 1, append(strings.Fields(c.command), WriteFile(t, "input", c.content))...), c.limit)
		})
	}
}

func TestABaselineOfAScanKeepsToItsLimitsUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	const hosts = 500_000
	capture, scanner := dnp3Polls(0, 5*time.Minute), netip.MustParseAddrPort("10.0.0.9:40000")
	for n := range hosts {
		host := netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(100 + n>>15), byte(n >> 7), byte(n & 127)}), 80)
		capture = capturetest.AppendPacket(capture, Intrusion*1e9+int64(5*time.Minute), capturetest.TCP(scanner, host, 0, 0, []byte("GET")))
	}
	detector := filepath.Join(t.TempDir(), "detector.json")
	said := []string{"Left out 480000 normal messages", "raise no alarm: a new pair of hosts, a new port"}
	WantText(t, capped(t, 0, "baseline", WriteFile(t, "normal.pcap", string(capture)), "--save-detector", detector), said...)
	later := WriteFile(t, "new.pcap", string(append(dnp3Polls(time.Hour, time.Hour+time.Minute), dnp3Trip(time.Hour+time.Minute)...)))
	WantText(t, capped(t, 0, "detect", detector, later), append(said, "10.0.0.66 tripped relay 7")...)
}

func TestUploadPastTheLimitIsRefusedUnread(t *testing.T) {
	t.Parallel()
	const tooLarge, limit = 8<<30 + 1, "at most 8 GiB"

	s := startServer(t, "--threads", "1")
	must(0, unix.Prlimit(s.process.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	// The body is announced and never sent, so the answer cannot have waited for it.
	connection := must(new(net.Dialer).DialContext(t.Context(), "tcp", s.Addr))
	defer connection.Close()
	must(fmt.Fprintf(connection, "POST /api/v1/uploads?name=large.csv HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
		s.Addr, OwnerToken, int64(tooLarge)))
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("got status %d", response.StatusCode)
	}
	WantText(t, string(must(io.ReadAll(response.Body))), limit)
	WantText(t, s.Call("POST", "api/v1/experiments", strings.Repeat(" ", 257<<10)).Body, "256 KiB")
}
