package fusing

import (
	"context"
	"slices"

	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/testbed"
)

// Paper runs the experiments of the evidence-fusion paper.
var Paper = experiment.Define(experiment.Definition[paperSpec, trial, result, detail]{
	Name: "fusion-paper", Title: "Evidence-fusion paper", Version: 3,
	About: "Reproduces Table 1 and Figures 4 to 9 of the evidence-fusion paper, under its protocol and on held-out scenarios, and judges each of its claims.",
	Defaults: func() paperSpec {
		s := defaultSpec()
		return paperSpec{Trees: 10, Population: s.Population, Generations: s.Generations}
	},
	Plan: func(ctx context.Context, env experiment.Env, p paperSpec) (experiment.Plan[trial], error) {
		return p.spec().plan(ctx, env, paperScorings(), paperDecidings())
	},
	Run: func(ctx context.Context, env experiment.Env, p paperSpec, t trial) ([]result, detail, error) {
		results, scores, err := p.spec().run(ctx, env, t, paperDecidings())
		// Baselines at the paper's usual window are enough.
		return slices.DeleteFunc(results, func(r result) bool { return r.Method == unfused && r.Window != usualDeciding.Window }), scores, err
	},
	Report: reportPaper, Design: evaluationDesign,
})

type paperSpec struct {
	experiment.Common
	Dataset     experiment.Input `json:"dataset" group:"Data" label:"Data set" help:"The “Cyber-Physical Dataset for MiTM attacks in Power Systems” from IEEE DataPort, as a zip or a folder. Left empty, the simulated testbed stands in."`
	Trees       int              `json:"trees" group:"Effort" label:"Trees in a forest" min:"1" max:"2000" help:"The authors used 10."`
	Population  int              `json:"population" group:"Effort" label:"Population" min:"4" max:"1000" help:"Feature sets in each generation of NSGA-II."`
	Generations int              `json:"generations" group:"Effort" label:"Generations" min:"1" max:"1000" help:"Of NSGA-II."`
}

// usualDeciding is what the paper uses wherever it varies something else.
var usualDeciding = deciding{Method: fused, Rule: "disjunctive", Criterion: fusion.Pignistic, Window: 15}

var (
	paperClassifiers = []string{"svc", "knn", "dt", "rf", "gnb", "bnb", "mlp"}
	treeClassifiers  = []string{"dt", "rf"}
	paperRules       = []string{"disjunctive", "dempster", "cautious"}
	paperWindows     = []float64{5, 10, 15, 20}
)

// protocol is a way to split and label the data.
type protocol struct {
	title  string
	split  evaluate.Split
	labels evaluate.Labels
}

var protocols = []protocol{
	{"Shuffled rows, attacker's labels", evaluate.SplitShuffle, evaluate.LabelIntervals},
	{"Shuffled rows, Snort's labels", evaluate.SplitShuffle, evaluate.LabelAlerts},
	{"Held-out scenarios", evaluate.SplitScenario, evaluate.LabelIntervals},
}

func (p paperSpec) spec() spec {
	s := defaultSpec()
	s.Common, s.Dataset, s.Trees, s.Population, s.Generations = p.Common, p.Dataset, p.Trees, p.Population, p.Generations
	s.Rules, s.Classifiers, s.Input, s.AlertSensor = paperRules[:1], paperClassifiers, testbed.Tables, off
	return s
}

// paperScorings puts selection, which is slow, last.
func paperScorings() []scoring {
	plain := scoring{Architecture: detect.ByLocation, Features: evaluate.DefaultSettings().Features, Selection: noSelection}
	all := vary([]scoring{plain}, protocols, func(o *scoring, p protocol) { o.Split, o.Labels = p.split, p.labels })
	selected := vary(all, treeClassifiers, func(o *scoring, name string) { o.Classifier, o.Selection = name, nsga2 })
	all = vary(all, paperClassifiers, func(o *scoring, name string) { o.Classifier = name })
	all = vary(all, []detect.Architecture{detect.ByLocation, detect.ByLocationAndDomain}, func(o *scoring, a detect.Architecture) { o.Architecture = a })
	return append(all, selected...)
}

func paperDecidings() []deciding {
	usual := []deciding{usualDeciding}
	others := vary(usual, paperWindows, func(o *deciding, w float64) { o.Window = w })
	others = vary(others, fusion.Criteria[:], func(o *deciding, c fusion.Criterion) { o.Criterion = c })
	rules := vary(usual, paperRules, func(o *deciding, rule string) { o.Rule = rule })
	return append(rules, slices.DeleteFunc(others, func(d deciding) bool { return d == usualDeciding })...)
}
