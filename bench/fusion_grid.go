//go:build linux && bench

package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/testbed"
)

var (
	gridSplits = []evaluate.Split{evaluate.SplitScenario, evaluate.SplitShuffle}
	gridRules  = []string{"dempster", "disjunctive", "cautious"}
)

// gridResult is a classifier's F1 for each split, architecture and rule, nested
// in that order, and the CPU time of them all.
type gridResult struct {
	f1      []float64
	seconds float64
}

// gridSuite runs the fusion paper's whole pipeline on its published tables.
func gridSuite(ctx context.Context, s *session) report {
	dataset := openMITM(ctx)
	marked := slices.DeleteFunc(dataset.Scenarios, func(scenario testbed.Scenario) bool { return !scenario.Marked })
	dataset.Scenarios = marked[:min(len(marked), sized(s, len(marked), 2))]
	file := filepath.Join(s.scratch, "scenarios.json")
	writeScenarios(file, dataset.Scenarios)
	const peer = scikitLearn
	result := report{setting: fmt.Sprintf("%d labelled scenarios.", len(dataset.Scenarios)), packages: []string{peer}}
	total := figure{name: "Whole grid, seconds", peer: peer, speedUp: true, target: 15}
	for _, classifier := range classify.Choices {
		ours := s.grid(ctx, dataset, classifier.Value)
		theirs := s.peerGrid(ctx, file, classifier.Value)
		half := len(ours.f1) / 2
		result.figures = append(result.figures,
			figure{name: classifier.Label + ", F1 held out", ours: stat.Mean(ours.f1[:half], nil), peer: peer, theirs: stat.Mean(theirs.f1[:half], nil)},
			figure{name: classifier.Label + ", F1 shuffled", ours: stat.Mean(ours.f1[half:], nil), peer: peer, theirs: stat.Mean(theirs.f1[half:], nil)},
			figure{name: classifier.Label + ", seconds", ours: ours.seconds, peer: peer, theirs: theirs.seconds, speedUp: true, target: leastSpeedUp},
		)
		total.ours += ours.seconds
		total.theirs += theirs.seconds
	}
	result.figures = append(result.figures, total)
	return result
}

func (s *session) grid(ctx context.Context, dataset *testbed.Dataset, classifier string) (result gridResult) {
	settings := evaluate.Settings{Classifier: classifier, Labels: evaluate.LabelIntervals, Seed: s.seed}
	result.seconds = timed(0, func() {
		for _, settings.Split = range gridSplits {
			for _, settings.Architecture = range []detect.Architecture{detect.ByLocation, detect.ByLocationAndDomain} {
				for _, c := range countByRule(ctx, dataset, settings) {
					result.f1 = append(result.f1, c.F1())
				}
			}
		}
	})
	return result
}

// countByRule scores each scenario once, and fuses it under each of gridRules.
func countByRule(ctx context.Context, dataset *testbed.Dataset, settings evaluate.Settings) []evaluate.Counts {
	counts, fusing := make([]evaluate.Counts, len(gridRules)), fusion.DefaultSettings()
	for _, scenario := range dataset.Scenarios {
		scores := must(evaluate.Score(ctx, dataset, scenario.Name, settings))
		for i, rule := range gridRules {
			fusing.Rule = rule
			check(scores.Judge(ctx, fusing, func(_ fusion.Window, w evaluate.Judged) { counts[i].Count(w) }))
		}
	}
	return counts
}

func (s *session) peerGrid(ctx context.Context, file, classifier string) gridResult {
	// One call holds four of the peer's problems.
	calls := s.peers.run(ctx, 4*peerSeconds, "fusion_grid.py", classifier, s.peerSeed(), file)
	if len(calls) != 1 || calls[0].stopped {
		failf("scikit-learn did not finish the grid of %s", classifier)
	}
	return gridResult{lists.Map(calls[0].results, func(fields []string) float64 { return parseNumber(fields[len(fields)-1]) }), calls[0].seconds}
}

// writeScenarios gives the peer the rows that Credence read. It sets missing
// values to 0 in place, as JSON has no NaN.
func writeScenarios(path string, scenarios []testbed.Scenario) {
	for _, scenario := range scenarios {
		for _, sensor := range scenario.Sensors {
			for _, feature := range sensor.Features {
				for row, v := range feature.Values {
					if math.IsNaN(v) {
						feature.Values[row] = 0
					}
				}
			}
		}
	}
	writeJSON(path, scenarios)
}
