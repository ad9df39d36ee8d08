package learning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

// Traits is the part of a sweep's spec that breaks the paper's assumptions, as real alerts do.
type Traits struct {
	Entry      []float64 `json:"entry" group:"More like real alerts" label:"Entry probability" min:"0.001" max:"1" help:"How common attacks are: the chance that an entry point is compromised."`
	Leak       []float64 `json:"leak" group:"More like real alerts" label:"Leak" min:"0" max:"0.5" help:"The other nodes' mean chance of compromise without a parent."`
	Uneven     []float64 `json:"uneven" group:"More like real alerts" label:"Unevenness of sensors" min:"0" max:"1" help:"At 0 all have the same error rates. At 1, false alerts differ a hundredfold."`
	BusyShare  []float64 `json:"busy_share" group:"More like real alerts" label:"Busy share" min:"0" max:"1" help:"The share of rows in which all sensors raise more false alerts."`
	BusyFactor []float64 `json:"busy_factor" group:"More like real alerts" label:"Busy factor" min:"1" max:"100" help:"How many times as many they raise then."`
}

func defaultTraits() Traits {
	return Traits{Entry: []float64{bayes.DefaultEntry}, Leak: []float64{0}, Uneven: []float64{0}, BusyShare: []float64{0}, BusyFactor: []float64{8}}
}

// traits are one case's. Their zero value draws the paper's data, as the trials of earlier versions need.
type traits struct {
	Entry      float64 `json:"entry" label:"Entry probability"`
	Leak       float64 `json:"leak" label:"Leak"`
	Uneven     float64 `json:"uneven" label:"Unevenness"`
	BusyShare  float64 `json:"busy_share" label:"Busy share"`
	BusyFactor float64 `json:"busy_factor" label:"Busy factor"`
}

var traitAxes = []sweepAxis{
	{menu.Option{Value: "entry", Label: "Entry probability"}, func(r sweepRow) float64 { return r.Trial.Entry }},
	{menu.Option{Value: "leak", Label: "Leak"}, func(r sweepRow) float64 { return r.Trial.Leak }},
	{menu.Option{Value: "uneven", Label: "Unevenness"}, func(r sweepRow) float64 { return r.Trial.Uneven }},
	{menu.Option{Value: "busy_share", Label: "Busy share"}, func(r sweepRow) float64 { return r.Trial.BusyShare }},
	{menu.Option{Value: "busy_factor", Label: "Busy factor"}, func(r sweepRow) float64 { return r.Trial.BusyFactor }},
}

// checkTraits refuses a trait that would change nothing.
func (s sweepSpec) checkTraits() error {
	uneven, busy := slices.Max(s.Uneven) > 0, slices.Max(s.BusyShare) > 0
	switch {
	case s.Truth.Given() && !slices.Equal(s.Entry, defaultTraits().Entry):
		return refusal.Field("entry", "a true graph of your own has its own entry probabilities")
	case s.Truth.Given() && slices.Max(s.Leak) > 0:
		return refusal.Field("leak", "a true graph of your own has its own leaks")
	case uneven && s.timed():
		return refusal.Field("uneven", "this is for samples; a log's sensors are always uneven")
	case busy && s.timed():
		return refusal.Field("busy_share", "this is for samples; a log always has busy hours")
	case uneven && slices.Max(s.FalseAlerts)+slices.Max(s.MissedAlerts) == 0:
		return refusal.Field("uneven", "sensors that never err cannot differ; give a false-alert or miss rate above 0")
	case busy && slices.Max(s.FalseAlerts) == 0:
		return refusal.Field("busy_share", "busy rows multiply the false alerts; give a false-alert rate above 0")
	case !busy && len(s.BusyFactor) > 1:
		return refusal.Field("busy_factor", "no row is busy; give a busy share above 0")
	}
	return nil
}

// condition is the rows that agree in every trait, named by those that vary and differ from the paper's.
type condition = lists.Group[string, sweepRow]

// maxConditions fit side by side. More are left to the curves.
const maxConditions = 16

func conditionsOf(varying []sweepAxis, rows []sweepRow) []condition {
	axes := lists.Where(varying, func(a sweepAxis) bool {
		return slices.ContainsFunc(traitAxes, func(trait sweepAxis) bool { return trait.Option == a.Option })
	})
	if axes == nil {
		return nil
	}
	plain := sweepRow{Row: &experiment.Row[sweepTrial, sweepResult]{}}
	plain.Trial.Entry = bayes.DefaultEntry
	return lists.Map(lists.GroupBy(rows, func(r sweepRow) traits { return r.Trial.traits }), func(g lists.Group[traits, sweepRow]) condition {
		changed := lists.Where(axes, func(a sweepAxis) bool { return a.of(g.Items[0]) != a.of(plain) })
		values := lists.Map(changed, func(a sweepAxis) string {
			return fmt.Sprint(strings.TrimSuffix(a.Value, "_share"), " ", a.of(g.Items[0]))
		})
		return condition{Key: cmp.Or(strings.Join(values, ", "), "baseline"), Items: g.Items}
	})
}

// breakdowns says how often each learner is no better than the empty graph.
func breakdowns(conditions []condition) string {
	broken := map[entrant]int{}
	for _, c := range conditions {
		for _, learner := range byLearner(c.Items) {
			if errors := estimate(learner.Items, shd).Value; errors > 0 && errors >= estimate(learner.Items, trueEdges).Value {
				broken[learner.Key]++
			}
		}
	}
	if len(broken) == 0 {
		return fmt.Sprintf("In none of the %d conditions does a learner break, which is to do no better than guessing no edge.", len(conditions))
	}
	counts := lists.Map(byLearner(conditions[0].Items), func(l learnerRows) string { return fmt.Sprint(l.Key.title(), " in ", broken[l.Key]) })
	return fmt.Sprintf("A learner breaks where it does no better than guessing no edge. Of %d conditions: %s.", len(conditions), strings.Join(counts, ", "))
}

func conditionSections(conditions []condition) []report.Section {
	type line struct {
		Condition string  `json:"condition" label:"Condition"`
		Learner   string  `json:"learner" label:"Learner" role:"parameter"`
		SHD       float64 `json:"shd" label:"SHD"`
		Empty     float64 `json:"empty_graph_shd" label:"Empty graph's"`
		confidenceShares
	}
	chart := report.Chart{Title: "Wrong edges (lower is better)", Caption: syntheticCaption, X: report.Axis{Scale: report.Category}, Y: shdPlot.Axis}
	chart.Series = seriesOf(byLearner(conditions[0].Items), report.Dots)
	empty := report.Series{Name: "Empty graph", Mark: report.Line, Colour: report.Muted, Dashed: true}
	var lines []line
	for _, c := range conditions {
		edges := estimate(c.Items, trueEdges).Value
		empty.Points = append(empty.Points, report.Point{X: tabular.Text(c.Key), Y: tabular.Number(edges)})
		for i, learner := range byLearner(c.Items) {
			errors := shdPlot.estimate(learner.Items)
			chart.Series[i].Points = append(chart.Series[i].Points, errors.At(tabular.Text(c.Key)))
			lines = append(lines, line{c.Key, learner.Key.title(), errors.Value, edges, sharesOf(learner.Items)})
		}
	}
	chart.Series = append(chart.Series, empty)
	return []report.Section{{
		ID: "conditions", Title: "Where each learner breaks", Wide: true, Charts: []report.Chart{chart},
		Note: "Every condition has the same graphs. A learner on or above the dashed line does no better than guessing no edge.",
	}, {
		ID: "condition-figures", Title: "The figures for each condition", Folded: true,
		Tables: []report.Table{{ID: "conditions", Title: "Means in each condition, on simulated data", Table: tabular.Of(lines)}},
	}}
}
