// Package triaging holds the experiment that fuses alerts into incidents, and follows a live log in the same way.
package triaging

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"credence/internal/belief"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/pipelines/logfiles"
	"credence/internal/report"
	"credence/internal/triage"
)

// Triage fuses a flood of alerts into a few incidents, without labels.
var Triage = experiment.Define(experiment.Definition[spec, trial, result, detail]{
	Name: "triage", Title: "Triage alerts", RunName: "Triage of", Version: 2,
	About:    "Fuses a flood of alerts from several sensors into a few ranked incidents. It needs no labels.",
	Defaults: func() spec { return spec{FalseAlarms: 1} },
	Plan:     plan, Run: run, Report: reportTriage,
	Design: experiment.Design{
		Unit: "day", Units: []string{"day"}, Method: "method", Headline: "incidents", Apart: []experiment.Stratum{{Column: "method", Usual: fused}},
		Higher: []string{"attacks_found", "f1", "precision", "recall"}, Lower: []string{"false_incidents", "false_host_minutes", "delay_s"},
		Data: []string{"logs", "simulated", "attacks", "columns", "year", "zone"}, Fixed: []string{"logs"},
	},
})

type spec struct {
	experiment.Common
	Logs        []experiment.Input `json:"logs" optional:"true" group:"Data" label:"Alert logs" help:"All of one network: Snort, Suricata, Zeek or Wazuh, or a SIEM's export with a row per alert. Gzipped or not."`
	History     []experiment.Input `json:"history" optional:"true" group:"Data" label:"Earlier logs" help:"They only teach what is usual. Without them, the first day does."`
	Simulated   bool               `json:"simulated" group:"Data" label:"Or try a simulated log" help:"Three weeks at an invented utility, with its attacks marked."`
	FalseAlarms float64            `json:"false_alarms_per_day" group:"Data" label:"False alarms a day" min:"0.01" max:"24" help:"About how many false incidents to allow. More find quieter attacks."`
	Attacks     experiment.Input   `json:"attacks" group:"More: judge the result" label:"Marked attacks" help:"A table start,end and perhaps hosts. It only judges the incidents, beside simpler methods."`
	logfiles.Hints
}

// The methods, beside each rule and each sensor alone.
const fused, everyAlert, rulePrefix, sensorPrefix = "triage", "every alert", "rule ", "only "

// maxAlone bounds the sensors that are judged alone, and maxIncidents those that a run keeps.
const maxAlone, maxIncidents = 12, 50_000

type trial struct {
	Data   string `json:"data" label:"Data"`
	Method string `json:"method" label:"Method"`
}

// detail is empty but for the fused method.
type detail struct {
	Incidents []triage.Incident `json:"incidents,omitempty"`
	Summary   triage.Summary    `json:"summary,omitzero"`
	Overview  overview          `json:"overview,omitzero"`
	Attacks   []triage.Attack   `json:"attacks,omitempty"`
}

type (
	view = experiment.View[spec, trial, result, detail]
	row  = experiment.Row[trial, result]
)

func (s spec) marked() bool { return s.Simulated || s.Attacks.Given() }

func plan(ctx context.Context, env experiment.Env, s spec) (plan experiment.Plan[trial], _ error) {
	in, err := s.read(ctx, env)
	if err != nil {
		return plan, err
	}
	methods, data := []string{fused}, "logs"
	if s.Simulated {
		data = "simulated"
	}
	if s.marked() {
		methods = append(methods, everyAlert)
		if sensors := in.overview.Sensors; len(sensors) > 1 {
			methods = slices.Concat(methods,
				lists.Map(sensors[:min(len(sensors), maxAlone)], func(sensor string) string { return sensorPrefix + sensor }),
				lists.Map(belief.Rules(), func(rule belief.Rule) string { return rulePrefix + rule.Name }))
		}
	}
	plan.Trials = lists.Map(methods, func(method string) trial { return trial{data, method} })
	plan.Notes, plan.Simulated, plan.RowsPerTrial = in.notes, s.Simulated, len(in.days)
	return plan, nil
}

func run(ctx context.Context, env experiment.Env, s spec, t trial) (_ []result, d detail, err error) {
	defer halt.Catch(&err)
	in, stop := halt.Must(s.read(ctx, env)), halt.On(ctx)
	judged := newJudge(in, s.marked())
	if t.Method == everyAlert {
		eachRunOfAlerts(triage.Merge(stop, in.logs...), judged.add)
		return judged.results(), d, nil
	}
	settings := triage.Settings{FalseAlarms: s.FalseAlarms}
	if name, isRule := strings.CutPrefix(t.Method, rulePrefix); isRule {
		rule, _ := belief.Lookup(name)
		settings.Rule = &rule
	}
	work := triage.New(settings, func(incident triage.Incident) {
		if incident.Open {
			return
		}
		if judged.add(incident); t.Method == fused {
			d.Incidents = append(d.Incidents, in.spellings.restore(incident))
		}
		if len(d.Incidents) > maxIncidents {
			halt.Raise(fmt.Errorf("there are more than the limit of %s incidents; allow fewer false alarms, or give fewer days", report.Thousands(maxIncidents)))
		}
	})
	only, alone := strings.CutPrefix(t.Method, sensorPrefix)
	work.ReportFrom(in.overview.First)
	for _, alerts := range []iter.Seq[triage.Alert]{in.history.before(stop, in.overview.First), triage.Merge(stop, in.logs...)} {
		for alert := range alerts {
			if !alone || alert.Sensor == only {
				work.Add(alert)
			}
		}
	}
	if summary := work.Finish(); t.Method == fused {
		slices.SortFunc(d.Incidents, func(a, b triage.Incident) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.Number-b.Number) })
		d.Summary, d.Overview, d.Attacks = summary, in.overview.without(d.Incidents), in.attacks
	}
	return judged.results(), d, nil
}
