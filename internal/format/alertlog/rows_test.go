package alertlog

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"credence/internal/sharedtest"
)

func TestTimesOfAColumn(t *testing.T) {
	const noon = "2024-03-04T12:00:01Z"
	for cells, want := range map[string]string{
		"30685|0|12.5": "1970-01-01T08:31:25Z 1970-01-01T00:00:00Z 1970-01-01T00:00:12.5Z",
		"20240304|-1":  "1970-08-23T06:18:24Z 1969-12-31T23:59:59Z",
		"1709553601|1709553601000|1709553601000000|1,709,553,601": strings.Repeat(noon+" ", 4),
		"1.709553601000000000e+09|20240304120001":                 noon + " " + noon,
		"1.5|30,685|1.500": "1970-01-01T00:00:01.5Z 1970-01-01T08:31:25Z 1970-01-01T00:00:01.5Z",
		"1,5|30.685|1,500": "1970-01-01T00:00:01.5Z 1970-01-01T08:31:25Z 1970-01-01T00:00:01.5Z",
		"30,685":           `line 2: in "30,685" the mark could be decimal`,
		"30.685|12,5":      `in "30.685" the mark could be decimal`,
		"1.70955E+09":      "has lost its last digits",
		"12:00:01":         "a time of day without a date",
		"04/03/2024 12:00:01|13/03/2024 12:00|01/04/2024 0:00":      noon + " 2024-03-13T12:00:00Z 2024-04-01T00:00:00Z",
		"3/4/24 12:00:01.000 PM|3/13/24 12:05\u202fAM":              noon + " 2024-03-13T00:05:00Z",
		"04.03.2024 12:00:01|2024/03/04 12:00:01 CET":               noon + " " + noon,
		"04/03/2024 12:00|05/03/2024 12:00":                         `line 2: in "04/03/2024 12:00" the day and month could be either way round`,
		"13/03/2024 12:00|03/14/2024 12:00":                         "the other way round than line 2",
		"04/Mar/2024:13:00:01 +0100|Mon, 04 Mar 2024 12:00:01 GMT":  noon + " " + noon,
		"2024-03-04 12:00:01 UTC|2024-03-04 13:00:01 UTC+01:00":     noon + " " + noon,
		"2024-03-04 13:00:01 GMT+1|2024-03-04T17:30:01+05:30":       noon + " " + noon,
		"Mon Mar  4 12:00:01 2024|Mon Mar 4 12:00:01 EST 2024":      noon + " " + noon,
		"Mar  4 12:00:01|March 4th 2024, 12:00:01.000":              noon + " " + noon,
		"2024-03-04 12:00:01,000|2024-03-04 13:00:01.000 +0100 CET": noon + " " + noon,
	} {
		log := "time;signature\n" + strings.ReplaceAll(cells+"|", "|", ";Scan\n")
		alerts, _, notes, err := stream(t, log, Options{Clock: Clock{2024, time.UTC}})
		var times []string
		for _, a := range alerts {
			times = append(times, a.Time.Format(time.RFC3339Nano))
		}
		if err == nil && strings.Join(times, " ") != strings.TrimSpace(want) || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %q, %v", cells, times, notes, err)
		}
	}
}

func TestDoubtfulTimesAreNoted(t *testing.T) {
	for cells, want := range map[string]string{
		"1709553601|0|1709553602":           "[Left out line 3: its time is 0, the start of 1970, among real dates.]",
		"0|1709553601|1709553602":           "[Left out line 2: its time is 0, the start of 1970, among real dates.]",
		"0|0":                               "The times are small numbers",
		"45355.50001|45356.25":              "a spreadsheet's count of days",
		"04/03/2024 12:00|04/03/2024 13:00": "the month is taken to come first",
	} {
		alerts, _, notes, err := stream(t, "time,signature\n"+strings.ReplaceAll(cells+"|", "|", ",Scan\n"), Options{AssumeClock: true})
		if err != nil || len(alerts) != 2 || !strings.Contains(fmt.Sprint(notes), want) {
			t.Errorf("%s: got %v, %q, %v", cells, alerts, notes, err)
		}
	}
}

func TestWorkbookTellsDatesFromSeconds(t *testing.T) {
	for want, write := range map[string]func(*excelize.File) error{
		"2024-03-04 12:00:01": func(f *excelize.File) error {
			return f.SetCellValue("Sheet1", "A2", time.Date(2024, 3, 4, 12, 0, 1, 0, time.UTC))
		},
		"1970-01-01 12:35:55": func(f *excelize.File) error { return f.SetCellValue("Sheet1", "A2", 45355) },
	} {
		file := excelize.NewFile()
		var saved bytes.Buffer
		if file.SetSheetRow("Sheet1", "A1", &[]string{"Time", "Signature"}) != nil || file.SetCellStr("Sheet1", "B2", "Scan") != nil ||
			write(file) != nil || file.Write(&saved) != nil {
			t.Fatal("cannot write the workbook")
		}
		alerts, _, _, err := stream(t, saved.String(), Options{AssumeClock: true})
		if err != nil || len(alerts) != 1 || gist(alerts[0]) != want+"|Scan||>||" {
			t.Errorf("got %v, %v, want %s", alerts, err, want)
		}
	}
}

func TestNamedColumns(t *testing.T) {
	const table = "Wann,time,Was,signature,host,Wer\n1709553601,5,Scan,other,web,10.0.0.9\n"
	for _, c := range []struct{ log, pairs, want string }{
		{table, "time=wann; Signature = Was;source=Wer;sensor=host;", "2024-03-04 12:00:01|Scan||10.0.0.9>||web"},
		{`{"a":{"b":1709553601},"was":"Scan","message":"x"}`, "time=a.b;signature=was", "2024-03-04 12:00:01|Scan||>||"},
		{eveRecord, "time=Wann;signature=Was;source=Wer", scan + "|"},
		{eveRecord, "signature=alert.category", "2024-03-04 12:00:01.5|Recon||10.0.0.9>10.0.0.5||"},
		{table, "time=When", `no column "When"; name one of "Wann", "time"`},
		{table, "when=Wann", "names no column"},
		{table, "time=Wann;time=Was", "two columns are named for time"},
	} {
		var alerts []Alert
		columns, err := ParseColumns(strings.Split(c.pairs, ";"))
		if err == nil {
			alerts, _, _, err = stream(t, c.log, Options{Columns: columns})
		}
		if err == nil && gist(alerts[0]) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, %v", c.pairs, alerts, err)
		}
	}
}

// rowsOf returns a table of 400 rows.
func rowsOf(header string, row func(i int) string) string {
	lines := []string{header}
	for i := range 400 {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n")
}

func TestWhatAFileHolds(t *testing.T) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	if _, err := archive.Create("eve.json"); err != nil || archive.Close() != nil {
		t.Fatal("cannot write the archive")
	}
	date := func(i int) string { return time.Unix(1709553601+int64(i)*60, 0).UTC().Format(time.RFC3339) }
	flags := func(i int) string { return fmt.Sprintf(",%d,%d,%d", i%2, i/2%2, i/4%2) }
	words := func(i int) string { return strings.NewReplacer("0", "low", "1", "high").Replace(flags(i)) }
	const isSamples = "another table, such as one of samples"
	for _, c := range []struct {
		file    string
		content Content
		cause   string
	}{
		{rowsOf("id,a,b,c", func(i int) string { return fmt.Sprint("run-", i, flags(i)) }), Samples, isSamples},
		{rowsOf("time,a,b,c", func(i int) string { return date(i) + flags(i) }), Samples, isSamples},
		{rowsOf("time,signature,host,source", func(i int) string { return date(i) + flags(i) }), Samples, isSamples},
		{rowsOf("time,signature,b,c", func(i int) string { return fmt.Sprint(i, words(i)) }), Samples, isSamples},
		{rowsOf("time,signature,b", func(i int) string { return fmt.Sprintf("%s,%d,%d", date(i), i%3*(i%4), i%2*(i%5)) }), Samples, isSamples},
		{rowsOf("time,name,a,b,c", func(i int) string { return fmt.Sprint(date(i), ",run-", i, flags(i)) }), Samples, isSamples},
		{rowsOf("id,a,b", func(i int) string { return fmt.Sprintf("%d,a%d,b%d", i, i%3, i%4) }), Samples, isSamples},
		{rowsOf("time,flow,level", func(i int) string { return fmt.Sprintf("%s,%d.5,%d.25", date(i), i, i) }), Samples, isSamples},
		{"a,b,a\n1,0,1\n", Samples, "has the same name"},

		{rowsOf("alarm_id,device_id,start_timestamp", func(i int) string { return fmt.Sprintf("%d,%d,%d", i%18, i%55, i*40) }), Log, ""},
		{rowsOf("time,signature,a,b,c", func(i int) string { return fmt.Sprint(i, ",Scan", flags(i)) }), Log, ""},
		{rowsOf("id,Wann,Was", func(i int) string { return fmt.Sprintf("%d,%s,Regel %d", i, date(i), i%3) }), Log,
			`time or signature; if it is among "id", "Wann", "Was", name it, as in "time=NAME" and "signature=NAME"`},
		{rowsOf("t,what,where", func(i int) string { return fmt.Sprintf("%d,alarm-%d,device-%d", i*7, i%18, i%9) }), Log, "time or signature"},
		{rowsOf("Wann,Was,Wo", func(i int) string { return fmt.Sprintf("%s,%d,10.0.0.%d", date(i), i%18, i%9) }), Log, "time or signature"},
		{rowsOf("id,signature,host", func(i int) string { return fmt.Sprintf("%d,Scan,web-%d", i, i%2) }), Log, "each alert's time;"},
		{"time,signature\n", Log, "no rows below its header"},
		{`{"when":5,"what":"Scan"}`, Log, `if it is among "what", "when"`},

		{"", Other, "the file is empty"},
		{"\n \n", Other, "the file is empty"},
		{"\xd4\xc3\xb2\xa1\x00", Other, "a packet capture"},
		{`[{"_source": {"layers": {}}}]`, Other, "a packet, as tshark writes it"},
		{"\x89PNG\r\n", Other, "an image"},
		{"%PDF-1.7\n" + eveLine, Other, "a PDF document"},
		{zipped.String(), Other, "a zip archive"},
		{"\x00\x01\x02\x03\n\xff", Other, "not UTF-8 text"},
		{"Dear all,\nthe scan, as I said, ran twice.\nYours\n", Other, `text that starts with "Dear all,"`},
		{"Mar  4 12:00:00 fw sshd[1]: hello\n", Other, "a syslog file"},
		{"#separator \\x09\n#fields\tts\tuid\n1\t2\n", Other, "expected notice.log"},
	} {
		_, _, _, err := stream(t, c.file, Options{})
		got := Detect(t.Context(), strings.NewReader(c.file))
		if got != c.content || (err == nil) != (c.cause == "") || !strings.Contains(fmt.Sprint(err), c.cause) {
			t.Errorf("%.70q: got %d, %v", c.file, got, err)
		}
	}
	if alerts, _, _, err := stream(t, "", Options{MayBeEmpty: true}); err != nil || len(alerts) > 0 {
		t.Errorf("an empty log that may be so: got %v, %v", alerts, err)
	}
}

func TestPublicAlertsKeepEveryRow(t *testing.T) {
	for file, want := range map[string]int{"telecom/wireless.csv.gz": 34_838, "ait-quiet/fox.csv.gz": 52_743, "cptc/team1.eve.json.gz": 4_274} {
		content, err := os.ReadFile(sharedtest.Path(t, "alerts", filepath.FromSlash(file)))
		if err != nil {
			t.Fatal(err)
		}
		alerts, _, err := Read(t.Context(), file, bytes.NewReader(content), Options{})
		if err != nil || len(alerts) != want || !slices.IsSortedFunc(alerts, func(a, b Alert) int { return a.Time.Compare(b.Time) }) {
			t.Errorf("%s: got %d alerts, %v", file, len(alerts), err)
		}
	}
}
