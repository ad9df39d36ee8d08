// Package experiment is the one model of an experiment: a typed spec that
// expands into trials, each of which gives rows of results. Forms, the API,
// the command line and workers all go through it.
package experiment

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"credence/internal/duration"
	"credence/internal/lists"
	"credence/internal/method"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

// MaxTrials bounds the trials of one run.
const MaxTrials = 100_000

// The columns that open and close every kind's results.
const (
	TrialColumn = "trial"
	ErrorColumn = "error"
)

// Common is the part that every spec embeds.
type Common struct {
	Kind      string            `json:"kind"`
	Name      string            `json:"name" label:"Name" help:"Shown in the list of runs."`
	Seed      uint64            `json:"seed" label:"Seed" help:"The same seed gives the same results, on any number of cores."`
	TimeLimit duration.Duration `json:"time_limit" label:"Time limit for a trial" min:"1ms" max:"720h" help:"A trial that takes longer fails, and the others go on."`
	// Varied is sorted by name. A spec's JSON has each in the place of its field.
	Varied []Variation `json:"-"`
}

func (c Common) common() Common { return c }

// Kind is a kind of experiment, with its types erased. Define makes one.
type Kind struct {
	Name, Title, About string
	// Version rises when a spec's meaning or results change.
	Version int
	Fields  []Field
	Columns []tabular.Column
	// Defaults returns a spec with every field at its default.
	Defaults func() Spec
	Design   Design
	// Shelf, if set, says that the detail of the kind's one trial is a file, which
	// a server puts on that shelf under the run's name, with the plan's notes.
	Shelf string
	// RunName, if set, stands before the files when a run is named after them, as in "Triage of".
	RunName string
	// Draw is nil, or draws a graph from each Outcome.Detail, in one layout.
	Draw func(details []*io.SectionReader) ([]report.Graph, error)
}

// Spec is a checked spec of some kind.
type Spec interface {
	Kind() *Kind
	// Name is what the user called the run, or else the kind's title.
	Name() string
	// MarshalJSON writes every field, defaults included.
	json.Marshaler
	// Plan opens folders, reads the inputs and lists the trials. A fault of the
	// spec or its inputs gives a refusal.
	Plan(ctx context.Context, env Env) (Plan[[]byte], error)
	// Run runs the trial that a planned task describes. An error or a panic
	// gives a failed outcome.
	Run(ctx context.Context, env Env, number int, task []byte) Outcome
	// Fail returns the outcome of a trial that could not run.
	Fail(number int, task []byte, cause error) Outcome
	// Report summarises the results so far, as the query asks.
	Report(ctx context.Context, results Results, query url.Values) (report.Page, error)
	// Keep makes the keepsake that the report offers under the ID.
	Keep(ctx context.Context, results Results, query url.Values, id string) (Keepsake, error)

	value() reflect.Value
}

// Env is what a trial needs from the place where it runs.
type Env struct {
	// Locate returns the file that holds an upload. It is nil where there are
	// no uploads.
	Locate func(ctx context.Context, sha256 string) (string, error)
	// Threads is how many threads one trial may use.
	Threads int
	// Methods are the users' own: for a plan those of every worker, and for a trial those of its process.
	Methods method.Set
	// Reading, if set, hears how many bytes of a large input have been read.
	Reading func(read, total int64)
	// Preview, if set, takes a running trial's detail so far. It calls encode
	// only when it has use for it.
	Preview func(encode func() ([]byte, error))
}

// Preview shows viewers a running trial's detail so far.
func Preview[D any](env Env, detail D) {
	if env.Preview != nil {
		env.Preview(func() ([]byte, error) { return encodeDetail(detail) })
	}
}

// Path returns where an input can be read.
func (e Env) Path(ctx context.Context, in Input) (string, error) {
	switch {
	case in.SHA256 == "":
		return in.Path, nil
	case e.Locate == nil:
		return "", refusal.Errorf("%s is an upload on a server; give its path instead", in.Name)
	}
	return e.Locate(ctx, in.SHA256)
}

// Read passes an input, if it is given, to read. An error comes back as a
// problem of the field.
func (e Env) Read(ctx context.Context, field string, in Input, read func(name string, file io.Reader) error) error {
	if !in.Given() {
		return nil
	}
	path, err := e.Path(ctx, in)
	if err != nil {
		return refusal.Field(field, "%w", err)
	}
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		err = read(in.Name, file)
	}
	if err != nil {
		return refusal.Field(field, "%w", err)
	}
	return nil
}

// Plan is the trials of a spec, and what is known before they run.
type Plan[T any] struct {
	Trials []T
	// Notes tell the user of things such as skipped scenarios.
	Notes     []string
	Simulated bool
	// Exclusive asks that each trial runs with no other beside it.
	Exclusive bool
	// TrialBytes estimates the memory of the largest trial, and RowsPerTrial its
	// results, so that a spec that cannot fit is refused before it starts.
	TrialBytes   float64
	RowsPerTrial int
}

// Outcome is what one trial gave: rows under its kind's Columns, and its encoded
// detail. A failed trial has one row, with its parameters and its error.
type Outcome struct {
	Rows   [][]tabular.Cell
	Detail []byte
	Error  string
}

// Results is what a run has produced so far.
type Results struct {
	// Frame has its rows in the order of their trials.
	tabular.Frame
	Derived *Derived
	// Detail returns a finished trial's Outcome.Detail.
	Detail func(ctx context.Context, trial int) (*io.SectionReader, error)
	// Preview is the latest from a trial that is still running, or nil.
	Preview []byte
	// Env lets a report read the run's inputs again.
	Env Env
}

// Of returns a trial's rows.
func (r Results) Of(trial int) (rows [][]tabular.Cell) {
	beyond := func(row tabular.Row, trial int) int { return int(r.Series[0].At(row).Float()) - trial }
	for at, _ := slices.BinarySearchFunc(r.Rows, trial, beyond); at < len(r.Rows) && beyond(r.Rows[at], trial) == 0; at++ {
		rows = append(rows, r.Cells(r.Rows[at]))
	}
	return rows
}

// Derived holds what is computed from one state of a run's results, whatever its readers select.
type Derived struct{ values sync.Map }

// Once returns the value of a name, which all readers share and none may change.
// Without a Derived it is computed each time.
func Once[V any](d *Derived, name string, compute func() V) V {
	if d == nil {
		return compute()
	}
	once, _ := d.values.LoadOrStore(name, sync.OnceValue(compute))
	return once.(func() V)()
}

// New returns the kind's defaults with the settings applied, or a refusal.
func (k *Kind) New(settings []Setting) (Spec, error) {
	spec := k.Defaults()
	var problems []error
	for _, setting := range settings {
		if err := k.apply(spec.value(), setting); err != nil {
			problems = append(problems, refusal.Field(setting.Name, "%w", err))
		}
	}
	if problems != nil {
		return nil, k.labelled(refusal.Join(problems...))
	}
	return spec, nil
}

func (k *Kind) apply(spec reflect.Value, setting Setting) (err error) {
	var v Variation
	_, _, isOwn := method.SplitKey(setting.Name)
	switch field := k.Field(setting.Name); {
	case isOwn && k.takesMethods():
		v, err = ownVariation(setting)
	case field.Name == "":
		return fmt.Errorf("is not a field of %s, which has %s", k.Name, strings.Join(lists.Map(k.Fields, func(f Field) string { return f.Name }), ", "))
	case field.Varies:
		v, err = field.vary(spec, setting)
	default:
		return field.set(spec, setting)
	}
	varied := variedOf(spec)
	if *varied = slices.DeleteFunc(*varied, func(old Variation) bool { return old.Name == setting.Name }); v.Values != nil {
		*varied = append(*varied, v)
		slices.SortFunc(*varied, func(a, b Variation) int { return cmp.Compare(a.Name, b.Name) })
	}
	return err
}

func (k *Kind) takesMethods() bool {
	return slices.ContainsFunc(k.Fields, func(f Field) bool { return f.Role != "" })
}

// labelled gives the refusals in err, if any, the labels of their fields.
func (k *Kind) labelled(err error) error {
	return refusal.Rename(err, func(refused *refusal.Error) { refused.Label = cmp.Or(k.Field(refused.Field).Label, refused.Label) })
}

// Field returns the named field, or the zero Field if the kind lacks it.
func (k *Kind) Field(name string) Field {
	if at := slices.IndexFunc(k.Fields, func(f Field) bool { return f.Name == name }); at >= 0 {
		return k.Fields[at]
	}
	return Field{}
}

// SetSeed replaces a spec's seed with one or several, as a user types them.
func SetSeed(spec Spec, seeds string) error {
	return spec.Kind().apply(spec.value(), Setting{Name: SeedField, Texts: []string{seeds}, Typed: true})
}

// SetName replaces a spec's name, cut to the length that the field takes.
func SetName(spec Spec, name string) {
	spec.value().FieldByName("Name").SetString(fmt.Sprintf("%.*s", maxTextLength, name))
}

// CheckSize refuses a grid with more than MaxTrials trials before it is built.
func CheckSize(factors ...int) error {
	trials := 1.0
	for _, factor := range factors {
		trials *= float64(factor)
	}
	if trials > MaxTrials {
		return refusal.Errorf("this makes %.0f trials; a run may have at most %d", trials, MaxTrials)
	}
	return nil
}
