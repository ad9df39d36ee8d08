package fusing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/memo"
	"credence/internal/testbed"
)

// heldOut is all that training gives to the scenarios of one group.
type heldOut struct {
	evaluate.Group
	variant string
	// locations are the data set's, and the decidings spell them as it does.
	locations []string
	decidings []deciding
	// thresholds has each healthy deciding with a budget, as a fault has no part in setting one.
	thresholds map[deciding]float64
}

// heldOuts has room for the groups of several scorings at once.
var heldOuts = memo.Inputs[string, heldOut](32)

// rehearsed holds scenarios that were split within themselves, up to 8 million scores of 16 bytes.
var rehearsed = memo.WeighedInputs[string](4096, 8<<20, func(all []evaluate.Scored) (scores int) {
	for _, source := range all[0].Sources {
		scores += len(source.Scores)
	}
	return scores
})

func (d deciding) healthy() deciding {
	d.Fault, d.Faulty = "", ""
	return d
}

// holdOutOnce trains once for all the trials of a group that run in this process.
func (s spec) holdOutOnce(ctx context.Context, env experiment.Env, dataset *testbed.Dataset, t trial, decidings []deciding) (heldOut, error) {
	t.Scenario = cmp.Or(t.Group, t.Scenario)
	train := func(ctx context.Context) (heldOut, error) { return s.holdOut(ctx, env, dataset, t, decidings) }
	if t.Group == "" {
		return train(ctx)
	}
	return heldOuts.Get(ctx, fmt.Sprintf("%#v %#v %#v", s, t, decidings), train)
}

func (s spec) holdOut(ctx context.Context, env experiment.Env, dataset *testbed.Dataset, t trial, decidings []deciding) (held heldOut, err error) {
	defer halt.Catch(&err)
	held.locations, held.decidings = evaluate.Locations(dataset.Scenarios...), slices.Clone(decidings)
	for i, d := range decidings {
		held.decidings[i].Trusted, _ = spelled(d.Trusted, held.locations)
	}
	rehearse := func(variant string) []evaluate.Scored {
		settings := s.settingsFor(env, dataset, t.scoring, t.Own, variant)
		settings.Once = func(ctx context.Context, scenario string, score func(context.Context) ([]evaluate.Scored, error)) ([]evaluate.Scored, error) {
			return rehearsed.Get(ctx, fmt.Sprintf("%#v %#v %#v %q %q", s, t.scoring, t.Own, variant, scenario), score)
		}
		return halt.Must(evaluate.Rehearse(ctx, dataset, t.Scenario, settings))
	}
	held.variant, held.thresholds = s.choose(ctx, dataset, t.scoring, rehearse), map[deciding]float64{}
	scoring := s.settingsFor(env, dataset, t.scoring, t.Own, held.variant)
	scoring.OnGeneration = func(selection evaluate.Selection) {
		experiment.Preview(env, detail{Scored: evaluate.Scored{Scenario: t.Scenario, Selection: &selection}})
	}
	if held.Group, err = evaluate.ScoreGroup(ctx, dataset, t.Scenario, scoring); err != nil || len(s.Budgets) == 0 {
		return held, err
	}
	rehearsal := rehearse(held.variant)
	for _, d := range s.withFaults(held.decidings, held.locations) {
		if _, known := held.thresholds[d.healthy()]; !known {
			held.thresholds[d.healthy()] = halt.Must(evaluate.OperatingPoint(ctx, rehearsal, s.fuseSettings(d.healthy()), d.Budget.Float()))
		}
	}
	return held, nil
}
