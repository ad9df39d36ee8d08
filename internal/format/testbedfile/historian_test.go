package testbedfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"credence/internal/format/table"
)

func atProcess(string, bool) (string, error) { return "process", nil }

// readBothWays returns a historian's rows as a file gives them, and as a growing table does.
func readBothWays(t *testing.T, text string, signals ...string) (whole, followed, notes []string, errs [2]error) {
	if signals == nil {
		signals = []string{"flow", "pump"}
	}
	file := BareFile{"t.csv", filepath.Join(folderOf(t, map[string]string{"t.csv": text}), "t.csv")}
	dataset, err := OpenBare(t.Context(), []BareFile{file}, Options{AnyTraffic: true, Signals: signals}, atProcess)
	if errs[0] = err; err == nil {
		notes = slices.Concat(dataset.Notes, dataset.LeftOut.Notes())
		sensor := dataset.Scenarios[0].Sensors[0]
		for row, at := range sensor.Times {
			var values []float64
			for _, feature := range sensor.Features {
				values = append(values, feature.Values[row])
			}
			whole = append(whole, fmt.Sprint(at, values))
		}
	}
	_, errs[1] = TableFollower{
		Signals: signals, Say: func(string) {}, Columns: func([]string) error { return nil },
		Row: func(at int64, values []float64) error {
			followed = append(followed, fmt.Sprint(at, values))
			return nil
		},
	}.Follow(t.Context(), "t.csv", strings.NewReader(text))
	return whole, followed, notes, errs
}

func plant(header, on, off, doubt string) string {
	return tableOf(header, 30, func(i int) string {
		state := []string{off, on}[i%2]
		if i == 7 {
			state = doubt
		}
		return fmt.Sprintf("2024-03-01 00:%02d:00,%d.5,%s", i, i, state)
	}) + "\n"
}

func TestAHistoriansSpellingsGiveTheSameRows(t *testing.T) {
	const header = "time,flow,pump"
	want, _, _, _ := readBothWays(t, plant(header, "1", "0", ""))
	for name, c := range map[string]struct{ text, note string }{
		"switches":   {plant(header, "ON", "Off", ""), ""},
		"breakers":   {plant(header, "Closed", "OPEN", "Transit"), "text among readings"},
		"units":      {plant(header+"\n,m3/h,-", "1", "0", ""), "a row of units"},
		"a logger":   {plant(header+"\nTS,l/s,\n,Avg,Smp", "1", "0", ""), "2 rows"},
		"titles":     {plant("Site,Date,North\nTime (UTC),flow,pump", "1", "0", ""), ""},
		"more units": {plant(header+"\nUTC,l/s,state", "running", "stopped", "Bad"), "a row of units"},
	} {
		whole, followed, notes, errs := readBothWays(t, c.text)
		if len(want) != 30 || !slices.Equal(whole, want) || !slices.Equal(followed, want) || !strings.Contains(strings.Join(notes, " "), c.note) {
			t.Errorf("%s: the file gives %v and the stream %v, with %q and %v", name, whole, followed, notes, errs)
		}
	}
}

func TestATableWithoutOneReadableTimeIsRefused(t *testing.T) {
	_, _, _, errs := readBothWays(t, "time,flow\n45388.25,1\n45388.5,2\n")
	for _, err := range errs {
		if got := fmt.Sprint(err); !strings.Contains(got, "line 2") || !strings.Contains(got, "spreadsheet's day number") {
			t.Errorf("got %s", got)
		}
	}
}

func FuzzHistorian(f *testing.F) {
	f.Add(plant("time,flow,pump\n,l/s,-", "ON", "OFF", "Bad"))
	f.Add(longPlant("time,tag,value", plainReading))
	f.Add("Date;Time;a\n01/02/24;09:00;1,5\n13/02/24;09:00;Bad\n")
	f.Fuzz(func(t *testing.T, text string) {
		if whole, _, _, errs := readBothWays(t, text); errs[0] == nil && len(whole) == 0 {
			t.Error("no rows, and no error")
		}
	})
}

func FuzzLabelled(f *testing.F) {
	f.Add(tableOf("time,sensor,proto,rate,label", 40, func(i int) string {
		return fmt.Sprintf("2024-03-01 00:%02d:00,s%d,%s,%d,%d", i, i%2, []string{"tcp", "udp", "icmp"}[i%3], i*i%7, i/4%2)
	}))
	f.Add("run;rate;label\na;1,5;normal\nb;inf;attack\n")
	f.Fuzz(func(t *testing.T, text string) {
		dataset, err := readLabelled(t, text, Options{Roles: Roles{Label: "label"}})
		if err != nil {
			return
		}
		for _, scenario := range dataset.Scenarios {
			for _, sensor := range scenario.Sensors {
				for _, feature := range sensor.Features {
					if len(feature.Values) != len(sensor.Times) || feature.Name == "label" {
						t.Errorf("%q has %d values for %d times", feature.Name, len(feature.Values), len(sensor.Times))
					}
				}
			}
		}
	})
}

func TestAStreamWaitsOnlySoLongForADateThatSettlesDayAndMonth(t *testing.T) {
	rows := strings.NewReader("time,flow\n" + strings.Repeat("01/02/2024 10:00,1\n", 2*maxUndated))
	_, err := TableFollower{Columns: func([]string) error { return nil }}.Follow(t.Context(), "t.csv", rows)
	if !errors.Is(err, table.ErrDayOrMonth) || rows.Len() == 0 {
		t.Errorf("got %v, with %d bytes unread", err, rows.Len())
	}
}

func TestAHistoriansNameForTheTimeStaysAFeatureForAClassifier(t *testing.T) {
	file := BareFile{"t.csv", filepath.Join(folderOf(t, map[string]string{"t.csv": "t_stamp,time\n7,1700000000\n"}), "t.csv")}
	dataset, err := OpenBare(t.Context(), []BareFile{file}, Options{}, atProcess)
	if err != nil {
		t.Fatal(err)
	}
	if got := dataset.Scenarios[0].Sensors[0]; got.Times[0] != 1700000000e9 || len(got.Features) != 1 || got.Features[0].Name != "t_stamp" {
		t.Errorf("got %v and %v", got.Times, got.Features)
	}
}
