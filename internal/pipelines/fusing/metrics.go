package fusing

import (
	"credence/internal/evaluate"
	"credence/internal/report"
)

// metrics judges a set of windows. The counts let sets be pooled.
type metrics struct {
	F1        float64 `json:"f1" label:"F1"`
	Precision float64 `json:"precision" label:"Precision"`
	Recall    float64 `json:"recall" label:"Recall"`
	Accuracy  float64 `json:"accuracy" label:"Accuracy"`
	Wrong     int     `json:"wrong" label:"Wrong"`
	Windows   int     `json:"windows" label:"Windows"`
	AlarmRate float64 `json:"false_alarms_per_hour" label:"False alarms an hour"`
	Delay     float64 `json:"delay_s" label:"Delay (s)"`
	evaluate.Response
	evaluate.Counts
}

func judge(t evaluate.Tally) metrics { return metricsOf(t.Counts, t.Response()) }

func metricsOf(c evaluate.Counts, r evaluate.Response) metrics {
	return metrics{c.F1(), c.Precision(), c.Recall(), c.Accuracy(), c.Wrong(), c.Windows(), r.FalseAlarmsPerHour(), r.MeanDelay(), r, c}
}

// pool judges the windows of all rows together.
func pool(rows []row) metrics {
	var counts evaluate.Counts
	var response evaluate.Response
	for i := range rows {
		m := &rows[i].Result.metrics
		counts, response = counts.Add(m.Counts), response.Add(m.Response)
		// A stored row has the mean delay in place of the sum.
		if detected := m.Response.Attacks - m.Missed; detected > 0 {
			response.DelaySum += m.Delay * float64(detected)
		}
	}
	return metricsOf(counts, response)
}

// pooledEstimate returns a pooled metric with its interval over scenarios.
func pooledEstimate(rows []row, of func(metrics) float64) report.Estimate {
	return report.Bootstrap(rows, func(drawn []row) float64 { return of(pool(drawn)) })
}

func f1(m metrics) float64 { return m.F1 }

func scenarioOf(r row) string { return r.Trial.Scenario }

// lead returns how far a is ahead of b in a metric, scenario by scenario.
func lead(a, b []row, of func(metrics) float64) report.Estimate {
	return report.PairedDifference(a, b, scenarioOf, func(r row) float64 { return of(r.Result.metrics) })
}
