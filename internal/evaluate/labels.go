package evaluate

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"credence/internal/detect"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// alertReach is how far an alert labels the time before and after it. An alert
// is an instant, but rows and windows need spans; with this reach, the paper's
// shortest window, of 5 s, is an attack just when it holds an alert.
const alertReach = 2500 * time.Millisecond

// Truth is a list of attacks that are ascending and disjoint.
type Truth []testbed.Interval

// NewTruth sorts spans and merges those that overlap.
func NewTruth(spans []testbed.Interval) Truth {
	spans = slices.Clone(spans)
	slices.SortFunc(spans, func(a, b testbed.Interval) int { return cmp.Compare(a.Start, b.Start) })
	merged := spans[:0]
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func (t Truth) contains(instant int64) bool {
	i := sort.Search(len(t), func(i int) bool { return t[i].End >= instant })
	return i < len(t) && t[i].Contains(instant)
}

// labelled is a scenario with its truth.
type labelled struct {
	detect.Scenario
	truth Truth
}

// label returns the data set's scenarios that have labels, and an omission for each of the others.
func label(dataset *testbed.Dataset, settings Settings) (scenarios []labelled, skipped omission.List) {
	apart := detect.SharedSensors(dataset.Scenarios)
	for i := range dataset.Scenarios {
		s := &dataset.Scenarios[i]
		switch {
		case settings.Labels == LabelIntervals && s.Marked:
			scenario := labelled{detect.Scenario{Scenario: s}, NewTruth(s.Attacks)}
			if settings.AlertSensor {
				scenario.Logs = detect.LogsOf(s, apart)
			}
			scenarios = append(scenarios, scenario)
		case settings.Labels == LabelIntervals:
			skipped = append(skipped, omission.Of("scenario", s.Name, "its attacks are not marked"))
		case len(s.Alerts) > 0:
			scenarios = append(scenarios, labelled{detect.Scenario{Scenario: s}, alertTruth(s.Alerts)})
		default:
			skipped = append(skipped, omission.Of("scenario", s.Name, "it has no alerts to take labels from"))
		}
	}
	return scenarios, skipped
}

func alertTruth(alerts []testbed.Alert) Truth {
	around := func(at int64) testbed.Interval {
		return testbed.Interval{Start: at - int64(alertReach), End: at + int64(alertReach)}
	}
	return NewTruth(lists.Map(detect.AlertTimes(alerts), around))
}

// pick returns the labelled scenario of the given name among those that are held out with it, and the others.
func pick(dataset *testbed.Dataset, name string, settings Settings) (targets, others []labelled, err error) {
	if err := settings.Validate(); err != nil {
		return nil, nil, err
	}
	scenarios, skipped := label(dataset, settings)
	for _, s := range skipped {
		if s.Names[0] == name {
			return nil, nil, fmt.Errorf("scenario %s: %s", name, s.Why)
		}
	}
	i := slices.IndexFunc(scenarios, func(s labelled) bool { return s.Name == name })
	if i < 0 {
		return nil, nil, fmt.Errorf("the data set has no scenario %q", name)
	}
	groups := groupsOf(scenarios, settings)
	targets, others = divide(scenarios, groups, groups[i])
	return targets, others, nil
}
