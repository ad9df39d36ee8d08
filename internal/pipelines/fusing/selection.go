package fusing

import (
	"cmp"
	"fmt"
	"slices"

	"credence/internal/evaluate"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

// selectionSections shows feature selection, if the run has any.
func selectionSections(v view) []report.Section {
	selected := lists.Where(v.Rows, func(r row) bool { return r.Trial.Selection == nsga2 && isHealthy(r) })
	section := report.Section{
		ID: "selection", Title: "Feature selection",
		Note: "Errors are Eq. 12's, per window, measured inside the training data; the scored rows never guide the choice.",
	}
	if v.Preview != nil {
		section.Charts = frontCharts("Pareto front, now moving, for ", caption(v), *v.Preview)
	}
	var frequency []report.Section
	if len(selected) > 0 {
		own, control := report.Narrow(v.Query, "selected_for", selected, report.Facet[row]{Label: "Selected for", Of: func(r row) menu.Option {
			t := r.Trial
			return menu.Plain(fmt.Sprintf("%s, %s, %s features, %s split, labels from %s", t.Classifier, t.Architecture, t.Features, t.Split, t.Labels))
		}})
		var all []detail
		for _, trial := range lists.GroupBy(own, func(r row) int { return r.Number }) {
			if scores := halt.Must(v.Detail(trial.Key)); scores.Selection != nil { // ready-made scores have no features
				all = append(all, scores)
			}
		}
		section.Controls = report.Varying(control)
		if v.Preview == nil && len(all) > 0 {
			scores, control := report.Choose(v.Query, "front", "Front for", all, 0, func(s detail) menu.Option { return menu.Plain(s.Scenario) })
			section.Controls = append(section.Controls, report.Varying(control)...)
			section.Charts = frontCharts("Pareto front for ", caption(v), scores)
		}
		frequency = []report.Section{{ID: "features", Title: "Chosen features", Charts: []report.Chart{frequencyChart(caption(v), all)}}}
		if table := withAndWithout(v, selected); len(table.Rows) > 0 {
			section.Tables = []report.Table{{ID: "selection", Title: "With and without selection. " + caption(v), Table: table}}
		}
	}
	if len(section.Charts) == 0 {
		return nil
	}
	return append([]report.Section{section}, frequency...)
}

// frontCharts draws the front against its trail, and the fall of each error.
// The four errors move together, so a front is often a single point.
func frontCharts(title, caption string, scores detail) []report.Chart {
	fronts := scores.Selection.Fronts
	trail := report.Series{Name: "Earlier fronts", Mark: report.Dots, Colour: report.Muted}
	latest := report.Series{Name: fmt.Sprint("Generation ", len(fronts)), Mark: report.Dots}
	progress := report.Chart{Title: "Least error by generation", Caption: caption, X: report.Axis{Label: "Generation"}, Y: report.Axis{Label: "Error"}}
	for i, criterion := range fusion.Criteria {
		progress.Series = append(progress.Series, report.Series{Name: titleOf(fusion.CriterionChoices, criterion), Mark: report.Line, Colour: report.Colour(i)})
	}
	for generation, front := range fronts {
		trail.Points, latest.Points = append(trail.Points, latest.Points...), nil
		for _, c := range front {
			latest.Points = append(latest.Points, report.Point{
				X: tabular.Number(c.Errors[0]), Y: tabular.Number(c.Errors[1]),
				Note: fmt.Sprintf("%s; pignistic %.3f, GBT %.3f", report.Count(c.Count, "feature"), c.Errors[2], c.Errors[3]),
			})
		}
		for i := range progress.Series {
			best := slices.MinFunc(front, func(a, b evaluate.Candidate) int { return cmp.Compare(a.Errors[i], b.Errors[i]) })
			progress.Series[i].Points = append(progress.Series[i].Points, report.Point{X: tabular.Number(generation + 1), Y: tabular.Number(best.Errors[i])})
		}
	}
	return []report.Chart{{
		Title: title + scores.Scenario, Caption: caption, Series: []report.Series{trail, latest},
		X: report.Axis{Label: "Error of belief"}, Y: report.Axis{Label: "Error of plausibility"},
	}, progress}
}

func frequencyChart(caption string, all []detail) report.Chart {
	chosen := map[string]int{}
	var features []string
	for _, scores := range all {
		features = append(features, scores.Selection.Features...)
		for _, feature := range scores.Selection.Chosen {
			chosen[feature]++
		}
	}
	slices.SortFunc(features, func(a, b string) int { return cmp.Or(chosen[b]-chosen[a], cmp.Compare(a, b)) })
	series := report.Series{Name: "Chosen", Mark: report.Dots}
	for _, feature := range slices.Compact(features) {
		times := tabular.Number(share(chosen[feature], len(all)))
		series.Points = append(series.Points, report.Point{X: tabular.Text(feature), Y: times, Low: tabular.Number(0), High: times})
	}
	chart := byCategory("How often each feature is chosen", caption, "Share of scenarios")
	chart.Series = []report.Series{series}
	return chart
}

func withAndWithout(v view, selected []row) tabular.Table {
	type line struct {
		Configuration string  `json:"configuration" label:"Configuration"`
		Without       float64 `json:"f1_without" label:"F1 without"`
		With          float64 `json:"f1_with" label:"F1 with"`
		Gain          float64 `json:"gain" label:"Mean gain by scenario"`
		Range         string  `json:"gain_interval" label:"95% interval"`
	}
	var lines []line
	for _, with := range v.Spec.rank(selected) {
		plain := with.configuration
		plain.Selection = noSelection
		if without := lists.Where(v.Rows, func(r row) bool { return configurationOf(r) == plain }); len(without) > 0 {
			gain := lead(with.rows, without, f1)
			lines = append(lines, line{with.title, pool(without).F1, with.pooled.F1, gain.Value, gain.Range()})
		}
	}
	return tabular.Of(lines)
}
