package fusion

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"credence/internal/menu"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// FaultKind is a way in which a sensor fails or lies.
type FaultKind string

// The kinds of fault.
const (
	Silent      FaultKind = "silent"
	StuckNormal FaultKind = "stuck-normal"
	StuckAttack FaultKind = "stuck-attack"
	Inverted    FaultKind = "inverted"
	// Random draws a uniform score every 15 s. One for each row would average
	// out to a harmless half.
	Random FaultKind = "random"
	// Delayed gives each row the latest score that is at least a minute old.
	Delayed FaultKind = "delayed"
	// Duplicated delivers the sensor's evidence again, as if from another location.
	Duplicated FaultKind = "duplicated"
)

const (
	randomHold = 15 * time.Second
	faultDelay = time.Minute
)

// FaultChoices lists the kinds of fault.
var FaultChoices = menu.Options{
	{Value: string(Silent), Label: "Silent"},
	{Value: string(StuckNormal), Label: "Stuck on normal"},
	{Value: string(StuckAttack), Label: "Stuck on attack"},
	{Value: string(Inverted), Label: "Inverted"},
	{Value: string(Random), Label: "Random"},
	{Value: string(Delayed), Label: "Delayed by a minute"},
	{Value: string(Duplicated), Label: "Duplicated"},
}

// Fault is a failure of the sensors at some locations.
type Fault struct {
	Kind      FaultKind `json:"kind"`
	Locations []string  `json:"locations"`
	// From and To are shares of the time from the first scored row to the last.
	From float64 `json:"from"`
	To   float64 `json:"to"`
	Seed uint64  `json:"seed"`
}

// Locations returns the sorted locations of a data set's sensors.
func Locations(dataset *testbed.Dataset) []string {
	var locations []string
	for _, scenario := range dataset.Scenarios {
		for _, sensor := range scenario.Sensors {
			locations = append(locations, sensor.Location)
		}
	}
	slices.Sort(locations)
	return slices.Compact(locations)
}

// Distrusted returns the sorted locations that the adaptive rule holds to be
// faulty in any of the windows.
func Distrusted(windows []Window) []string {
	locations := map[string]bool{}
	for _, w := range windows {
		for _, source := range w.Distrusted {
			locations[locationOf(source)] = true
		}
	}
	return slices.Sorted(maps.Keys(locations))
}

// Inject returns the scores under a valid fault, which acts on every source of
// its locations. The windows and ratings stay those of the healthy scores,
// which are not changed.
func Inject(scores Scores, fault Fault) Scores {
	during := fault.span(scores.Sources)
	healthy := scores.Sources
	scores.Sources, scores.Lost = nil, slices.Clone(scores.Lost)
	for _, source := range healthy {
		switch {
		case !slices.Contains(fault.Locations, locationOf(source.Name)):
		case fault.Kind == Duplicated:
			twin := source.keep(func(row int) bool { return during.Contains(source.Times[row]) })
			twin.Name = "copy of " + source.Name
			scores.Sources = append(scores.Sources, twin)
		default:
			reported := slices.Clone(source.Scores)
			for row, t := range source.Times {
				if during.Contains(t) {
					if reported[row] = fault.report(scores.Scenario, source, row); math.IsNaN(reported[row]) {
						scores.Lost = append(scores.Lost, t)
					}
				}
			}
			source.Scores = reported
			source = source.spoken()
		}
		scores.Sources = append(scores.Sources, source)
	}
	sortSources(scores.Sources)
	return scores
}

func (f Fault) span(sources []SourceScores) testbed.Interval {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, source := range sources {
		if n := len(source.Times); n > 0 {
			first, last = min(first, source.Times[0]), max(last, source.Times[n-1])
		}
	}
	length := float64(last - first)
	return testbed.Interval{Start: first + int64(f.From*length), End: last - int64((1-f.To)*length)}
}

// report returns what the faulty source says in a row, or NaN for nothing.
func (f Fault) report(scenario string, source SourceScores, row int) float64 {
	switch f.Kind {
	case StuckNormal:
		return 0
	case StuckAttack:
		return 1
	case Inverted:
		return 1 - source.Scores[row]
	case Random:
		period := strconv.FormatInt(windowStart(source.Times[row], randomHold), 10)
		return seed.Rand(f.Seed, "fault", scenario, source.Name, period).Float64()
	case Delayed:
		if newer, _ := slices.BinarySearch(source.Times, source.Times[row]-int64(faultDelay)+1); newer > 0 {
			return source.Scores[newer-1]
		}
	}
	return math.NaN()
}
