package fusing

import (
	"fmt"
	"slices"
	"time"

	"credence/internal/fusion"
	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
	"credence/internal/tabular"
	"credence/internal/testbed"
)

func choiceFacet(label string, from fusion.Choices, of func(trial) string) report.Facet[row] {
	return report.Facet[row]{Label: label, Of: func(r row) report.Option {
		return report.Option{Value: of(r.Trial), Label: titleOf(from, of(r.Trial))}
	}}
}

var trialFacets = []report.Facet[row]{
	choiceFacet("Scenario", nil, func(t trial) string { return t.Scenario }),
	choiceFacet("Classifier", fusion.ClassifierChoices, func(t trial) string { return t.Classifier }),
	choiceFacet("Architecture", fusion.ArchitectureChoices, func(t trial) string { return string(t.Architecture) }),
	choiceFacet("Scored on", fusion.SplitChoices, func(t trial) string { return string(t.Split) }),
}

// inspect shows one scenario's timeline, fused again from its stored scores.
func inspect(v view) (report.Section, error) {
	chosen, controls := report.Navigate(v.Query, v.Rows, func(r row) int { return r.Number }, trialFacets)
	rule, ruleControl := report.Choose(v.Query, "rule", "Rule", v.Spec.Rules, 0, func(name string) report.Option {
		return report.Option{Value: name, Label: titleOf(fusion.RuleChoices, name)}
	})
	length, windowControl := report.Choose(v.Query, "window_s", "Window", v.Spec.Windows, 0, func(d experiment.Duration) report.Option {
		return report.Option{Value: tabular.Number(time.Duration(d).Seconds()).String(), Label: d.String()}
	})
	scores, err := v.Detail(chosen.Number)
	if err != nil {
		return report.Section{}, err
	}
	settings := v.Spec.fuseSettings(deciding{rule, time.Duration(length).Seconds()})
	windows, err := fusion.Fuse(scores, settings)
	if err != nil {
		return report.Section{}, err
	}
	counts := fusion.Tally(windows)
	line := timeline{windows: windows, settings: settings, attacks: scores.Attacks, caption: caption(v) + ", " + scores.Scenario}
	return report.Section{
		ID: report.InspectID, Title: "Timeline of " + scores.Scenario, Wide: true,
		Note:     fmt.Sprintf("%d of %d windows wrong. Gaps are windows in which no sensor saw anything.", counts.Wrong(), counts.Windows()),
		Controls: append(controls, report.Varying(ruleControl, windowControl)...),
		Charts:   []report.Chart{line.fused(), line.sources()},
	}, nil
}

type timeline struct {
	windows  []fusion.Window
	settings fusion.FuseSettings
	attacks  []testbed.Interval
	caption  string
}

func (t timeline) span(w fusion.Window) report.Point {
	return report.Point{X: tabular.Number(w.Start.UnixMilli()), End: tabular.Number(w.Start.Add(t.settings.Window).UnixMilli())}
}

// frame returns a chart that shows the true attacks alone.
func (t timeline) frame(title, y string) report.Chart {
	first, last := t.windows[0].Start.UnixNano(), t.windows[len(t.windows)-1].Start.Add(t.settings.Window).UnixNano()
	truth := report.Series{Name: "True attack", Mark: report.Spans, Colour: report.Danger}
	for _, attack := range t.attacks {
		if attack.End >= first && attack.Start <= last {
			truth.Points = append(truth.Points, report.Point{X: tabular.Number(max(attack.Start, first) / 1e6), End: tabular.Number(min(attack.End, last) / 1e6)})
		}
	}
	return report.Chart{
		Title: title, Caption: t.caption, Short: true, Series: []report.Series{truth},
		X: report.Axis{Label: "Time (UTC)", Scale: report.Time, Domain: []float64{float64(first / 1e6), float64(last / 1e6)}},
		Y: report.Axis{Label: y, Domain: []float64{0, 1}},
	}
}

func (t timeline) fused() report.Chart {
	fused := report.Series{Name: "Fused score, belief to plausibility", Mark: report.Steps, Colour: report.Ink}
	wrong := report.Series{Name: "Wrong decision", Mark: report.Dots, Colour: report.Danger}
	for _, w := range t.windows {
		point := t.span(w)
		point.Y, point.Low, point.High = tabular.Number(w.Score), tabular.Number(w.Belief), tabular.Number(w.Plausibility)
		point.Note = fmt.Sprintf("decided %s, truly %s; conflict %.2f", w.Decision, w.Label, w.Conflict)
		fused.Points = append(fused.Points, point)
		if w.Decision != w.Label {
			wrong.Points = append(wrong.Points, report.Point{X: tabular.Number(w.Start.Add(t.settings.Window / 2).UnixMilli()), Y: point.Y, Note: point.Note})
		}
	}
	threshold := report.Series{Name: "Threshold", Mark: report.Level, Colour: report.Muted, Dashed: true, Points: []report.Point{{Y: tabular.Number(t.settings.Threshold)}}}
	chart := t.frame("Fused evidence of an attack", "Score")
	chart.Series = append(chart.Series, threshold, fused, wrong)
	return chart
}

func (t timeline) sources() report.Chart {
	points := map[string][]report.Point{}
	var names []string
	for _, w := range t.windows {
		for _, source := range w.Sources {
			if points[source.Name] == nil {
				names = append(names, source.Name)
			}
			point := t.span(w)
			point.Y = tabular.Number(source.Score)
			points[source.Name] = append(points[source.Name], point)
		}
	}
	slices.Sort(names)
	chart := t.frame("Each source's mean score", "P(attack)")
	for i, name := range names {
		chart.Series = append(chart.Series, report.Series{Name: name, Mark: report.Steps, Colour: report.Colour(i), Points: points[name]})
	}
	return chart
}

// allWindows lists every window of every result.
func allWindows(v view) (tabular.Table, error) {
	type record struct {
		Scenario     string          `json:"scenario" label:"Scenario"`
		Start        string          `json:"start" label:"Start"`
		Label        fusion.Decision `json:"label" label:"Label"`
		Decision     fusion.Decision `json:"decision" label:"Decision"`
		Score        float64         `json:"score" label:"Score"`
		Belief       float64         `json:"belief" label:"Belief"`
		Plausibility float64         `json:"plausibility" label:"Plausibility"`
		Conflict     float64         `json:"conflict" label:"Conflict"`
		Data         string          `json:"data" label:"Data"`
		configuration
	}
	var records []record
	for _, group := range report.GroupBy(v.Rows, func(r row) int { return r.Number }) {
		scores, err := v.Detail(group.Key)
		if err != nil {
			return tabular.Table{}, err
		}
		for _, r := range group.Items {
			windows, err := fusion.Fuse(scores, v.Spec.fuseSettings(r.Result.deciding))
			if err != nil {
				return tabular.Table{}, err
			}
			for _, w := range windows {
				records = append(records, record{
					r.Trial.Scenario, w.Start.Format(time.RFC3339Nano), w.Label, w.Decision, w.Score, w.Belief, w.Plausibility, w.Conflict,
					r.Trial.Data, configuration{r.Trial.scoring, r.Result.deciding},
				})
			}
		}
	}
	return tabular.Of(records), nil
}
