package testbedfile

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"credence/internal/sharedtest"
	"credence/internal/testbed"
)

const masterTable = "RawFiles/master/csvs/uc2_master_merged_phy_cyb_5os_30poll_encoded.csv"

// small returns a data set of one scenario, seen from two locations.
func small() map[string]string {
	return map[string]string{
		masterTable: ",VALUE1,frame_len,snort_alert,Time\n0,None,72,1,2020-10-17 18:00:02\n1,1.5,42,0,2020-10-17 18:00:01\n",
		"RawFiles/DS/csvs/uc2_DS_merged_phy_cyb_5os_30poll_encoded.csv": "Time;packets\n2020-10-17 18:00:03;7\n",
		"RawFiles/snort/UC2_PyDNP3_CORE_Snort_5_OS_30_1017":             "[**] [1:2:3] Operate [**]\n10/17-13:00:04.000000\n",
		"Adversary/UC2_PyDNP3_CORE_Adversary_5_OS_30_dnp3.json":         `[{"frame.time_epoch":"1602957601.5"},{"frame.time_epoch":"1602957603"}]`,
	}
}

const smallPrinted = "&{false [{UC2_5OS_30 [" +
	"{master [1602957601000000000 1602957602000000000] [{frame_len  cyber [42 72]} {value1  physical [1.5 NaN]}] [] false false  <nil>} " +
	"{outstation [1602957603000000000] [{packets  cyber [7]}] [] false false  <nil>}] " +
	"true [{1602957601500000000 1602957603000000000}] [{2020-10-17 18:00:04 +0000 UTC Operate snort  Operate }]}] tables true <nil> 0s [] []}"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderOf(t *testing.T, files map[string]string) string {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	folder := t.TempDir()
	check(t, os.CopyFS(folder, fsys))
	return folder
}

func zipOf(t *testing.T, files map[string]string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w, err := archive.Create(name)
		check(t, err)
		_, err = io.WriteString(w, files[name])
		check(t, err)
	}
	check(t, archive.Close())
	return fileOf(t, content.String())
}

func fileOf(t *testing.T, content string) string {
	return filepath.Join(folderOf(t, map[string]string{"upload": content}), "upload")
}

func packed(t *testing.T, folder string) string {
	var content strings.Builder
	check(t, Pack(t.Context(), folder, &content))
	return content.String()
}

func wrapped() map[string]string {
	files := map[string]string{"README.txt": "notes", "__MACOSX/a/._b": "litter"}
	for name, text := range small() {
		files["a/b/"+name] = text
		files["a/b/"+filepath.ToSlash(filepath.Dir(name))+"/._"+filepath.Base(name)] = "litter"
	}
	return files
}

func TestFolderAndZipAgree(t *testing.T) {
	fromWindows := map[string]string{}
	for name, text := range wrapped() {
		fromWindows[strings.ReplaceAll(name, "/", `\`)] = text
	}
	for name, path := range map[string]string{
		"folder":         folderOf(t, small()),
		"wrapped folder": folderOf(t, wrapped()),
		"zip":            zipOf(t, small()),
		"wrapped zip":    zipOf(t, wrapped()),
		"backslashes":    zipOf(t, fromWindows),
		"packed":         fileOf(t, packed(t, folderOf(t, small()))),
	} {
		dataset, err := Open(t.Context(), path, Options{Input: testbed.Tables})
		if got := fmt.Sprint(dataset); err != nil || got != smallPrinted {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestTablesAloneAreUnmarked(t *testing.T) {
	dataset, err := Open(t.Context(), folderOf(t, map[string]string{masterTable: small()[masterTable]}), Options{Input: testbed.Tables})
	check(t, err)
	if s := dataset.Scenarios[0]; s.Marked || s.Alerts != nil || len(s.Sensors) != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestOpenFaults(t *testing.T) {
	with := func(name, text string) string {
		files := small()
		files[name] = text
		return zipOf(t, files)
	}
	var huge bytes.Buffer
	archive := zip.NewWriter(&huge)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: masterTable, UncompressedSize64: MaxBytes + 1})
	check(t, errors.Join(err, archive.Close()))
	many := small()
	for i := range MaxFiles {
		many[fmt.Sprint(i, "/")] = ""
	}
	for want, path := range map[string]string{
		masterTable + `, line 2, column 2 (packets): "many" is not a number`: with(masterTable, "Time,packets\n2020-10-17,many\n"),
		masterTable + ": the header has no column named Time":                with(masterTable, "a,packets\n1,2\n"),
		"play the same part in scenario UC2_5OS_30":                          with(masterTable+".gz", ""),
		"a path that leads out of it":                                        with("../x", ""),
		"nested deeper":                                                      with("RawFiles"+strings.Repeat("/a", MaxDepth+2), ""),
		"GiB, unpacked":                                                      fileOf(t, huge.String()),
		"limit of 20000 files":                                               zipOf(t, many),
		"or a folder RawFiles":                                               folderOf(t, map[string]string{"a/x": "", "b/x": ""}),
		"not a folder, a whole zip file or a manifest":                       fileOf(t, "a,b\n"),
		"cannot read the data set":                                           filepath.Join(t.TempDir(), "absent"),
	} {
		_, err := Open(t.Context(), path, Options{Input: testbed.Tables})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q without the path", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, zipOf(t, small()), Options{Input: testbed.Tables}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestPackDependsOnContentAlone(t *testing.T) {
	other := folderOf(t, wrapped())
	check(t, os.Chtimes(filepath.Join(other, "a", "b", masterTable), time.Time{}, time.Unix(1e9, 0)))
	if packed(t, folderOf(t, small())) != packed(t, other) {
		t.Error("equal data sets were packed differently")
	}
}

func TestPackRefusesBeforeWriting(t *testing.T) {
	linked := folderOf(t, small())
	check(t, os.Symlink(filepath.Join(linked, masterTable), filepath.Join(linked, "RawFiles", "link")))
	for want, folder := range map[string]string{
		"RawFiles/link is a symbolic link": linked,
		"not a testbed data set":           folderOf(t, map[string]string{"RawFiles/notes.txt": ""}),
	} {
		var written bytes.Buffer
		if err := Pack(t.Context(), folder, &written); err == nil || !strings.Contains(err.Error(), want) || written.Len() > 0 {
			t.Errorf("got %v after %d bytes, want %q", err, written.Len(), want)
		}
	}
}

// The window counts are those of the scikit-learn baseline on the same files.
func TestPublishedDataSet(t *testing.T) {
	dataset, err := Open(t.Context(), sharedtest.Path(t, "mitm"), Options{Input: testbed.Tables})
	check(t, err)
	const window = int64(15 * time.Second)
	type counts struct{ scenarios, marked, rows, alerts, windows, attacked int }
	got := counts{scenarios: len(dataset.Scenarios)}
	for _, scenario := range dataset.Scenarios {
		got.alerts += len(scenario.Alerts)
		midpoints := map[int64]bool{}
		for _, sensor := range scenario.Sensors {
			got.rows += len(sensor.Times)
			for _, at := range sensor.Times {
				midpoints[at/window*window+window/2] = true
			}
		}
		if !scenario.Marked {
			continue
		}
		got.marked++
		got.windows += len(midpoints)
		for midpoint := range midpoints {
			if scenario.Attacks[0].Contains(midpoint) {
				got.attacked++
			}
		}
	}
	if want := (counts{14, 12, 7155, 3745, 505, 208}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
