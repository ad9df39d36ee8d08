package learning

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"

	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/memo"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

type (
	sweepView   = experiment.View[sweepSpec, sweepTrial, sweepResult, sweepDetail]
	learnerRows = lists.Group[entrant, sweepRow]
	measure     = func(sweepRow) float64
)

// sweepRow is small, as a report regroups up to 100,000 of them many times.
type sweepRow struct {
	*experiment.Row[sweepTrial, sweepResult]
	// graph numbers the true graphs, in the order of the trials.
	graph int
}

func sweepRows(results []experiment.Row[sweepTrial, sweepResult]) []sweepRow {
	// A run from before the traits has NaN for them, which equals nothing. Other readers share the results.
	if len(results) > 0 && math.IsNaN(results[0].Trial.Entry) {
		results = slices.Clone(results)
		for i := range results {
			results[i].Trial.traits = traits{}
		}
	}
	rows, graphs := make([]sweepRow, len(results)), map[graphCase]int{}
	for i := range results {
		graph, seen := graphs[results[i].Trial.graphCase]
		if !seen {
			graph, graphs[results[i].Trial.graphCase] = len(graphs), len(graphs)
		}
		rows[i] = sweepRow{&results[i], graph}
	}
	return rows
}

const syntheticCaption = "Simulated data"

func shd(r sweepRow) float64           { return float64(r.Result.SHD) }
func trueEdges(r sweepRow) float64     { return float64(r.Result.TrueEdges) }
func cpdagSHD(r sweepRow) float64      { return r.Result.CPDAGSHD }
func edgeF1(r sweepRow) float64        { return r.Result.F1 }
func accuracy(r sweepRow) float64      { return r.Result.Accuracy }
func emptyAccuracy(r sweepRow) float64 { return r.Result.EmptyAccuracy }

func graphOf(r sweepRow) int { return r.graph }

func estimate(rows []sweepRow, of measure) report.Estimate {
	_, means := report.ByUnit(rows, graphOf, of)
	return report.Mean(means)
}

func byLearner(rows []sweepRow) []learnerRows {
	return lists.GroupBy(rows, func(r sweepRow) entrant { return r.Trial.entrant })
}

// paired keeps the cases that every learner with a result has finished, so
// that a learner's mean never looks better for lacking the hard ones.
// The trials of a case follow each other.
func paired(rows []sweepRow) []sweepRow {
	learners, kept, first := len(byLearner(rows)), make([]sweepRow, 0, len(rows)), 0
	for i, row := range rows {
		if row.Trial.dataCase != rows[first].Trial.dataCase {
			first = i
		}
		if i+1-first == learners {
			kept = append(kept, rows[first:i+1]...)
		}
	}
	return kept
}

// sweepSummary is the part of a sweep's report that no selection changes.
type sweepSummary struct {
	series               map[entrant]report.Series
	all, paired          []sweepRow
	varying              []sweepAxis
	answer               report.Page
	means                tabular.Table
	conditions, settings []report.Section
	// rated has the learners that give confidences.
	rated []learnerRows
	// curves holds the latest that were drawn, as most selections leave them as they are.
	curves *memo.Cache[string, report.Section]
}

func (s sweepSummary) curvesFor(view sweepView) report.Section {
	selection := url.Values{"x": view.Query["x"]}
	for _, axis := range s.varying {
		selection[axis.Value] = view.Query[axis.Value]
	}
	return halt.Must(s.curves.Get(view.Context, selection.Encode(), func(context.Context) (report.Section, error) {
		return sweepCurves(view, s.varying, s.paired), nil
	}))
}

func summaryOf(view sweepView) (s sweepSummary) {
	s.all, s.curves = sweepRows(view.Rows), memo.New[string, report.Section](16)
	if s.paired = paired(s.all); len(s.paired) == 0 {
		return s
	}
	s.varying = lists.Where(view.Spec.axes(), func(a sweepAxis) bool {
		first := a.of(s.paired[0])
		return slices.ContainsFunc(s.paired, func(r sweepRow) bool { return a.of(r) != first })
	})
	s.rated = byLearner(lists.Where(s.paired, isRated))
	learners := byLearner(s.paired)
	s.series = map[entrant]report.Series{}
	for i, series := range seriesOf(learners, report.Line) {
		s.series[learners[i].Key] = series
	}
	ranking := rankBySHD(s.paired)
	if s.answer, s.means = answerSweep(ranking), summariseSweep(ranking); view.Spec.timed() {
		s.answer.Support = append(s.answer.Support, view.Spec.describeLogs())
	}
	if conditions := conditionsOf(s.varying, s.paired); len(conditions) > 1 && len(conditions) <= maxConditions {
		s.conditions, s.answer.Support = conditionSections(conditions), append(s.answer.Support, breakdowns(conditions))
	}
	s.settings = view.Spec.SettingSections(lists.Map(learners, func(l learnerRows) experiment.Measured {
		plain := builtIn(l.Key.Learner, l.Key.Given)
		return experiment.Measured{Method: plain.Learner, Title: plain.title(), Variant: l.Key.Settings, Estimate: shdPlot.estimate(l.Items)}
	}), "SHD", syntheticCaption, experiment.Flattered)
	s.answer.Support = append(s.answer.Support, onSettings(ranking)...)
	if math.IsNaN(cpdagSHD(s.paired[0])) {
		s.answer.Support = append(s.answer.Support, "The true graph has cycles, and no learner gives one, so some errors cannot be avoided. "+onCycles)
	}
	return s
}

func reportSweep(view sweepView) (_ report.Page, err error) {
	defer halt.Catch(&err)
	summary := experiment.Once(view.Derived, "summary", func() sweepSummary { return summaryOf(view) })
	inspect, err := inspectSweep(view.Query, view.Spec.axes(), summary.all, view.Detail)
	if len(summary.paired) == 0 || err != nil {
		return report.Page{Sections: []report.Section{inspect}}, err
	}
	calibrated, err := calibrationSections(view, summary)
	page, curves := summary.answer, summary.curvesFor(view)
	shown, _ := report.Navigate(view.Query, summary.all, func(r sweepRow) int { return r.Number }, nil)
	page.Exports = caseExports(view, summary.all, shown)
	page.Sections = slices.Concat(summary.conditions, summary.settings, []report.Section{curves}, calibrated,
		[]report.Section{inspect, summarySection(summary.means)})
	return page, err
}

// onSettings says what the learners chose, and whether the winner's settings were picked with hindsight.
func onSettings(ranking []learnerRows) (remarks []string) {
	for i, learner := range ranking {
		if learner.Key.Settings == experiment.Chosen {
			chosen := lists.Map(learner.Items, func(r sweepRow) string { return r.Result.Chosen })
			remarks = append(remarks, learnerTitle(learner.Key.Learner)+". "+experiment.Choices(chosen, "case"))
		} else if i == 0 && learner.Key.Settings != "" {
			remarks = append(remarks, "Its settings are the best of several on these graphs, which flatters it; “Choose for me” does not.")
		}
	}
	return remarks
}

func rankBySHD(rows []sweepRow) []learnerRows {
	ranking := byLearner(rows)
	means := map[entrant]float64{}
	for _, learner := range ranking {
		means[learner.Key] = estimate(learner.Items, shd).Value
	}
	slices.SortStableFunc(ranking, func(a, b learnerRows) int { return cmp.Compare(means[a.Key], means[b.Key]) })
	return ranking
}

func summarySection(means tabular.Table) report.Section {
	return report.Section{
		ID: "summary", Title: "Learners", Tables: []report.Table{{ID: "summary", Title: "Means, on simulated data", Table: means}},
		Note: "SHD counts the node pairs whose edge is missing, extra, reversed or undirected. " +
			"Adjacency accuracy is the paper's measure: read it beside the empty graph's.",
	}
}

func answerSweep(ranking []learnerRows) report.Page {
	best := ranking[0]
	errors := estimate(best.Items, shd)
	edges := estimate(best.Items, trueEdges)
	scale := fmt.Sprintf("Measured on %s with %s true edges on average, which is what guessing no edge at all would get wrong.",
		report.Count(errors.Count, "graph"), report.Round(edges.Value))
	if len(ranking) == 1 {
		return report.Page{Answer: fmt.Sprintf("%s gets %s edges wrong per graph.", best.Key.title(), errors), Support: []string{scale}}
	}
	second := ranking[1]
	lead := report.PairedDifference(second.Items, best.Items, graphOf, shd)
	verdict, certainty := "%s wins, with %s wrong edges per graph against %s for %s.", "The lead is %s edges, paired by graph."
	if !lead.ExcludesZero() {
		verdict, certainty = "No clear winner: %s gets %s edges wrong per graph, against %s for %s.", "The lead of %s edges may be chance; more repeats would tell."
	}
	return report.Page{
		Answer:  fmt.Sprintf(verdict, best.Key.title(), report.Round(errors.Value), report.Round(errors.Value+lead.Value), second.Key.title()),
		Support: []string{fmt.Sprintf(certainty, lead), scale},
	}
}

type learnerSummary struct {
	Learner       string  `json:"learner" label:"Learner"`
	SHD           float64 `json:"shd" label:"SHD"`
	Margin        float64 `json:"shd_margin" label:"± 95%"`
	CPDAGSHD      float64 `json:"cpdag_shd" label:"CPDAG SHD"`
	Precision     float64 `json:"precision" label:"Precision"`
	Recall        float64 `json:"recall" label:"Recall"`
	F1            float64 `json:"f1" label:"F1"`
	Accuracy      float64 `json:"adjacency_accuracy" label:"Adjacency accuracy"`
	EmptyAccuracy float64 `json:"empty_graph_accuracy" label:"Empty graph's"`
	Seconds       float64 `json:"seconds" label:"Seconds (geometric mean)"`
	Behind        string  `json:"behind_the_best" label:"SHD less the best's, paired"`
	Timed         string  `json:"timed" label:"Timed"`
}

func summariseSweep(ranking []learnerRows) tabular.Table {
	return tabular.Of(lists.Map(ranking, func(learner learnerRows) learnerSummary {
		mean := func(of measure) float64 { return estimate(learner.Items, of).Value }
		errors := estimate(learner.Items, shd)
		var timed, behind string
		if learner.Key.Version != "" {
			timed = "with start-up"
		}
		if learner.Key != ranking[0].Key {
			behind = report.PairedDifference(learner.Items, ranking[0].Items, graphOf, shd).String()
		}
		return learnerSummary{
			Behind:  behind,
			Timed:   timed,
			Learner: learner.Key.title(), SHD: errors.Value, Margin: errors.High - errors.Value,
			CPDAGSHD:  mean(cpdagSHD),
			Precision: mean(func(r sweepRow) float64 { return r.Result.Precision }),
			Recall:    mean(func(r sweepRow) float64 { return r.Result.Recall }),
			F1:        mean(edgeF1), Accuracy: mean(accuracy), EmptyAccuracy: mean(emptyAccuracy), Seconds: typicalSeconds(learner.Items).Value,
		}
	}))
}

func inspectSweep(query url.Values, axes []sweepAxis, rows []sweepRow, detailOf func(trial int) (sweepDetail, error)) (report.Section, error) {
	facets := []report.Facet[sweepRow]{{
		Label: "Learner", Of: func(r sweepRow) menu.Option { return menu.Option{Value: r.Trial.key(), Label: r.Trial.title()} },
		Same: func(a, b sweepRow) bool { return a.Trial.entrant == b.Trial.entrant },
	}}
	for _, axis := range append(axes, repeatAxis) {
		facets = append(facets, report.Facet[sweepRow]{
			Label: axis.Label, Of: func(r sweepRow) menu.Option { return menu.Plain(tabular.Number(axis.of(r))) },
			Same: func(a, b sweepRow) bool { return axis.of(a) == axis.of(b) },
		})
	}
	row, controls := report.Navigate(query, rows, func(r sweepRow) int { return r.Number }, facets)
	detail, err := detailOf(row.Number)
	if err != nil {
		return report.Section{}, err
	}
	picture := detail.overlay()
	picture.Title = fmt.Sprintf("%s: %s, against %s", row.Trial.title(), report.Count(row.Result.SHD, "error"), report.Count(row.Result.TrueEdges, "true edge"))
	picture.Caption = "Learned from simulated data by " + row.Trial.title()
	return report.Section{ID: report.InspectID, Title: "Learned graph over the true one", Controls: controls, Graphs: []report.Graph{picture}}, nil
}
