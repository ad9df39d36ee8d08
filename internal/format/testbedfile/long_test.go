package testbedfile

import (
	"fmt"
	"math/rand/v2"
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
		}), `Left out 1 cell of "pump"`},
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
	whole, _, _, errs := readBothWays(t, longPlant("time,metric,value,device", ofTwo))
	if len(whole) != 30 || !strings.HasSuffix(whole[1], "[1.5 7 1 7]") {
		t.Errorf("got %v and %v", whole, errs[0])
	}
	if _, _, _, errs = readBothWays(t, longPlant("time,metric,value,bay", ofTwo)); !strings.Contains(fmt.Sprint(errs[0]), "59 of the 120 readings differ") {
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
