//go:build linux && bench

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/format/testbedfile"
	"credence/internal/fusion"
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
func gridSuite(ctx context.Context, s *session) (report, error) {
	dataset, err := testbedfile.Open(ctx, filepath.Join("..", "shared", "mitm"), testbedfile.Options{Input: testbed.Tables})
	if err != nil {
		return report{}, err
	}
	marked := slices.DeleteFunc(dataset.Scenarios, func(scenario testbed.Scenario) bool { return !scenario.Marked })
	dataset.Scenarios = marked[:min(len(marked), sized(s, len(marked), 2))]
	file := filepath.Join(s.scratch, "scenarios.json")
	if err := writeScenarios(file, dataset.Scenarios); err != nil {
		return report{}, err
	}
	const peer = "scikit-learn"
	result := report{setting: fmt.Sprintf("%d labelled scenarios.", len(dataset.Scenarios)), packages: []string{peer}}
	total := figure{name: "Whole grid, seconds", peer: peer, speedUp: true, target: 5}
	for _, classifier := range classify.Choices {
		ours, err := s.grid(ctx, dataset, classifier.Value)
		if err != nil {
			return report{}, err
		}
		theirs, err := s.peerGrid(ctx, file, classifier.Value)
		if err != nil {
			return report{}, err
		}
		half := len(ours.f1) / 2
		result.figures = append(result.figures,
			figure{name: classifier.Label + ", F1 held out", ours: stat.Mean(ours.f1[:half], nil), peer: peer, theirs: stat.Mean(theirs.f1[:half], nil)},
			figure{name: classifier.Label + ", F1 shuffled", ours: stat.Mean(ours.f1[half:], nil), peer: peer, theirs: stat.Mean(theirs.f1[half:], nil)},
			figure{name: classifier.Label + ", seconds", ours: ours.seconds, peer: peer, theirs: theirs.seconds, speedUp: true, target: 2},
		)
		total.ours += ours.seconds
		total.theirs += theirs.seconds
	}
	result.figures = append(result.figures, total)
	return result, nil
}

func (s *session) grid(ctx context.Context, dataset *testbed.Dataset, classifier string) (result gridResult, err error) {
	settings := evaluate.Settings{Classifier: classifier, Labels: evaluate.LabelIntervals, Seed: s.seed}
	result.seconds, err = timed(0, func() error {
		for _, settings.Split = range gridSplits {
			for _, settings.Architecture = range []detect.Architecture{detect.ByLocation, detect.ByLocationAndDomain} {
				counts, err := countByRule(ctx, dataset, settings)
				if err != nil {
					return err
				}
				for _, c := range counts {
					result.f1 = append(result.f1, c.F1())
				}
			}
		}
		return nil
	})
	return result, err
}

// countByRule scores each scenario once, and fuses it under each of gridRules.
func countByRule(ctx context.Context, dataset *testbed.Dataset, settings evaluate.Settings) ([]evaluate.Counts, error) {
	counts, fusing := make([]evaluate.Counts, len(gridRules)), fusion.DefaultSettings()
	for _, scenario := range dataset.Scenarios {
		scores, err := evaluate.Score(ctx, dataset, scenario.Name, settings)
		if err != nil {
			return nil, err
		}
		for i, rule := range gridRules {
			fusing.Rule = rule
			if err := scores.Judge(ctx, fusing, func(_ fusion.Window, w evaluate.Judged) { counts[i].Count(w) }); err != nil {
				return nil, err
			}
		}
	}
	return counts, nil
}

func (s *session) peerGrid(ctx context.Context, file, classifier string) (gridResult, error) {
	// One call holds four of the peer's problems.
	calls, err := s.peers.run(ctx, 4*peerSeconds, "fusion_grid.py", classifier, s.peerSeed(), file)
	if err != nil {
		return gridResult{}, err
	}
	if len(calls) != 1 || calls[0].stopped {
		return gridResult{}, fmt.Errorf("scikit-learn did not finish the grid of %s", classifier)
	}
	result := gridResult{seconds: calls[0].seconds}
	for _, fields := range calls[0].results {
		f1, err := strconv.ParseFloat(fields[len(fields)-1], 64)
		if err != nil {
			return gridResult{}, err
		}
		result.f1 = append(result.f1, f1)
	}
	return result, nil
}

// writeScenarios gives the peer the rows that Credence read. It sets missing
// values to 0 in place, as JSON has no NaN.
func writeScenarios(path string, scenarios []testbed.Scenario) error {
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
	content, err := json.Marshal(scenarios)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
