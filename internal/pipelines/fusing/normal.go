package fusing

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"credence/internal/baseline"
	"credence/internal/detect"
	"credence/internal/duration"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/testbed"
)

// Baseline makes a detector of normal recordings alone.
var Baseline = experiment.Define(experiment.Definition[normalSpec, normalTrial, normalResult, experiment.Bytes]{
	Name: "baseline", Title: "Baseline of normal operation", RunName: "Baseline of", Version: 1, Shelf: record.DetectorShelf,
	About:    "Learns what is normal from captures or a historian's tables, without any attack, and keeps it as a detector under the run's name.",
	Defaults: func() normalSpec { return normalSpec{Files: []experiment.Input{}, Input: testbed.Auto} },
	Choices:  map[string]menu.Options{"input": inputChoices},
	Plan:     planBaseline, Run: runBaseline, Report: reportBaseline,
	Design: experiment.Design{Headline: "learned_from", Data: []string{"dataset", "files"}, Fixed: []string{"dataset", "files"}},
})

// The locations of bare files.
const networkLocation, processLocation = "network", "process"

type normalSpec struct {
	experiment.Common
	Files    []experiment.Input `json:"files" optional:"true" group:"Normal recordings" label:"Captures or tables" help:"Of one site, and without an attack. The more they cover, the tighter the baseline."`
	Dataset  experiment.Input   `json:"dataset" shelf:"datasets" group:"Normal recordings" label:"Or a data set" help:"For several locations. Its marked attacks are left out."`
	Simulate bool               `json:"simulate" optin:"true" group:"Normal recordings" label:"Or the simulated testbed" help:"Used only without other data."`

	Window      duration.Duration `json:"window" group:"More settings" label:"Window" min:"0s" max:"168h" help:"The time that one decision covers. 0 takes a table's time between rows, or 15 s of traffic."`
	FalseAlarms float64           `json:"false_alarms_per_day" group:"More settings" label:"False alarms a day" min:"0" max:"1000" help:"0 allows one in 500 windows, and at most one a day."`
	Input       testbed.Input     `json:"input" group:"More settings" label:"Input" help:"What to read of a data set that has both."`
}

type normalTrial struct {
	Data string `json:"data" label:"Data"`
}

type normalResult struct {
	Location    string  `json:"location" label:"Location" role:"parameter"`
	View        string  `json:"view" label:"View" role:"parameter"`
	LearnedFrom int     `json:"learned_from" label:"Rows or windows"`
	Window      float64 `json:"window_s" label:"Window (s)"`
	FalseAlarms float64 `json:"false_alarms_per_day" label:"False alarms a day"`
	Knows       string  `json:"knows" label:"What it knows"`
	Ignores     string  `json:"ignores" label:"What raises no alarm"`
}

type (
	normalView = experiment.View[normalSpec, normalTrial, normalResult, experiment.Bytes]
	normalRow  = experiment.Row[normalTrial, normalResult]
)

func (s normalSpec) read(ctx context.Context, env experiment.Env) (dataset *testbed.Dataset, normal []baseline.Recording, err error) {
	switch options := (testbedfile.Options{AnyTraffic: true, AllNormal: len(s.Files) > 0}); {
	case len(s.Files) > 0 && s.Dataset.Given():
		err = errFilesAndDataset
	case len(s.Files) > 0:
		dataset, err = loadFiles(ctx, env, s.Files, options, "", func(_ string, isCapture bool) (string, error) {
			if isCapture {
				return networkLocation, nil
			}
			return processLocation, nil
		})
	case s.Dataset.Given() || s.Simulate:
		options.Input = s.Input
		dataset, err = loadDataset(ctx, env, s.Dataset, options, s.Seed)
	default:
		err = refusal.Field("files", "give captures or tables, or choose a data set")
	}
	for i := 0; err == nil && i < len(dataset.Scenarios); i++ {
		normal = append(normal, detect.NormalIn(&dataset.Scenarios[i], dataset.Scenarios[i].Attacks)...)
	}
	return dataset, normal, err
}

func (s normalSpec) settings() baseline.Settings {
	return baseline.Settings{Window: time.Duration(s.Window), FalseAlarms: s.FalseAlarms}
}

func planBaseline(ctx context.Context, env experiment.Env, s normalSpec) (plan experiment.Plan[normalTrial], err error) {
	if s.Window > 0 && time.Duration(s.Window) < baseline.MinWindow {
		return plan, refusal.Field("window", "must be at least %v", baseline.MinWindow)
	}
	dataset, normal, err := s.read(ctx, env)
	if err != nil {
		return plan, err
	}
	_, leftOut, err := baseline.Enough(normal, s.settings())
	if err != nil {
		return plan, blameData(err, s.Files)
	}
	plan.Notes = []string{"Learned from: " + captionOfData(s.Dataset, s.Files) + "."}
	if !s.Simulate && len(s.Files) == 0 && slices.ContainsFunc(dataset.Scenarios, func(s testbed.Scenario) bool { return !s.Marked }) {
		plan.Notes = append(plan.Notes, "Scenarios whose attacks are not marked are taken to be normal.")
	}
	plan.Trials, plan.Simulated, plan.Notes = []normalTrial{{dataOf(dataset)}}, dataset.Simulated, append(plan.Notes, notesOn(dataset, leftOut)...)
	return plan, nil
}

func runBaseline(ctx context.Context, env experiment.Env, s normalSpec, _ normalTrial) (results []normalResult, _ experiment.Bytes, err error) {
	defer halt.Catch(&err)
	dataset, normal, err := s.read(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	learned, leftOut, err := baseline.Learn(ctx, normal, s.settings())
	if err != nil {
		return nil, nil, err
	}
	common := normalResult{Window: learned.Window.Seconds(), FalseAlarms: learned.FalseAlarms}
	for _, site := range learned.Sites {
		for _, view := range site.Views() {
			r := common
			r.Location, r.View, r.Ignores = site.Location, view.String(), site.Ignores(view)
			r.LearnedFrom, r.Knows = site.Summary(view)
			results = append(results, r)
		}
	}
	for _, omitted := range leftOut {
		if r := common; omitted.Where != "" {
			r.Location, r.View, r.Ignores = omitted.Where, "none", omitted.In(fmt.Sprintf("the location %q", omitted.Where)).String()
			results = append(results, r)
		}
	}
	return results, halt.Must(json.Marshal(detect.OfBaseline(learned, dataset, fusion.DefaultSettings()))), nil
}

// viewSubjects says what each view watches.
var viewSubjects = menu.Options{
	{Value: baseline.Limits.String(), Label: "each signal's range"}, {Value: baseline.Relations.String(), Label: "how the signals move together"},
	{Value: baseline.Talk.String(), Label: "who talks to whom"}, {Value: baseline.Pace.String(), Label: "how much they send"},
	{Value: baseline.Path.String(), Label: "their MAC addresses and response times"},
}

// describeViews says what a baseline watches, and what the names of its views mean.
func describeViews(views []normalResult) (answer, legend string) {
	var subjects, meanings []string
	for _, view := range viewSubjects {
		if slices.ContainsFunc(views, func(r normalResult) bool { return r.View == view.Value }) {
			subjects, meanings = append(subjects, view.Label), append(meanings, fmt.Sprintf("“%s” for %s", view.Value, view.Label))
		}
	}
	if last := len(subjects) - 1; last > 0 {
		subjects[last] = "and " + subjects[last]
	}
	answer = "The baseline watches "
	if locations := lists.Distinct(lists.Map(views, func(r normalResult) string { return r.Location })); len(locations) > 1 {
		answer += report.Count(len(locations), "location") + ": "
	}
	return answer + strings.Join(subjects, ", ") + ".", "A view is one kind of evidence: " + strings.Join(meanings, ", ") + "."
}

func reportBaseline(v normalView) (report.Page, error) {
	results := lists.Map(v.Rows, func(r normalRow) normalResult { return r.Result })
	views := lists.Where(results, func(r normalResult) bool { return r.LearnedFrom > 0 })
	answer, legend := describeViews(views)
	budget := report.Round(results[0].FalseAlarms) + " false alarms a day"
	if days := 1 / results[0].FalseAlarms; days >= 1.5 {
		budget = "one false alarm in " + report.Count(int(days+0.5), "day")
	} else if days == 1 {
		budget = "one false alarm a day"
	}
	table := report.Table{ID: "summary", Title: "The baseline of " + captionOfData(v.Spec.Dataset, v.Spec.Files), Table: tabular.Of(views), Stacks: true}
	ignored := lists.Where(lists.Map(results, func(r normalResult) string { return r.Ignores }), func(s string) bool { return s != "" })
	return report.Page{
		Answer: answer, Warnings: ignored,
		Support: []string{
			fmt.Sprintf("It decides every %s. Its limits are set for %s, if new data is like this.", report.Seconds(results[0].Window), budget),
		},
		Sections: []report.Section{{ID: "summary", Title: "What it learned", Note: legend, Wide: true, Tables: []report.Table{table}}},
	}, nil
}
