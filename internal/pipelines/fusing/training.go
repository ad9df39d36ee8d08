package fusing

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
)

// Training makes a detector of one configuration of an evaluation. There each
// scenario is scored by its own models, so the detector's are trained afresh on them all.
var Training = experiment.Define(experiment.Definition[trainSpec, trainTrial, trainResult, experiment.Bytes]{
	Name: "train", Title: "Train a detector", Version: 3, Shelf: record.DetectorShelf,
	About: "Trains one configuration of a fusion evaluation on all labelled scenarios, and keeps it as a detector under the run's name.",
	Defaults: func() trainSpec {
		return trainSpec{spec: defaultSpec(), Configuration: 1, OperatingPoint: defaultSpec().Threshold}
	},
	Choices: evaluationChoices, Plan: planTraining, Run: runTraining,
	Report: reportTraining,
	Design: experiment.Design{Headline: "bytes", Data: []string{"dataset"}, Fixed: []string{"dataset"}, Labels: evaluationDesign.Labels},
})

type trainView = experiment.View[trainSpec, trainTrial, trainResult, experiment.Bytes]

type trainSpec struct {
	spec
	Configuration  int     `json:"configuration" group:"Detector" label:"Configuration" min:"1" max:"100000" help:"Its place among those that the lists give."`
	OperatingPoint float64 `json:"operating_point" group:"Detector" label:"Its threshold" min:"0" max:"1" help:"Under a budget, the median of the scenarios' own."`
	F1             float64 `json:"f1" group:"Detector" label:"Its F1" min:"0" max:"1" help:"What it scored in the evaluation, for its note. 0 leaves that out."`
}

type trainTrial struct {
	Data string `json:"data" label:"Data"`
	scoring
}

type trainResult struct {
	Bytes  int    `json:"bytes" label:"Bytes"`
	SHA256 string `json:"sha256" label:"SHA-256"`
	// Ignores has a sentence on each line.
	Ignores string `json:"ignores" label:"What raises no alarm"`
}

func (s spec) configurations() []configuration {
	all := vary([]configuration{{}}, s.scorings(), func(c *configuration, v scoring) { c.scoring = v })
	return vary(all, s.decidings(), func(c *configuration, v deciding) { c.deciding = v })
}

var detectorOffer = report.Keepsake{ID: "detector", Label: "Keep as a detector"}

// ErrNoModel refuses to keep a user's classifier.
var ErrNoModel = refusal.Errorf("a classifier of your own prints only scores, and so leaves no model to keep as a detector")

// keepDetector orders the training of the configuration that the query selects.
func keepDetector(v view) (experiment.Keepsake, error) {
	chosen, control := chooseContender(v, v.Spec.leaders(v.Rows))
	if chosen.rows[0].Trial.Version != "" {
		return experiment.Keepsake{}, ErrNoModel
	}
	_, thresholds := report.ByUnit(chosen.rows, scenarioOf, func(r row) float64 { return r.Result.Threshold })
	slices.Sort(thresholds)
	if !slices.Contains(v.Spec.Classifiers, chosen.Classifier) {
		v.Spec.Classifiers = []string{chosen.Classifier}
	}
	listed := slices.ContainsFunc(v.Spec.decidings(), func(d deciding) bool { return d.Window == chosen.Window })
	place := slices.IndexFunc(v.Spec.configurations(), func(c configuration) bool {
		// A row spells the trusted locations as the data set does, which the spec need not.
		// A window that the spec does not list was set by the table's rows.
		if c.Trusted = chosen.Trusted; !listed && (chosen.Window == 0 || c.Window < chosen.Window) {
			c.Window = chosen.Window
		}
		return c == chosen.configuration
	})
	order := trainSpec{spec: v.Spec, Configuration: place + 1, OperatingPoint: thresholds[len(thresholds)/2], F1: chosen.pooled.F1}
	if math.IsNaN(order.F1) {
		order.F1 = 0
	}
	return experiment.Keepsake{Making: experiment.SpecOf(Training, order)}, control.Check(v.Query)
}

func planTraining(ctx context.Context, env experiment.Env, s trainSpec) (plan experiment.Plan[trainTrial], err error) {
	defer halt.Catch(&err)
	if err := s.checkSize(); err != nil {
		return plan, err
	}
	all := s.configurations()
	if s.Configuration > len(all) {
		return plan, refusal.Field("configuration", "must be at most %d", len(all))
	}
	c := all[s.Configuration-1]
	if ownClassifier(env, c.scoring).Needs != "" {
		return plan, ErrNoModel
	}
	scored, err := s.plan(ctx, env, []scoring{c.scoring}, []deciding{c.deciding})
	if err != nil {
		return plan, err
	}
	if trained := scored.Trials[0].Classifier; trained != c.Classifier {
		return plan, refusal.Field("classifiers", "too few scenarios have an attack; choose %s", trained)
	}
	c.deciding = byRow(halt.Must(s.dataset(ctx, env)), []deciding{c.deciding})[0]
	note := s.title(c)
	if method := titleOf(evaluate.MethodChoices, c.Classifier); !strings.Contains(note, method) {
		note += "; " + method
	}
	note += ". Trained on: " + captionOf(s.Dataset) + "."
	if s.F1 > 0 {
		note += fmt.Sprintf(" It scored F1 %s on %s.", report.Round(s.F1), strings.ToLower(titleOf(evaluate.SplitChoices, c.Split)))
	}
	plan.Trials, plan.Notes = []trainTrial{{scored.Trials[0].Data, c.scoring}}, []string{note}
	plan.Simulated, plan.TrialBytes = scored.Simulated, scored.TrialBytes
	return plan, nil
}

func runTraining(ctx context.Context, env experiment.Env, s trainSpec, t trainTrial) (_ []trainResult, _ experiment.Bytes, err error) {
	defer halt.Catch(&err)
	s.spec = s.under(t.scoring)
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	chosen := byRow(dataset, []deciding{s.configurations()[s.Configuration-1].deciding})[0]
	chosen.Trusted, _ = spelled(chosen.Trusted, evaluate.Locations(dataset.Scenarios...))
	settings := s.fuseSettings(chosen)
	settings.Threshold = s.OperatingPoint
	under := func(variant string) evaluate.Settings {
		return s.settingsFor(env, dataset, t.scoring, experiment.Own{}, variant)
	}
	variant := s.choose(ctx, dataset, t.scoring, func(variant string) (scores []evaluate.Scored) {
		coverage, groups := halt.Must(evaluate.Cover(dataset, under(variant))), map[string]evaluate.Group{}
		for i, scenario := range coverage.Scenarios {
			first := cmp.Or(coverage.Groups[i], scenario)
			if groups[first] == nil {
				groups[first] = halt.Must(evaluate.ScoreGroup(ctx, dataset, first, under(variant)))
			}
			scores = append(scores, groups[first].Of(scenario))
		}
		return scores
	})
	detector, ignores, err := evaluate.Train(ctx, dataset, under(variant), settings)
	if err != nil {
		return nil, nil, blame(err)
	}
	detector.Table = dataset.Table
	var file bytes.Buffer
	err = json.NewEncoder(&file).Encode(detector)
	return []trainResult{{file.Len(), fmt.Sprintf("%x", sha256.Sum256(file.Bytes())), strings.Join(ignores, "\n")}}, file.Bytes(), err
}

func reportTraining(v trainView) (report.Page, error) {
	ignores := strings.FieldsFunc(v.Rows[0].Result.Ignores, func(r rune) bool { return r == '\n' })
	return report.Page{Answer: "The detector is trained.", Warnings: ignores}, nil
}
