package testbedfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"credence/internal/format/table"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/words"
)

// TablePreview describes one labelled table, as far as it could be read.
type TablePreview struct {
	Columns []string
	Head    [][]string
	Rows    int
	Labels  []Label
	// Whole is set if every row fits the header.
	Whole bool
}

// LikelyLabel returns the column that is named label, or else the only one that is named like a label, or "".
func (p TablePreview) LikelyLabel() string {
	if named, found := words.Spelling(p.Columns, "label"); found {
		return named
	}
	if alike := lists.Where(p.Columns, func(heading string) bool { return labelName.MatchString(featureName(heading)) }); len(alike) == 1 {
		return alike[0]
	}
	return ""
}

// labelledTable is a table that is a whole data set, while it is read.
type labelledTable struct {
	TablePreview
	cast
	file    source
	roles   Roles
	step    time.Duration
	columns []*coded
	// whole holds every row in the file's order, and kept those that have a label, a scenario and a sensor.
	whole   testbed.Sensor
	kept    []int
	layout  testbed.Layout
	notes   []string
	leftOut omission.List
}

// ReadTable makes a data set of one table, under the options' Roles or Layout. It calls open twice. The preview serves after an error too.
func ReadTable(ctx context.Context, name string, size int64, open func() (io.ReadCloser, error), options Options) (*testbed.Dataset, TablePreview, error) {
	t := &labelledTable{file: (&loader{Options: options}).count(source{name: name, size: size, open: open}), roles: options.Roles}
	dataset, err := t.read(ctx)
	return dataset, t.TablePreview, err
}

func (t *labelledTable) read(ctx context.Context) (_ *testbed.Dataset, err error) {
	defer halt.Catch(&err)
	if t.file.options.Input == testbed.Captures {
		return nil, errors.New("a table has no captures; choose the input tables")
	}
	halt.Raise(t.readRows(ctx, t.scan))
	t.Whole = true
	halt.Raise(t.keepRows())
	if learned := t.file.options.Layout; learned != nil {
		t.layout = *learned
	} else {
		halt.Raise(t.readLabels())
		t.chooseColumns()
	}
	halt.Raise(t.readRows(ctx, t.readFeatures))
	scenarios := t.scenarios(halt.On(ctx))
	return &testbed.Dataset{Scenarios: scenarios, Input: testbed.Tables, Table: &t.layout, Step: t.step, LeftOut: t.leftOut, Notes: t.notes}, nil
}

func (t *labelledTable) readRows(ctx context.Context, use func(*table.Reader) error) error {
	return t.file.read(ctx, func(r io.Reader) error {
		rows, err := table.OpenWithTwins(ctx, t.file.name, r)
		if err != nil {
			return err
		}
		defer rows.Close()
		return use(rows)
	})
}

func (t *labelledTable) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *labelledTable) leaveOut(column *coded, why string) {
	t.leftOut.Add(omission.Of("column", fmt.Sprintf("%.40q", column.heading), why))
}

// scan finds the roles' columns, and codes the values of all.
func (t *labelledTable) scan(rows *table.Reader) (err error) {
	if !rows.Next() {
		return cmp.Or(rows.Err(), rows.NoRows())
	}
	if t.Columns = rows.Columns(); t.file.options.Layout != nil {
		t.roles = rolesFor(t.file.options.Layout, rows)
	}
	t.Head = [][]string{slices.Clone(rows.Row())}
	if t.cast, err = castOf(rows, t.roles); err != nil {
		return err
	}
	for i, heading := range t.Columns {
		c := &coded{heading: heading, index: i, limit: maxValues, keyOf: words.Key, byCell: map[string]uint16{}, byKey: map[string]uint16{}}
		if i == t.label {
			c.keyOf = labelKey
		} else if i == t.scenario || t.isLearnedText(rows, i) {
			c.limit = blank - 1
		}
		t.columns = append(t.columns, c)
	}
	for more := true; more; more = rows.Next() {
		if t.Rows++; t.Rows*len(t.columns) > table.MaxSeriesValues {
			return t.errTooLarge()
		}
		if 1 < t.Rows && t.Rows <= previewRows {
			t.Head = append(t.Head, slices.Clone(rows.Row()))
		}
		for i, cell := range rows.Row() {
			t.columns[i].observe(cell)
		}
	}
	return rows.Err()
}

func (t *labelledTable) isLearnedText(rows *table.Reader, column int) bool {
	learned := t.file.options.Layout
	return learned != nil && slices.ContainsFunc(learned.Columns, func(c testbed.Column) bool { return c.Values != nil && rows.Column(c.Heading) == column })
}

func (t *labelledTable) errTooLarge() error {
	return fmt.Errorf("the table gives more than the limit of %d numbers", table.MaxSeriesValues)
}

// keepRows leaves out those that lack a label, a scenario or a sensor. A column that is only named like a role, and holds measurements, has none.
func (t *labelledTable) keepRows() error {
	t.kept = make([]int, t.Rows)
	for row := range t.kept {
		t.kept[row] = row
	}
	for _, role := range []struct {
		name, named string
		column      *int
	}{{"scenario", t.roles.Scenario, &t.scenario}, {"sensor", t.roles.Sensor, &t.sensor}, {"label", t.roles.Label, &t.label}} {
		if *role.column < 0 {
			continue
		}
		switch c := t.columns[*role.column]; {
		case role.named == "" && (c.overflows || len(c.values) == 0 || 2*len(c.values) > t.Rows):
			*role.column = -1
		case c.overflows:
			return fmt.Errorf("the %s column %.40q has over %d values, such as %s", role.name, c.heading, c.limit, quoted(c.values[:3]))
		default:
			before := len(t.kept)
			if t.kept = slices.DeleteFunc(t.kept, func(row int) bool { return c.codes[row] == blank }); len(t.kept) == 0 {
				return fmt.Errorf("the %s column %.40q is empty", role.name, c.heading)
			}
			t.leftOut.Add(omission.Omission{What: "row", Count: before - len(t.kept), Why: "no " + role.name})
		}
	}
	return nil
}

func (t *labelledTable) readLabels() (err error) {
	if t.label < 0 {
		return errors.New("choose the label column")
	}
	column := t.columns[t.label]
	if t.Labels, err = labelsOf(column, t.roles.Normal); err != nil {
		return err
	}
	t.whole.Labels = lists.Map(column.codes, func(code uint16) bool { return code != blank && !t.Labels[code].Normal })
	attacks := lists.Where(t.Labels, func(l Label) bool { return !l.Normal })
	t.note("In the column %.40q, normal is %s, and an attack is %s.", column.heading, spellLabels(lists.Where(t.Labels, isNormal)), spellLabels(attacks))
	return nil
}

// chooseColumns fills in the layout.
func (t *labelledTable) chooseColumns() {
	heading := func(column int) string {
		if column < 0 {
			return ""
		}
		return t.Columns[column]
	}
	t.layout = testbed.Layout{Time: heading(t.time), Scenario: heading(t.scenario), Sensor: heading(t.sensor)}
	var texts []string
	taken := map[string]bool{}
	for i, c := range t.columns {
		name := featureName(c.heading)
		twin := taken[name]
		if taken[name] = true; t.plays(i) || c.heading == "" && len(c.values) == 0 {
			continue
		}
		column, unfit := c.feature(t.whole.Labels, t.kept)
		if twin {
			unfit = "an earlier column has its name"
		}
		if unfit != "" {
			t.leaveOut(c, unfit)
			continue
		}
		if t.layout.Columns = append(t.layout.Columns, column); column.Values != nil {
			texts = append(texts, c.heading)
			rare := omission.Omission{What: "rare value", Count: len(c.keys) - len(column.Values), Why: "their rows have 0 for every other value"}
			t.leftOut.Add(rare.In(fmt.Sprintf("%.40q", c.heading)))
		}
	}
	if texts != nil {
		t.note("Text gives a feature of 0 or 1 for each value, in %s.", quoted(texts))
	}
}

// readFeatures reads the layout's columns and the times. A detector says for itself which of its columns a table lacks.
func (t *labelledTable) readFeatures(rows *table.Reader) error {
	var numeric []int
	width := 0
	wanted := t.layout.Columns
	t.layout.Columns = lists.Where(wanted, func(c testbed.Column) bool { return rows.Column(c.Heading) >= 0 })
	if len(t.layout.Columns) == 0 && len(wanted) > 0 {
		return errNoColumn(t.Columns, "feature", wanted[0].Heading)
	}
	for _, c := range t.layout.Columns {
		if width += max(1, len(c.Values)); c.Values == nil {
			numeric = append(numeric, rows.Column(c.Heading))
		} else if t.columns[rows.Column(c.Heading)].overflows {
			return fmt.Errorf("the column %.40q has over %d values", c.Heading, blank-1)
		}
	}
	if width*t.Rows > table.MaxSeriesValues {
		return t.errTooLarge()
	}
	series, err := t.readSeries(rows, numeric)
	if err != nil {
		return err
	}
	t.whole.Times, t.whole.Dates, t.whole.OwnTable = series.Times, datesOf(series.Order), true
	t.layout.Columns = slices.DeleteFunc(t.layout.Columns, func(column testbed.Column) bool {
		c := t.columns[rows.Column(column.Heading)]
		features := c.indicators(column.Values)
		if column.Values == nil {
			values := series.Values[slices.Index(numeric, c.index)]
			if t.label >= 0 && countsRows(values) {
				t.leaveOut(c, "an index or a time")
				return true
			}
			features = []testbed.Feature{{Name: featureName(c.heading), Heading: c.heading, Values: values}}
		}
		for _, feature := range features {
			t.addFeature(feature, slices.Contains(t.physical, c.index))
		}
		return false
	})
	if len(t.whole.Features) == 0 && t.label >= 0 {
		return errors.New(strings.Join(append([]string{"no column is a feature."}, t.leftOut.Notes()...), " "))
	}
	slices.SortFunc(t.whole.Features, func(a, b testbed.Feature) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

// readSeries takes an infinity, as of a rate over no time, for a missing value.
func (t *labelledTable) readSeries(rows *table.Reader, numeric []int) (table.Series, error) {
	if t.date >= 0 {
		rows.JoinDate(t.date, t.time)
	}
	infinite := 0
	rows.OnRow(func(row []string) {
		for _, i := range numeric {
			if cell := row[i]; cell != "" && cell[len(cell)-1] > '9' && infinity.MatchString(cell) {
				row[i], infinite = "", infinite+1
			}
		}
	})
	series, err := rows.ReadSeries(t.time, numeric, dateOrders[t.file.options.Dates])
	if errors.Is(err, table.ErrDayOrMonth) {
		return series, fmt.Errorf("%w, or set the time column to none", err)
	}
	if err == nil && len(series.Times) != t.Rows {
		err = errors.New("the table changed while it was read")
	}
	empty := -infinite
	for _, values := range series.Values {
		empty += floats.Count(math.IsNaN, values)
	}
	t.leftOut.Add(omission.Omission{What: "cell", Count: infinite, Why: "infinite, and so no value; " + gapEffect})
	t.leftOut.Add(omission.Omission{What: "cell", Count: empty, Why: "no value; " + gapEffect})
	return series, err
}

func (t *labelledTable) addFeature(feature testbed.Feature, physical bool) {
	if feature.Domain = testbed.Cyber; physical {
		feature.Domain = testbed.Physical
	}
	if t.whole.Features = append(t.whole.Features, feature); t.label >= 0 && mirrors(feature.Values, t.whole.Labels) {
		t.note("%.60q follows the label in nearly every row; if it is one, ignore its column.", feature.Heading)
	}
}
