package intake

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"credence/internal/lists"
	"credence/internal/sharedtest"
	"credence/internal/view"
)

const eveLine = `{"timestamp":"2024-03-01T10:00:00.000000+0000","event_type":"alert","src_ip":"10.0.0.1","dest_ip":"10.0.0.2",` +
	`"alert":{"signature_id":1,"signature":"Scan"}}` + "\n"

// described gives what the page says of a file, and counts the bytes that were read for it.
func described(t *testing.T, content []byte) (said string, read int) {
	counted := &countingReader{ReaderAt: bytes.NewReader(content)}
	file, fault := recognise(t.Context(), "file", io.NewSectionReader(counted, 0, int64(len(content))))
	if said = string(file.Content) + ": " + file.Detail; file.Or != "" {
		said += "; or " + string(file.Or)
	}
	if fault != nil {
		said += "! " + sentence("file", fault)
	}
	return said, counted.read
}

type countingReader struct {
	io.ReaderAt
	read int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, offset)
	c.read += n
	return n, err
}

func zipOf(name, content string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	member, _ := archive.Create(name)
	_, _ = io.WriteString(member, content)
	_ = archive.Close()
	return packed.String()
}

func workbookOf(t *testing.T, rows ...[]string) string {
	book := excelize.NewFile()
	for i, row := range rows {
		cell, _ := excelize.CoordinatesToCellName(1, i+1)
		if err := book.SetSheetRow("Sheet1", cell, &row); err != nil {
			t.Fatal(err)
		}
	}
	packed, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestSmallFilesAreToldApart(t *testing.T) {
	for content, want := range map[string]string{
		eveLine: "Alert log: Suricata EVE",
		"time;signature;host\n2024-03-01 10:00:00;Scan;a\n":                  "Alert log: a table",
		"time,name,value\n2024-03-01 10:00:00,Level,1.5\n":                   "Table over time: a row for each reading",
		"TIME,Level,Flow\n2024-03-01 10:00:00,1.5,2.5\n":                     "Table over time: 2 signals",
		"proto,bytes,Label\ntcp,12,normal\nudp,900,dos\n":                    `Labelled table: 3 columns, with labels in "Label"`,
		"scan,login\n0,0\n1,1\n1,0\n0,1\n":                                   "Table of samples: 2 nodes",
		"time,scan,trip\n2024-03-01 10:00:00,0,1\n2024-03-01 10:01:00,1,0\n": "2 signals; or Table of samples",
		"a,b\n1.5,2.5\n1.7,2.1\n1.1,2.2\n1,2,3,4\n":                          "Table: 2 columns! Line 5",
		"from,to\nscan,login\n":                                              "Graph: a list of edges, 2 nodes",
		"start,end\n2024-03-01T10:00:00Z,2024-03-01T11:00:00Z\n":             "Marked attacks: 1 attack",
		"node,tier\nscan,0\n":                                                "Tiers and substations: 1 node",
		`{"name": "mine", "kind": "triage"}`:                                 "Spec: Triage alerts",
		`{"kind": "nonsense"}`:                                               "Spec: ! Kind",
		`{"format": 99, "fuse": {}}`:                                         "Detector: ! The detector has format 99",
		zipOf("bundle.json", "{}"):                                           "Bundle: ! The bundle is damaged",
		zipOf("notes.txt", "nothing"):                                        "unpack the zip",
		zipOf("notes.txt", "nothing")[:40]:                                   "The zip file is damaged or cut off.",
		workbookOf(t, []string{"from", "to"}, []string{"scan", "trip"}):      "Graph: a list of edges, 2 nodes",
		" \n":                   "Not recognised: ! The file is empty.",
		"\x1f\x8b\x08":          "Not recognised: ! The file is damaged",
		"%PDF-1.7\n":            "Not recognised: ! This is a PDF document. Credence reads",
		"Dear reader, hello.\n": "Not recognised: ! This is text that starts with",
	} {
		if got, _ := described(t, []byte(content)); !strings.Contains(got, want) {
			t.Errorf("%.60q is %q, want %q", content, got, want)
		}
	}
}

func TestPublicFilesAreRecognised(t *testing.T) {
	for path, want := range map[string]string{
		"alerts/ait/fox.csv.gz":                 "Alert log: a table",
		"alerts/ait/steps.csv.gz":               "Perhaps an alert log: ",
		"alerts/cptc/team1.eve.json.gz":         "Alert log: Suricata EVE",
		"files/alerts/zeek_notice.log":          "Alert log: Zeek",
		"files/captures/iec104_session.pcap":    "Capture: IEC 104",
		"faults/captures/vxlan.json":            "Capture: DNP3",
		"process/batadal/BATADAL_dataset03.csv": `Table over time: 43 signals, with labels in "ATT_FLAG"`,
		"golden/learning/alarm.csv":             "Table of samples: 37 nodes",
		"files/networks/asia.bif.gz":            "Graph: BIF, 8 nodes",
		"files/mulval/cyclic/ARCS.CSV":          "Half a graph: MulVAL's arcs",
		"files/cvss/nvd_api2_v40.json":          "CVE records: ",
		"faults/tables/manifest.json":           "Manifest: a data set of 2 files",
	} {
		content, err := os.ReadFile(sharedtest.Path(t, path))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := described(t, content); !strings.HasPrefix(got, want) || strings.Contains(got, "! ") {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func TestOnlyTheStartOfALargeFileIsRead(t *testing.T) {
	for _, c := range []struct{ header, row, want string }{
		{"", eveLine, "Alert log"},
		{"time,level,flow\n", "2024-03-01 10:00:00,1.5,2.5\n", "Table over time"},
		{"scan,login,trip\n", "0,1,0\n1,0,1\n", "Table of samples"},
	} {
		got, read := described(t, []byte(c.header+strings.Repeat(c.row, 20*headBytes/len(c.row))))
		if !strings.HasPrefix(got, c.want) || read > 3*headBytes {
			t.Errorf("want %s, and got %q from %d bytes", c.want, got, read)
		}
	}
}

func FuzzRecognise(f *testing.F) {
	for _, seed := range []string{eveLine, "time,a\n2024-03-01 10:00:00,1\n", "from,to\na,b\n", `{"nodes": []}`, `{"fuse": {}}`, zipOf("manifest.json", "{}")} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		said, _ := described(t, content)
		if strings.HasPrefix(said, ":") || strings.HasPrefix(said, string(view.Unknown)) && !strings.Contains(said, "! ") {
			t.Errorf("%q has neither a content nor a reason: %q", content, said)
		}
	})
}

func TestOffersFollowTheFiles(t *testing.T) {
	for want, contents := range map[string][]view.Content{
		"triage learn":                     {view.AlertLog, view.AlertLog, view.MarkedAttacks},
		"baseline dataset":                 {view.Capture},
		"detect baseline dataset detector": {view.DetectorFile, view.Capture},
		"graph graph-2":                    {view.GraphFile, view.GraphFile},
		"mulval":                           {view.HalfGraph, view.HalfGraph},
		"":                                 {view.MarkedAttacks, view.Unknown},
	} {
		files := lists.Map(contents, func(content view.Content) view.Dropped { return view.Dropped{Content: content} })
		// A broken file is in no offer.
		offers := offersFor(append(files, view.Dropped{Content: view.AlertLog, Problem: "Cut off."}), false)
		got := strings.Join(lists.Map(offers, func(offer view.DropOffer) string { return offer.ID }), " ")
		if got != want || slices.ContainsFunc(offers, func(offer view.DropOffer) bool { return len(offer.Files) > len(files) }) {
			t.Errorf("%v gives %q, want %q", contents, got, want)
		}
	}
}

func TestTheLeadingOfferFollowsLabelsAndTimes(t *testing.T) {
	const first, second = "2024-03-01", "2024-03-02"
	drop := func(day, label string) view.Dropped {
		text := "time,level,label\n" + day + " 10:00:00,1.5,normal\n" + day + " 10:01:00,2.5," + label + "\n"
		file, err := recognise(t.Context(), "file", io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
		if file.Name = day; err != nil {
			t.Fatal(err)
		}
		return file
	}
	named := func(name string, file view.Dropped) view.Dropped {
		file.Name = name
		return file
	}
	for _, c := range []struct {
		files []view.Dropped
		want  string
	}{
		{[]view.Dropped{drop(first, "fault")}, "table " + first},
		{[]view.Dropped{drop(first, "Normal")}, "baseline " + first},
		{[]view.Dropped{drop(first, "")}, "baseline " + first},
		{[]view.Dropped{drop(second, "fault"), drop(first, "normal")}, "check " + first},
		{[]view.Dropped{named("abnormal", drop(first, "")), named("normal_2", drop(second, ""))}, "check normal_2"},
		{[]view.Dropped{drop(second, "normal"), drop(first, "fault")}, "table " + first},
		{[]view.Dropped{drop(first, "normal"), drop(first, "normal")}, "baseline " + first},
	} {
		if lead := offersFor(c.files, true)[0]; lead.ID+" "+lead.Files[0].Name != c.want {
			t.Errorf("want %s, got %+v", c.want, lead)
		}
	}
}
