package fusing

import (
	"fmt"
	"slices"
	"strings"

	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

func reportPaper(of experiment.View[paperSpec, trial, result, detail]) (page report.Page, err error) {
	defer halt.Catch(&err)
	v := view{Context: of.Context, Spec: of.Spec.spec(), Rows: of.Rows, Query: of.Query, Detail: of.Detail, Preview: of.Preview}
	type line struct {
		Protocol string `json:"protocol" label:"Protocol"`
		report.Verdict
	}
	var lines []line
	var started []protocol
	for _, p := range protocols {
		s := studyOf(v.Rows, p)
		if len(s.rows(treeClassifiers[:1])) == 0 {
			continue
		}
		started = append(started, p)
		verdicts := s.verdicts()
		for _, verdict := range verdicts {
			lines = append(lines, line{p.title, verdict})
		}
		always := s.rows(treeClassifiers[:1], func(c *configuration) { c.deciding = deciding{Method: unfused, Rule: "always", Window: c.Window} })
		page.Support = append(page.Support, fmt.Sprintf("%s: a decision tree reaches F1 %s, and always saying “attack” %s.",
			p.title, report.Round(pool(s.rows(treeClassifiers[:1])).F1), report.Round(pool(always).F1)))
		if p.labels == evaluate.LabelIntervals {
			page.Answer += fmt.Sprintf("%s: %s. ", p.title, report.Tally(verdicts))
		}
	}
	if len(started) == 0 {
		return page, nil
	}
	chosen, protocolControl := report.Choose(v.Query, "protocol", "Protocol", started, 0, func(p protocol) menu.Option { return menu.Plain(p.title) })
	whole := studyOf(v.Rows, chosen)
	scenarios, _ := report.ByUnit(whole.rows(treeClassifiers[:1]), scenarioOf, func(row) float64 { return 0 })
	scenario, scenarioControl := report.Choose(v.Query, "scenario", "Scenario", append([]string{"All"}, scenarios...), 0, menu.Plain)
	s := studyOf(lists.Where(v.Rows, func(r row) bool { return scenario == "All" || r.Trial.Scenario == scenario }), chosen)
	label := caption(v) + "; " + strings.ToLower(chosen.title)

	criteria := criteriaTimeline(v, s.rows(treeClassifiers[:1])[0], label)
	usualRows := v
	usualRows.Rows = slices.Concat(whole.rows(treeClassifiers), whole.rows(treeClassifiers, selected))
	page.Sections = slices.Concat([]report.Section{
		{ID: "claims", Title: "The claims",
			Note:   "Shuffled rows are the paper's protocol, and flatter: a packet's neighbours are in the training data. Intervals are over scenarios.",
			Tables: []report.Table{{ID: "claims", Title: caption(v), Table: tabular.Of(lines)}}},
		{ID: "figures", Title: "Figures 4 to 9", Controls: []report.Control{protocolControl, scenarioControl},
			Charts: append([]report.Chart{criteria}, s.figures(label+"; "+scenario)...),
			Note:   "Unless a figure varies them: the disjunctive rule, the pignistic criterion, 15 s windows and fusion by location."},
		{ID: "table-1", Title: "Table 1: the most accurate criterion", Tables: []report.Table{{ID: "table-1", Title: label, Table: whole.tableOne(scenarios)}},
			Note: "a is belief, b plausibility, c pignistic and d the GBT; all that tie are listed. The authors counted 7, 7, 78 and 8 wins."},
	}, selectionSections(usualRows), inspect(v))
	return page, nil
}

// criteriaTimeline is Figure 4.
func criteriaTimeline(v view, r row, label string) (chart report.Chart) {
	for i, name := range fusion.Criteria {
		r.Result.Criterion = name
		t := replayRow(v, r).timeline(v.Context, beginning, label+"; "+r.Trial.Scenario)
		if i == 0 {
			chart = t.frame("4: the criteria over time, with a decision tree", "Score")
		}
		chart.Series = append(chart.Series, t.steps(titleOf(fusion.CriterionChoices, name), report.Colour(i)))
	}
	if chart.Short = false; r.Result.Windows > partWindows {
		chart.Caption += fmt.Sprintf("; the first %d windows", partWindows)
	}
	return chart
}

// category is one place on a figure's horizontal axis.
type category struct {
	name string
	rows []row
}

func metricsChart(title, caption string, categories []category) report.Chart {
	chart := byCategory(title, caption, "Score")
	for i, name := range []string{"Precision", "Recall", "F1", "Accuracy"} {
		series := report.Series{Name: name, Mark: report.Dots, Colour: report.Colour(i)}
		for _, c := range categories {
			if len(c.rows) > 0 {
				estimate := pooledEstimate(c.rows, func(m metrics) float64 { return [...]float64{m.Precision, m.Recall, m.F1, m.Accuracy}[i] })
				series.Points = append(series.Points, estimate.At(tabular.Text(c.name)))
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

// figures are Figures 5 to 9.
func (s study) figures(caption string) []report.Chart {
	classifiers := func(under change) []category {
		return lists.Map(paperClassifiers, func(name string) category { return category{strings.ToUpper(name), s.rows([]string{name}, under)} })
	}
	var rules, selections []category
	for _, name := range treeClassifiers {
		one, short := []string{name}, strings.ToUpper(name)
		for _, r := range paperRules {
			rules = append(rules, category{short + ", " + r, s.rows(one, rule(r))})
		}
		selections = append(selections, category{short, s.rows(one)}, category{short + " with selection", s.rows(one, selected)})
	}
	windows := byCategory("8: windows and criteria, with a decision tree", caption, "F1")
	for i, name := range fusion.Criteria {
		series := report.Series{Name: titleOf(fusion.CriterionChoices, name), Mark: report.Dots, Colour: report.Colour(i)}
		for _, seconds := range paperWindows {
			estimate := pooledEstimate(s.rows(treeClassifiers[:1], criterion(name), window(seconds)), f1)
			series.Points = append(series.Points, estimate.At(tabular.Text(fmt.Sprint(seconds, " s"))))
		}
		windows.Series = append(windows.Series, series)
	}
	return []report.Chart{
		metricsChart("5: classifiers, fused by location", caption, classifiers(usual)), metricsChart("6: rules", caption, rules),
		metricsChart("7: classifiers, fused by location and domain", caption, classifiers(byDomain)), windows,
		metricsChart("9: feature selection", caption, selections),
	}
}

func (s study) tableOne(scenarios []string) tabular.Table {
	table := tabular.Table{Columns: []tabular.Column{{Name: "scenario", Label: "Scenario"}}}
	for _, scenario := range scenarios {
		table.Rows = append(table.Rows, []tabular.Cell{tabular.Text(scenario)})
	}
	for _, classifier := range paperClassifiers {
		table.Columns = append(table.Columns, tabular.Column{Name: classifier, Label: strings.ToUpper(classifier)})
		best, winners := map[string]float64{}, map[string]string{}
		for i, name := range fusion.Criteria {
			for _, r := range s.rows([]string{classifier}, criterion(name)) {
				scenario := r.Trial.Scenario
				if r.Result.Accuracy > best[scenario] {
					best[scenario], winners[scenario] = r.Result.Accuracy, ""
				}
				if r.Result.Accuracy == best[scenario] {
					winners[scenario] += "abcd"[i : i+1]
				}
			}
		}
		for i, scenario := range scenarios {
			table.Rows[i] = append(table.Rows[i], tabular.Text(winners[scenario]))
		}
	}
	return table
}
