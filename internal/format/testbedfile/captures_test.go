package testbedfile

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/format/capture/capturetest"
	"credence/internal/sharedtest"
	"credence/internal/testbed"
	"credence/internal/testbed/features"
)

// polls returns a pcap file with a DNP3 read at each of the seconds.
func polls(seconds ...int) string {
	const rawIP = 101
	file := capturetest.FileHeader(rawIP)
	for _, second := range seconds {
		master := netip.AddrPortFrom(netip.MustParseAddr("10.0.0.1"), uint16(40000+second))
		packet := capturetest.TCP(master, netip.MustParseAddrPort("10.0.0.2:20000"), 1, 1, capturetest.Frames(1, 2, []byte{0xc0, 1, 60, 1, 6}))
		file = capturetest.AppendPacket(file, int64(1709553600+second)*int64(time.Second), packet)
	}
	return string(file)
}

func TestCapturesAtOneLocationAreOne(t *testing.T) {
	whole, err := Open(t.Context(), folderOf(t, oneFile(`"location":"a"`, polls(0, 1, 2, 3, 4, 5))), Options{})
	check(t, err)
	files := oneFile(`"location":"a"},{"path":"g","location":"a","offset":"-10s"},{"path":"h","location":"a"},{"path":"i","location":"a"`, polls(4, 5, 6))
	files["f"] = files["f"][:len(files["f"])-5]
	files["g"], files["h"], files["i"] = polls(11, 13), polls(0, 2), polls()
	parts, err := Open(t.Context(), folderOf(t, files), Options{})
	check(t, err)
	if got, want := fmt.Sprint(parts.Scenarios), fmt.Sprint(whole.Scenarios); got != want || len(whole.Scenarios[0].Sensors[0].Times) != 6 {
		t.Errorf("got %s, want %s", got, want)
	}
	requireNotes(t, parts.Notes, "f: ", "i: ")
}

func TestOneProtocolOfAMixedCapture(t *testing.T) {
	client, server := netip.MustParseAddrPort("10.0.0.1:999"), netip.MustParseAddrPort("10.0.0.2:502")
	modbus := string(capturetest.AppendPacket(nil, 1709553601e9, capturetest.TCP(client, server, 1, 1, []byte{0, 1, 0, 0, 0, 6, 1, 5, 0, 2, 0, 0})))
	open := func(file, protocol string) (*testbed.Dataset, error) {
		return Open(t.Context(), folderOf(t, oneFile(`"location":"a"`, file)), Options{Protocol: protocol})
	}
	mixed := polls(0) + modbus + polls(2)[len(polls()):]
	all, err := open(mixed, "")
	check(t, err)
	one, err := open(mixed, "DNP3")
	check(t, err)
	pure, err := open(polls(0, 2), "")
	check(t, err)
	if got, want := fmt.Sprint(one.Scenarios), fmt.Sprint(pure.Scenarios); got != want || len(all.Scenarios[0].Sensors[0].Times) != 3 {
		t.Errorf("got %s, want %s", got, want)
	}
	requireNotes(t, one.Notes, "f: Left out 1 Modbus/TCP message")
	if _, err := open(polls()+modbus, "DNP3"); err == nil || !strings.Contains(err.Error(), "has no DNP3") {
		t.Errorf("got %v", err)
	}
}

func TestPublishedCapturesNeedNoTables(t *testing.T) {
	files := small()
	files["RawFiles/DS/Raw/UC4_DS_10OS_poll60_dnp3_arp.pcap"] = polls(0, 9)
	files["Adversary/UC4_PyDNP3_CORE_Adversary_10_OS_60.pcap"] = polls(2, 3)
	dataset, err := Open(t.Context(), zipOf(t, files), Options{})
	check(t, err)
	s := dataset.Scenarios[0]
	if got := fmt.Sprintln(s.Name, s.Sensors[0].Location, s.Attacks, dataset.LeftOut); got !=
		"UC4_10OS_60 outstation [{1709553602000000000 1709553603000000000}] [Left out scenario UC2_5OS_30: no captures.]\n" {
		t.Errorf("got %s", got)
	}
}

func TestPublishedCaptures(t *testing.T) {
	var progress [][2]int64
	note := func(read, total int64) { progress = append(progress, [2]int64{read, total}) }
	dataset, err := Open(t.Context(), sharedtest.Path(t, "mitm"), Options{Progress: note})
	check(t, err)
	var got []string
	for _, s := range dataset.Scenarios {
		got = append(got, fmt.Sprint(s.Name, " ", len(s.Sensors)))
		for _, sensor := range s.Sensors {
			if !s.Attacks[0].Overlaps(sensor.Span()) {
				t.Errorf("%s misses the attack in %s", sensor.Location, s.Name)
			}
		}
	}
	if want := []string{"UC1_10OS_60 2", "UC2_5OS_30 3", "UC2_5OS_60 3", "UC3_5OS_60 3"}; !slices.Equal(got, want) ||
		len(dataset.LeftOut[0].Names) != 10 || dataset.Input != testbed.Captures {
		t.Errorf("got %v from %s, and skipped %v", got, dataset.Input, dataset.LeftOut)
	}
	last := progress[len(progress)-1]
	if last[0] != last[1] || !slices.IsSortedFunc(progress, func(a, b [2]int64) int { return int(a[0] - b[0]) }) {
		t.Errorf("the progress was %v", progress)
	}
}

func TestThinningIsEvenInTimeAndFairToResponses(t *testing.T) {
	const limit, cycles = 1000, 20_000
	rows := thinner{limit: limit}
	for cycle := range int64(cycles) {
		// The second half is ten times as busy.
		for i := range 2 + 18*(2*cycle/cycles) {
			row := features.Row{Time: cycle*int64(time.Second) + i}
			row.Values[0], row.Values[1] = float64(i%2), float64(row.Time)
			rows.add(&row)
		}
	}
	var early, responses float64
	for i, at := range rows.Times {
		if rows.Values[1][i] != float64(at) {
			t.Fatalf("row %d has another row's values", i)
		}
		if at < cycles/2*int64(time.Second) {
			early++
		}
		responses += rows.Values[0][i]
	}
	kept := float64(len(rows.Times))
	aboutHalf := func(n float64) bool { return n > 0.4*kept && n < 0.6*kept }
	if kept > limit || kept < limit/2 || !aboutHalf(early) || !aboutHalf(responses) || !slices.IsSorted(rows.Times) {
		t.Errorf("kept %v rows, %v early and %v responses", kept, early, responses)
	}
}

func TestPreviewOfManyMessagesIsBounded(t *testing.T) {
	const perBin = 3000
	var times timeline
	for i := range int64(activityBins * perBin) {
		times.add(1709553600e9 + 7 + i*1e6)
	}
	var preview FilePreview
	preview.count(times)
	if len(times.slots) > maxSlots || preview.Rows != activityBins*perBin || preview.First.UnixNano() != 1709553600e9+7 {
		t.Errorf("%d slots hold %d rows from %v", len(times.slots), preview.Rows, preview.First)
	}
	if slices.Min(preview.Activity) < perBin*0.99 || slices.Max(preview.Activity) > perBin*1.01 {
		t.Errorf("got %v, want about %d in each bin", preview.Activity, perBin)
	}
}
