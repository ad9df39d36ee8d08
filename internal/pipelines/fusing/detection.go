package fusing

import (
	"context"
	"fmt"
	"io"

	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/halt"
	"credence/internal/memo"
	"credence/internal/omission"
	"credence/internal/refusal"
	"credence/internal/testbed"
)

// Detection applies a saved detector to data that needs no labels.
var Detection = experiment.Define(experiment.Definition[detectSpec, detectTrial, detectResult, detail]{
	Name: "detect", Title: "Apply a detector", RunName: "Detection in", Version: 3,
	About:    "Runs a saved detector on new captures or tables, and lists the incidents with their hosts and reasons.",
	Defaults: func() detectSpec { return detectSpec{Simulate: true, Files: []experiment.Input{}} },
	Plan:     planDetection, Run: runDetection, Report: reportDetection,
	Design: experiment.Design{
		Unit: "scenario", Units: []string{"scenario"}, Headline: "incidents", Data: []string{"dataset", "files"}, Fixed: []string{"dataset", "files"},
	},
})

type detectSpec struct {
	experiment.Common
	Detector experiment.Input   `json:"detector" shelf:"detectors" group:"Detector and data" label:"Detector" help:"A baseline, or one that you kept from a fusion evaluation."`
	Files    []experiment.Input `json:"files" optional:"true" group:"Detector and data" label:"Captures or tables" help:"They count as one recording."`
	Dataset  experiment.Input   `json:"dataset" shelf:"datasets" group:"Detector and data" label:"Or a data set" help:"Its locations must bear the names that the detector learned."`
	Simulate bool               `json:"simulate" optin:"true" group:"Detector and data" label:"Or a simulated day" help:"Used only without other data."`
	Location string             `json:"location" group:"More about the files" label:"Location" help:"Where they were recorded, if the detector knows several and their names do not say."`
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

func (s detectSpec) detector(ctx context.Context, env experiment.Env) (*detect.Detector, error) {
	if !s.Detector.Given() {
		return nil, refusal.Field("detector", "choose a detector")
	}
	return detectors.Get(ctx, s.Detector.String(), func(ctx context.Context) (detector *detect.Detector, err error) {
		err = env.Read(ctx, "detector", s.Detector, func(name string, file io.Reader) error {
			if detector, err = detect.Read(file); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
		return detector, err
	})
}

func (s detectSpec) read(ctx context.Context, env experiment.Env) (detector *detect.Detector, dataset *testbed.Dataset, err error) {
	if detector, err = s.detector(ctx, env); err != nil {
		return nil, nil, err
	}
	options := testbedfile.Options{Protocol: detector.Protocol(), Dates: detector.Dates, AnyTraffic: detector.Baseline != nil, Layout: detector.Table}
	options.Signals = detector.Signals("")
	switch {
	case len(s.Files) > 0 && s.Dataset.Given():
		err = errFilesAndDataset
	case len(s.Files) > 0 && detector.Table != nil:
		dataset, err = loadTables(ctx, env, s.Files, options)
	case len(s.Files) > 0:
		dataset, err = loadFiles(ctx, env, s.Files, options, s.Detector.String()+s.Location, func(name string, isCapture bool) (string, error) {
			return detector.Locate(s.Location, name, isCapture)
		})
	case s.Dataset.Given() || s.Simulate:
		// The complement, so that a simulated day is not the one that was learned.
		options.Input = detector.Input
		dataset, err = loadDataset(ctx, env, s.Dataset, options, ^s.Seed)
	default:
		err = refusal.Field("dataset", "choose a data set, or give captures or tables")
	}
	if err == nil && detector.Table != nil && detector.Table.Time == "" && !dataset.Untimed() {
		err = refusal.Field("dataset", "the detector judges the rows of one table without times; give it such a table")
	}
	return detector, dataset, err
}

var errFilesAndDataset = refusal.Field("dataset", "give either files or a data set")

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
		return plan, blameData(misfits[0], s.Files)
	}
	plan.Simulated, plan.Notes = dataset.Simulated, append(detector.Ignores(), notesOn(dataset, leftOut)...)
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
	d.Settings, d.Untimed = detector.Fuse, dataset.Untimed()
	found := halt.Must(detector.Detect(ctx, scenarioNamed(dataset, t.Scenario)))
	halt.Raise(detector.Trace(ctx, scenarioNamed(dataset, t.Scenario), found.Incidents))
	d.store(evaluate.Scored{Scenario: t.Scenario, Scores: found.Scores})
	surveyed := d.detected().survey(ctx, false)
	d.detected().keep(outline{Parts: surveyed.Parts, Incidents: found.Incidents})
	result := detectResult{Incidents: len(found.Incidents), Windows: surveyed.Counts.Windows()}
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
