// Package compare holds runs against each other, and gives a report. What
// may be paired or pooled comes from each kind's experiment.Design.
package compare

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"

	"credence/internal/experiment"
	"credence/internal/lists"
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

type row = tabular.Row

// rowsWhere is lists.Where for when most rows pass.
func rowsWhere(rows []row, keep func(row) bool) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !keep(r) })
}

// entry is a run with the rows that the reader selected.
type entry struct {
	Run
	position int
	settings map[string][]string
	columns  map[string]*tabular.Series
	rows     []row
	// units holds, by row, a number that stands for its unit in every run.
	units []int
}

func newEntry(run Run, position int) (*entry, error) {
	e := &entry{Run: run, position: position, settings: map[string][]string{}, columns: map[string]*tabular.Series{}}
	defaults, _ := run.Kind.Defaults().MarshalJSON() // they are plain values
	// A run from before a field was added ran as its default does.
	settings, _ := experiment.ReadSettings(bytes.NewReader(defaults))
	stored, err := experiment.ReadSettings(bytes.NewReader(run.Spec))
	for _, setting := range append(settings, stored...) {
		e.settings[setting.Name] = setting.Texts
	}
	for i, column := range run.Results.Columns {
		series := run.Results.Series[i]
		if e.columns[column.Name] = &series; slices.Contains(run.Kind.Design.Numbers, column.Name) {
			series.Cells = slices.Clone(series.Cells)
			for code, cell := range series.Cells {
				if number, err := strconv.ParseFloat(cell.String(), 64); err == nil {
					series.Cells[code] = tabular.Number(number)
				}
			}
		}
	}
	failure := e.column(experiment.ErrorColumn)
	e.rows = rowsWhere(run.Results.Rows, func(r row) bool { return failure.At(r).IsEmpty() })
	return e, err
}

func (e *entry) letter() string { return Letter(e.position) }

func (e *entry) title() string { return e.letter() + ": " + e.Name }

// The charts' palette repeats after so many colours.
const paletteSize = 8

func (e *entry) series(mark report.Mark) report.Series {
	return report.Series{Name: e.title(), Mark: mark, Colour: report.Colour(e.position), Dashed: e.position >= paletteSize}
}

func (e *entry) has(column string) bool { return e.columns[column] != nil }

// runColumn is a parameter of every row.
var runColumn = tabular.Column{Name: "run", Label: "Run", Parameter: true}

// column returns a column, which is empty if the run lacks it.
func (e *entry) column(name string) *tabular.Series {
	switch {
	case e.has(name):
		return e.columns[name]
	case name == runColumn.Name:
		return tabular.Constant(tabular.Text(e.title()))
	}
	return tabular.Constant(tabular.Cell{})
}

// groups splits rows by a parameter, in the order in which its values first appear.
func (e *entry) groups(rows []row, parameter string) (groups []lists.Group[tabular.Cell, row]) {
	column := e.column(parameter)
	for _, group := range lists.GroupBy(rows, column.Code) {
		groups = append(groups, lists.Group[tabular.Cell, row]{Key: column.Cells[group.Key], Items: group.Items})
	}
	return groups
}

var keySeed = maphash.MakeSeed()

// key returns a hash that is equal for rows, of any run, that agree in the parameters.
// Its seed is random, so that two of a million rows clash less than once in ten million times.
func (e *entry) key(parameters []string) func(row) uint64 {
	type setting struct {
		name  string
		value tabular.Cell
	}
	columns, hashes := make([]*tabular.Series, len(parameters)), make([][]uint64, len(parameters))
	for i, name := range parameters {
		columns[i] = e.column(name)
		hashes[i] = lists.Map(columns[i].Cells, func(cell tabular.Cell) uint64 { return maphash.Comparable(keySeed, setting{name, cell}) })
	}
	return func(r row) (key uint64) {
		for i, column := range columns {
			key += hashes[i][column.Code(r)]
		}
		return key
	}
}

// numberUnits gives the selected rows their units, and adds those that are new to numbers.
func (e *entry) numberUnits(numbers map[uint64]int) {
	key := e.key(e.Kind.Design.Units)
	e.units = make([]int, len(e.Results.Rows))
	for _, r := range e.rows {
		unit, seen := numbers[key(r)]
		if !seen {
			unit, numbers[key(r)] = len(numbers), len(numbers)
		}
		e.units[r] = unit
	}
}

// byUnit returns a metric's mean within each unit.
func (e *entry) byUnit(rows []row, metric string) (units []int, means []float64) {
	return report.ByUnit(rows, func(r row) int { return e.units[r] }, e.measure(metric))
}

func (e *entry) measure(metric string) func(row) float64 {
	column := e.column(metric)
	return func(r row) float64 { return column.At(r).Float() }
}

// measured returns the selected rows in which a metric is defined.
func (e *entry) measured(metric string) []row {
	measure := e.measure(metric)
	return rowsWhere(e.rows, func(r row) bool { return !math.IsNaN(measure(r)) })
}

// estimate returns a metric's mean over units, each of which counts once.
func (e *entry) estimate(rows []row, metric string) report.Estimate {
	_, means := e.byUnit(rows, metric)
	return report.Mean(means)
}

// values returns the different cells of a column in the runs' selected rows.
func values(column string, entries ...*entry) (cells []tabular.Cell) {
	for _, e := range entries {
		if e.has(column) || column == runColumn.Name {
			cells = append(cells, e.column(column).Distinct(e.rows)...)
		}
	}
	slices.SortStableFunc(cells, tabular.Cell.Compare) // which is quick on sorted parts
	return slices.Compact(cells)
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
	return strings.Join(lists.Map(cells, func(cell tabular.Cell) string { return c.show(column, cell) }), ", ")
}

// setting is a field of the spec as a CSV holds it, as a page shows it, and what
// identifies it: uploads are the same under any names, and in any order.
type setting struct {
	text, shown, identity string
}

func (e *entry) setting(name string) setting {
	field, texts, identities := e.Kind.Field(name), slices.Clone(e.settings[name]), slices.Clone(e.settings[name])
	for i := range texts {
		var input experiment.Input
		if field.TakesFiles() && input.UnmarshalText([]byte(texts[i])) == nil && input.SHA256 != "" {
			texts[i], identities[i] = input.Name+" ("+input.SHA256[:min(8, len(input.SHA256))]+")", input.SHA256
		}
	}
	if field.TakesFiles() {
		slices.Sort(identities)
	}
	return setting{strings.Join(texts, ", "), strings.Join(lists.Map(texts, field.Choices.Label), ", "), strings.Join(identities, ", ")}
}

func (e *entry) shown(name string) string { return cmp.Or(e.setting(name).shown, "none") }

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
