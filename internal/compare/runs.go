// Package compare holds runs against each other, and gives a report. What
// may be paired or pooled comes from each kind's experiment.Design.
package compare

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/report"
	"credence/internal/tabular"
)

// MaxRuns bounds the runs of one comparison.
const MaxRuns = 12

// Run is a run with its results so far.
type Run struct {
	Name string
	Kind *experiment.Kind
	// Version is that of the product and the kind when it ran.
	Version string
	// Spec is the stored JSON.
	Spec      []byte
	Simulated bool
	// Done counts the trials that ended, of which Failed ended in an error.
	Total, Done, Failed int
	Results             experiment.Results
}

// Letter stands for the run at a position, as names need not differ.
func Letter(position int) string { return string(rune('A' + position)) }

type row = []tabular.Cell

// entry is a run with the rows that the reader selected.
type entry struct {
	Run
	position int
	settings map[string][]string
	columns  map[string]int
	rows     []row
}

func newEntry(run Run, position int) (*entry, error) {
	e := &entry{Run: run, position: position, settings: map[string][]string{}, columns: map[string]int{}}
	var defaults []byte
	if run.Kind.Defaults != nil {
		defaults, _ = run.Kind.Defaults().MarshalJSON() // they are plain values
	}
	// A run from before a field was added ran as its default does.
	settings, _ := experiment.ReadSettings(bytes.NewReader(defaults))
	stored, err := experiment.ReadSettings(bytes.NewReader(run.Spec))
	for _, setting := range append(settings, stored...) {
		e.settings[setting.Name] = setting.Texts
	}
	for i, column := range run.Results.Table.Columns {
		e.columns[column.Name] = i
	}
	failure := e.reader(experiment.ErrorColumn)
	e.rows = report.Where(run.Results.Table.Rows, func(r row) bool { return failure(r).IsEmpty() })
	return e, err
}

func (e *entry) letter() string { return Letter(e.position) }

func (e *entry) title() string { return e.letter() + ": " + e.Name }

// The charts' palette repeats after so many colours.
const paletteSize = 8

func (e *entry) series(mark report.Mark) report.Series {
	return report.Series{Name: e.title(), Mark: mark, Colour: report.Colour(e.position), Dashed: e.position >= paletteSize}
}

func (e *entry) has(column string) bool {
	_, found := e.columns[column]
	return found
}

// runColumn is a parameter of every row.
var runColumn = tabular.Column{Name: "run", Label: "Run", Parameter: true}

// reader returns how to read a column, which is empty if the run lacks it.
func (e *entry) reader(column string) func(row) tabular.Cell {
	if at, found := e.columns[column]; found {
		return func(r row) tabular.Cell { return r[at] }
	}
	var constant tabular.Cell
	if column == runColumn.Name {
		constant = tabular.Text(e.title())
	}
	return func(row) tabular.Cell { return constant }
}

// key returns a text that is equal for rows that agree in the columns.
func (e *entry) key(columns []string) func(row) string {
	var positions []int
	for _, column := range columns {
		if at, found := e.columns[column]; found {
			positions = append(positions, at)
		}
	}
	return func(r row) string {
		key := make([]byte, 0, 128)
		for _, at := range positions {
			key = append(append(key, r[at].String()...), 0)
		}
		return string(key)
	}
}

func (e *entry) measure(metric string) func(row) float64 {
	read := e.reader(metric)
	return func(r row) float64 { return read(r).Float() }
}

// measured returns the selected rows in which a metric is defined.
func (e *entry) measured(metric string) []row {
	measure := e.measure(metric)
	return report.Where(e.rows, func(r row) bool { return !math.IsNaN(measure(r)) })
}

// estimate returns a metric's mean over units, each of which counts once.
func (e *entry) estimate(rows []row, metric string) report.Estimate {
	_, means := report.ByUnit(rows, e.key(e.Kind.Design.Units), e.measure(metric))
	return report.Mean(means)
}

// values returns the different cells of a column in the runs' selected rows.
func values(column string, entries ...*entry) (cells []tabular.Cell) {
	seen := map[tabular.Cell]bool{}
	for _, e := range entries {
		if !e.has(column) && column != runColumn.Name {
			continue
		}
		read := e.reader(column)
		for _, r := range e.rows {
			if cell := read(r); !seen[cell] {
				seen[cell], cells = true, append(cells, cell)
			}
		}
	}
	slices.SortFunc(cells, tabular.Cell.Compare)
	return cells
}

func spell(cell tabular.Cell) string { return cmp.Or(cell.String(), "none") }

// show is spell for a reader, not for a URL or a CSV.
func (c *comparer) show(column string, cell tabular.Cell) string {
	return spell(c.design.Labels.Of(column, cell))
}

const maxListed = 4

func (c *comparer) list(column string, cells []tabular.Cell) string {
	if len(cells) > maxListed {
		return report.Count(len(cells), "value")
	}
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = c.show(column, cell)
	}
	return strings.Join(texts, ", ")
}

// setting is a field of the spec as a CSV holds it, as a page shows it, and what
// identifies it: uploads are the same under any names, and in any order.
type setting struct {
	text, shown, identity string
}

func (e *entry) setting(name string) setting {
	var field experiment.Field
	if at := slices.IndexFunc(e.Kind.Fields, func(f experiment.Field) bool { return f.Name == name }); at >= 0 {
		field = e.Kind.Fields[at]
	}
	texts, identities := slices.Clone(e.settings[name]), slices.Clone(e.settings[name])
	shown, labels := make([]string, len(texts)), report.ValueLabels{name: field.Choices}
	for i := range texts {
		var input experiment.Input
		if field.TakesFiles() && input.UnmarshalText([]byte(texts[i])) == nil && input.SHA256 != "" {
			texts[i], identities[i] = input.Name+" ("+input.SHA256[:min(8, len(input.SHA256))]+")", input.SHA256
		}
		shown[i] = labels.Of(name, tabular.Text(texts[i])).String()
	}
	if field.TakesFiles() {
		slices.Sort(identities)
	}
	return setting{strings.Join(texts, ", "), strings.Join(shown, ", "), strings.Join(identities, ", ")}
}

func (e *entry) sets(name string) bool {
	_, found := e.settings[name]
	return found
}

func (e *entry) gives(name string) bool { return strings.Join(e.settings[name], "") != "" }

// sameSetting disregards the order of a list.
func (e *entry) sameSetting(other *entry, name string) bool {
	items := func(e *entry) []string { return slices.Sorted(strings.SplitSeq(e.setting(name).identity, ", ")) }
	return slices.Equal(items(e), items(other))
}
