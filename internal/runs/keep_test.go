package runs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"credence/internal/experiment"
	"credence/internal/jobs"
	"credence/internal/library"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
)

// permit lets one trial of the kind "file" end.
var permit = make(chan struct{})

// The kind "file" makes a file of its name, unless that is "fail". It offers the same for keeping.
func init() {
	type view = experiment.View[wordsSpec, word, length, experiment.Bytes]
	var kind *experiment.Kind
	kind = experiment.Define(experiment.Definition[wordsSpec, word, length, experiment.Bytes]{
		Name: "file", Shelf: record.DetectorShelf, Defaults: func() wordsSpec { return wordsSpec{Words: []string{"a"}} },
		Plan: func(context.Context, experiment.Env, wordsSpec) (experiment.Plan[word], error) {
			return experiment.Plan[word]{Trials: []word{{}}, Notes: []string{"Made here."}}, nil
		},
		Run: func(ctx context.Context, _ experiment.Env, spec wordsSpec, _ word) ([]length, experiment.Bytes, error) {
			if spec.Name == "fail" {
				return nil, nil, errors.New("on purpose")
			}
			select {
			case <-permit:
			case <-ctx.Done():
			}
			return []length{{}}, bytes.Repeat([]byte(spec.Name), jobs.MaxInlineOutcome/4), nil
		},
		Report: func(view) (report.Page, error) { return report.Page{}, nil },
		Keep: map[string]func(view) (experiment.Keepsake, error){
			"again": func(v view) (experiment.Keepsake, error) {
				return experiment.Keepsake{Making: experiment.SpecOf(kind, v.Spec)}, nil
			},
		},
	})
	pipelines.Kinds = append(pipelines.Kinds, kind)
}

func TestKeepingThatIsLongWorkIsARun(t *testing.T) {
	l := newLab(t)
	source := must(l.Submit(l.ctx, must(pipelines.Restore([]byte(`{"kind": "file", "name": "First"}`)))))
	permit <- struct{}{}
	source = l.finish(source)
	keep := func(name string) (record.Run, error) {
		_, making, err := l.Keep(l.ctx, source, nil, "again", name)
		return making, err
	}
	for name, want := range map[string]refusal.Code{"first": refusal.Conflict, " ": refusal.Invalid} {
		if _, err := keep(name); refusal.CodeOf(err) != want {
			t.Errorf("the name %q gives %v", name, err)
		}
	}
	if _, err := l.Made(l.ctx, must(keep("fail"))); err == nil || !strings.Contains(err.Error(), "on purpose") {
		t.Errorf("a failed trial gives %v", err)
	}

	making := must(keep("Own"))
	taken := library.Draft{Shelf: record.DetectorShelf, Name: "Own", Write: func(io.Writer) error { return nil }}
	must(l.runner.Library.Create(l.ctx, taken))
	must(0, l.db.LabelExperiment(l.ctx, making.ID, func(record.Labels) (record.Labels, error) { return record.Labels{Name: "Renamed"}, nil }))
	permit <- struct{}{}
	l.finish(making)
	shelved := must(l.runner.Library.Items(l.ctx, record.DetectorShelf))
	item := must(l.Made(l.ctx, making))
	if item.Name != "Own (2)" || item.Note != "Made here." || item.AuthorID != person.Of(l.ctx).ID || !slices.Contains(shelved, item) {
		t.Errorf("made %+v, and the shelf held %+v before anyone asked", item, shelved)
	}

	cancelled := must(keep("Cancelled"))
	must(0, l.Bin(l.ctx, cancelled.PublicID))
	if _, err := l.Made(l.ctx, cancelled); refusal.CodeOf(err) != refusal.Invalid || len(must(l.runner.Library.Items(l.ctx, record.DetectorShelf))) != 3 {
		t.Errorf("a cancelled run gives %v, or the shelf has more than its 3 items", err)
	}
}
