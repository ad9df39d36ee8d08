package triaging

import (
	"fmt"
	"strings"

	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/triage"
	"credence/internal/words"
)

func rankedTable(ranked []triage.Incident, caption string) report.Table {
	type line struct {
		Incident int     `json:"incident" label:"Incident"`
		Belief   float64 `json:"belief" label:"Belief" role:"chance"`
		Start    string  `json:"start" label:"Start (UTC)"`
		Lasts    string  `json:"lasts" label:"Lasts"`
		Hosts    string  `json:"hosts" label:"Hosts"`
		Alerts   int     `json:"alerts" label:"Alerts"`
		Reason   string  `json:"reason" label:"Why"`
	}
	lines := lists.Map(ranked, func(i triage.Incident) line {
		return line{i.Number, beliefOf(i), clock(i.Start), report.Seconds(float64(i.End-i.Start) / 1000), words.ListSome(i.Hosts, 3), i.Alerts, reason(i)}
	})
	pick := func(row []tabular.Cell) report.Pick {
		return report.Pick{Key: incidentKey, Value: row[0].String(), Show: incidentKey}
	}
	return report.Table{ID: "ranked", Title: "Click a row for its evidence. " + caption, Table: tabular.Of(lines), Stacks: true, Pick: pick}
}

// inspect shows one incident's masses and alerts.
func inspect(incident triage.Incident, control report.Control, caption string) report.Section {
	type massLine struct {
		Host   string  `json:"host" label:"Host"`
		Minute string  `json:"minute" label:"Strongest minute"`
		Source string  `json:"source" label:"Evidence"`
		Mass   float64 `json:"mass" label:"Mass on attack" role:"chance"`
		Remark string  `json:"remark" label:"Remark"`
	}
	type alertLine struct {
		Host      string  `json:"host" label:"Host"`
		Sensor    string  `json:"sensor" label:"Sensor"`
		Signature string  `json:"signature" label:"Signature"`
		Peers     string  `json:"other_end" label:"Other end"`
		Alerts    int     `json:"alerts" label:"Alerts"`
		First     string  `json:"first" label:"First"`
		Last      string  `json:"last" label:"Last"`
		Mass      float64 `json:"mass" label:"Mass" role:"chance"`
		Why       string  `json:"why" label:"Why unusual"`
	}
	var masses []massLine
	for _, p := range incident.Peaks {
		add := func(source string, mass float64, remark string) {
			masses = append(masses, massLine{p.Host, p.Time.Time().Format("15:04"), source, mass, remark})
		}
		for _, s := range p.Sensors {
			remark := ""
			if with := lists.Where(p.Sensors, func(o triage.SensorMass) bool { return o.Group == s.Group && o != s }); with != nil {
				remark = "counts once with " + strings.Join(lists.Map(with, func(o triage.SensorMass) string { return o.Sensor }), ", ")
			}
			add(s.Sensor, s.Mass, remark)
		}
		if p.Support.Mass > 0 {
			add("Nearby", p.Support.Mass, supportOf(p))
		}
		add("Fused", p.Belief, "the threshold for an incident was "+report.Round(p.Threshold))
	}
	alerts := lists.Map(incident.Evidence, func(e triage.Evidence) alertLine {
		peers := strings.Join(e.Peers, ", ")
		if peers != "" {
			peers = map[bool]string{true: "to ", false: "from "}[e.Sent] + peers
		}
		return alertLine{e.Host, e.Sensor, e.Name, peers, e.Alerts, clock(e.First)[11:], clock(e.Last)[11:], triage.Belief(e.Weight()), why(e)}
	})
	return report.Section{
		ID: incidentKey, Title: fmt.Sprintf("Incident %d", incident.Number), Controls: report.Varying(control),
		Note: fmt.Sprintf("%s From %s to %s UTC, with %s, routine ones included.",
			reason(incident), clock(incident.Start), clock(incident.End), report.Count(incident.Alerts, "alert")),
		Tables: []report.Table{
			{ID: "masses", Title: "Each sensor's mass in that minute; the rest is ignorance, and a silent sensor has none. " + caption, Table: tabular.Of(masses)},
			{ID: "evidence", Title: "Its unusual alerts. " + caption, Table: tabular.Of(alerts), Stacks: true},
		},
	}
}
