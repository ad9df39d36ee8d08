package evaluate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// Coverage is the part of a data set that an evaluation uses.
type Coverage struct {
	// Scenarios names those that Score accepts, and Locations holds, for each, the sensors that take part.
	Scenarios []string
	Locations [][]string
	// Groups names, for each, the first of the scenarios that are held out with it. It is empty for one that is alone.
	Groups []string
	// LeftOut lists the other scenarios, and then the other sensors and features.
	LeftOut omission.List
	// marked holds the scenarios whose marked attacks are the truth.
	marked []labelled
}

// Cover says, without training anything, what can be scored under the settings.
// It is an error if that is no scenario, or none of those with an attack.
func Cover(dataset *testbed.Dataset, settings Settings) (Coverage, error) {
	if err := settings.Validate(); err != nil {
		return Coverage{}, err
	}
	if dataset.Untimed() && settings.Classifier == detect.BaselineMethod {
		return Coverage{}, errors.New("the baseline learns how values move in time, and this table is read without times; choose a classifier")
	}
	var c Coverage
	var idle, unscoredAttacks omission.List
	scenarios, skipped := label(dataset, settings)
	scoresAnAttack, groups := false, groupsOf(scenarios, settings)
	for i, scenario := range scenarios {
		members, others := divide(scenarios, groups, groups[i])
		work, err := plan(scenarios[i:i+1], others, settings)
		if err != nil {
			skip := omission.Of("scenario", scenario.Name, err.Error())
			if skipped = append(skipped, skip); len(scenario.truth) > 0 {
				unscoredAttacks = append(unscoredAttacks, skip)
			}
			continue
		}
		if err := settings.Selection.checkFits(work.jobs); err != nil {
			return Coverage{}, err
		}
		c.Scenarios, c.Locations = append(c.Scenarios, scenario.Name), append(c.Locations, work.locations())
		if c.Groups = append(c.Groups, ""); len(members) > 1 {
			c.Groups[len(c.Groups)-1] = members[0].Name
		}
		for _, o := range work.leftOut() {
			idle.Add(o.In(strconv.Quote(scenario.Name)))
		}
		if scoresAnAttack = scoresAnAttack || len(scenario.truth) > 0; settings.Labels == LabelIntervals {
			c.marked = append(c.marked, scenario)
		}
	}
	slices.SortFunc(skipped, func(a, b omission.Omission) int { return slices.Compare(a.Names, b.Names) })
	switch {
	case len(c.Scenarios) == 0:
		return Coverage{}, noneScorable("scenario", skipped)
	case !scoresAnAttack && len(unscoredAttacks) > 0:
		return Coverage{}, unscoredError{noneScorable("scenario with an attack", unscoredAttacks), unscoredAttacks[0].Why}
	}
	for _, skip := range skipped {
		c.LeftOut.Add(skip)
	}
	c.LeftOut = append(c.LeftOut, idle...)
	return c, nil
}

type unscoredError struct {
	error
	why string
}

// LacksAttacks reports whether Cover failed because classifiers have no attack to learn from but the one that they are to find.
func LacksAttacks(err error) bool {
	unscored, is := errors.AsType[unscoredError](err)
	return is && unscored.why == noAttackElsewhere
}

// noneScorable names each reason once, with its first scenario.
func noneScorable(what string, skipped omission.List) error {
	if len(skipped) == 0 {
		return errors.New("the data set has no scenarios")
	}
	reasons := lists.GroupBy(skipped, func(s omission.Omission) string { return s.Why })
	examples := lists.Map(reasons, func(r lists.Group[string, omission.Omission]) string { return r.Items[0].Names[0] + ": " + r.Key })
	return fmt.Errorf("no %s can be scored (%s)", what, strings.Join(examples, "; "))
}

// locations returns the sorted locations of the target's sensors that give scores.
func (w workload) locations() []string {
	if w.normal != nil {
		return locationsOf(w.normal)
	}
	locations := lists.Map(detect.ReadyMadeIn(w.targets[0].Scenario), func(r detect.ReadyMade) string { return r.Location })
	for _, j := range w.jobs {
		if !j.view.Log || len(w.targets[0].Sensors) == 0 {
			locations = append(locations, j.view.Location)
		}
	}
	return lists.Distinct(locations)
}

// leftOut adds, to the idle sources, the columns that the training tables lack.
func (w workload) leftOut() omission.List {
	leftOut := slices.Clone(w.idle)
	for _, j := range w.jobs {
		if !j.scored.Recordings[0].OwnTable {
			continue
		}
		for _, name := range j.view.Features(j.scored.Recordings) {
			if _, found := slices.BinarySearch(j.features, name); !found {
				leftOut.Add(omission.Of("feature", name+" at "+j.view.Location, "no other labelled scenario has such a column to learn from"))
			}
		}
	}
	return leftOut
}

// NoRowThen is why an attack is unseen in windows of any length.
const NoRowThen = "no sensor has a row then; check its date and zone"

// UnseenAttacks lists the marked attacks that label no window of the given
// length, and reports whether those are all that there are.
func (c Coverage) UnseenAttacks(window time.Duration) (unseen omission.List, all bool) {
	seen := false
	for _, scenario := range c.marked {
		sensors := detect.Leading(scenario.Scenario.Scenario, nil)
		for _, attack := range scenario.truth {
			// These are the starts of the first and the last window whose midpoint lies in the attack.
			first, last := fusion.WindowStart(attack.Start+int64(window-window/2)-1, window), fusion.WindowStart(attack.End-int64(window/2), window)
			why := NoRowThen
			if first > last {
				why = fmt.Sprintf("too short to cover the middle of a window of %v; choose a shorter window", window)
			} else if hasRows(sensors, testbed.Interval{Start: first, End: last + int64(window) - 1}) {
				seen = true
				continue
			}
			missed := omission.Of("attack", time.Unix(0, attack.Start).UTC().Format(time.RFC3339), why).In(strconv.Quote(scenario.Name))
			if len(sensors) > 0 && sensors[0].Labels != nil {
				// A table's labels may change at every row, so these are only counted.
				why = fmt.Sprintf("too short to label a window of %v; choose a shorter window, or the time column none", window)
				missed = omission.Omission{What: "attack", Count: 1, Why: why}
			}
			unseen.Add(missed)
		}
	}
	return unseen, len(unseen) > 0 && !seen
}

func hasRows(sensors []testbed.Sensor, span testbed.Interval) bool {
	return slices.ContainsFunc(sensors, func(s testbed.Sensor) bool {
		next, _ := slices.BinarySearch(s.Times, span.Start)
		return next < len(s.Times) && s.Times[next] <= span.End
	})
}
