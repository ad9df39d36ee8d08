package fusing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/fusion"
	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
	"credence/internal/tabular"
)

type (
	view = experiment.View[spec, trial, result, fusion.Scores]
	row  = experiment.Row[trial, result]
)

const simulatedData = "simulated"

// configuration is one way to get from data to decisions.
type configuration struct {
	scoring
	deciding
}

// contender is a configuration with its rows, one for each scenario.
type contender struct {
	configuration
	title  string
	rows   []row
	pooled metrics
}

func titleOf(from fusion.Choices, name string) string {
	if at := slices.Index(from.Names(), name); at >= 0 {
		return from[at].Title
	}
	return name
}

// title names a configuration by its rule and whatever else the spec varies.
func (s spec) title(c configuration) string {
	parts := []string{titleOf(fusion.RuleChoices, c.Rule)}
	add := func(varies bool, part string) {
		if varies {
			parts = append(parts, part)
		}
	}
	add(len(s.Classifiers) > 1, titleOf(fusion.ClassifierChoices, c.Classifier))
	add(len(s.Architectures) > 1, strings.ToUpper(string(c.Architecture)))
	add(len(s.Windows) > 1, fmt.Sprint(c.Window, " s"))
	add(len(s.Splits) > 1, string(c.Split)+" split")
	return strings.Join(parts, ", ")
}

// rank returns the configurations, best first. Splits keep the order of their
// choices, as a flattering split must not win over an honest one.
func rank(v view) (ranking []contender) {
	for _, group := range report.GroupBy(v.Rows, func(r row) configuration { return configuration{r.Trial.scoring, r.Result.deciding} }) {
		ranking = append(ranking, contender{group.Key, v.Spec.title(group.Key), group.Items, pool(group.Items)})
	}
	splits := fusion.SplitChoices.Names()
	slices.SortStableFunc(ranking, func(a, b contender) int {
		return cmp.Or(
			cmp.Compare(slices.Index(splits, string(a.Split)), slices.Index(splits, string(b.Split))),
			cmp.Compare(len(b.rows), len(a.rows)),
			cmp.Compare(b.pooled.F1, a.pooled.F1))
	})
	return ranking
}

func caption(v view) string {
	if v.Rows[0].Trial.Data == simulatedData {
		return "Simulated testbed"
	}
	return v.Spec.Dataset.Name
}

func reportEvaluation(v view) (report.Page, error) {
	ranking := rank(v)
	page := answer(ranking)
	timeline, err := inspect(v)
	page.Sections = []report.Section{timeline, {
		ID: "summary", Title: "All scenarios", Wide: true, Charts: []report.Chart{scenarioChart(v, ranking)},
		Note:   "The table pools the windows of all scenarios. A tie is a window whose score equals the threshold; it counts as normal.",
		Tables: []report.Table{{ID: "summary", Title: "Pooled over scenarios: " + caption(v), Table: summarise(ranking)}},
	}}
	page.Exports = []report.Export{{ID: "windows", Title: "Every window's decision", Build: func() (tabular.Table, error) { return allWindows(v) }}}
	return page, err
}

func scenarioF1(r row) float64 { return r.Result.F1 }

func answer(ranking []contender) report.Page {
	best := ranking[0]
	attacks := best.pooled.counts().Attacks()
	always := fusion.Counts{TruePositives: attacks, FalsePositives: best.pooled.Windows - attacks}
	page := report.Page{
		Answer: fmt.Sprintf("%s reaches F1 %s, with %d of %d windows wrong.", best.title, report.Round(best.pooled.F1), best.pooled.Wrong, best.pooled.Windows),
	}
	if len(ranking) > 1 && ranking[1].Split == best.Split {
		second := ranking[1]
		lead := report.PairedDifference(best.rows, second.rows, func(r row) string { return r.Trial.Scenario }, scenarioF1)
		certainty := "so the order may be chance"
		if lead.Low > 0 {
			certainty = "a clear lead"
		}
		page.Support = append(page.Support, fmt.Sprintf("Next is %s, at %s. Scenario by scenario the difference is %s, %s.",
			second.title, report.Round(second.pooled.F1), lead, certainty))
	}
	page.Support = append(page.Support, fmt.Sprintf("%s, from %s. Always saying “attack” would score %s.",
		titleOf(fusion.SplitChoices, string(best.Split)), report.Count(len(best.rows), "scenario"), report.Round(always.F1())))
	return page
}

// maxCharted keeps a legend readable.
const maxCharted = 6

func scenarioChart(v view, ranking []contender) report.Chart {
	chart := report.Chart{Title: "F1 by scenario", Caption: caption(v), X: report.Axis{Scale: report.Category}, Y: report.Axis{Label: "F1", Domain: []float64{0, 1}}}
	if len(ranking) > maxCharted {
		ranking, chart.Title = ranking[:maxCharted], fmt.Sprintf("F1 by scenario, for the best %d", maxCharted)
	}
	for i, c := range ranking {
		series := report.Series{Name: c.title, Mark: report.Dots, Colour: report.Colour(i)}
		for _, r := range c.rows {
			series.Points = append(series.Points, report.Point{X: tabular.Text(r.Trial.Scenario), Y: tabular.Number(r.Result.F1)})
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func summarise(ranking []contender) tabular.Table {
	type summary struct {
		configuration
		metrics
	}
	summaries := make([]summary, len(ranking))
	for i, c := range ranking {
		summaries[i] = summary{c.configuration, c.pooled}
	}
	return tabular.Of(summaries)
}
