package runs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

type wordsSpec struct {
	experiment.Common
	Words []string `json:"words" label:"Words"`
}

type word struct {
	Word string `json:"word" label:"Word"`
}

type length struct {
	Length int `json:"length" label:"Length"`
}

// reporting hears of each report that has begun to wait for its reader to leave.
var reporting = make(chan struct{})

// The kind "words" measures words. The word "wait" never ends, nor does a report whose query has it.
func init() {
	pipelines.Kinds = append(pipelines.Kinds, experiment.Define(experiment.Definition[wordsSpec, word, length, string]{
		Name: "words", Title: "Words", Defaults: func() wordsSpec { return wordsSpec{} },
		Plan: func(_ context.Context, _ experiment.Env, spec wordsSpec) (plan experiment.Plan[word], _ error) {
			for _, text := range spec.Words {
				plan.Trials = append(plan.Trials, word{text})
			}
			return plan, nil
		},
		Run: func(ctx context.Context, _ experiment.Env, _ wordsSpec, trial word) ([]length, string, error) {
			switch trial.Word {
			case "fail":
				return nil, "", errors.New("on purpose")
			case "wait":
				<-ctx.Done()
			}
			return []length{{len(trial.Word)}}, "", nil
		},
		Report: func(view experiment.View[wordsSpec, word, length, string]) (report.Page, error) {
			if view.Query.Has("wait") {
				reporting <- struct{}{}
				<-view.Context.Done()
			}
			return report.Page{Answer: "Measured.", Exports: []report.Export{{ID: "long", Stream: tabular.Table{}.Stream()}}}, nil
		},
	}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lab is a service, and the context of its owner.
type lab struct {
	*Service
	ctx context.Context //nolint:containedctx // that of one test
}

func newLab(t *testing.T) lab {
	folder := t.TempDir()
	database := must(db.Open(t.Context(), filepath.Join(folder, "db")))
	t.Cleanup(func() { database.Close() })
	blobs := must(blob.Open(filepath.Join(folder, "blobs")))
	runner := must(jobs.Start(t.Context(), jobs.Config{DB: database, Blobs: blobs, Library: library.New(database, blobs), Folder: folder, Slots: 2}))
	t.Cleanup(runner.Close)
	return lab{New(runner), person.With(t.Context(), must(database.Accounts(t.Context()))[0].User)}
}

func (l lab) start(words string) record.Run {
	return must(l.Submit(l.ctx, must(pipelines.Restore([]byte(`{"kind": "words", "words": [`+words+`]}`)))))
}

func (l lab) finish(run record.Run) record.Run {
	for {
		now, changed, err := l.Watch(l.ctx, run)
		if must(changed, err) == nil {
			return now
		}
		<-changed
	}
}

func (l lab) results(run record.Run) string {
	var text strings.Builder
	must(0, l.WriteResults(l.ctx, run, &text))
	return text.String()
}

func failure[T any](_ T, err error) error { return err }

func TestARunInTheBinRefusesAllButItsStatus(t *testing.T) {
	l := newLab(t)
	id, other := l.start(`"wait"`).PublicID, l.start(`"a"`).PublicID
	_, token, err := l.Share(l.ctx, []string{id}, "")
	must(0, errors.Join(err, l.Bin(l.ctx, id), l.Bin(l.ctx, id)))
	if run := must(l.Status(l.ctx, id)); !run.Binned || run.Status != record.Cancelled {
		t.Errorf("the run is %+v", run)
	}
	for name, err := range map[string]error{
		"get":       failure(l.Get(l.ctx, id)),
		"clone":     failure(l.Clone(l.ctx, id)),
		"rerun":     failure(l.Rerun(l.ctx, id)),
		"agreement": failure(l.Agreement(l.ctx, id)),
		"steer":     failure(l.Steer(l.ctx, id, Actions[0])),
		"label":     failure(l.Label(l.ctx, id, nil)),
		"tag":       l.Tag(l.ctx, []string{other, id}, "new"),
		"compare":   failure(l.Compared(l.ctx, []string{other, id})),
		"share":     failure(l.Shareable(l.ctx, []string{id})),
	} {
		if refusal.CodeOf(err) != refusal.Gone {
			t.Errorf("%s gives %v", name, err)
		}
	}
	if listed, total, err := l.ListExperiments(l.ctx, record.RunFilter{}, 0, 9); err != nil || total != 1 || len(listed[0].Tags) > 0 {
		t.Errorf("the list is %+v, %v", listed, err)
	}
	if _, err := l.Linked(l.ctx, token); !errors.Is(err, errNoLink) {
		t.Errorf("its link gives %v", err)
	}
	if err := l.Restore(l.ctx, "gone", id); refusal.CodeOf(err) != refusal.NotFound || must(l.Linked(l.ctx, token))[0].PublicID != id {
		t.Errorf("restoring it beside a run that is gone gives %v", err)
	}
}

func TestRefusals(t *testing.T) {
	l := newLab(t)
	running := l.start(`"wait"`)
	id := running.PublicID
	_, _, longLabel := l.Share(l.ctx, []string{id}, strings.Repeat("é", maxShareLabel+1))
	_, _, badStatus := l.ListExperiments(l.ctx, record.RunFilter{Status: "asleep"}, 0, 1)
	for want, errs := range map[refusal.Code][]error{
		refusal.Invalid: {
			longLabel, badStatus, failure(l.Shareable(l.ctx, nil)), failure(l.Shareable(l.ctx, []string{id, id})), failure(l.Compared(l.ctx, []string{id, id})),
			failure(l.Label(l.ctx, id, func(record.Labels) (record.Labels, error) { return record.Labels{Name: " "}, nil })),
			l.WriteBundle(l.ctx, running, io.Discard), failure(l.Import(l.ctx, strings.NewReader("no zip"), -1)),
		},
		refusal.Conflict: {failure(l.Rerun(l.ctx, id)), failure(l.Agreement(l.ctx, id))},
		refusal.NotFound: {failure(l.Get(l.ctx, "none")), l.Bin(l.ctx, id, "none"), l.RevokeShare(l.ctx, 1), l.Export(l.ctx, running, "none", nil, nil)},
	} {
		for i, err := range errs {
			if refusal.CodeOf(err) != want {
				t.Errorf("case %d of %s gives %v", i+1, want, err)
			}
		}
	}
	if now := must(l.Get(l.ctx, id)); now.Status.Final() || now.Name != running.Name {
		t.Errorf("what was refused left the run as %+v", now)
	}
}

func TestSteering(t *testing.T) {
	l := newLab(t)
	id := l.start(`"wait"`).PublicID
	for _, step := range [][2]string{{"pause", "paused"}, {"resume", "queued running"}, {"cancel", "cancelled"}, {"resume", "cancelled"}, {"retry", "cancelled"}} {
		action := Actions[slices.IndexFunc(Actions, func(a Action) bool { return a.Name == step[0] })]
		if run := must(l.Steer(l.ctx, id, action)); !strings.Contains(step[1], string(run.Status)) {
			t.Errorf("after %s the run is %s", step[0], run.Status)
		}
	}
}

func TestARunTravelsAndIsRepeatedUnderItsNewName(t *testing.T) {
	here, there := newLab(t), newLab(t)
	run := here.finish(here.start(`"a", "fail", "ccc"`))
	run = must(here.Label(here.ctx, run.PublicID, func(record.Labels) (record.Labels, error) { return record.Labels{Name: "Renamed"}, nil }))
	var results struct {
		Name string
		Rows json.RawMessage
	}
	must(0, json.Unmarshal([]byte(here.results(run)), &results))
	if results.Name != "Renamed" || !bytes.HasPrefix(results.Rows, []byte(`[[1,"a",1,`)) {
		t.Errorf("the results are %s", here.results(run))
	}
	var zip bytes.Buffer
	must(0, here.WriteBundle(here.ctx, run, &zip))
	imported := must(there.Import(there.ctx, &zip, -1))
	if there.results(imported) != here.results(run) {
		t.Errorf("after importing they are %s", there.results(imported))
	}
	rerun := there.finish(must(there.Rerun(there.ctx, imported.PublicID)))
	if agreement := must(there.Agreement(there.ctx, rerun.PublicID)); !agreement.Same || agreement.Compared != 2 || rerun.Name != "Renamed" {
		t.Errorf("%s agrees as %+v", rerun.Name, agreement)
	}

	if page := must(there.Page(there.ctx, rerun, nil)); page.Agreement == nil || len(page.Machines) != 1 || page.FirstError != "on purpose" {
		t.Errorf("a member sees %+v", page)
	}
	if page := must(there.Page(t.Context(), rerun, nil)); page.Agreement != nil || page.Machines != nil {
		t.Errorf("the reader of a link sees %+v", page)
	}
	if must(0, there.Bin(there.ctx, imported.PublicID)); must(there.Page(there.ctx, rerun, nil)).Agreement != nil {
		t.Error("the page tells of an original in the bin")
	}
}

func TestLinksAreListedByRunAndRevoked(t *testing.T) {
	l := newLab(t)
	a, b := l.start(`"a"`), l.start(`"b"`)
	one, token, err := l.Share(l.ctx, []string{a.PublicID}, " Reviewer ")
	_, _, bothErr := l.Share(l.ctx, []string{b.PublicID, a.PublicID}, "")
	must(0, errors.Join(err, bothErr))
	if all, ofB := must(l.Shares(l.ctx)), must(l.Shares(l.ctx, b)); len(all) != 2 || all[1].Label != "Reviewer" || len(ofB) != 1 {
		t.Errorf("the links are %+v, and those of one run %+v", all, ofB)
	}
	if must(0, l.RevokeShare(l.ctx, one.ID)); !errors.Is(failure(l.Linked(l.ctx, token)), errNoLink) {
		t.Error("a revoked link opens")
	}
}

func TestReportsTakeTurnsAndEndWithTheirReaders(t *testing.T) {
	l := newLab(t)
	run := l.finish(l.start(`"a"`))
	ctx, leave := context.WithCancel(l.ctx)
	ended := make(chan error)
	const readers = 10
	for range readers {
		go func() { ended <- failure(l.Report(ctx, run, url.Values{"wait": nil})) }()
	}
	for range reportsAtOnce {
		<-reporting
	}
	leave()
	for range readers {
		select {
		case <-reporting:
			t.Fatal("a report began out of turn, or for a reader who had left")
		case err := <-ended:
			if !errors.Is(err, context.Canceled) {
				t.Errorf("a reader who left got %v", err)
			}
		}
	}
	if page := must(l.Report(l.ctx, run, nil)); page.Answer != "Measured." {
		t.Errorf("the next reader gets %+v", page)
	}
}

func TestSlowExportsHoldUpOnlyLongExports(t *testing.T) {
	l := newLab(t)
	run := l.finish(l.start(`"a"`))
	writing, read := make(chan struct{}), make(chan struct{})
	ended := make(chan error)
	for range exportsAtOnce + 1 {
		go func() {
			ended <- l.Export(l.ctx, run, "long", nil, func(report.Export) error {
				writing <- struct{}{}
				<-read
				return nil
			})
		}()
	}
	for range exportsAtOnce {
		<-writing
	}
	if page := must(l.Page(l.ctx, run, nil)); page.Report.Answer == "" || l.results(run) == "" {
		t.Errorf("meanwhile the page is %+v", page)
	}
	select {
	case <-writing:
		t.Fatal("an export began out of turn")
	default:
	}
	close(read)
	<-writing
	for range exportsAtOnce + 1 {
		must(0, <-ended)
	}
}
