package learning

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

// sensor is how well a column of noisy samples reports its node.
type sensor struct {
	Node        string  `json:"node" label:"Node"`
	FalseAlert  float64 `json:"false_alert_rate" label:"False-alert rate"`
	Miss        float64 `json:"miss_rate" label:"Miss rate"`
	False       float64 `json:"false_share" label:"Share of its alerts that are false"`
	Reliability float64 `json:"reliability" label:"Reliability as a watch rule"`
}

func hasSensor(gate bayes.NodeGate) bool { return gate.FalseAlert != nil && gate.Miss != nil }

func (f finding) ratesSensors() bool { return slices.ContainsFunc(f.Gates, hasSensor) }

// sensors lists the columns that have rates of their own, by name.
func (f finding) sensors() (sensors []sensor) {
	for node, gate := range f.Gates {
		if hasSensor(gate) {
			sensors = append(sensors, sensor{f.Names[node], *gate.FalseAlert, *gate.Miss, orNaN(gate.False), f.reliability(node)})
		}
	}
	slices.SortFunc(sensors, func(a, b sensor) int { return cmp.Compare(a.Node, b.Node) })
	return sensors
}

func (f finding) sensorSection() report.Section {
	return report.Section{
		ID: "sensors", Title: "Sensors",
		Note: "The false-alert rate is the chance of an alert while the node is safe, and the miss rate that of none while it is compromised. " +
			"Both are estimated from the alerts alone.",
		Tables: []report.Table{{ID: "sensors", Title: "Error rates, as " + learnerTitle(f.learner) + " estimates them", Table: tabular.Of(f.sensors())}},
	}
}

// noiseSentences word the errors that the learner saw through, given their means.
func (f finding) noiseSentences(mean noise) (sentences []string) {
	learner, sensors := learnerTitle(f.learner), f.sensors()
	if !math.IsNaN(mean.FalseAlerts) {
		sentences = append(sentences, fmt.Sprintf(
			"%s learned through noise: on average, a safe node alerts in %.1f%% of rows, and a compromised one is missed in %.1f%%.",
			learner, 100*mean.FalseAlerts, 100*mean.Misses))
	}
	if sensors != nil {
		highest := func(rate func(sensor) float64) string {
			rates := lists.Map(sensors, rate)
			return fmt.Sprintf("%.1f%%, at “%s”", 100*slices.Max(rates), sensors[slices.Index(rates, slices.Max(rates))].Node)
		}
		sentences = append(sentences, fmt.Sprintf("The highest false-alert rate is %s, and the highest miss rate %s.",
			highest(func(s sensor) float64 { return s.FalseAlert }), highest(func(s sensor) float64 { return s.Miss })))
	}
	if f.Busy != nil {
		sentences = append(sentences, fmt.Sprintf("A hidden common cause, such as a busy hour, makes false alerts %.1f times as likely in %s of the rows. "+
			"It makes nodes alert together, but is no step of an attack, and so no edge.", f.Busy.Factor, report.Percent(f.Busy.Share)))
	}
	return sentences
}
