package learning

import (
	"context"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/experiment"
	"credence/internal/menu"
)

// Paper runs the experiments of the structure-learning paper.
var Paper = experiment.Define(experiment.Definition[paperSpec, sweepTrial, sweepResult, sweepDetail]{
	Name: "learning-paper", Title: "Structure-learning paper", Version: 2,
	About:    "Reproduces Figures 3 to 5 and Table I of the structure-learning paper, and judges each of its claims.",
	Defaults: func() paperSpec { return paperSpec{Protocol: fairProtocol, Repeats: 20} },
	Choices: map[string]menu.Options{"protocol": {
		{Value: fairProtocol, Label: "Fair: data only"}, {Value: paperProtocol, Label: "The paper's protocol (flatters)"},
	}},
	Plan: planPaper, Run: runPaperTrial, Report: reportPaper, Design: sweepDesign, Draw: drawOverlays,
})

const paperProtocol, fairProtocol = "paper", "fair"

type paperSpec struct {
	experiment.Common
	Protocol string `json:"protocol" group:"Protocol" label:"Protocol" help:"The paper's gives K2 the true order, Chow-Liu the true root and PC an oracle, and reports MCMC's last graph."`
	Repeats  int    `json:"repeats" group:"Protocol" label:"Repeats" min:"2" max:"100" help:"Random graphs of each shape; the authors drew 20."`
	Timing   bool   `json:"timing" group:"Protocol" label:"Timing mode" help:"Runs one trial at a time, so that none slows another."`
}

// The paper varies the size at 1,000 samples, and the samples at 10 nodes.
const (
	paperNodes   = 10
	paperSamples = 1000
	paperBurnIn  = 10
	// largestK2 is a size that the authors published for K2 alone.
	largestK2 = 40
)

var (
	paperSizes     = []int{6, 8, 10, 12, 14, 16, 18, 20}
	paperDensities = []int{2, 3, 4, 5}
	fewerSamples   = []int{100, 200, 300, 400, 500, 600, 700, 800, 900}
	moreSamples    = []int{2000, 3000, 4000, 5000}
)

func (s paperSpec) entrants() []entrant {
	if s.Protocol == paperProtocol {
		return []entrant{builtIn("k2", givenOrder), builtIn("mcmc", ""), builtIn("chow-liu", givenOrder), builtIn("pc", givenOracle)}
	}
	return []entrant{builtIn("k2", ""), builtIn("mcmc", ""), builtIn("chow-liu", ""), builtIn("pc", ""), builtIn("auto", "")}
}

// points returns the nodes and samples at which a learner runs.
func (s paperSpec) points(learner string) (points [][2]int) {
	sizes := paperSizes
	if learner == "k2" {
		sizes = append(sizes[:len(sizes):len(sizes)], largestK2)
	}
	for _, nodes := range sizes {
		points = append(points, [2]int{nodes, paperSamples})
		if learner == "k2" && s.Protocol == paperProtocol {
			// The authors' accuracy for K2 is a mean over these.
			for _, samples := range fewerSamples {
				points = append(points, [2]int{nodes, samples})
			}
		} else if nodes == paperNodes {
			points = append(points, [2]int{nodes, fewerSamples[0]})
		}
	}
	for i, samples := range moreSamples {
		if learner == "mcmc" || i == len(moreSamples)-1 {
			points = append(points, [2]int{paperNodes, samples})
		}
	}
	return points
}

func planPaper(_ context.Context, _ experiment.Env, spec paperSpec) (experiment.Plan[sweepTrial], error) {
	plan := experiment.Plan[sweepTrial]{Simulated: true, Exclusive: spec.Timing}
	for repeat := 1; repeat <= spec.Repeats; repeat++ {
		plan.Trials = append(plan.Trials, spec.grid(repeat)...)
	}
	return plan, nil
}

func (s paperSpec) grid(repeat int) (trials []sweepTrial) {
	for _, parents := range paperDensities {
		for _, entrant := range s.entrants() {
			for _, point := range s.points(entrant.Learner) {
				data := dataCase{graphCase: graphCase{1, point[0], parents, repeat, ""}, Samples: point[1], traits: traits{Entry: bayes.DefaultEntry}}
				trials = append(trials, sweepTrial{data, entrant})
			}
		}
	}
	return trials
}

func runPaperTrial(ctx context.Context, env experiment.Env, spec paperSpec, trial sweepTrial) ([]sweepResult, sweepDetail, error) {
	truth, problem, err := sweepSpec{Common: spec.Common, ORShare: bayes.DefaultORShare}.drawCase(ctx, env, trial)
	if err != nil {
		return nil, sweepDetail{}, err
	}
	return trial.run(ctx, env, tuned{spec.Common, defaultTuning()}, truth, problem, func(settings *learn.Settings) {
		if spec.Protocol == paperProtocol {
			settings.LastGraph, settings.Steps, settings.BurnIn = true, trial.Samples, paperBurnIn
		}
	})
}
