package testbedfile

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// longPlant has the readings of plant, as a line gives them from a time, a tag and a value.
func longPlant(header string, line func(at, tag, value string) string) string {
	for _, row := range strings.Split(strings.TrimSpace(plant("", "ON", "OFF", "Bad")), "\n") {
		cells := strings.Split(row, ",")
		header += "\n" + line(cells[0], "pump", cells[2]) + "\n" + line(cells[0], "flow", cells[1])
	}
	return header + "\n"
}

func plainReading(at, tag, value string) string { return at + "," + tag + "," + value }

func TestALongTableGivesTheRowsOfTheWideOne(t *testing.T) {
	const annotations = "#group,false,false,true\n#datatype,dateTime:RFC3339,double,string\n#default,,,\n,_time,_value,_field"
	want, _, _, _ := readBothWays(t, plant("time,flow,pump", "1", "0", ""))
	for name, c := range map[string]struct{ text, note string }{
		"plain": {longPlant("timestamp,tag,value", plainReading), `Left out 1 cell of "pump"`},
		"German": {longPlant("Export\n\nTagName;Date;Time;Value;Unit", func(at, tag, value string) string {
			return strings.Join([]string{strings.ToUpper(tag), at[:10], at[11:], strings.Replace(value, ".", ",", 1), "l/s"}, ";")
		}), `Left out column "Unit"`},
		"quality": {longPlant("time,point,value,quality", func(at, tag, value string) string {
			if value == "Bad" {
				return plainReading(at, tag, "0,Bad_CommFailure")
			}
			return plainReading(at, tag, value+",Good")
		}), "1 reading: the quality is bad"},
		"OPC's codes": {longPlant("tagpath,intvalue,floatvalue,dataintegrity,t_stamp", func(at, tag, value string) string {
			switch {
			case value == "Bad":
				return tag + ",-9999,,0," + at
			case tag == "pump":
				return tag + "," + value + ",,192," + at
			}
			return tag + ",," + value + ",192," + at
		}), "1 reading: the quality is bad"},
		"other codes": {longPlant("time,tag,value,status", func(at, tag, value string) string {
			return plainReading(at, tag, fmt.Sprint(value, ",", len(value)))
		}), "every reading is used"},
		"InfluxDB": {longPlant("_start,_time,_value,_field,_measurement", func(at, tag, value string) string {
			return "2024-01-01T00:00:00Z," + at + "," + value + ",value," + tag
		}), `named in "_field" and "_measurement"`},
		"annotated": {longPlant(annotations, func(at, tag, value string) string {
			return "," + at + "," + value + "," + tag + "\n\n" + annotations
		}), `named in "_field"`},
		"a wide title": {longPlant("Plant A,Pump 3,by the night shift\n2024-03-02 06:00:00,page 1,of 1\ntimestamp,tag,value", plainReading), ""},
		"a new and faster signal": {longPlant("time,tag,value", func(at, tag, value string) string {
			if tag == "pump" {
				return plainReading(at, tag, value)
			}
			return plainReading(at, tag, value) + "\n" + plainReading(at[:17]+"20", "new", "1") + "\n" + plainReading(at[:17]+"40", "new", "2")
		}), `Left out signal "new"`},
		"twice": {longPlant("time,tag,value", func(at, tag, value string) string {
			return plainReading(at, tag, value) + "\n" + plainReading(at, strings.ToUpper(tag), value)
		}), ""},
		"a label": {longPlant("time,tag,value", func(at, tag, value string) string {
			return plainReading(at, tag, value) + "\n" + plainReading(at, "ATT_FLAG", "0")
		}), "named like a label"},
		"nameless": {longPlant("time,tag,value\n2024-03-01 00:00:00,,3", plainReading), "no signal is named"},
		"a clash":  {longPlant("time,tag,value\n2024-03-01 00:00:00,flow,3", plainReading), "another value at the same time"},
	} {
		whole, followed, notes, errs := readBothWays(t, c.text)
		if len(want) != 30 || !slices.Equal(whole, want) || !slices.Equal(followed, want) || !strings.Contains(strings.Join(notes, " "), c.note) {
			t.Errorf("%s: the file gives %v and the stream %v, with %q and %v", name, whole, followed, notes, errs)
		}
	}
	lines := strings.Split(longPlant("", plainReading), "\n")
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Count(a, "pump") - strings.Count(b, "pump") })
	if whole, _, _, errs := readBothWays(t, "time,tag,value\n"+strings.Join(lines, "\n")); !slices.Equal(whole, want) {
		t.Errorf("sorted by tag, it gives %v and %v", whole, errs[0])
	}
}

func TestDevicesWithTheSameTagsStayApart(t *testing.T) {
	ofTwo := func(at, tag, value string) string {
		return plainReading(at, tag, value) + ",a\n" + plainReading(at, tag, "7") + ",b"
	}
	whole, _, _, errs := readBothWays(t, longPlant("time,metric,value,device", ofTwo), "a_flow", "a_pump", "b_flow", "b_pump")
	if len(whole) != 30 || !strings.HasSuffix(whole[1], "[1.5 1 7 7]") {
		t.Errorf("got %v and %v", whole, errs[0])
	}
	if _, _, _, errs = readBothWays(t, longPlant("time,metric,value,bay", ofTwo)); !strings.Contains(fmt.Sprint(errs[0]), "59 of the 120 readings differ") {
		t.Errorf("got %v", errs[0])
	}
}

func TestAFileForEachSignalGivesRowsOfAll(t *testing.T) {
	for header, want := range map[string]string{"time,tag,value": "", "time,%s": "", "time,value": "30 of the 60 rows have the time of another"} {
		texts := map[string]string{}
		for second, tag := range []string{"flow", "pump"} {
			texts[tag] = tableOf(strings.Replace(header, "%s", tag, 1), 30, func(i int) string {
				switch value := fmt.Sprint(i + 100*second); header {
				case "time,value":
					return fmt.Sprintf("2024-03-01 00:%02d:00,%s", i, value)
				case "time,%s":
					return fmt.Sprintf("2024-03-01 00:%02d:%02d,%s", i, second, value)
				default:
					return plainReading(fmt.Sprintf("2024-03-01 00:%02d:%02d", i, second), tag, value)
				}
			})
		}
		folder := folderOf(t, texts)
		files := []BareFile{{"flow", filepath.Join(folder, "flow")}, {"pump", filepath.Join(folder, "pump")}}
		dataset, err := OpenBare(t.Context(), files, Options{AnyTraffic: true}, atProcess)
		if want != "" || err != nil {
			if want == "" || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: got %v", header, err)
			}
			continue
		}
		if got := dataset.Scenarios[0].Sensors[0]; len(got.Times) != 30 || got.Features[0].Values[29] != 29 || got.Features[1].Values[29] != 129 {
			t.Errorf("%s: got %v", header, got.Features)
		}
	}
}

func TestALongTableWithUnknownNamesIsRefused(t *testing.T) {
	_, _, _, errs := readBothWays(t, strings.NewReplacer("ON", "1", "OFF", "0").Replace(longPlant("time,Messstelle,Messung", plainReading)))
	if !strings.Contains(fmt.Sprint(errs[0]), "name the columns tag and value") {
		t.Errorf("got %v", errs[0])
	}
}

func TestTheReadingsOfAScanShareARowWhereverTheTableBegins(t *testing.T) {
	const signals, scans = 6, 40
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sent, got []reading
		for scan := range scans {
			at := int64(scan) * int64(time.Second)
			for _, signal := range random.Perm(signals) {
				// All but the first signal report only now and then.
				if at += random.Int64N(int64(20 * time.Millisecond)); signal == 0 || random.IntN(3) > 0 {
					sent = append(sent, reading{at, signal, float64(scan)})
				}
			}
		}
		sent = sent[random.IntN(signals):]
		rows := pivot{pass: func(at int64, row []reading) error {
			if got = append(got, row...); row[len(row)-1].value != float64(at/int64(time.Second)) {
				t.Fatalf("seed %d: the row %v is at %d", seed, row, at)
			}
			if scan := row[0].value; scan > 1 && slices.ContainsFunc(sent, func(r reading) bool { return (r.value == scan) != slices.Contains(row, r) }) {
				t.Fatalf("seed %d: %v is not one scan", seed, row)
			}
			return nil
		}}
		for _, r := range sent {
			if clashes, err := rows.add(r); clashes || err != nil {
				t.Fatal(clashes, err)
			}
		}
		if err := rows.flush(); err != nil || !slices.Equal(got, sent) {
			t.Fatalf("seed %d: %d readings became %d: %v", seed, len(sent), len(got), err)
		}
	}
}
