package alertlog

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const newYearLog = `[**] [1:123000:0] Direct operate [**]
[Priority: 0]
12/31-23:59:59.500000 10.0.0.2:55493 -> 10.0.0.5:20000

[**] [112:4:1] (spp_arpspoof) Cache overwrite [**]
01/01-00:00:01.000000

[**] [1:1:1] "With a year" [**]
03/04/19-00:00:00.000000
`

var newYearsEve = time.Date(2020, 12, 31, 23, 0, 0, 0, time.FixedZone("", -5*60*60))

func TestSnortYearAndZone(t *testing.T) {
	got, err := ReadSnortFull(t.Context(), "f", strings.NewReader(newYearLog), newYearsEve)
	want := []Alert{
		{time.Date(2021, 1, 1, 4, 59, 59, 5e8, time.UTC), "Direct operate"},
		{time.Date(2021, 1, 1, 5, 0, 1, 0, time.UTC), "(spp_arpspoof) Cache overwrite"},
		{time.Date(2019, 3, 4, 5, 0, 0, 0, time.UTC), "With a year"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSnortFaults(t *testing.T) {
	for file, want := range map[string]string{
		"\nsomething else\n":               "f, line 2: expected Snort's full alerts",
		"[**] a [**]\n\n" + newYearLog:     "f, line 1: the alert is not followed by a time",
		"[**] a [**]\n13/45-00:00:00.00\n": `f, line 2: "13/45-00:00:00.00" is not a valid`,
	} {
		if _, err := ReadSnortFull(t.Context(), "f", strings.NewReader(file), newYearsEve); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSnortFull(f *testing.F) {
	f.Add(newYearLog)
	f.Fuzz(func(t *testing.T, file string) {
		alerts, _ := ReadSnortFull(t.Context(), "f", strings.NewReader(file), newYearsEve)
		if slices.ContainsFunc(alerts, func(a Alert) bool { return a.Time.IsZero() }) {
			t.Fatalf("an alert has no time: %v", alerts)
		}
	})
}
