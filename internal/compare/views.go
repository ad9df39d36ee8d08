package compare

import (
	"fmt"
	"maps"
	"slices"

	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

// axes returns the parameters to plot along: the varying ones, then the run,
// then the one that only tells replicates apart.
func (c *comparer) axes() []tabular.Column {
	return slices.Concat(
		lists.Where(c.varying, func(p tabular.Column) bool { return !c.isReplicate(p) }),
		[]tabular.Column{runColumn}, lists.Where(c.varying, c.isReplicate))
}

func (c *comparer) isReplicate(parameter tabular.Column) bool {
	return len(c.design.Units) > 0 && parameter.Name == c.design.Units[len(c.design.Units)-1]
}

func (c *comparer) isNumeric(parameter tabular.Column) bool {
	return !slices.ContainsFunc(values(parameter.Name, c.entries...), func(cell tabular.Cell) bool { return !cell.IsNumber() })
}

func without(columns []tabular.Column, unwanted tabular.Column) []tabular.Column {
	return lists.Where(columns, func(column tabular.Column) bool { return column.Name != unwanted.Name })
}

// withAtMost keeps the parameters that have no more than so many values.
func (c *comparer) withAtMost(most int, parameters []tabular.Column) []tabular.Column {
	return lists.Where(parameters, func(p tabular.Column) bool { return len(values(p.Name, c.entries...)) <= most })
}

// Beyond these, a page is unreadable.
const maxPanels, maxPivotColumns, maxStrands = 12, 40, 240

func (c *comparer) curves() report.Section {
	axes := c.axes()
	numeric := slices.IndexFunc(axes, func(p tabular.Column) bool { return !c.isReplicate(p) && c.isNumeric(p) })
	x, along := c.choose("x", "Along", axes, axes[max(0, numeric)].Name)
	splits := c.withAtMost(maxPanels, without(c.varying, x))
	split, apart := c.choose("panels", "A chart for each", slices.Concat([]tabular.Column{{Name: "none", Label: "(one chart)"}}, splits), c.design.Method)
	panels := values(split.Name, c.entries...)
	if !slices.ContainsFunc(c.entries, func(e *entry) bool { return len(values(split.Name, e)) > 1 }) && !c.query.Has(apart.Key) {
		panels, apart.Value = nil, "none" // each run would stand alone
	}
	section := report.Section{
		ID: "curves", Title: "Curves", Controls: report.Varying(along, apart), Wide: len(panels) < 2, Thirds: len(panels) > 2,
		Note: "Each run's own results, matched or not, with 95% intervals over independent units." + report.SpacedNote(len(values(x.Name, c.entries...))),
	}
	title := c.metric.Label + " by " + x.Label
	for _, panel := range panels {
		section.Charts = append(section.Charts, c.curve(split.Label+": "+c.show(split.Name, panel), x, func(e *entry) []row {
			return e.where(e.measured(c.metric.Name), split.Name, panel)
		}))
	}
	if len(panels) == 0 {
		section.Charts = []report.Chart{c.curve(title, x, func(e *entry) []row { return e.measured(c.metric.Name) })}
	}
	return section
}

func (c *comparer) curve(title string, x tabular.Column, rowsOf func(*entry) []row) report.Chart {
	chart := report.Chart{Title: title, Caption: c.caption(), X: report.Axis{Label: x.Label}, Y: report.Axis{Label: c.metric.Label}}
	mark := report.Line
	if !c.isNumeric(x) {
		chart.X, mark = report.Axis{Scale: report.Category}, report.Dots
	}
	for _, e := range c.entries {
		series := e.series(mark)
		groups := e.groups(rowsOf(e), x.Name)
		slices.SortFunc(groups, func(a, b lists.Group[tabular.Cell, row]) int { return a.Key.Compare(b.Key) })
		for _, group := range lists.Spaced(groups, report.MaxOptions) {
			if mark == report.Dots {
				group.Key = tabular.Text(c.show(x.Name, group.Key))
			}
			if !group.Key.IsEmpty() {
				series.Points = append(series.Points, e.estimate(group.Items, c.metric.Name).At(group.Key))
			}
		}
		if len(series.Points) == 1 {
			series.Mark = report.Dots // a band of no width would not show
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

// pivot never pools runs: unless the run is one of its two parameters, it heads the rows too.
func (c *comparer) pivot() report.Section {
	axes := c.axes()
	across, columns := c.choose("columns", "Columns", c.withAtMost(maxPivotColumns, axes), runColumn.Name)
	if len(axes) > 1 {
		axes = without(axes, across)
	}
	down, rows := c.choose("rows", "Rows", axes, c.design.Method)
	table := tabular.Table{Columns: []tabular.Column{down}}
	if across != runColumn && down != runColumn {
		table.Columns = []tabular.Column{runColumn, down}
	}
	heads, headings := len(table.Columns), values(across.Name, c.entries...)
	for _, heading := range headings {
		name := across.Name + "=" + spell(heading)
		label := across.Label + ": " + c.show(across.Name, heading)
		if across == runColumn {
			label = spell(heading)
		}
		table.Columns = append(table.Columns, tabular.Column{Name: name, Label: label})
	}
	lines := map[[2]tabular.Cell][]tabular.Cell{}
	for _, e := range c.entries {
		for _, group := range e.groups(e.measured(c.metric.Name), down.Name) {
			head := [2]tabular.Cell{group.Key}
			if heads == 2 {
				head = [2]tabular.Cell{tabular.Text(e.title()), group.Key}
			}
			if lines[head] == nil {
				lines[head] = append(slices.Clone(head[:heads]), make([]tabular.Cell, len(headings))...)
				table.Rows = append(table.Rows, lines[head])
			}
			for _, cell := range e.groups(group.Items, across.Name) {
				if at := slices.Index(headings, cell.Key); at >= 0 {
					lines[head][heads+at] = tabular.Number(e.estimate(cell.Items, c.metric.Name).Value)
				}
			}
		}
	}
	title := fmt.Sprintf("Mean %s by %s and %s", c.metric.Label, down.Label, across.Label)
	sorted := c.table("pivot", title, table.Sorted(heads-1, false).Sorted(0, false))
	return report.Section{ID: "pivot", Title: "Pivot", Controls: report.Varying(rows, columns), Tables: []report.Table{sorted}}
}

// parallel draws a line for each setting of the parameters in each run.
func (c *comparer) parallel() report.Section {
	parameters := lists.Where(c.varying, func(p tabular.Column) bool { return !c.isReplicate(p) })
	second, control := c.choose("beside", "Second metric", without(c.metrics, c.metric), "seconds")
	metrics := []tabular.Column{c.metric, second}
	table := tabular.Table{Columns: slices.Concat([]tabular.Column{runColumn}, parameters, metrics)}
	names := menu.Options(lists.Map(parameters, columnOption)).Values()
	section := report.Section{ID: "parallel", Title: "Parallel coordinates", Wide: true, Controls: report.Varying(control)}
	section.Note = "A line is one setting of the parameters in one run, with its means."
	var owners []*entry
	for _, e := range c.entries {
		settings, most := lists.GroupBy(e.measured(c.metric.Name), e.key(names)), maxStrands/len(c.entries)
		if len(settings) > most {
			section.Note += fmt.Sprintf(" Of the %d in %s, %d are drawn, evenly spaced.", len(settings), e.letter(), most)
		}
		for i := range min(len(settings), most) {
			rows := settings[i*len(settings)/min(len(settings), most)].Items
			line := []tabular.Cell{tabular.Text(e.letter())}
			for _, name := range names {
				line = append(line, c.design.Labels.Of(name, e.column(name).At(rows[0])))
			}
			for _, metric := range metrics {
				line = append(line, tabular.Number(e.estimate(rows, metric.Name).Value))
			}
			table.Rows, owners = append(table.Rows, line), append(owners, e)
		}
	}
	chart := report.Chart{Title: "From parameters to " + c.metric.Label, Caption: c.caption()}
	chart.X.Scale, chart.Y.Domain = report.Category, []float64{-0.04, 1.04}
	ticks := report.Series{Mark: report.Labels, Colour: report.Ink}
	heights := make([]map[tabular.Cell]float64, len(table.Columns))
	for i := range table.Columns {
		var marks []report.Point
		heights[i], marks = scale(table, i)
		ticks.Points = append(ticks.Points, marks...)
	}
	chart.Series = lists.Map(c.entries, func(e *entry) report.Series { return e.series(report.Strands) })
	for at, line := range table.Rows {
		series := &chart.Series[owners[at].position]
		for i, cell := range line {
			if height, placed := heights[i][cell]; placed {
				series.Points = append(series.Points, report.Point{X: tabular.Text(table.Columns[i].Label), Y: tabular.Number(height), Note: cell.Rounded()})
			}
		}
		series.Points = append(series.Points, report.Point{})
	}
	chart.Series = slices.Insert(chart.Series, 0, ticks)
	section.Charts = []report.Chart{chart}
	return section
}

const maxTicks = 10

// scale places a column's cells between 0 and 1, a parameter's evenly and a
// metric's by size, and returns the labels of its axis.
func scale(table tabular.Table, at int) (heights map[tabular.Cell]float64, labels []report.Point) {
	column, heights := table.Columns[at], map[tabular.Cell]float64{}
	for _, line := range table.Rows {
		if column.Parameter || !line[at].IsEmpty() {
			heights[line[at]] = 0
		}
	}
	cells := slices.SortedFunc(maps.Keys(heights), tabular.Cell.Compare)
	last := len(cells) - 1
	for i, cell := range cells {
		text, labelled := spell(cell), i%(last/maxTicks+1) == 0
		switch {
		case last == 0:
			heights[cell] = 0.5
		case column.Parameter:
			heights[cell] = float64(i) / float64(last)
		default:
			heights[cell] = (cell.Float() - cells[0].Float()) / (cells[last].Float() - cells[0].Float())
		}
		if !column.Parameter {
			text, labelled = cell.Rounded(), i == 0 || i == last
		}
		if labelled {
			labels = append(labels, report.Point{X: tabular.Text(column.Label), Y: tabular.Number(heights[cell]), Note: text})
		}
	}
	return heights, labels
}
