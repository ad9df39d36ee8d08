package datasets

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/blob"
	"credence/internal/format/testbedfile"
	"credence/internal/library"
	"credence/internal/view"
)

func TestTheEditorForeseesWhatARunLeavesOut(t *testing.T) {
	noon := time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)
	file := func(location string, kind testbedfile.Kind, start time.Time) view.DatasetFile {
		return view.DatasetFile{ManifestFile: testbedfile.ManifestFile{Location: location}, Name: location + start.Format("-15"), Preview: testbedfile.FilePreview{
			Kind: kind, First: start, Last: start.Add(10 * time.Minute), Activity: slices.Repeat([]int{1}, 100),
		}}
	}
	late := file("router", testbedfile.KindCapture, noon.Add(time.Hour))
	for want, change := range map[string]func(b *view.Scenario){
		"[] []":                        func(*view.Scenario) {},
		`sensor ruoter of "b"`:         func(b *view.Scenario) { b.Files[1].Location = "ruoter" },
		`sensor snort alerts of "b"`:   func(b *view.Scenario) { b.Files[2].Location = "snort" },
		"takes the baseline":           func(b *view.Scenario) { b.Attacks = b.Attacks[:0] },
		"too short":                    func(b *view.Scenario) { b.Attacks[0].End = b.Attacks[0].Start.Add(time.Second) },
		"file master-12 of the fusion": func(b *view.Scenario) { b.Files[1] = late },
		"file router-13 of the fusion": func(b *view.Scenario) { b.Files = append(b.Files, late) },
	} {
		var review view.Dataset
		for _, name := range []string{"a", "b"} {
			scenario := view.Scenario{
				Name: name, Attacks: []testbedfile.ManifestAttack{{Start: noon.Add(time.Minute), End: noon.Add(3 * time.Minute)}},
				Files: []view.DatasetFile{
					file("master", testbedfile.KindCapture, noon), file("router", testbedfile.KindCapture, noon), file("", testbedfile.KindAlerts, noon),
				},
			}
			if name == "b" {
				change(&scenario)
			}
			listed := testbedfile.ManifestScenario{Name: name, Attacks: scenario.Attacks}
			for _, f := range scenario.Files {
				listed.Files = append(listed.Files, f.ManifestFile)
			}
			review.Scenarios, review.Manifest.Scenarios = append(review.Scenarios, scenario), append(review.Manifest.Scenarios, listed)
		}
		foresee(t.Context(), &review)
		if got := fmt.Sprint(slices.Concat(review.Unreadable, review.Unjudged), review.LeftOut); !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
}

func TestALostFileIsReadOnceItIsUploadedAgain(t *testing.T) {
	ctx := t.Context()
	blobs, err := blob.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := New(library.New(nil, blobs))
	const table = "Time,volts\n2024-03-04T12:00:00Z,1\n2024-03-04T12:00:01Z,2\n"
	file := testbedfile.ManifestFile{Path: fmt.Sprintf("sha256:%x/a.csv", sha256.Sum256([]byte(table)))}
	if _, err := s.preview(ctx, file); err == nil {
		t.Fatal("a file that is not stored has a preview")
	}
	_, putErr := blobs.Put(ctx, blob.From(strings.NewReader(table)))
	if _, err := s.preview(ctx, file); putErr != nil || err != nil {
		t.Error(putErr, err)
	}
}
