package learning

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

// sweepAxis is a parameter that a sweep can vary.
type sweepAxis struct {
	menu.Option
	of measure
}

var (
	nodesAxis   = sweepAxis{menu.Option{Value: "nodes", Label: "Nodes per cluster"}, func(r sweepRow) float64 { return float64(r.Trial.Nodes) }}
	samplesAxis = sweepAxis{menu.Option{Value: "samples", Label: "Samples"}, func(r sweepRow) float64 { return float64(r.Trial.Samples) }}
	parentsAxis = sweepAxis{menu.Option{Value: "max_parents", Label: "Most parents"}, func(r sweepRow) float64 { return float64(r.Trial.MaxParents) }}
	repeatAxis  = sweepAxis{menu.Option{Value: "repeat", Label: "Repeat"}, func(r sweepRow) float64 { return float64(r.Trial.Repeat) }}
)

func (s sweepSpec) axes() []sweepAxis {
	size := samplesAxis
	if s.timed() {
		size.Label = "Attacks"
	}
	return append([]sweepAxis{
		nodesAxis, size, parentsAxis,
		{menu.Option{Value: "clusters", Label: "Clusters"}, func(r sweepRow) float64 { return float64(r.Trial.Clusters) }},
		{menu.Option{Value: "false_alerts", Label: "False-alert rate"}, func(r sweepRow) float64 { return r.Trial.FalseAlerts }},
		{menu.Option{Value: "missed_alerts", Label: "Miss rate"}, func(r sweepRow) float64 { return r.Trial.MissedAlerts }},
		{menu.Option{Value: experiment.SeedField, Label: "Seed"}, listedSeed},
	}, traitAxes...)
}

func listedSeed(r sweepRow) float64 {
	seed, _ := strconv.ParseFloat(cmp.Or(r.Trial.Seed, "0"), 64)
	return seed
}

// split groups rows by their value on the axis, in ascending order.
func (a sweepAxis) split(rows []sweepRow) []lists.Group[float64, sweepRow] {
	groups := lists.GroupBy(rows, a.of)
	slices.SortFunc(groups, func(a, b lists.Group[float64, sweepRow]) int { return cmp.Compare(a.Key, b.Key) })
	return groups
}

// filter keeps the rows that the query selects on the axis, or all of them.
func (a sweepAxis) filter(view sweepView, rows []sweepRow) ([]sweepRow, report.Control) {
	groups := append([]lists.Group[float64, sweepRow]{{Key: math.NaN(), Items: rows}}, a.split(rows)...)
	chosen, control := report.Choose(view.Query, a.Value, a.Label, groups, 0, func(g lists.Group[float64, sweepRow]) menu.Option {
		if math.IsNaN(g.Key) {
			return menu.Option{Label: "All"}
		}
		return menu.Plain(tabular.Number(g.Key))
	})
	return chosen.Items, control
}

// plotted is a vertical axis with what it shows of a set of rows.
type plotted struct {
	report.Axis
	estimate func([]sweepRow) report.Estimate
}

// bounded plots the mean of a measure that lies between 0 and highest.
func bounded(label string, of measure, highest float64) plotted {
	return plotted{report.Axis{Label: label}, func(rows []sweepRow) report.Estimate { return estimate(rows, of).Within(0, highest) }}
}

var (
	shdPlot      = bounded("SHD", shd, math.Inf(1))
	accuracyPlot = bounded("Adjacency accuracy", accuracy, 1)
	timePlot     = plotted{report.Axis{Label: "Seconds (geometric mean)", Scale: report.Log}, typicalSeconds}
)

func sweepCurves(view sweepView, varying []sweepAxis, rows []sweepRow) report.Section {
	section := report.Section{ID: "curves", Title: "Accuracy and time", Note: "Means with 95% confidence bands over graphs."}
	var across *sweepAxis
	if len(varying) > 0 && varying[0].Value == experiment.SeedField { // Seeds are pooled until a reader asks for them.
		varying = slices.Concat(varying[1:], []sweepAxis{{Option: menu.Option{Value: "learner", Label: "Learner"}}}, varying[:1])
	}
	if len(varying) > 0 {
		chosen, control := report.Choose(view.Query, "x", "Horizontal axis", varying, 0, func(a sweepAxis) menu.Option { return a.Option })
		section.Controls = report.Varying(control)
		for _, axis := range varying {
			if axis.Value != chosen.Value && axis.of != nil {
				rows, control = axis.filter(view, rows)
				section.Controls = append(section.Controls, control)
			}
		}
		if chosen.of != nil {
			across, section.Note = &chosen, section.Note+report.SpacedNote(len(chosen.split(rows)))
		}
	}
	curves := curvesOf(rows, across)
	adjacency := curves("The paper's adjacency accuracy", accuracyPlot)
	empty := report.Series{Name: "Empty graph", Colour: report.Muted, Dashed: true}
	adjacency.Series = append(adjacency.Series, curveOf(rows, across)(empty, bounded("", emptyAccuracy, 1)))
	section.Charts = []report.Chart{
		curves("Wrong edges (lower is better)", shdPlot),
		curves("Edge F1 (higher is better)", bounded("F1", edgeF1, 1)),
		adjacency,
		curves("Time to learn", timePlot),
	}
	return section
}

// curvesOf groups rows once, to draw any measure for each learner along an axis
// or, without one, side by side.
func curvesOf(rows []sweepRow, across *sweepAxis) func(title string, of plotted) report.Chart {
	x := report.Axis{Scale: report.Category}
	if across != nil {
		x = report.Axis{Label: across.Label}
		byValue := func(a, b sweepRow) int { return cmp.Compare(across.of(a), across.of(b)) }
		if least := across.of(slices.MinFunc(rows, byValue)); least > 0 && across.of(slices.MaxFunc(rows, byValue)) >= 20*least {
			x.Scale = report.Log
		}
	}
	learners := byLearner(rows)
	curves := lists.Map(learners, func(learner learnerRows) curve { return curveOf(learner.Items, across) })
	return func(title string, of plotted) report.Chart {
		chart := report.Chart{Title: title, Caption: syntheticCaption, X: x, Y: of.Axis}
		for i, series := range seriesOf(learners, report.Line) {
			if of.Label == timePlot.Label && learners[i].Key.Version != "" {
				series.Name += ", with start-up"
			}
			chart.Series = append(chart.Series, curves[i](series, of))
		}
		return chart
	}
}

// curve gives a series its points.
type curve func(report.Series, plotted) report.Series

func curveOf(rows []sweepRow, across *sweepAxis) curve {
	if across == nil {
		return func(series report.Series, of plotted) report.Series {
			series.Mark, series.Points = report.Dots, []report.Point{of.estimate(rows).At(tabular.Text(series.Name))}
			return series
		}
	}
	groups := lists.Spaced(across.split(rows), report.MaxOptions)
	return func(series report.Series, of plotted) report.Series {
		series.Mark = report.Line
		for _, group := range groups {
			series.Points = append(series.Points, of.estimate(group.Items).At(tabular.Number(group.Key)))
		}
		return series
	}
}
