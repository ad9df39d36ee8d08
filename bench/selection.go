//go:build linux && bench

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"credence/internal/evaluate"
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

func selectionSuite(ctx context.Context, s *session) report {
	dataset := openMITM(ctx)
	settings, search := evaluate.DefaultSettings(), evaluate.DefaultSelectionSettings()
	search.Generations = sized(s, search.Generations, 2)
	settings.Classifier, settings.RateSources, settings.Selection = "dt", false, &search
	names := must(evaluate.Cover(dataset, settings)).Scenarios
	runs := sized(s, 3, 1)
	var ours, theirs selectionOutcome
	for _, held := range seed.Rand(s.seed, "selection").Perm(len(names))[:runs] {
		settings.Seed = seed.Derive(s.seed, "selection", names[held])
		a, b := s.raceSelection(ctx, dataset, names[held], settings)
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
	}
}

func (o *selectionOutcome) addShare(run selectionOutcome, runs int) {
	o.seconds += run.seconds / float64(runs)
	o.hypervolume += run.hypervolume / float64(runs)
}

func (s *session) raceSelection(ctx context.Context, dataset *testbed.Dataset, held string, settings evaluate.Settings) (ours, theirs selectionOutcome) {
	var scores evaluate.Scored
	ours.seconds = timed(0, func() { scores = must(evaluate.Score(ctx, dataset, held, settings)) })
	training := slices.DeleteFunc(slices.Clone(dataset.Scenarios), func(s testbed.Scenario) bool { return !s.Marked || s.Name == held })
	problem, scenarios := filepath.Join(s.scratch, "selection.json"), filepath.Join(s.scratch, "training.json")
	writeJSON(problem, selectionProblem{settings.Selection, uint32(settings.Seed), scores.Selection})
	writeScenarios(scenarios, training)
	calls := s.peers.run(ctx, peerSeconds, "selection.py", problem, scenarios)
	if len(calls) != 1 || len(calls[0].results) != 2 {
		failf("selection.py did not finish its search")
	}
	theirs.seconds = calls[0].seconds
	ours.hypervolume = parseNumber(calls[0].results[0][1])
	theirs.hypervolume = parseNumber(calls[0].results[1][1])
	return ours, theirs
}
