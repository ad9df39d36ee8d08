package alertlog

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/format/capture"
	"credence/internal/sharedtest"
)

func logAt(stamps string) io.Reader {
	return strings.NewReader(strings.ReplaceAll(stamps+" ", " ", ":00.0 [**] [1:1:1] a [**]\n"))
}

func TestYearsAndSummerTime(t *testing.T) {
	chicago, err := ParseZone("America/Chicago")
	if err != nil {
		t.Fatal(err)
	}
	for stamps, want := range map[string]string{
		"12/31-23:59 01/01-00:01 12/31-23:58 01/01-00:02": "210101-0558 210101-0559 210101-0601 210101-0602",
		"01/05-00:00 02/29-00:00 11/05-00:00":             "200105-0600 200229-0600 201105-0600",
		// Suricata, which writes the century, follows the clocks. Snort keeps its first offset.
		"11/01/2020-01:50 11/01/2020-01:10 11/01/2020-01:55 11/01/2020-02:10": "201101-0650 201101-0710 201101-0755 201101-0810",
		"03/08/2020-01:59 03/08/2020-03:01":                                   "200308-0759 200308-0801",
		"03/08-01:59 03/08-03:01":                                             "200308-0759 200308-0901",
	} {
		alerts, _, err := Read(t.Context(), "f", logAt(stamps), Options{Clock: Clock{2020, chicago}})
		var got []string
		for _, a := range alerts {
			got = append(got, a.Time.Format("060102-1504"))
		}
		if err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %v, %v", stamps, got, err)
		}
	}
	if _, _, err := Read(t.Context(), "f", logAt("02/29-00:00"), Options{Clock: Clock{2021, chicago}}); err == nil {
		t.Error("29 February 2021 was accepted")
	}
}

func TestMissingClockIsNotGuessed(t *testing.T) {
	for _, c := range []struct {
		log   string
		clock Clock
		want  ClockError
	}{
		{snort2Fast, Clock{}, ClockError{"f", true, true}},
		{snort2Fast, Clock{Zone: time.UTC}, ClockError{"f", true, false}},
		{snort3Fast, Clock{}, ClockError{"f", false, true}},
	} {
		alerts, _, err := Read(t.Context(), "f", strings.NewReader(c.log), Options{Clock: c.clock})
		var got *ClockError
		if !errors.As(err, &got) || *got != c.want || len(alerts) != 1 || !alerts[0].Time.IsZero() || alerts[0].Written != firstWord(c.log) {
			t.Errorf("got %v, %v, want %v", alerts, err, c.want)
		}
	}
}

func TestInferClock(t *testing.T) {
	start := time.Date(2020, 12, 31, 18, 10, 0, 0, time.UTC)
	for _, c := range []struct {
		stamps string
		zone   *time.Location
		length time.Duration
		want   string
	}{
		{"12/31-23:56 01/01-00:03", nil, 10 * time.Minute, "UTC+05:45 in 2020"},
		{"01/01-07:12", nil, 10 * time.Minute, "UTC+13:00 in 2021"},
		{"12/01-00:00 12/02-00:00 12/31-18:15", time.UTC, time.Hour, "UTC in 2020"},
		{"12/01-00:00 12/02-00:00 12/31-18:15", nil, 10 * time.Minute, "at best 1 of 3"},
		{"12/31-18:15 12/31-18:20", nil, time.Hour, "both fit"},
		{"06/01-00:00", nil, time.Hour, "none puts"},
	} {
		clock, err := InferClock(t.Context(), "f", logAt(c.stamps), Clock{Zone: c.zone}, start, start.Add(c.length))
		if err == nil && clock.describe() != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, %v, want %s", c.stamps, clock, err, c.want)
		}
	}
}

// The captures' frame.time fields say that the testbed ran in CDT.
func TestInferTestbedClock(t *testing.T) {
	root := sharedtest.Path(t, "mitm", "RawFiles")
	paths, _ := filepath.Glob(filepath.Join(root, "*", "Raw", "*.json"))
	if len(paths) == 0 {
		t.Fatal("no captures")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		first, last, err := capture.Span(t.Context(), path, strings.NewReader(string(content)))
		if err != nil {
			t.Fatal(err)
		}
		part := strings.Split(filepath.Base(path), "_")
		name := part[0] + "_PyDNP3_CORE_Snort_" + strings.TrimSuffix(part[2], "OS") + "_OS_" + strings.TrimPrefix(part[3], "poll") + "_1017"
		log, _ := readFile(t, filepath.Join(root, "snort", name))
		var given Clock
		if strings.Contains(name, "UC2_PyDNP3_CORE_Snort_5_OS_30") {
			// Over half of this log lies outside the captures, which leaves the zone open.
			given.Zone = central.Zone
		}
		if clock, err := InferClock(t.Context(), name, strings.NewReader(log), given, first, last); err != nil || clock.describe() != central.describe() {
			t.Errorf("%s: got %v, %v", path, clock, err)
		}
	}
}

func TestParseZone(t *testing.T) {
	for text, want := range map[string]string{
		" utc ": "UTC", "UTC-5": "UTC-05:00", "-05:00": "UTC-05:00", "GMT −0330": "UTC-03:30", "-0:30": "UTC-00:30", "+5:45": "UTC+05:45",
		"america/new york": "America/New_York", "": "", "CST": "", "Local": "", "+15": "", "5": "", "Mars/Olympus": "",
	} {
		zone, err := ParseZone(text)
		if (err != nil) != (want == "") || err == nil && zone.String() != want {
			t.Errorf("%q: got %v, %v", text, zone, err)
		}
	}
}

func FuzzClock(f *testing.F) {
	f.Add("UTC-5", snort2Fast)
	f.Add("Europe/Oslo", snort3Full)
	start := time.Date(2020, 10, 17, 17, 50, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, zoneText, log string) {
		zone, _ := ParseZone(zoneText)
		clock, err := InferClock(t.Context(), "f", strings.NewReader(log), Clock{Zone: zone}, start, start.Add(time.Minute))
		if err != nil {
			return
		}
		var missing *ClockError
		if _, _, err := Read(t.Context(), "f", strings.NewReader(log), Options{Clock: clock}); errors.As(err, &missing) {
			t.Fatalf("the inferred clock is incomplete: %v", err)
		}
	})
}
