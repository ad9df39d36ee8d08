//go:build linux && bench

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"credence/internal/evaluate"
	"credence/internal/format/testbedfile"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// selectionProblem is one search, as peers/selection.py reads it.
type selectionProblem struct {
	Settings *evaluate.SelectionSettings `json:"settings"`
	Seed     uint32                      `json:"seed"`
	// Ours is Credence's outcome, of which the peer's search reads only the candidates.
	Ours *evaluate.Selection `json:"ours"`
}

// selectionOutcome is one side's mean CPU seconds and hypervolume.
type selectionOutcome struct{ seconds, hypervolume float64 }

func selectionSuite(ctx context.Context, s *session) (report, error) {
	dataset, err := testbedfile.Open(ctx, filepath.Join("..", "shared", "mitm"), testbedfile.Options{Input: testbed.Tables})
	if err != nil {
		return report{}, err
	}
	settings, search := evaluate.DefaultSettings(), evaluate.DefaultSelectionSettings()
	search.Generations = sized(s, search.Generations, 2)
	settings.Classifier, settings.RateSources, settings.Selection = "dt", false, &search
	coverage, err := evaluate.Cover(dataset, settings)
	if err != nil {
		return report{}, err
	}
	names := coverage.Scenarios
	runs := sized(s, 3, 1)
	var ours, theirs selectionOutcome
	for _, held := range seed.Rand(s.seed, "selection").Perm(len(names))[:runs] {
		settings.Seed = seed.Derive(s.seed, "selection", names[held])
		a, b, err := s.raceSelection(ctx, dataset, names[held], settings)
		if err != nil {
			return report{}, err
		}
		ours.addShare(a, runs)
		theirs.addShare(b, runs)
	}
	const peer = "pymoo with scikit-learn"
	return report{
		setting: fmt.Sprintf("Means of %d searches, each with its own seed and held-out scenario: %d generations of %d, so %d evaluations a side.",
			runs, search.Generations, search.Population, search.Generations*search.Population),
		figures: []figure{
			{name: "Seconds a search", ours: ours.seconds, peer: peer, theirs: theirs.seconds, speedUp: true, target: 10},
			{name: "Hypervolume (higher is better)", ours: ours.hypervolume, peer: peer, theirs: theirs.hypervolume},
			// The margin is for chance, as both searches are random.
			{name: "1 − hypervolume", ours: 1 - ours.hypervolume, peer: peer, theirs: 1 - theirs.hypervolume, target: 1.02},
		},
		packages: []string{"pymoo", "scikit-learn"},
	}, nil
}

func (o *selectionOutcome) addShare(run selectionOutcome, runs int) {
	o.seconds += run.seconds / float64(runs)
	o.hypervolume += run.hypervolume / float64(runs)
}

func (s *session) raceSelection(
	ctx context.Context, dataset *testbed.Dataset, held string, settings evaluate.Settings,
) (ours, theirs selectionOutcome, err error) {
	var scores evaluate.Scored
	if ours.seconds, err = timed(0, func() (err error) {
		scores, err = evaluate.Score(ctx, dataset, held, settings)
		return err
	}); err != nil {
		return ours, theirs, err
	}
	training := slices.DeleteFunc(slices.Clone(dataset.Scenarios), func(s testbed.Scenario) bool { return !s.Marked || s.Name == held })
	problem, scenarios := filepath.Join(s.scratch, "selection.json"), filepath.Join(s.scratch, "training.json")
	content, err := json.Marshal(selectionProblem{settings.Selection, uint32(settings.Seed), scores.Selection})
	if err = errors.Join(err, os.WriteFile(problem, content, 0o600), writeScenarios(scenarios, training)); err != nil {
		return ours, theirs, err
	}
	calls, err := s.peers.run(ctx, peerSeconds, "selection.py", problem, scenarios)
	if err != nil {
		return ours, theirs, err
	}
	if len(calls) != 1 || len(calls[0].results) != 2 {
		return ours, theirs, errors.New("selection.py did not finish its search")
	}
	theirs.seconds = calls[0].seconds
	var ourErr, theirErr error
	ours.hypervolume, ourErr = strconv.ParseFloat(calls[0].results[0][1], 64)
	theirs.hypervolume, theirErr = strconv.ParseFloat(calls[0].results[1][1], 64)
	return ours, theirs, errors.Join(ourErr, theirErr)
}
