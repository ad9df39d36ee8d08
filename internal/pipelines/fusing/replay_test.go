package fusing

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"credence/internal/classify"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/seed"
	"credence/internal/tabular"
)

// uneven has sources of very different rates, with equal times and long gaps.
func uneven(rows int) evaluate.Scored {
	scored, random := evaluate.Scored{Scenario: "s", Attacks: evaluate.Truth{{Start: 500e9, End: 900e9}}}, seed.Rand(1)
	for i, name := range []string{"a", "b", "c"} {
		source, at := fusion.SourceScores{Name: name, Rating: &fusion.Rating{Detection: 0.8, FalseAlarm: 0.1}}, int64(-100e9)
		for range rows >> (2 * i) {
			if at += random.Int64N(4) * 200e6 << (2 * i); random.IntN(1000) == 0 {
				at += 400e9
			}
			source.Times, source.Scores = append(source.Times, at), append(source.Scores, random.Float64())
		}
		scored.Sources = append(scored.Sources, source)
	}
	return scored
}

// meter counts the bytes that are read.
type meter struct {
	io.ReaderAt
	read int
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	m.read += len(p)
	return m.ReaderAt.ReadAt(p, offset)
}

func open(t *testing.T, encoded []byte) (*detail, *meter) {
	t.Helper()
	d, m := &detail{}, &meter{ReaderAt: bytes.NewReader(encoded)}
	check(t, d.Open(io.NewSectionReader(m, 0, int64(len(encoded)))))
	return d, m
}

// recorded returns the detail that a trial leaves after one result.
func recorded(t *testing.T, s spec, scored evaluate.Scored, of result) []byte {
	t.Helper()
	var d detail
	d.store(scored)
	s.replay(&d, of).record(t.Context())
	encoded, err := d.MarshalBinary()
	check(t, err)
	return encoded
}

func collect[T any](t *testing.T, values iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for value, err := range values {
		check(t, err)
		all = append(all, value)
	}
	return all
}

func atOnce(t *testing.T, scored evaluate.Scored, settings fusion.Settings) (all []fusion.Window) {
	t.Helper()
	check(t, scored.Judge(t.Context(), settings, func(w fusion.Window, _ evaluate.Judged) { all = append(all, w) }))
	return all
}

func adaptively(seconds float64, fault evaluate.FaultKind) result {
	return result{deciding: deciding{Rule: fusion.Adaptive, Criterion: fusion.Pignistic, Window: seconds, Fault: fault, Faulty: "a+c"}, Threshold: 0.5}
}

func TestEveryStoredPartIsAsIfAllWereFusedAtOnce(t *testing.T) {
	s, scored := defaultSpec(), uneven(6*blockRows)
	s.FaultFrom, s.FaultTo = 0.1, 0.8
	for _, fault := range append(evaluate.FaultChoices.Values(), "") {
		for _, seconds := range []float64{0.7, 3600} {
			of := adaptively(seconds, evaluate.FaultKind(fault))
			if fault == "" {
				of.Faulty = ""
			}
			d, _ := open(t, recorded(t, s, scored, of))
			r := s.replay(d, of)
			o := r.outline(t.Context())
			var got []fusion.Window
			for _, from := range o.Parts {
				got = append(got, r.timeline(t.Context(), from, "").windows...)
			}
			want := atOnce(t, evaluate.Inject(scored, r.fault), r.settings)
			if len(d.Outlines) != 1 || !reflect.DeepEqual(got, want) || seconds < 1 && len(o.Parts) < 3 {
				t.Errorf("%q, %g s: %d windows in %d parts differ from the %d of the whole", fault, seconds, len(got), len(o.Parts), len(want))
			}
		}
	}
}

func TestAPageReadsLittleOfALongTrial(t *testing.T) {
	s, of := defaultSpec(), adaptively(1, evaluate.Delayed)
	encoded := recorded(t, s, uneven(200_000), of)
	d, m := open(t, encoded)
	r := s.replay(d, of)
	o := r.outline(t.Context())
	r.timeline(t.Context(), o.Parts[len(o.Parts)/2], "")
	if m.read > len(encoded)/10 {
		t.Errorf("it read %d of %d bytes", m.read, len(encoded))
	}
}

func TestASmallTrialStoresOnlyItsRows(t *testing.T) {
	if size := len(recorded(t, defaultSpec(), uneven(160), adaptively(1, ""))); size > 210*rowBytes+400 {
		t.Errorf("210 rows take %d bytes", size)
	}
}

func TestScoresStoredAsJSONStillOpen(t *testing.T) {
	scored, settings := uneven(100), fusion.DefaultSettings()
	want := atOnce(t, scored, settings)
	for _, stored := range []any{scored, map[string]any{"scores": scored, "settings": settings}} {
		encoded, err := json.Marshal(stored)
		check(t, err)
		d, _ := open(t, encoded)
		if got := slices.Collect(replay{detail: d, settings: settings}.windows(t.Context(), beginning)); !reflect.DeepEqual(got, want) {
			t.Errorf("%T: got %v, want %v", stored, got, want)
		}
	}
}

func TestADamagedDetailIsRefusedOrHarmless(t *testing.T) {
	s, of, random := defaultSpec(), adaptively(60, evaluate.Delayed), seed.Rand(1)
	sound, refused := recorded(t, s, uneven(outlinedRows), of), 0
	show := func(encoded []byte) (err error) {
		defer halt.Catch(&err)
		var d detail
		halt.Raise(d.Open(experiment.InMemory(encoded)))
		r := s.replay(&d, of)
		r.sections(t.Context(), r.outline(t.Context()), nil, "")
		return nil
	}
	for i := range 300 {
		damaged := slices.Clone(sound)
		switch i % 3 {
		case 0:
			damaged[random.IntN(400)] = "-09"[random.IntN(3)]
		case 1:
			damaged[random.IntN(len(damaged))] ^= 0xc0
		default:
			damaged = damaged[:random.IntN(len(damaged))]
		}
		if show(damaged) != nil {
			refused++
		}
	}
	if refused < 100 {
		t.Errorf("only %d were refused", refused)
	}
}

// countdown is a context that ends at its nth check, and counts them all.
type countdown struct {
	context.Context
	checks atomic.Int64
	last   int64
}

func (f *countdown) Err() error {
	if f.checks.Add(1) >= f.last {
		return context.Canceled
	}
	return nil
}

func TestATrialStopsWhereverItIsCancelled(t *testing.T) {
	s := defaultSpec()
	s.Dataset, s.Trees, s.Iterations, s.Population, s.Generations = experiment.Input{Path: lab(t, func(scenarios) {})}, 3, 3, 4, 1
	s.Budgets, s.Faults = []float64{1}, []evaluate.FaultKind{evaluate.Random}
	for i, classifier := range classify.Choices.Values() {
		s.Classifiers, s.Selections = []string{classifier}, []string{[]string{noSelection, nsga2}[i/6]}
		run := func(last int64) (results []result, checks int64, err error) {
			ctx := &countdown{Context: t.Context(), last: last}
			results, _, err = s.run(ctx, experiment.Env{}, trial{Scenario: "a", scoring: s.scorings()[0]}, s.decidings())
			return results, ctx.checks.Load(), err
		}
		results, all, err := run(1 << 62)
		check(t, err)
		if windows := int64(3 * results[0].Windows); all < windows {
			t.Errorf("%s: %d checks in over %d windows", classifier, all, windows)
		}
		for last := int64(1); last <= all; last += 1 + all/23 {
			// The SVC looks once more for each point of a chunk.
			if _, checks, err := run(last); !errors.Is(err, context.Canceled) || checks > last+300 {
				t.Errorf("%s: cancelled at check %d of %d, it goes on until %d and gives %v", classifier, last, all, checks, err)
			}
		}
	}
}

func TestDecisionsAreTyped(t *testing.T) {
	var d detail
	d.store(evaluate.Scored{Scenario: "s", Scores: fusion.Scores{Sources: []fusion.SourceScores{{Name: "a", Times: []int64{31e9}, Scores: []float64{1}}}}})
	d.Settings = fusion.DefaultSettings()
	encoded, err := d.MarshalBinary()
	check(t, err)
	row := make([]tabular.Cell, len(Detection.Columns))
	row[0] = tabular.Number(1)
	results := experiment.ResultsOf(Detection, []experiment.Outcome{{Rows: [][]tabular.Cell{row}, Detail: encoded}})
	got := collect(t, Decisions(t.Context(), Detection.Defaults(), results))
	if len(got) != 1 || !got[0].Start.Equal(time.Unix(30, 0)) || got[0].Decision != fusion.Attack || got[0].Scenario != "s" || got[0].Label != "" {
		t.Errorf("got %+v", got)
	}
	for _, err := range Decisions(t.Context(), Evaluation.Defaults(), results) {
		if err == nil {
			t.Error("an evaluation passes for a detection")
		}
	}
}

func TestUnreadableScoresAreAnErrorOfEveryReport(t *testing.T) {
	path := lab(t, func(scenarios) {})
	_, file := trained(t, "", "classifiers", "dt", "dataset", path)
	detector := filepath.Join(t.TempDir(), "detector.json")
	check(t, os.WriteFile(detector, file, 0o600))
	for kind, setting := range map[*experiment.Kind]experiment.Setting{
		Evaluation: {Name: "trees", Texts: []string{"2"}},
		Paper:      {Name: "generations", Texts: []string{"1"}},
		Detection:  {Name: "detector", Texts: []string{detector}},
	} {
		spec, err := kind.New([]experiment.Setting{setting, {Name: "dataset", Texts: []string{path}}})
		check(t, err)
		plan, err := spec.Plan(t.Context(), experiment.Env{})
		check(t, err)
		plan.Trials = plan.Trials[:min(len(plan.Trials), 10)] // the paper's up to its first tree
		outcomes, err := experiment.RunHere(t.Context(), spec, plan, experiment.Env{Threads: 1}, func() {})
		check(t, err)
		page, err := spec.Report(t.Context(), experiment.ResultsOf(kind, outcomes), nil)
		check(t, err)
		for _, outcome := range outcomes {
			clear(outcome.Detail)
		}
		if _, err := spec.Report(t.Context(), experiment.ResultsOf(kind, outcomes), nil); err == nil {
			t.Errorf("%s: the page passes", kind.Name)
		}
		for _, export := range page.Exports {
			if export.WriteCSV(t.Context(), io.Discard) == nil {
				t.Errorf("%s: the export passes", kind.Name)
			}
		}
	}
}
