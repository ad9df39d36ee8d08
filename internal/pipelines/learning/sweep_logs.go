package learning

import (
	"context"
	"fmt"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/duration"
	"credence/internal/episode"
	"credence/internal/episode/simulate"
	"credence/internal/halt"
	"credence/internal/menu"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/seed"
)

const sampleData, outsiderLogs, pivotLogs = "samples", "outsiders", "pivots"

var dataChoices = menu.Options{
	{Value: sampleData, Label: "Samples"}, {Value: outsiderLogs, Label: "Logs from outsiders"}, {Value: pivotLogs, Label: "Logs with pivots"},
}

// LogShape is the part of a sweep's spec that applies to logs alone.
type LogShape struct {
	ShortestDelay duration.Duration `json:"shortest_delay" group:"More log settings" label:"Shortest delay" min:"1s" max:"24h" help:"The least median time from cause to effect."`
	LongestDelay  duration.Duration `json:"longest_delay" group:"More log settings" label:"Longest delay" min:"1s" max:"24h" help:"Each node draws its own between the two."`
	Routine       int               `json:"routine" group:"More log settings" label:"Routine signatures" min:"0" max:"1000" help:"They belong to no attack, so any edge is wrong."`
}

func defaultLogShape() LogShape {
	s := simulate.DefaultSettings()
	return LogShape{duration.Duration(s.ShortestDelay), duration.Duration(s.LongestDelay), s.Routine}
}

func (s sweepSpec) timed() bool { return s.Data == outsiderLogs || s.Data == pivotLogs }

func (s sweepSpec) simulation(data dataCase) simulate.Settings {
	return simulate.Settings{
		Attacks: data.Samples, Miss: data.MissedAlerts, FalseAlerts: data.FalseAlerts, Routine: s.Routine, Pivots: s.Data == pivotLogs,
		ShortestDelay: time.Duration(s.ShortestDelay), LongestDelay: time.Duration(s.LongestDelay),
	}
}

const (
	// maxSimulatedAlerts is the most alerts that a graph is learned from.
	maxSimulatedAlerts = 20e6
	// simulatedAlertBytes covers an alert as drawn, in its episode and in the default learner.
	simulatedAlertBytes = 700
)

// checkLogs returns the memory of the largest trial on graphs of so many nodes.
func (s sweepSpec) checkLogs(nodes int) (bytes float64, err error) {
	attacks, signatures := slices.Max(s.Samples), nodes+s.Routine
	alerts := s.simulation(dataCase{Samples: attacks, FalseAlerts: slices.Max(s.FalseAlerts)}).Size(nodes)
	switch {
	case s.ShortestDelay > s.LongestDelay:
		return 0, refusal.Field("longest_delay", "%v is less than the shortest delay, %v", s.LongestDelay, s.ShortestDelay)
	case signatures > learn.MaxNodes:
		return 0, refusal.Field("routine", "the largest log would have %d signatures in all; at most %d can be learned", signatures, learn.MaxNodes)
	case alerts > maxSimulatedAlerts:
		return 0, refusal.Field("samples",
			"a log of %d attacks could hold %.0f million alerts, and the limit is %.0f million; with these graphs, %d attacks fit",
			attacks, alerts/1e6, maxSimulatedAlerts/1e6, int(float64(attacks)*maxSimulatedAlerts/alerts))
	}
	// A row of the episodes' table takes two bursts or more, of about four alerts each.
	return alerts*simulatedAlertBytes + learningBytes(signatures, int(alerts/8)), nil
}

func (s sweepSpec) describeLogs() string {
	attackers := "each attack keeps one outside address"
	if s.Data == pivotLogs {
		attackers = "attackers pivot from host to host"
	}
	return fmt.Sprintf("The data are timed logs in which %s, among %s. “Samples” counts attacks. "+
		"%s reads times and hosts; the others read the table of episodes.",
		attackers, report.Count(s.Routine, "routine signature"), learnerTitle(defaultLearner))
}

// drawLog returns data whose columns are the signatures that occur in the log.
func (s sweepSpec) drawLog(ctx context.Context, truth *bayes.Model, data dataCase, dataSeed uint64) (_ learn.Problem, err error) {
	defer halt.Catch(&err)
	alerts := simulate.Log(halt.On(ctx), truth, s.simulation(data), seed.Rand(dataSeed, "log"))
	set, err := simulate.Gather(halt.On(ctx), alerts).Episodes(ctx, episode.Settings{NetworkOf: []int{0}})
	if err != nil {
		return learn.Problem{}, err
	}
	return learn.Problem{Samples: set.Samples(), Episodes: set}, nil
}
