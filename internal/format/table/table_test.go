package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"credence/internal/format/textfile"
	"credence/internal/seed"
)

// readAll returns the header and the rows.
func readAll(t *testing.T, file string) ([][]string, error) {
	r, err := Open(t.Context(), "f", strings.NewReader(file))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	rows := [][]string{r.Columns()}
	for r.Next() {
		rows = append(rows, slices.Clone(r.Row()))
	}
	return rows, r.Err()
}

func TestSpellingsOfOneTable(t *testing.T) {
	want := [][]string{{"id", "b", "c"}, {"1", "2,5", ""}, {"4", "5,5", "x"}}
	for name, file := range map[string]string{
		"comma":         "id,b,c\n1,\"2,5\",\n4,\"5,5\",x\n",
		"semicolon":     "id;b;c\r\n1;2,5;\r\n4;5,5;x",
		"tab":           "id\tb\tc\n1\t2,5\t\n4\t5,5\tx\n",
		"padded pipe":   " id | b | c \n1 | \"2,5\" | \n4 |\u00a05,5| x\n",
		"declared":      "sep=;\nid;b;c\n1;2,5;\n4;5,5;x\n",
		"title":         "Export, today\nid;b;c\n1;2,5;\n4;5,5;x\n",
		"padded title":  "Export;;\nBy;me;\n;;\nid;b;c\n1;2,5;\n4;5,5;x\n",
		"empty rows":    "\nid;b;c\n\n1;2,5;\n;;\n4;5,5;x\n\n",
		"empty columns": "id;b;c;;\n1;2,5;;;\n4;5,5;x;;\n",
		"appended":      "id;b;c\n1;2,5;\nid;b;c\n4;5,5;x\n",
		"fenced":        "```csv\nid;b;c\n1;2,5;\n4;5,5;x\n```\n",
		"workbook":      xlsx(t, []any{"Export"}, nil, []any{"id", "b ", "c"}, []any{1, "2,5"}, []any{4, "5,5", "x"}),
	} {
		if got, err := readAll(t, file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// xlsx returns a workbook with the rows on a sheet behind a cover sheet.
func xlsx(t *testing.T, rows ...[]any) string {
	file := excelize.NewFile()
	defer file.Close()
	_, err := file.NewSheet("Data")
	if err := errors.Join(err, file.SetCellStr("Sheet1", "A1", "Cover")); err != nil {
		t.Fatal(err)
	}
	for i, row := range rows {
		if err := file.SetSheetRow("Data", fmt.Sprint("A", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	content, err := file.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for file, want := range map[string]string{
		"":                               "f: the file is empty",
		"a,b,A\n1,2,3\n":                 "f, line 1, column 3 (A): column 1 has the same name",
		"a,b,c\n1,2,3\n\n1,2\n1,2,3\n":   "f, line 4, column 3 (c): the row ends after 2",
		"a,b\n1,2\n1,2\n1,2\n1,2,3,4,5":  `f, line 5, column 3: "3" stands beyond`,
		"a,b\n1,2,3,4\n5,6,7,8\n":        `f, line 2, column 3: "3" stands beyond`,
		"a,b\n1,\"2\n3,4\n":              "f, line 2, column 2: the quote that opens",
		"a,b\n\"1\n\",2\n\"3\"x,4\n":     "f, line 4, column 1: text follows",
		"PK\x03\x04":                     "f: cannot be read as an xlsx workbook",
		strings.Repeat("a,", MaxColumns): "f, line 1: the row has more than the limit",
	} {
		if _, err := readAll(t, file); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", file, err, want)
		}
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		cell := rapid.StringMatching(`[a-z"é]([a-z,;|" \n]{0,6}[a-z"])?`)
		want := append([][]string{{"A", "B", "C"}}, rapid.SliceOfN(rapid.SliceOfN(cell, 3, 3), 0, 70).Draw(rt, "rows")...)
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(separators)).Draw(rt, "separator"), rapid.Bool().Draw(rt, "crlf")
		fmt.Fprintf(&file, "sep=%c\n", w.Comma)
		if err := w.WriteAll(want); err != nil {
			rt.Fatal(err)
		}
		if got, err := readAll(t, file.String()); err != nil || !reflect.DeepEqual(got, want) {
			rt.Fatalf("got %q, %v", got, err)
		}
	})
}

func readSeries(t *testing.T, file string) (Series, error) {
	r, err := Open(t.Context(), "f", strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	column := r.Column("the_value")
	return r.ReadSeries(0, []int{column}, NoOrder)
}

func TestNumbersInContext(t *testing.T) {
	for cells, want := range map[string]string{
		"1.234;5":                "[1.234 5]",
		"79,873;1005,24":         "[79.873 1005.24]",
		"1.234;2,5":              "[1234 2.5]",
		"1,234;2.5":              "[1234 2.5]",
		"1.234,5;0,125;1 234":    "[1234.5 0.125 1234]",
		"1,234,567;\u22121e3":    "[1.234567e+06 -1000]",
		"(2.5);2.5-;(1,234.5)":   "[-2.5 -2.5 -1234.5]",
		"1;(-2)":                 "f, line 3, column 2",
		"None;NA;;-":             "[NaN NaN NaN NaN]",
		"5;1,234":                `f, line 3, column 2 (The Value): in "1,234" the mark could be`,
		"1.234;1,234":            "f, line 3, column 2",
		"1;inf":                  `f, line 3, column 2 (The Value): "inf" is not a number`,
		"1e999;0x10;1_0;1,2,3,4": "f, line 2, column 2",
	} {
		series, err := readSeries(t, "time;The Value\n2020-10-17;"+strings.ReplaceAll(cells, ";", "\n2020-10-17;"))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(series.Values[0])
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", cells, got, want)
		}
	}
}

func TestOtherRowsSettleDayAndMonth(t *testing.T) {
	for dates, want := range map[string]string{
		"01/02/2024;13/02/2024":                                "Feb 1, Feb 13, ",
		"1/2/24 10:00;1/13/24 10:00":                           "Jan 2, Jan 13, ",
		"1/2/24 10:00;1/2/24 10:01;1/2/24 10:02;1/13/24 10:00": "Jan 2, Jan 2, Jan 2, Jan 13, ",
		"01.02.2024;02.02.2024":                                "Feb 1, Feb 2, ",
		"01.13.2024;01.02.2024":                                "Jan 13, Jan 2, ",
		"13/01/2024;01/14/2024":                                "Jan 13, Jan 14, ",
		"02/02/2024;01/02/2024":                                `f, line 3, column 1 (time): in "01/02/2024" the day and month`,
		"13/01/2024;01/14/2024;01.02.2024":                     `f, line 4, column 1 (time): in "01.02.2024" the day and month`,
		"01/02/2024 25:00;13/02/2024":                          `f, line 2, column 1 (time): "01/02/2024 25:00" is not a date`,
	} {
		series, err := readSeries(t, "time;the_value\n"+strings.ReplaceAll(dates, ";", ";1\n")+";1")
		got := ""
		if err != nil {
			got = err.Error()
		}
		for _, at := range series.Times {
			got += time.Unix(0, at).UTC().Format("Jan 2, ")
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", dates, got, want)
		}
	}
}

func TestASeriesReadsEachTimeAsItWouldAlone(t *testing.T) {
	for _, layout := range []string{
		time.DateTime, time.RFC3339Nano, time.RFC1123Z, "2006-01-02T15:04:05.000-0700", "1/2/2006 3:04:05 PM", "02.01.2006 15:04", "02/01/06 15",
		"Jan 2, 2006 @ 15:04:05.000", "2006:01:02 15:04:05", "02/Jan/2006:15:04:05 -0700",
	} {
		random, file := seed.Rand(1, layout), "time;the_value"
		at := time.Date(2020, 10, 13, 0, 0, 0, 0, time.FixedZone("", 5*3600+1800))
		var want []int64
		for range 300 {
			at = at.Add(time.Duration(random.Float64() * []float64{0, 1e9, 1e12, 1e13}[random.IntN(4)]))
			alone, err := ParseTime(at.Format(layout))
			if err != nil {
				t.Fatal(err)
			}
			file, want = file+"\n"+at.Format(layout)+";1", append(want, alone.UnixNano())
		}
		if got, err := readSeries(t, file); err != nil || !slices.Equal(got.Times, want) {
			t.Errorf("%s: the times differ, or %v", layout, err)
		}
	}
}

func TestWorkbookKeepsTimesAndDigits(t *testing.T) {
	when := time.Date(2020, 10, 17, 18, 5, 21, 532e6, time.UTC)
	got, err := readSeries(t, xlsx(t, []any{"time", "the_value"}, []any{when, 1.234}, []any{when.Unix(), 0.1234567890123}))
	want := Series{Times: []int64{when.UnixNano(), when.Unix() * 1e9}, Values: [][]float64{{1.234, 0.1234567890123}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestParseTime(t *testing.T) {
	want := time.Date(2020, 10, 17, 18, 5, 21, 0, time.UTC)
	for _, text := range []string{
		"2020-10-17 18:05:21", "2020-10-17T18:05:21", "2020-10-17T13:05:21-05:00", "2020/10/17 18:05:21", "2020-10-17 18:05:21 UTC",
		"17/10/2020 18:05:21", "10/17/20 6:05:21 PM", "17.10.2020 18:05:21", "17-10-2020 18:05:21", "Oct 17, 2020 18:05:21",
		"Oct 17, 2020 @ 18:05:21.000", "10/17/2020 6:05:21\u202fPM", "10/17/2020 11:35:21 PM +05:30",
		"1602957921", "1602957921.000", "1602957921000", "1602957921000000", "1602957921000000000", "20201017180521",
	} {
		if got, err := ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "2020", "3.5", "18:05:21", "09:10:11", "10.0.0.1", "2020-13-01", "9999-01-01", "2020-10-17 13:05:21 CDT"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
	if _, err := ParseTime("01/02/2024"); !errors.Is(err, ErrDayOrMonth) {
		t.Errorf("ambiguous date: got %v", err)
	}
}

func FuzzTable(f *testing.F) {
	f.Add("Title\n\n,a,b\n0,\"x\"\"\ny\", 1\n")
	f.Add("sep=;\na;b;\n1,5;2;\n")
	f.Fuzz(func(t *testing.T, file string) {
		rows, err := readAll(t, file)
		if _, placed := errors.AsType[*textfile.Error](err); err != nil && !placed {
			t.Fatalf("an error without a place: %v", err)
		}
		for _, row := range rows {
			if len(row) != len(rows[0]) {
				t.Fatalf("row %q under header %q", row, rows[0])
			}
		}
	})
}

func FuzzCell(f *testing.F) {
	for _, cell := range []string{"1.234,5", "-1e3", "17/10/20 6:05 PM", "Oct 17, 2020 18:05:21.5", "1602957921.5", "2020-10-17T13:05:21-05:00"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if value, ok := Number(cell); ok {
			if again, ok := Number(fmt.Sprint(value)); !ok || again != value {
				t.Fatalf("%v reads back as %v", value, again)
			}
		}
		if when, err := ParseTime(cell); err == nil && !time.Unix(0, when.UnixNano()).Equal(when) {
			t.Fatalf("%v does not fit in Unix nanoseconds", when)
		}
	})
}
