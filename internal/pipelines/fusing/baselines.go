package fusing

import (
	"slices"

	"credence/internal/evaluate"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

type comparisonLine struct {
	Method     string  `json:"method" label:"Method"`
	F1         float64 `json:"f1" label:"F1"`
	F1Range    string  `json:"f1_interval" label:"95% interval"`
	Precision  float64 `json:"precision" label:"Precision"`
	Recall     float64 `json:"recall" label:"Recall"`
	Accuracy   float64 `json:"accuracy" label:"Accuracy"`
	Wrong      int     `json:"wrong" label:"Wrong"`
	Windows    int     `json:"windows" label:"Windows"`
	AlarmRate  float64 `json:"false_alarms_per_hour" label:"False alarms an hour"`
	AlarmRange string  `json:"false_alarms_interval" label:"95% interval"`
	Delay      float64 `json:"delay_s" label:"Delay (s)"`
	DelayRange string  `json:"delay_interval" label:"95% interval"`
	Missed     float64 `json:"share_of_attacks_missed" label:"Share of attacks missed"`
	MissRange  string  `json:"missed_interval" label:"95% interval"`
	Undecided  float64 `json:"share_undecided" label:"Share undecided"`
	Ties       float64 `json:"share_tied" label:"Share tied"`
}

func share(part, whole int) float64 { return float64(part) / float64(whole) }

func chooseContender(v view, ranking []contender) (contender, report.Control) {
	return report.Choose(v.Query, "configuration", "Configuration", ranking, 0, func(c contender) menu.Option { return menu.Plain(c.title) })
}

// compareWithBaselines holds one configuration against the simpler methods.
func compareWithBaselines(v view, ranking []contender) report.Section {
	chosen, control := chooseContender(v, ranking)
	scores := report.Chart{Title: "F1 of each method", Caption: caption(v), X: report.Axis{Scale: report.Category}, Y: report.Axis{Label: "F1"}}
	var lines []comparisonLine
	for i, c := range slices.Concat([]contender{chosen}, baselinesOf(v, chosen.configuration)) {
		m, score := c.pooled, pooledEstimate(c.rows, f1)
		missed := pooledEstimate(c.rows, func(m metrics) float64 { return share(m.Missed, m.Response.Attacks) })
		lines = append(lines, comparisonLine{
			c.title, m.F1, score.Range(), m.Precision, m.Recall, m.Accuracy, m.Wrong, m.Windows,
			m.AlarmRate, pooledEstimate(c.rows, func(m metrics) float64 { return m.AlarmRate }).Range(),
			m.Delay, pooledEstimate(c.rows, func(m metrics) float64 { return m.Delay }).Range(),
			missed.Value, missed.Range(), share(m.Undecided(), m.Windows), share(m.Ties, m.Windows),
		})
		series := report.Series{Name: c.title, Mark: report.Dots, Colour: report.Muted, Points: []report.Point{score.At(tabular.Text(c.title))}}
		if i == 0 {
			series.Colour = 0
		}
		scores.Series = append(scores.Series, series)
	}
	scenarios := lists.Map(chosen.rows, func(r row) outline { return replayRow(v, r).outline(v.Context) })
	note := "All use the same scores and windows; intervals are over scenarios. A run of wrong alarms counts as one false alarm. "
	if chosen.Window == 0 {
		note = "All use the same scores; intervals are over scenarios. Each row counts as a window, and as an attack or an alarm of its own. "
	}
	return report.Section{
		ID: "baselines", Title: "Beside simpler methods", Thirds: true, Controls: report.Varying(control),
		Note:      note + "A tie, a score equal to the threshold, counts as normal.",
		Charts:    []report.Chart{scores, precisionRecallChart(chosen.title, caption(v), scenarios), calibrationChart(chosen.title, caption(v), scenarios)},
		Keepsakes: []report.Keepsake{detectorOffer},
		Tables:    []report.Table{{ID: "baselines", Title: "Pooled over scenarios. " + caption(v), Table: tabular.Of(lines)}},
	}
}

const recallSteps, calibrationBins = 20, 8

// precisionRecallChart averages, over scenarios, the best precision that
// reaches each recall.
func precisionRecallChart(name, caption string, scenarios []outline) report.Chart {
	attacked := lists.Where(scenarios, func(o outline) bool { return len(o.Precision) == recallSteps })
	series := report.Series{Name: name, Mark: report.Line}
	for step := range recallSteps {
		precision := report.MeanOf(attacked, func(o outline) float64 { return o.Precision[step] })
		series.Points = append(series.Points, precision.Within(0, 1).At(tabular.Number(share(step+1, recallSteps))))
	}
	return report.Chart{
		Title: "Precision and recall", Caption: caption, Series: []report.Series{series},
		X: report.Axis{Label: "Recall", Domain: unitAxis}, Y: report.Axis{Label: "Precision", Domain: unitAxis},
	}
}

func calibrationChart(name, caption string, scenarios []outline) report.Chart {
	var bins [calibrationBins][]evaluate.Bin
	for _, o := range scenarios {
		for _, bin := range o.Calibration {
			at := min(max(int(bin.Score*calibrationBins), 0), calibrationBins-1)
			bins[at] = append(bins[at], bin)
		}
	}
	series := report.Series{Name: name, Mark: report.Line}
	for _, bin := range bins {
		if all := poolBins(bin); all.Count > 0 {
			attacks := report.Bootstrap(bin, func(drawn []evaluate.Bin) float64 { return poolBins(drawn).Share })
			series.Points = append(series.Points, attacks.At(tabular.Number(all.Score)))
		}
	}
	diagonal := []report.Point{{X: tabular.Number(0), Y: tabular.Number(0)}, {X: tabular.Number(1), Y: tabular.Number(1)}}
	perfect := report.Series{Name: "Perfect", Mark: report.Line, Colour: report.Muted, Dashed: true, Points: diagonal}
	return report.Chart{
		Title: "Calibration", Caption: caption, Series: []report.Series{series, perfect},
		X: report.Axis{Label: "Score", Domain: unitAxis}, Y: report.Axis{Label: "Share that are attacks", Domain: unitAxis},
	}
}

func poolBins(bins []evaluate.Bin) (all evaluate.Bin) {
	for _, bin := range bins {
		all.Score, all.Share, all.Count = all.Score+bin.Score*float64(bin.Count), all.Share+bin.Share*float64(bin.Count), all.Count+bin.Count
	}
	return evaluate.Bin{Score: all.Score / float64(all.Count), Share: all.Share / float64(all.Count), Count: all.Count}
}
