package fusing

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/memo"
	"credence/internal/menu"
	"credence/internal/omission"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/testbed"
)

// Detection applies a saved detector to data that needs no labels.
var Detection = experiment.Define(experiment.Definition[detectSpec, detectTrial, detectResult, detail]{
	Name: "detect", Title: "Apply a detector", Version: 2,
	About:    "Runs a saved detector on new, unlabelled captures, and gives a timeline and a list of incidents.",
	Defaults: func() detectSpec { return detectSpec{Simulate: true} },
	Plan:     planDetection, Run: runDetection, Report: reportDetection,
	Design: experiment.Design{Unit: "scenario", Units: []string{"scenario"}, Headline: "incidents", Data: []string{"dataset"}, Fixed: []string{"dataset"}},
})

type detectSpec struct {
	experiment.Common
	Detector experiment.Input `json:"detector" shelf:"detectors" group:"Detector and data" label:"Detector" help:"One that you kept from a fusion evaluation."`
	Dataset  experiment.Input `json:"dataset" shelf:"datasets" group:"Detector and data" label:"Data set" help:"Its locations must bear the names that the detector learned."`
	Simulate bool             `json:"simulate" optin:"true" group:"Detector and data" label:"Or a simulated day" help:"Used only without a data set."`
}

type detectTrial struct {
	Data     string `json:"data" label:"Data"`
	Scenario string `json:"scenario" label:"Scenario"`
}

type detectResult struct {
	Incidents int `json:"incidents" label:"Incidents"`
	Alarming  int `json:"attack_windows" label:"Windows decided as attacks"`
	Windows   int `json:"windows" label:"Windows"`
}

type (
	detectView = experiment.View[detectSpec, detectTrial, detectResult, detail]
	detectRow  = experiment.Row[detectTrial, detectResult]
)

var detectors = memo.Inputs[string, *detect.Detector](2)

func (s detectSpec) read(ctx context.Context, env experiment.Env) (*detect.Detector, *testbed.Dataset, error) {
	if !s.Detector.Given() {
		return nil, nil, refusal.Field("detector", "choose a detector")
	}
	if !s.Dataset.Given() && !s.Simulate {
		return nil, nil, refusal.Field("dataset", "choose a data set")
	}
	detector, err := detectors.Get(ctx, s.Detector.String(), func(ctx context.Context) (detector *detect.Detector, err error) {
		err = env.Read(ctx, "detector", s.Detector, func(name string, file io.Reader) error {
			if detector, err = detect.Read(file); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
		return detector, err
	})
	if err != nil {
		return nil, nil, err
	}
	// The complement, so that a simulated day is not the one that was learned.
	dataset, err := loadDataset(ctx, env, s.Dataset, detector.Input, ^s.Seed)
	return detector, dataset, err
}

func planDetection(ctx context.Context, env experiment.Env, s detectSpec) (plan experiment.Plan[detectTrial], err error) {
	detector, dataset, err := s.read(ctx, env)
	if err != nil {
		return plan, err
	}
	var leftOut omission.List
	var misfits []error
	for i, scenario := range dataset.Scenarios {
		plan.Trials = append(plan.Trials, detectTrial{dataOf(dataset), scenario.Name})
		unused, err := detector.Check(&dataset.Scenarios[i])
		if leftOut = append(leftOut, unused...); err != nil {
			misfits = append(misfits, err)
		}
	}
	if len(misfits) == len(plan.Trials) {
		return plan, blame(misfits[0])
	}
	plan.Simulated, plan.Notes = dataset.Simulated, notesOn(dataset, leftOut)
	if detector.Simulated {
		plan.Notes = append(plan.Notes, "The detector was trained on simulated data.")
	}
	if detector.Format == 1 && detector.Input == testbed.Tables {
		plan.Notes = append(plan.Notes, "This detector reads an empty cell as 0. One that is kept anew estimates it.")
	}
	return plan, nil
}

func runDetection(ctx context.Context, env experiment.Env, s detectSpec, t detectTrial) (_ []detectResult, d detail, err error) {
	defer halt.Catch(&err)
	detector, dataset, err := s.read(ctx, env)
	if err != nil {
		return nil, d, err
	}
	d.Settings = detector.Fuse
	d.store(evaluate.Scored{Scenario: t.Scenario, Scores: halt.Must(detector.Score(ctx, scenarioNamed(dataset, t.Scenario)))})
	found := d.detected().record(ctx)
	result := detectResult{Incidents: len(found.Incidents), Windows: found.Counts.Windows()}
	for _, incident := range found.Incidents {
		result.Alarming += incident.Windows
	}
	return []detectResult{result}, d, nil
}

func (d *detail) detected() replay { return replay{detail: d, settings: d.Settings, unlabelled: true} }

// detected returns what opens the replay of a row.
func detected(v detectView) func(detectRow) replay {
	return func(r detectRow) replay { return new(halt.Must(v.Detail(r.Number))).detected() }
}

func reportDetection(v detectView) (_ report.Page, err error) {
	defer halt.Catch(&err)
	type incidentLine struct {
		Scenario   string  `json:"scenario" label:"Scenario" role:"parameter"`
		Start      string  `json:"start" label:"Start"`
		End        string  `json:"end" label:"End"`
		Windows    int     `json:"windows" label:"Windows"`
		Peak       float64 `json:"peak_score" label:"Peak score"`
		Distrusted string  `json:"distrusted" label:"Distrusted"`
	}
	label := captionOf(v.Spec.Dataset)
	current, controls := report.Navigate(v.Query, v.Rows, func(r detectRow) int { return r.Number },
		[]report.Facet[detectRow]{{Label: "Scenario", Of: func(r detectRow) menu.Option { return menu.Plain(r.Trial.Scenario) }}})
	var lines []incidentLine
	var timeline []report.Section
	for _, r := range v.Rows {
		replayed := detected(v)(r)
		o := replayed.outline(v.Context)
		if r.Number == current.Number {
			timeline = replayed.sections(v.Context, o, v.Query, label)
		}
		for _, i := range o.Incidents {
			start, end := i.Start.Format(time.RFC3339Nano), i.End.Format(time.RFC3339Nano)
			lines = append(lines, incidentLine{r.Trial.Scenario, start, end, i.Windows, i.Peak, strings.Join(i.Distrusted, together)})
		}
	}
	timeline[0].Controls = append(controls, timeline[0].Controls...)
	incidents := report.Table{ID: "incidents", Title: "Incidents. " + label, Table: tabular.Of(lines)}
	return report.Page{
		Answer:   fmt.Sprintf("%s finds %s in %s.", v.Spec.Detector.Name, report.Count(len(lines), "incident"), report.Count(len(v.Rows), "recording")),
		Support:  []string{"An incident is a run of windows decided as attacks. No labels were used, so some may be false alarms."},
		Sections: append(timeline, report.Section{ID: "incidents", Title: "Incidents", Tables: []report.Table{incidents}}),
		Exports:  exportWindows(v.Rows, detected(v), func(r detectRow, w Decided) windowLine { return w.line(r.Trial.Data) }),
	}, nil
}
