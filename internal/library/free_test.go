package library

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/person"
	"credence/internal/record"
)

const tomorrow = uploadLifetime + time.Minute

// manifestOf is unfinished, as the editor's are: its second scenario has no file.
func manifestOf(file experiment.Input) string {
	return fmt.Sprintf(`{"scenarios": [{"name": "a", "files": [{"path": %q}]}, {"name": "b"}]}`, file)
}

// put stores a file that nothing names or holds.
func (l lab) put(content string) experiment.Input {
	ctx, release := context.WithCancel(l.ctx)
	defer release()
	return experiment.Input{Name: "file", SHA256: must(l.Put(ctx, text(content)))}
}

// run stores a run of one trial that has yet to end.
func (l lab) run(input experiment.Input) record.Run {
	run := record.Run{PublicID: db.NewPublicID(), Name: "Run", OwnerID: 1, Status: record.Running, Total: 1}
	spec := fusionOf(input.String())
	run.Spec, run.Columns = must(spec.MarshalJSON()), spec.Kind().Columns
	run.ID = must(l.db.CreateExperiment(l.ctx, run, [][]byte{[]byte("{}")}))
	return run
}

// bin takes a run or an item.
func (l lab) bin(thing any) {
	switch thing := thing.(type) {
	case record.Run:
		l.succeed(errors.Join(l.db.SetUnfinishedStatus(l.ctx, thing.ID, record.Cancelled), l.db.BinExperiment(l.ctx, thing.ID)))
	case record.Item:
		l.succeed(l.BinItem(l.ctx, thing.Shelf, thing.ID))
	}
}

// discard moves things to the bin, and empties it.
func (l lab) discard(things ...any) {
	l.t.Helper()
	for _, thing := range things {
		l.bin(thing)
	}
	l.succeed(l.EmptyBin(l.ctx, time.Now()))
}

func (l lab) want(stored bool, when string, files ...experiment.Input) {
	l.t.Helper()
	for i, file := range files {
		if _, err := l.blobs.Path(file.SHA256); (err == nil) != stored {
			l.t.Errorf("%s, file %d: stored is %v", when, i+1, !stored)
		}
	}
}

func packed(write func(io.Writer) (io.Writer, io.Closer), content string) string {
	var buffer bytes.Buffer
	w, closer := write(&buffer)
	must(io.WriteString(w, content))
	must(0, closer.Close())
	return buffer.String()
}

func TestWhatIsNamedStaysUntilItsLastNameIsGone(t *testing.T) {
	zipped := func(w io.Writer) (io.Writer, io.Closer) {
		archive := zip.NewWriter(w)
		return must(archive.Create(`wrapped\Manifest.JSON`)), archive
	}
	gzipped := func(w io.Writer) (io.Writer, io.Closer) {
		packer := gzip.NewWriter(w)
		return packer, packer
	}
	inRun := func(spell func(manifest string) string) func(lab, experiment.Input) any {
		return func(l lab, file experiment.Input) any { return l.run(l.put(spell(manifestOf(file)))) }
	}
	onShelf := func(shelf string, content func(experiment.Input) string) func(lab, experiment.Input) any {
		return func(l lab, file experiment.Input) any {
			return must(l.Revise(l.ctx, l.create(shelf, "Item", content(file)), "", text("{}")))
		}
	}
	itself := func(experiment.Input) string { return "content" }
	for way, name := range map[string]func(lab, experiment.Input) any{
		"an earlier graph":    onShelf(record.GraphShelf, itself),
		"a detector":          onShelf(record.DetectorShelf, itself),
		"an NVD file":         onShelf(record.NVDShelf, itself),
		"an earlier data set": onShelf(record.DatasetShelf, manifestOf),
		"a huge data set": onShelf(record.DatasetShelf, func(file experiment.Input) string {
			return strings.Repeat(" ", testbedfile.MaxManifestBytes) + manifestOf(file)
		}),
		"a spec":            func(l lab, file experiment.Input) any { return l.run(file) },
		"a spec's manifest": inRun(func(m string) string { return m }),
		"one with escapes":  inRun(strings.NewReplacer("sha256:", `sha256\u003a`, "/", `\/`, "path", "PATH").Replace),
		"one in UTF-16": inRun(func(m string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(m))
		}),
		"one that is packed": inRun(func(m string) string { return packed(gzipped, m) }),
		"one in a zip":       inRun(func(m string) string { return packed(zipped, m) }),
		"a trial's detail": func(l lab, file experiment.Input) any {
			run := l.run(l.put("input"))
			l.finish(run, file)
			return run
		},
	} {
		t.Run(way, func(t *testing.T) {
			l := newLab(t)
			file := l.put("content")
			owner := name(l, file)
			l.sweepIn(tomorrow)
			l.want(true, "while named", file)
			before := time.Now().Add(-time.Second)
			l.bin(owner)
			l.succeed(l.EmptyBin(l.ctx, before))
			l.want(true, "in the bin", file)
			l.discard()
			if left := must(blob.List(filepath.Join(l.folder, "blobs"))); left != nil {
				t.Errorf("%d files are left", len(left))
			}
		})
	}
}

func (l lab) finish(run record.Run, outcome experiment.Input) {
	must(l.db.FinishTrials(l.ctx, []db.FinishedTrial{{TrialKey: db.TrialKey{Experiment: run.ID, Number: 1}, Detail: db.Detail{BlobHash: outcome.SHA256}}}))
}

func TestARunKeepsTheFilesOfADataSetThatIsGone(t *testing.T) {
	l := newLab(t)
	capture := l.put("capture")
	set := l.create(record.DatasetShelf, "Lab", manifestOf(capture))
	run := l.run(experiment.InputOf(set))
	l.discard(set)
	l.want(true, "without the data set", capture, experiment.InputOf(set))
	l.discard(run)
	l.want(false, "without the run", capture, experiment.InputOf(set))
}

func TestAnUnusedUploadLastsADayAndARestart(t *testing.T) {
	l := newLab(t)
	old := l.put("capture")
	upload := l.upload(manifestOf(old))
	l = openLab(t, l.folder)
	l.discard()
	l.sweepIn(uploadLifetime - time.Minute)
	l.want(true, "within a day", upload, old)
	l.sweepIn(tomorrow)
	l.want(false, "after a day", upload, old)
}

func TestAUsedUploadGoesWithWhatUsedIt(t *testing.T) {
	l := newLab(t)
	capture := l.upload("capture")
	manifest := l.upload(manifestOf(capture))
	run := l.run(manifest)
	l.Used(l.ctx, manifest)
	l.discard(run)
	l.want(false, "at once", capture, manifest)
}

func TestAFormKeepsItsUploadWhateverBecomesOfTheSameContent(t *testing.T) {
	for way, use := range map[string]func(lab, experiment.Input) any{
		"uploaded again and used": func(l lab, _ experiment.Input) any {
			again := l.upload("capture")
			defer l.Used(l.ctx, again)
			return l.run(again)
		},
		"used by a colleague": func(l lab, file experiment.Input) any {
			defer l.Used(person.With(l.ctx, person.User{ID: 2}), file)
			return l.run(file)
		},
		"part of a data set that is run": func(l lab, file experiment.Input) any {
			set := l.put(manifestOf(file))
			defer l.Used(l.ctx, set)
			return l.run(set)
		},
	} {
		l := newLab(t)
		inForm := l.upload("capture")
		l.discard(use(l, inForm))
		l.want(true, way, inForm)
	}
}

func TestAnOutcomeStaysOnItsWayFromAWorker(t *testing.T) {
	l := newLab(t)
	send := func() experiment.Input { return must(l.Upload(t.Context(), "", strings.NewReader("outcome"))) }
	earlier, running := l.run(l.put("input")), l.run(l.put("input"))
	l.finish(earlier, send())
	outcome := send()
	l.discard(earlier)
	l.want(true, "on its way", outcome)
	l.finish(running, outcome)
	l.discard(running)
	l.want(false, "with its run", outcome)
}

func TestARequestHoldsWhatItIsAboutToName(t *testing.T) {
	l := newLab(t)
	capture := l.put("capture")
	set := l.create(record.DatasetShelf, "Lab", manifestOf(capture))
	request, end := context.WithCancel(l.ctx)
	l.succeed(l.StoreInputs(request, fusionOf("library:Lab")))
	imported := experiment.Input{SHA256: must(l.Put(request, text("part of a bundle")))}
	l.discard(set)
	l.want(true, "during the request", capture, experiment.InputOf(set), imported)
	end()
	l.sweepIn(0)
	l.want(false, "after it", capture, experiment.InputOf(set), imported)
}

func TestASweepSparesWhatIsUploadedAgainMeanwhile(t *testing.T) {
	l := newLab(t)
	again, other := l.put("again"), l.put("other")
	err := l.blobs.Sweep(func(stored []string) ([]string, error) {
		defer l.upload("again")
		return l.unnamed(l.ctx, time.Now(), stored)
	})
	if !errors.Is(err, blob.ErrInUse) {
		t.Errorf("got %v", err)
	}
	l.want(true, "uploaded after the marking", again)
	l.want(false, "not uploaded again", other)
}

func TestWhatIsInUseFollowsWithinAMinute(t *testing.T) {
	for user, use := range map[string]func(context.Context, lab, record.Run){
		"a download": func(ctx context.Context, l lab, run record.Run) { l.HoldRun(ctx, run) },
		"a backup": func(ctx context.Context, l lab, _ record.Run) {
			thaw := must(blob.Freeze(ctx, filepath.Join(l.folder, "blobs")))
			context.AfterFunc(ctx, func() { _ = thaw() })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := newLab(t)
			go l.Tend(l.ctx)
			synctest.Wait()
			input := l.put("input")
			run, later := l.run(input), l.create(record.GraphShelf, "Later", "later")
			ctx, end := context.WithCancel(l.ctx)
			use(ctx, l, run)
			l.bin(run)
			l.succeed(l.EmptyBin(l.ctx, time.Now().Add(time.Hour)))
			time.Sleep(5 * time.Minute)
			l.want(true, "during "+user, input)
			l.succeed(l.BinItem(l.ctx, later.Shelf, later.ID))
			end()
			time.Sleep(61 * time.Second)
			l.want(false, "after "+user, input)
			l.want(true, "deleted after the bin was emptied", experiment.InputOf(later))
			unused := l.upload("unused")
			time.Sleep(uploadLifetime + 62*time.Minute)
			l.want(false, "a day later", unused)
		})
	}
}

func TestNothingIsFreedIfMarkingFails(t *testing.T) {
	for fault, damage := range map[string]func(path string) error{
		"missing":    os.Remove,
		"damaged":    func(path string) error { return os.WriteFile(path, []byte("{}"), 0o600) },
		"unreadable": func(path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o700)) },
	} {
		for _, inRun := range []bool{false, true} {
			l := newLab(t)
			capture, unnamed := l.put("capture"), l.put("unnamed")
			manifest := l.put(manifestOf(capture))
			if inRun {
				l.run(manifest)
			} else {
				l.create(record.DatasetShelf, "Run", manifestOf(capture))
			}
			l.succeed(damage(must(l.blobs.Path(manifest.SHA256))))
			if err := l.EmptyBin(l.ctx, time.Now()); !strings.Contains(fmt.Sprint(err), "“Run”") {
				t.Errorf("a manifest that is %s: %v", fault, err)
			}
			l.want(true, fault, capture, unnamed)
		}
	}
}

func TestTheFirstSweepTakesWhatItFindsForUploads(t *testing.T) {
	l := openLab(t, t.TempDir())
	inForm, capture := l.put("uploaded before the upgrade"), l.put("capture")
	set := l.create(record.DatasetShelf, "Lab", manifestOf(capture))
	l.sweepIn(0)
	l.discard(set)
	l.want(true, "on the first day", inForm)
	l.want(false, "emptied on the first day", capture)
	l.sweepIn(tomorrow)
	l.want(false, "a day later", inForm)
}

func TestEmptyingLeavesNoTraceInTheDatabase(t *testing.T) {
	l := newLab(t)
	const secret = "substation-7"
	draft := Draft{Shelf: record.GraphShelf, Name: secret, Watch: bytes.Repeat([]byte(secret), 10_000), Write: text(secret)}
	l.discard(must(l.Create(l.ctx, draft)))
	for _, file := range must(filepath.Glob(filepath.Join(l.folder, "credence.db*"))) {
		if bytes.Contains(must(os.ReadFile(file)), []byte(secret)) {
			t.Errorf("%s still holds the text", file)
		}
	}
}
