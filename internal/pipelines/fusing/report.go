package fusing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/classify"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/words"
)

type (
	view = experiment.View[spec, trial, result, detail]
	row  = experiment.Row[trial, result]
)

// configuration is one way to get from data to decisions.
type configuration struct {
	scoring
	deciding
}

func configurationOf(r row) configuration { return configuration{r.Trial.scoring, r.Result.deciding} }

func isFused(r row) bool { return r.Result.Method == fused }

func isHealthy(r row) bool { return isFused(r) && r.Result.Fault == "" }

// contender is a configuration with its rows, one for each scenario.
type contender struct {
	configuration
	title  string
	rows   []row
	pooled metrics
}

var baselineChoices = menu.Options{
	{Value: "majority", Label: "Majority vote"}, {Value: "mean", Label: "Mean score"}, {Value: "bayes", Label: "Bayesian fusion"},
	{Value: "alerts", Label: "Any raw alert"}, {Value: "always", Label: "Always “attack”"},
}

func titleOf[S ~string](from menu.Options, name S) string { return from.Label(string(name)) }

// title names a configuration by its rule and whatever else the spec varies.
func (s spec) title(c configuration) string {
	if c.Method == unfused {
		return strings.Replace(titleOf(baselineChoices, c.Rule), "only ", "Only ", 1)
	}
	parts := []string{titleOf(fusion.RuleChoices, c.Rule)}
	add := func(values int, part string) {
		if values > 1 {
			parts = append(parts, part)
		}
	}
	if method := titleOf(evaluate.MethodChoices, c.Classifier); len(s.Classifiers) > 1 || !slices.Contains(classify.Choices.Values(), c.Classifier) {
		parts = append(parts, method)
	}
	if c.Settings != "" {
		parts = append(parts, c.Settings)
	}
	add(len(s.Architectures), strings.ToUpper(string(c.Architecture)))
	add(len(s.Features), string(c.Features)+" features")
	add(len(s.Selections), titleOf(selectionChoices, c.Selection))
	add(len(s.Criteria), string(c.Criterion))
	if c.Window > 0 {
		add(len(s.Windows), fmt.Sprint(c.Window, " s"))
	}
	add(len(s.Budgets), c.Budget.String()+" alarms/h")
	add(len(s.Splits), string(c.Split)+" split")
	if c.Trusted != "" {
		parts = append(parts, "trusting "+c.Trusted)
	}
	return strings.Join(parts, ", ")
}

// rank returns the rows' configurations, best first. Splits keep the order of
// their choices, as a flattering split must not win over an honest one.
func (s spec) rank(rows []row) (ranking []contender) {
	for _, group := range lists.GroupBy(rows, configurationOf) {
		ranking = append(ranking, contender{group.Key, s.title(group.Key), group.Items, pool(group.Items)})
	}
	splits := evaluate.SplitChoices.Values()
	slices.SortStableFunc(ranking, func(a, b contender) int {
		return cmp.Or(
			cmp.Compare(slices.Index(splits, string(a.Split)), slices.Index(splits, string(b.Split))),
			cmp.Compare(len(b.rows), len(a.rows)),
			cmp.Compare(b.pooled.F1, a.pooled.F1))
	})
	return ranking
}

// baselinesOf ranks the baselines that share a configuration's scores and windows.
func baselinesOf(v view, c configuration) []contender {
	return v.Spec.rank(lists.Where(v.Rows, func(r row) bool {
		return !isFused(r) && r.Trial.scoring == c.scoring && r.Result.Window == c.Window
	}))
}

func caption(v view) string { return captionOf(v.Spec.Dataset) }

func captionOf(dataset experiment.Input) string {
	if !dataset.Given() {
		return "Simulated testbed"
	}
	return dataset.Name
}

func captionOfData(dataset experiment.Input, files []experiment.Input) string {
	if len(files) == 0 {
		return captionOf(dataset)
	}
	return words.ListSome(lists.Map(files, func(file experiment.Input) string { return file.Name }), 3)
}

func reportEvaluation(v view) (page report.Page, err error) {
	defer halt.Catch(&err)
	selection := selectionSections(v)
	if len(v.Rows) == 0 {
		return report.Page{Sections: selection}, nil
	}
	all, ranking := v.Spec.rank(lists.Where(v.Rows, isHealthy)), v.Spec.leaders(v.Rows)
	page = answer(v, ranking)
	faults, worst := faultSections(v)
	settings, remarks := bySetting(v, all, ranking[0])
	page.Support = slices.Insert(page.Support, 1, slices.Concat(worst, remarks)...)
	page.Sections = slices.Concat(faults, settings, selection, inspect(v), []report.Section{compareWithBaselines(v, ranking), {
		ID: "summary", Title: "Every configuration", Wide: true, Charts: []report.Chart{scenarioChart(v, ranking)},
		Note:   "The table pools the " + ranking[0].unit() + "s of all scenarios.",
		Tables: append([]report.Table{{ID: "summary", Title: "Pooled over scenarios. " + caption(v), Table: summarise(all)}}, differences(v, ranking)...),
	}})
	page.Exports, page.Warnings = allWindows(v), ignored(v)
	return page, nil
}

func compare(introduction string, best, other contender) string {
	difference := lead(best.rows, other.rows, f1)
	certainty := ", which may be chance"
	switch {
	case difference.Low == 0 && difference.High == 0:
		return fmt.Sprintf("%s %s, with the same F1 in every scenario.", introduction, other.title)
	case difference.Low > 0:
		certainty = ", a clear lead"
	case difference.High < 0:
		certainty = ", clearly in its favour"
	}
	return fmt.Sprintf("%s %s, at F1 %s. Scenario by scenario the difference is %s%s.",
		introduction, other.title, report.Round(other.pooled.F1), difference, certainty)
}

func answer(v view, ranking []contender) report.Page {
	best := ranking[0]
	m := best.pooled
	var page report.Page
	page.Answer = fmt.Sprintf("%s reaches F1 %s, with %d of %s wrong.", best.title, report.Round(m.F1), m.Wrong, report.Count(m.Windows, best.unit()))
	if len(v.Spec.Faults) > 0 {
		page.Answer = "With every sensor healthy, " + page.Answer
	}
	page.Support = []string{fmt.Sprintf("%s, from %s: it misses %d of %s and raises %s.",
		titleOf(evaluate.SplitChoices, best.Split), report.Count(len(best.rows), "scenario"),
		m.Missed, report.Count(m.Response.Attacks, "attack"), m.alarms())}
	if undecided := m.Undecided(); undecided > 0 {
		page.Support = append(page.Support, fmt.Sprintf("It leaves %s (%.1f%%) undecided, and undecided counts as wrong.",
			report.Count(undecided, best.unit()), 100*float64(undecided)/float64(m.Windows)))
	}
	if len(ranking) > 1 && ranking[1].Split == best.Split {
		const caveat = " The best of several is picked on the scored data, which flatters it a little."
		page.Support = append(page.Support, compare("Next is", best, ranking[1])+caveat)
	}
	if baselines := baselinesOf(v, best.configuration); !best.Budget.IsEmpty() {
		page.Support = append(page.Support, fmt.Sprintf(
			"Its threshold was set on training data for at most %s false alarms an hour; the simpler methods below keep 0.5.", best.Budget))
	} else if len(baselines) > 0 {
		page.Support = append(page.Support, compareWithSimpler(best, baselines))
	}
	return page
}

func compareWithSimpler(best contender, simpler []contender) string {
	const alone = "only "
	introduction, rival := "The best simpler method is", simpler[0]
	sources := lists.Where(simpler, func(c contender) bool { return strings.HasPrefix(c.Rule, alone) })
	if source, isSource := strings.CutPrefix(rival.Rule, alone); isSource {
		rival.title = "the source “" + source + "” alone"
	}
	if len(sources) == 1 && rival.pooled.F1 == sources[0].pooled.F1 {
		introduction, rival = "With one source there is nothing to fuse. The simpler method is", sources[0]
		rival.title = "to take its scores as they are"
	}
	return compare(introduction, best, rival)
}

// maxCharted keeps a legend readable.
const maxCharted = 6

var unitAxis = []float64{0, 1}

// byCategory returns a chart of shares, as yet without series.
func byCategory(title, caption, y string) report.Chart {
	return report.Chart{Title: title, Caption: caption, X: report.Axis{Scale: report.Category}, Y: report.Axis{Label: y, Domain: unitAxis}}
}

func scenarioChart(v view, ranking []contender) report.Chart {
	chart := byCategory("F1 by scenario", caption(v), "F1")
	if len(ranking) > maxCharted {
		ranking, chart.Title = ranking[:maxCharted], fmt.Sprintf("F1 by scenario, for the best %d", maxCharted)
	}
	for i, c := range ranking {
		points := lists.Map(c.rows, func(r row) report.Point {
			return report.Point{X: tabular.Text(r.Trial.Scenario), Y: tabular.Number(r.Result.F1)}
		})
		chart.Series = append(chart.Series, report.Series{Name: c.title, Mark: report.Dots, Colour: report.Colour(i), Points: points})
	}
	return chart
}

func summarise(ranking []contender) tabular.Table {
	type summary struct {
		configuration
		metrics
	}
	return tabular.Of(lists.Map(ranking, func(c contender) summary { return summary{c.configuration, c.pooled} }))
}

// differences holds each configuration against the best, if there are several.
func differences(v view, ranking []contender) []report.Table {
	type line struct {
		Configuration string  `json:"configuration" label:"Configuration"`
		F1            float64 `json:"f1" label:"F1"`
		Difference    float64 `json:"difference" label:"Less the best's, by scenario"`
		Interval      string  `json:"interval" label:"95% interval"`
	}
	if len(ranking) < 2 {
		return nil
	}
	lines := lists.Map(ranking[1:], func(c contender) line {
		difference := lead(c.rows, ranking[0].rows, f1)
		return line{c.title, c.pooled.F1, difference.Value, difference.Range()}
	})
	return []report.Table{{ID: "differences", Title: "Paired with " + ranking[0].title + ". " + caption(v), Table: tabular.Of(lines)}}
}
