package testbedfile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"credence/internal/testbed"
	"credence/internal/testbed/features"
)

const labManifest = `{"scenarios": [
  {"name": "tuesday", "attacks": [], "files": [
    {"path": "b.csv", "location": "PLANT"}]},
  {"name": "monday", "attacks": [{"start": "2024-03-04 12:00:01Z", "end": "2024-03-04T12:00:02Z"}], "files": [
    {"path": "data\\a.csv", "location": "plant", "zone": "Europe/Berlin", "physical": ["bus_volts"], "ignore": ["x"]},
    {"path": "./scores.csv", "location": "plant", "offset": "-1s"},
    {"path": "ids.log", "zone": "UTC-5"}]}]}`

func lab() map[string]string {
	return map[string]string{
		ManifestName: labManifest,
		"data/a.csv": ",Time,Bus Volts,open,x,host,Label\n0,2024-03-04 13:00:09,1.5,yes,1,a,0\n1,2024-03-04T12:00:00Z,,no,2,b,1\n",
		"b.csv":      "bus_volts;ts\n2,5;1709640000\n",
		"scores.csv": "time,attack_score\n1709553602,0.25\n1709553603,\n",
		"ids.log":    "03/04-07:00:02.000000  [**] [1:2:3] Operate [**] [Priority: 2] {TCP} 10.0.0.1:1 -> 10.0.0.2:2\n",
	}
}

const labPrinted = "[{monday [" +
	"{plant [1709553600000000000 1709553609000000000] [{bus_volts Bus Volts physical [NaN 1.5]} {open open cyber [0 1]}] [] false true  <nil>} " +
	"{plant scores [1709553601000000000] [{score attack_score cyber [0.25]}] [] true true  <nil>}] " +
	"true [{1709553601000000000 1709553602000000000}] [{2024-03-04 12:00:02 +0000 UTC Operate alerts  Operate 10.0.0.2}]} " +
	"{tuesday [{plant [1709640000000000000] [{bus_volts bus_volts physical [2.5]}] [] false true  <nil>}] true [] []}]"

func requireNotes(t *testing.T, notes []string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(notes, "\n"), want) {
			t.Errorf("the notes %q lack %q", notes, want)
		}
	}
}

func oneFile(entry, content string) map[string]string {
	return map[string]string{ManifestName: `{"scenarios":[{"name":"s","files":[{"path":"f",` + entry + `}]}]}`, "f": content}
}

func TestManifestLayoutsAgree(t *testing.T) {
	folder := folderOf(t, lab())
	for name, path := range map[string]string{
		"folder":          folder,
		"zip":             zipOf(t, lab()),
		"manifest":        filepath.Join(folder, ManifestName),
		"packed folder":   fileOf(t, packed(t, folder)),
		"packed manifest": fileOf(t, packed(t, filepath.Join(folder, ManifestName))),
	} {
		dataset, err := Open(t.Context(), path, Options{})
		check(t, err)
		if got := fmt.Sprint(dataset.Scenarios); got != labPrinted || dataset.Published {
			t.Errorf("%s: got %s", name, got)
		}
		requireNotes(t, dataset.Notes, `"Label": named like a label`, `"host": text`, "ids.log: inferred the year 2024")
	}
}

func TestServerReadsOnlyUploads(t *testing.T) {
	hash, stored := strings.Repeat("a", 64), fileOf(t, lab()["scores.csv"])
	server := Options{Locate: func(_ context.Context, asked string) (string, error) {
		if asked != hash {
			return "", os.ErrNotExist
		}
		return stored, nil
	}}
	_, err := Open(t.Context(), filepath.Join(folderOf(t, lab()), ManifestName), server)
	requireFault(t, err, "is not an upload")

	manifest := Manifest{Scenarios: []ManifestScenario{{Name: "s", Files: []ManifestFile{{Path: "sha256:" + hash + "/ours.csv"}}}}}
	dataset, err := manifest.load(t.Context(), nil, server)
	check(t, err)
	if s := dataset.Scenarios[0]; s.Marked || !s.Sensors[0].Scored {
		t.Errorf("got %+v", s)
	}
	_, err = manifest.load(t.Context(), nil, Options{})
	requireFault(t, err, "ours.csv is an upload")
}

func requireFault(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestManifestFaults(t *testing.T) {
	for want, change := range map[string][2]string{
		`line 5: the field "zones" is unknown`:             {`"zone": "Eu`, `"zones": "Eu`},
		`line 6: the offset "-1" is not a duration`:        {`-1s`, `-1`},
		`line 6: scenarios.files.offset: expected text`:    {`"-1s"`, `-1`},
		`line 4: "2024-03-04 12:00:01" is not a time`:      {`01Z`, `01`},
		`line 3: this is not JSON`:                         {`"PLANT"`, `"Plant",`},
		`line 7: text follows`:                             {`]}]}`, `]}]}}`},
		`attack 1: its end lies before its start`:          {`02Z`, `00Z`},
		`line 4: an attack has the fields`:                 {`"end"`, `"stop"`},
		`two scenarios have the name`:                      {`tuesday`, `Monday`},
		`file 1: the path "a/../../b.csv" leads out`:       {`b.csv`, `a/../../b.csv`},
		`file 1: the path "/b.csv" leads out`:              {`b.csv`, `/b.csv`},
		`the path "sha256:../x/y" is not sha256:HASH/NAME`: {`b.csv`, `sha256:../x/y`},
	} {
		_, err := ParseManifest([]byte(strings.Replace(labManifest, change[0], change[1], 1)))
		requireFault(t, err, want)
	}
}

func TestTableFaults(t *testing.T) {
	const at = `"location":"a"`
	for want, files := range map[string]map[string]string{
		"the score 7 in row 2":          oneFile(`"kind":"scores"`, "time,v\n1709553602,1\n1709553603,7\n"),
		"several columns could be":      oneFile(`"kind":"scores"`, "time,u,v\n1709553602,1,0\n"),
		"occurs twice or never":         oneFile(at+`,"zone":"Europe/Berlin"`, "time,v\n2024-10-27 02:30:00,1\n"),
		"03-31 02:30:00 occurs":         oneFile(at+`,"zone":"Europe/Berlin"`, "time,v\n2024-03-31 02:30:00,1\n"),
		`no column "w"`:                 oneFile(at+`,"ignore":["w"]`, "time,v\n1709553602,1\n"),
		`"oops" is not a number`:        oneFile(at, "time,v\n1709553602,1\n1709553603,2\n1709553604,oops\n"),
		"no column beside the time":     oneFile(at, "time,is_attack\n1709553602,1\n"),
		"f has no location":             oneFile(`"year":2024`, "time,v\n1709553602,1\n"),
		"states no year and no time":    oneFile(at, lab()["ids.log"]),
		"no table with a column named ": oneFile(at, "u,v\n1,2\n"),
	} {
		_, err := Open(t.Context(), folderOf(t, files), Options{})
		requireFault(t, err, want)
	}
}

func TestLinksAreNotFollowed(t *testing.T) {
	folder := folderOf(t, lab())
	check(t, os.RemoveAll(filepath.Join(folder, "data")))
	check(t, os.Symlink(filepath.Join(folderOf(t, lab()), "data"), filepath.Join(folder, "data")))
	_, err := Open(t.Context(), filepath.Join(folder, ManifestName), Options{})
	requireFault(t, err, "data is a symbolic link")
}

func TestDoubtsAreNoted(t *testing.T) {
	files := lab()
	files["data/a.csv"] = "time,bus_volts,x,state\n1709553600,1,1,3\n1709553601,1,1,8\n1709553603,1,1,3\n"
	files["scores.csv"] = "time,score\n1709550000,0.5\n"
	dataset, err := Open(t.Context(), folderOf(t, files), Options{})
	check(t, err)
	requireNotes(t, dataset.Notes, "state at plant has one value during the attacks")
	requireNotes(t, dataset.LeftOut.Notes(), `Left out file scores.csv of the fusion in "monday": it starts at`)
}

func TestACapturesFeatureIsNotDoubtedAsALabel(t *testing.T) {
	table := features.Table{Times: []int64{1, 2, 3}}
	for i := range features.Columns {
		table.Values[i] = []float64{0, 1, 0}
	}
	d := draft{Scenario: testbed.Scenario{Sensors: []testbed.Sensor{table.Sensor("router")}, Attacks: []testbed.Interval{{Start: 2, End: 2}}}}
	check(t, d.noteDoubts(t.Context()))
	if len(d.notes) > 0 {
		t.Errorf("got the notes %q", d.notes)
	}
}

func TestTablesAtOneLocationAreJoined(t *testing.T) {
	files := oneFile(`"location":"a"},{"path":"g","location":"A"`, "time,u\n1709553602,1\n")
	files["g"] = "time,v\n1709553601,2\n"
	dataset, err := Open(t.Context(), folderOf(t, files), Options{})
	check(t, err)
	if got := fmt.Sprint(dataset.Scenarios[0].Sensors[0].Features); got != "[{u u cyber [NaN 1]} {v v cyber [2 NaN]}]" {
		t.Errorf("got %s", got)
	}
}

func TestPreview(t *testing.T) {
	preview := func(content string, file ManifestFile) FilePreview {
		p, err := Preview(t.Context(), "f", func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }, file)
		check(t, err)
		return p
	}
	if p := preview(lab()["ids.log"], ManifestFile{Year: 2024}); p.Kind != KindAlerts || p.Rows != 1 || p.NeedsYear || !p.NeedsZone || !p.First.IsZero() {
		t.Errorf("a log: %+v", p)
	}
	p := preview(lab()["data/a.csv"], ManifestFile{Zone: "UTC+1", Offset: 1e9})
	if p.Kind != KindFeatures || p.First.Unix() != 1709553601 || p.Last.Unix() != 1709553610 ||
		p.Activity[0] != 1 || p.Activity[99] != 1 || !slices.Contains(p.Columns, "Bus Volts") {
		t.Errorf("a table: %+v", p)
	}
	if p := preview(polls(0, 1, 2), ManifestFile{}); p.Kind != KindCapture || p.Rows != 3 || p.Head[0][4] != "READ" {
		t.Errorf("a capture: %+v", p)
	}
}

func FuzzParseManifest(f *testing.F) {
	f.Add([]byte(labManifest))
	f.Fuzz(func(t *testing.T, data []byte) {
		manifest, err := ParseManifest(data)
		if err != nil {
			return
		}
		text, err := json.Marshal(manifest)
		check(t, err)
		again, err := ParseManifest(text)
		check(t, err)
		for i, scenario := range manifest.Scenarios {
			if (scenario.Attacks == nil) != (again.Scenarios[i].Attacks == nil) {
				t.Errorf("%s changes whether scenario %d is marked", text, i)
			}
			for _, file := range scenario.Files {
				if !uploadPattern.MatchString(file.Path) && !filepath.IsLocal(file.localPath()) {
					t.Errorf("%q leaves the folder", file.Path)
				}
			}
		}
	})
}
