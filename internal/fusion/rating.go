package fusion

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"credence/internal/classify"
	"credence/internal/seed"
)

// Rating is how a source did on labelled data that its model had not seen.
type Rating struct {
	// Detection is the share of attack windows in which it called an attack, and
	// FalseAlarm that of normal windows. Both lie strictly between 0 and 1.
	Detection  float64 `json:"detection"`
	FalseAlarm float64 `json:"false_alarm"`
}

// neutralRating stands for a source that was not rated.
var neutralRating = Rating{Detection: 0.9, FalseAlarm: 0.1}

const (
	// ratingWindow is fixed, as one set of scores serves every window length.
	ratingWindow = 15 * time.Second
	// priorWindows is the weight of the neutral rating in each class.
	priorWindows = 4
	// ratingTrees is enough for a forest whose scores are only averaged and counted.
	ratingTrees = 15
)

// check accepts a nil rating.
func (r *Rating) check() error {
	if r == nil || 0 < r.Detection && r.Detection < 1 && 0 < r.FalseAlarm && r.FalseAlarm < 1 {
		return nil
	}
	return fmt.Errorf("the rates of detection and false alarms must lie between 0 and 1, and are %g and %g", r.Detection, r.FalseAlarm)
}

// skill is Youden's index: the share of windows in which the source behaves as
// if it knew the truth, and guessed in the rest.
func (r Rating) skill() float64 { return max(r.Detection-r.FalseAlarm, 0) }

// likelihood reads a score as a soft vote, given the chance of an attack.
func (r Rating) likelihood(score, attack float64) float64 {
	alarm := attack*r.Detection + (1-attack)*r.FalseAlarm
	return score*alarm + (1-score)*(1-alarm)
}

// rate rates one source from its scores in several scenarios.
func rate(scenarios []Scores) (*Rating, error) {
	var c Counts
	for _, scores := range scenarios {
		windows, err := meanWindows(scores, ratingWindow)
		if err != nil {
			return nil, err
		}
		for i := range windows {
			windows[i].Score = windows[i].Sources[0].Score
			windows[i].holdAgainst(0.5)
		}
		c = c.Add(Tally(windows))
	}
	share := func(alarms, windows int, prior float64) float64 {
		return (float64(alarms) + priorWindows*prior) / float64(windows+priorWindows)
	}
	return &Rating{
		share(c.TruePositives, c.Attacks(), neutralRating.Detection),
		share(c.FalsePositives, c.Windows()-c.Attacks(), neutralRating.FalseAlarm),
	}, nil
}

// rate cross-validates the job's source within the scenarios that it learns from.
func (j job) rate(ctx context.Context, columns []int, settings ScoreSettings) (*Rating, error) {
	var names []string
	for _, r := range j.learned {
		names = append(names, r.scenario.Name)
	}
	settings.Parameters.Trees = ratingTrees
	j.scored, j.scoredTable, j.scores = j.learned, j.learnedTable, unscored(len(j.attack))
	for i, inner := range deal(classify.FirstRows(len(j.attack)), j.innerNumbers(names, SplitScenario)) {
		if len(inner.fit) > 0 && len(inner.score) > 0 {
			if err := j.predict(ctx, inner, columns, settings, seed.Derive(settings.Seed, "rating", j.source.name(), strconv.Itoa(i))); err != nil {
				return nil, err
			}
		}
	}
	var held []Scores
	for _, r := range j.learned {
		held = append(held, Scores{Scenario: r.scenario.Name, Attacks: r.scenario.truth, Sources: []SourceScores{j.scoresIn(r.scenario)}})
	}
	return rate(held)
}

// rateReadyMade rates a location's ready-made scores in the scenarios that have them.
func rateReadyMade(location string, scenarios []labelled) (*Rating, error) {
	var held []Scores
	for _, scenario := range scenarios {
		sources := slices.DeleteFunc(readyMade(scenario.Scenario), func(s SourceScores) bool { return s.Name != location })
		held = append(held, Scores{Scenario: scenario.Name, Attacks: scenario.truth, Sources: sources})
	}
	return rate(held)
}
