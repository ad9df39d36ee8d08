package learning

import (
	"cmp"
	"math"
	"slices"

	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

// sweepAxis is a parameter that a sweep can vary.
type sweepAxis struct {
	menu.Option
	of func(sweepTrial) float64
}

var (
	nodesAxis   = sweepAxis{menu.Option{Value: "nodes", Label: "Nodes per cluster"}, func(t sweepTrial) float64 { return float64(t.Nodes) }}
	samplesAxis = sweepAxis{menu.Option{Value: "samples", Label: "Samples"}, func(t sweepTrial) float64 { return float64(t.Samples) }}
	parentsAxis = sweepAxis{menu.Option{Value: "max_parents", Label: "Most parents"}, func(t sweepTrial) float64 { return float64(t.MaxParents) }}
)

func (s sweepSpec) axes() []sweepAxis {
	size := samplesAxis
	if s.timed() {
		size.Label = "Attacks"
	}
	return []sweepAxis{
		nodesAxis, size, parentsAxis,
		{menu.Option{Value: "clusters", Label: "Clusters"}, func(t sweepTrial) float64 { return float64(t.Clusters) }},
		{menu.Option{Value: "false_alerts", Label: "False-alert rate"}, func(t sweepTrial) float64 { return t.FalseAlerts }},
		{menu.Option{Value: "missed_alerts", Label: "Miss rate"}, func(t sweepTrial) float64 { return t.MissedAlerts }},
	}
}

// split groups rows by their value on the axis, in ascending order.
func (a sweepAxis) split(rows []sweepRow) []report.Group[float64, sweepRow] {
	groups := report.GroupBy(rows, func(r sweepRow) float64 { return a.of(r.Trial) })
	slices.SortFunc(groups, func(a, b report.Group[float64, sweepRow]) int { return cmp.Compare(a.Key, b.Key) })
	return groups
}

// filter keeps the rows that the query selects on the axis, or all of them.
func (a sweepAxis) filter(view sweepView, rows []sweepRow) ([]sweepRow, report.Control) {
	groups := append([]report.Group[float64, sweepRow]{{Key: math.NaN(), Items: rows}}, a.split(rows)...)
	chosen, control := report.Choose(view.Query, a.Value, a.Label, groups, 0, func(g report.Group[float64, sweepRow]) menu.Option {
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

func sweepCurves(view sweepView, rows []sweepRow) report.Section {
	section := report.Section{ID: "curves", Title: "Accuracy and time", Note: "Means with 95% confidence bands over graphs."}
	varying := slices.DeleteFunc(view.Spec.axes(), func(a sweepAxis) bool { return len(a.split(rows)) < 2 })
	var across *sweepAxis
	if len(varying) > 0 {
		chosen, control := report.Choose(view.Query, "x", "Horizontal axis", varying, 0, func(a sweepAxis) menu.Option { return a.Option })
		across, section.Controls = &chosen, report.Varying(control)
		for _, axis := range varying {
			if axis.Value != chosen.Value {
				rows, control = axis.filter(view, rows)
				section.Controls = append(section.Controls, control)
			}
		}
	}
	adjacency := curves(rows, across, "The paper's adjacency accuracy", accuracyPlot)
	adjacency.Series = append(adjacency.Series, curve(rows, across, report.Series{Name: "Empty graph", Colour: report.Muted, Dashed: true}, bounded("", emptyAccuracy, 1)))
	section.Charts = []report.Chart{
		curves(rows, across, "Wrong edges (lower is better)", shdPlot),
		curves(rows, across, "Edge F1 (higher is better)", bounded("F1", edgeF1, 1)),
		adjacency,
		curves(rows, across, "Time to learn", timePlot),
	}
	return section
}

// curves draws a measure for each learner along an axis or, without one, side
// by side.
func curves(rows []sweepRow, across *sweepAxis, title string, of plotted) report.Chart {
	chart := report.Chart{Title: title, Caption: syntheticCaption, X: report.Axis{Scale: report.Category}, Y: of.Axis}
	if across != nil {
		chart.X = report.Axis{Label: across.Label}
		if groups := across.split(rows); groups[0].Key > 0 && groups[len(groups)-1].Key >= 20*groups[0].Key {
			chart.X.Scale = report.Log
		}
	}
	for _, learner := range byLearner(rows) {
		style := report.Series{Name: learner.Key.title(), Colour: learnerColour(learner.Key.Learner)}
		chart.Series = append(chart.Series, curve(learner.Items, across, style, of))
	}
	return chart
}

func curve(rows []sweepRow, across *sweepAxis, series report.Series, of plotted) report.Series {
	if across == nil {
		series.Mark, series.Points = report.Dots, []report.Point{of.estimate(rows).At(tabular.Text(series.Name))}
		return series
	}
	series.Mark = report.Line
	for _, group := range across.split(rows) {
		series.Points = append(series.Points, of.estimate(group.Items).At(tabular.Number(group.Key)))
	}
	return series
}
