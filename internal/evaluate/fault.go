package evaluate

import (
	"math"
	"slices"
	"strconv"
	"time"

	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/lists"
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
	Kind      FaultKind
	Locations []string
	// During is when it acts.
	During testbed.Interval
	Seed   uint64
}

// Locations returns the sorted locations of the scenarios' sensors, or of their logs where they have none.
func Locations(scenarios ...testbed.Scenario) (locations []string) {
	apart := detect.SharedSensors(scenarios)
	for _, scenario := range scenarios {
		for _, sensor := range detect.Leading(&scenario, apart) {
			locations = append(locations, sensor.Location)
		}
	}
	return lists.Distinct(locations)
}

// Inject returns the scores under a valid fault, which acts on every source of
// its locations. The windows and ratings stay those of the healthy scores,
// which are not changed.
func Inject(scores Scored, fault Fault) Scored {
	healthy := scores.Sources
	scores.Sources, scores.Lost = nil, slices.Clone(scores.Lost)
	for _, source := range healthy {
		switch {
		case !slices.Contains(fault.Locations, fusion.LocationOf(source.Name)):
		case fault.Kind == Duplicated:
			twin := source.Keep(func(row int) bool { return fault.During.Contains(source.Times[row]) })
			twin.Name = "copy of " + source.Name
			scores.Sources = append(scores.Sources, twin)
		default:
			reported := slices.Clone(source.Scores)
			for row, t := range source.Times {
				if fault.During.Contains(t) {
					if reported[row] = fault.report(scores.Scenario, source, reported, row); math.IsNaN(reported[row]) {
						scores.Lost = append(scores.Lost, t)
					}
				}
			}
			source.Scores = reported
			source = source.Spoken()
		}
		scores.Sources = append(scores.Sources, source)
	}
	scores.Sort()
	slices.Sort(scores.Lost)
	return scores
}

// Span returns the time from the first scored row to the last.
func (s Scored) Span() testbed.Interval {
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, source := range s.Sources {
		if n := len(source.Times); n > 0 {
			first, last = min(first, source.Times[0]), max(last, source.Times[n-1])
		}
	}
	return testbed.Interval{Start: first, End: last}
}

// Between returns the part of a span from one share of it to another.
func Between(span testbed.Interval, from, to float64) testbed.Interval {
	length := float64(span.End - span.Start)
	return testbed.Interval{Start: span.Start + int64(from*length), End: span.End - int64((1-to)*length)}
}

// Memory returns how far the fault looks back. To act on part of a recording, it needs
// the rows of so long before, and one more.
func (f Fault) Memory() time.Duration {
	if f.Kind == Delayed {
		return faultDelay
	}
	return 0
}

// report returns what the faulty source says in a row, or NaN for nothing. reported holds what it said before.
func (f Fault) report(scenario string, source fusion.SourceScores, reported []float64, row int) float64 {
	switch f.Kind {
	case StuckNormal:
		return 0
	case StuckAttack:
		return 1
	case Inverted:
		return 1 - source.Scores[row]
	case Random:
		period := fusion.WindowStart(source.Times[row], randomHold)
		if row > 0 && source.Times[row-1] >= max(period, f.During.Start) {
			return reported[row-1]
		}
		return seed.Rand(f.Seed, "fault", scenario, source.Name, strconv.FormatInt(period, 10)).Float64()
	case Delayed:
		if newer, _ := slices.BinarySearch(source.Times, source.Times[row]-int64(faultDelay)+1); newer > 0 {
			return source.Scores[newer-1]
		}
	}
	return math.NaN()
}
