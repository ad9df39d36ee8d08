// Package detect turns a scenario's rows into a score for each source, and
// stores the detector that does so. It reads no label.
package detect

import (
	"cmp"
	"context"
	"math"
	"slices"

	"credence/internal/fusion"
	"credence/internal/testbed"
)

// Source is anything that scores rows.
type Source interface {
	// Score returns the probability of an attack for those of a scenario's rows that
	// the source has something to say about, which may be none. Its errors name it.
	Score(ctx context.Context, scenario Scenario) (fusion.SourceScores, error)
}

// Scenario is a scenario as sources read it.
type Scenario struct {
	*testbed.Scenario
	// Logs holds the alert logs, if they are to be sources.
	Logs []Log
}

// Score returns the scores of those of the sources that have any.
func Score(ctx context.Context, scenario Scenario, sources []Source) (fusion.Scores, error) {
	var sensors, logs []fusion.SourceScores
	for _, source := range sources {
		scores, err := source.Score(ctx, scenario)
		if err = cmp.Or(err, scores.Check()); err != nil {
			return fusion.Scores{}, err
		}
		if _, isLog := source.(AlertSensor); isLog && len(scenario.Sensors) > 0 {
			logs = append(logs, scores)
		} else {
			sensors = append(sensors, scores)
		}
	}
	for i := range logs {
		logs[i] = alongside(logs[i], sensors)
	}
	all := fusion.Scores{Sources: slices.DeleteFunc(append(sensors, logs...), func(s fusion.SourceScores) bool { return len(s.Times) == 0 })}
	all.Sort()
	return all, ctx.Err()
}

// ReadyMade is the source of a sensor that brings its own scores.
type ReadyMade struct {
	Location string
	Rating   *fusion.Rating
}

// ReadyMadeIn returns the unrated sources of a scenario's ready-made scores.
func ReadyMadeIn(scenario Scenario) (sources []ReadyMade) {
	isScore := func(v float64) bool { return !math.IsNaN(v) }
	for _, sensor := range scenario.Sensors {
		if sensor.Scored && len(sensor.Features) > 0 && slices.ContainsFunc(sensor.Features[0].Values, isScore) {
			sources = append(sources, ReadyMade{Location: sensor.Location})
		}
	}
	return sources
}

// Score implements Source.
func (r ReadyMade) Score(_ context.Context, scenario Scenario) (fusion.SourceScores, error) {
	scores := fusion.SourceScores{Name: r.Location, Rating: r.Rating}
	for _, sensor := range scenario.Sensors {
		if sensor.Scored && len(sensor.Features) > 0 && sensor.Location == r.Location {
			scores.Times, scores.Scores = sensor.Times, sensor.Features[0].Values
		}
	}
	return scores.Spoken(), nil
}
