package experiment

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"reflect"
	"runtime/debug"
	"slices"

	"credence/internal/menu"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

type embedsCommon interface{ common() Common }

// Definition defines a kind by four structs: its spec S (see Field), a trial T
// and a result R (see tabular.Layout), and the detail D that a trial leaves for
// drawing (JSON, unless it is Binary). Columns that hold a time have names that
// end in "seconds"; nothing else may differ between equal runs.
type Definition[S embedsCommon, T, R, D any] struct {
	Name, Title, About string
	Version            int
	Defaults           func() S
	// Choices lists the allowed values of fields, by field name.
	Choices map[string]menu.Options
	Plan    func(context.Context, Env, S) (Plan[T], error)
	Run     func(context.Context, Env, S, T) ([]R, D, error)
	// Report is called only once there is a row or a preview.
	Report func(View[S, T, R, D]) (report.Page, error)
	// Keep makes what the report offers for the library, by its ID. It is called only once there is a row.
	Keep map[string]func(View[S, T, R, D]) (Keepsake, error)
	// Shelf and RunName are as in Kind.
	Shelf, RunName string
	Design         Design
	// Draw, if set, draws a graph from each of several trials, in one layout.
	Draw func([]D) []report.Graph
}

// Row is one result with the trial that gave it.
type Row[T, R any] struct {
	Number int
	Trial  T
	Result R
}

// View is what a report is made from.
type View[S, T, R, D any] struct {
	// Context ends when the reader leaves.
	Context context.Context
	Spec    S
	// Rows are the results of the trials that succeeded so far. Other readers share them.
	Rows    []Row[T, R]
	Derived *Derived
	// Query holds the reader's selections.
	Query  url.Values
	Detail func(trial int) (D, error)
	// Preview is the latest from a trial that is still running, or nil.
	Preview *D
	Env     Env
}

type definition[S embedsCommon, T, R, D any] struct {
	Definition[S, T, R, D]
	kind    *Kind
	trials  tabular.Layout[T]
	results tabular.Layout[R]
}

// Define returns the kind that a definition describes.
func Define[S embedsCommon, T, R, D any](d Definition[S, T, R, D]) *Kind {
	defined := &definition[S, T, R, D]{Definition: d, trials: tabular.LayoutOf[T](), results: tabular.LayoutOf[R]()}
	parameters, outputs := defined.trials.Columns, defined.results.Columns
	for i := range parameters {
		parameters[i].Parameter = true
	}
	for i := range outputs {
		outputs[i].Selects = outputs[i].Parameter
	}
	defined.kind = &Kind{
		Name: d.Name, Title: d.Title, About: d.About, Version: d.Version, Shelf: d.Shelf, RunName: d.RunName, Design: d.Design, Draw: drawEncoded(d.Draw),
		Fields: fieldsOf(reflect.TypeFor[S](), d.Choices),
		Columns: slices.Concat(
			[]tabular.Column{{Name: TrialColumn, Label: "Trial"}}, parameters,
			outputs, []tabular.Column{{Name: ErrorColumn, Label: "Error"}}),
		Defaults: func() Spec {
			spec := &typedSpec[S, T, R, D]{of: defined, settings: d.Defaults()}
			spec.value().FieldByName("Kind").SetString(d.Name)
			spec.value().FieldByName("TimeLimit").SetInt(int64(defaultTimeLimit))
			_ = SetSeed(spec, "1")
			// An empty list is written as a form's is: [], not null.
			for _, field := range defined.kind.Fields {
				if list := spec.value().FieldByIndex(field.index); field.List && list.IsNil() {
					list.Set(reflect.MakeSlice(list.Type(), 0, 0))
				}
			}
			return spec
		},
	}
	return defined.kind
}

type typedSpec[S embedsCommon, T, R, D any] struct {
	of       *definition[S, T, R, D]
	settings S
}

func (s *typedSpec[S, T, R, D]) Kind() *Kind { return s.of.kind }

func (s *typedSpec[S, T, R, D]) Name() string { return cmp.Or(s.settings.common().Name, s.of.Title) }

func (s *typedSpec[S, T, R, D]) MarshalJSON() ([]byte, error) {
	encoded, err := json.Marshal(s.settings)
	if varied := s.settings.common().Varied; err == nil && len(varied) > 0 {
		encoded = withVariations(encoded, varied)
	}
	return encoded, err
}

func (s *typedSpec[S, T, R, D]) value() reflect.Value { return reflect.ValueOf(&s.settings).Elem() }

func (s *typedSpec[S, T, R, D]) Plan(ctx context.Context, env Env) (Plan[[]byte], error) {
	if err := OpenFolders(s); err != nil {
		return Plan[[]byte]{}, err
	}
	notes, err := checkMethods(s, env.Methods)
	if err = cmp.Or(err, CheckSize(s.settings.common().VariantCount())); err != nil {
		return Plan[[]byte]{}, s.Kind().labelled(err)
	}
	typed, err := s.of.Plan(ctx, env, s.settings)
	if typed.Notes = append(typed.Notes, notes...); err != nil {
		return Plan[[]byte]{}, s.Kind().labelled(err)
	}
	if len(typed.Trials) == 0 {
		return Plan[[]byte]{}, refusal.Errorf("there is nothing to run")
	}
	if err := checkMemory(typed, env.Threads); err != nil {
		return Plan[[]byte]{}, err
	}
	plan := Plan[[]byte]{Trials: make([][]byte, len(typed.Trials)), Notes: typed.Notes, Simulated: typed.Simulated, Exclusive: typed.Exclusive}
	for i, trial := range typed.Trials {
		if plan.Trials[i], err = json.Marshal(trial); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func (s *typedSpec[S, T, R, D]) Run(ctx context.Context, env Env, number int, task []byte) Outcome {
	return within(ctx, s.settings.common().TimeLimit,
		func(ctx context.Context) Outcome { return s.run(ctx, env, number, task) },
		func(cause error) Outcome { return s.Fail(number, task, cause) })
}

func (s *typedSpec[S, T, R, D]) run(ctx context.Context, env Env, number int, task []byte) (outcome Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a trial panicked", "kind", s.of.Name, "task", string(task), "cause", cause, "stack", string(debug.Stack()))
			outcome = s.Fail(number, task, fmt.Errorf("internal error: %v", cause))
		}
	}()
	var trial T
	if err := json.Unmarshal(task, &trial); err != nil {
		return s.Fail(number, task, err)
	}
	results, detail, err := s.of.Run(ctx, env, s.settings, trial)
	if err == nil {
		outcome.Detail, err = encodeDetail(detail)
	}
	if err != nil {
		return s.Fail(number, task, err)
	}
	for _, result := range results {
		outcome.Rows = append(outcome.Rows, append(s.of.results.Append(s.startRow(number, trial), result), tabular.Cell{}))
	}
	return outcome
}

func (s *typedSpec[S, T, R, D]) startRow(number int, trial T) []tabular.Cell {
	return s.of.trials.Append(append(make([]tabular.Cell, 0, len(s.of.kind.Columns)), tabular.Number(number)), trial)
}

func (s *typedSpec[S, T, R, D]) Fail(number int, task []byte, cause error) Outcome {
	var trial T
	_ = json.Unmarshal(task, &trial) // an unreadable task still gets its row
	row := append(s.startRow(number, trial), make([]tabular.Cell, len(s.of.results.Columns))...)
	return Outcome{Rows: [][]tabular.Cell{append(row, tabular.Text(cause.Error()))}, Error: cause.Error()}
}

// ViewOf returns a run's results in the types of its kind.
func ViewOf[S embedsCommon, T, R, D any](ctx context.Context, spec Spec, results Results) (view View[S, T, R, D], _ error) {
	s, ok := spec.(*typedSpec[S, T, R, D])
	if !ok {
		return view, refusal.Errorf("a run of the kind %s has no such results", spec.Kind().Name)
	}
	view = View[S, T, R, D]{Context: ctx, Spec: s.settings, Env: results.Env, Detail: func(trial int) (detail D, err error) {
		encoded, err := results.Detail(ctx, trial)
		if err != nil {
			return detail, err
		}
		return decodeDetail[D](encoded)
	}}
	view.Derived, view.Rows = results.Derived, Once(results.Derived, "rows", func() []Row[T, R] { return s.of.succeeded(results.Frame) })
	if results.Preview != nil {
		preview, err := decodeDetail[D](InMemory(results.Preview))
		if err != nil {
			return view, err
		}
		view.Preview = &preview
	}
	return view, nil
}

func (d *definition[S, T, R, D]) succeeded(frame tabular.Frame) []Row[T, R] {
	readTrial, readResult := d.trials.Reader(frame), d.results.Reader(frame)
	rows := make([]Row[T, R], 0, len(frame.Rows))
	for _, row := range frame.Rows {
		if frame.Series[len(frame.Series)-1].At(row).IsEmpty() {
			rows = append(rows, Row[T, R]{Number: int(frame.Series[0].At(row).Float()), Trial: readTrial(row), Result: readResult(row)})
		}
	}
	return slices.Clip(rows)
}

func (s *typedSpec[S, T, R, D]) Report(ctx context.Context, results Results, query url.Values) (report.Page, error) {
	view, err := ViewOf[S, T, R, D](ctx, s, results)
	if err != nil || len(view.Rows) == 0 && view.Preview == nil {
		return report.Page{}, err
	}
	view.Query = query
	page, err := s.of.Report(view)
	page.Label(s.of.Design.Labels)
	return page, s.Kind().labelled(err)
}
