package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"credence/internal/baseline"
	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// BaselineStandsIn tells the user what is done where LacksAttacks holds.
const BaselineStandsIn = "Classifiers need attacks in two scenarios, one to learn from and one to find. " +
	"The baseline of normal operation is judged in their place."

func locationsOf(recordings []baseline.Recording) []string {
	return lists.Distinct(lists.Map(recordings, func(r baseline.Recording) string { return r.Location }))
}

// planBaseline takes the others' calm stretches at the targets' locations.
func (w workload) planBaseline(settings Settings) (_ workload, err error) {
	if settings.Split != SplitScenario {
		return w, errors.New("a baseline is scored on held-out scenarios only")
	}
	var wanted, normal []baseline.Recording
	for _, target := range w.targets {
		wanted = append(wanted, detect.NormalIn(target.Scenario.Scenario, nil)...)
		for _, given := range detect.ReadyMadeIn(target.Scenario) {
			w.idle.Add(omission.Of("sensor", given.Location, "a baseline reads no ready-made scores"))
		}
	}
	for _, other := range w.others {
		normal = append(normal, lists.Where(detect.NormalIn(other.Scenario.Scenario, other.truth), func(r baseline.Recording) bool {
			return slices.ContainsFunc(wanted, func(t baseline.Recording) bool {
				return t.Location == r.Location && (t.Traffic == nil) == (r.Traffic == nil)
			})
		})...)
	}
	const alone = "no other labelled scenario has a capture or table from the same location to learn from"
	if normal == nil {
		return w, errors.New(alone)
	}
	for _, location := range locationsOf(wanted) {
		if !slices.Contains(locationsOf(normal), location) {
			w.idle.Add(omission.Of("sensor", location, alone))
		}
	}
	if w.normal, w.tooLittle, err = baseline.Enough(normal, baseline.Settings{}); err != nil {
		return w, fmt.Errorf("in the other scenarios, %w", err)
	}
	w.idle = append(w.idle, ofOthers(w.tooLittle)...)
	return w, nil
}

// ofOthers says that what was lacking was lacking in the scenarios that were learned from, not in the scored one.
func ofOthers(leftOut omission.List) omission.List {
	return lists.Map(leftOut, func(o omission.Omission) omission.Omission {
		o.Why += " in the other scenarios"
		return o
	})
}

func (w workload) trainBaseline(ctx context.Context, dataset *testbed.Dataset, fusing fusion.Settings) (*detect.Detector, omission.List) {
	learned, leftOut, err := baseline.Learn(ctx, w.normal, baseline.Settings{})
	halt.Raise(err)
	return detect.OfBaseline(learned, dataset, fusing), leftOut
}

func (w workload) scoreByBaseline(ctx context.Context, settings Settings) []Scored {
	targets := &testbed.Dataset{Scenarios: lists.Map(w.targets, func(target labelled) testbed.Scenario { return *target.Scenario.Scenario })}
	detector, leftOut := w.trainBaseline(ctx, targets, fusion.Settings{})
	ignores := append(ofOthers(leftOut).Notes(), detector.Ignores()...)
	return lists.Map(w.targets, func(target labelled) Scored {
		known := *target.Scenario.Scenario
		known.Sensors = lists.Where(known.Sensors, func(s testbed.Sensor) bool { return !s.Scored && !slices.Contains(detector.Unused, s.Location) })
		known.Alerts = nil // They are the truth here, or a simpler method's input.
		scored := target.scored(fusion.Scores{}, settings)
		var unread omission.List
		if known.Sensors != nil {
			var err error
			scored.Scores, unread, err = detector.ScoreRows(ctx, &known)
			halt.Raise(err)
		}
		scored.Ignores = slices.Concat(ignores, unread.Notes())
		return scored
	})
}
