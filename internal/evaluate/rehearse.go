package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/refusal"
	"credence/internal/testbed"
)

// maxAlarmShare is the share of normal windows above which false alarms have
// merged into one that is simply on, however few they count as.
const maxAlarmShare = 0.5

// Rehearse returns out-of-fold scores of the other labelled scenarios, by name,
// on which to tune a detector for the given one. Nothing of that scenario,
// or of those held out with it, reaches them.
//
// Under the scenario split, the others are its training data; they are dealt
// into three folds, or split by time if there is only one. Under the other
// splits, each is scored on its own. Those that cannot be scored are left out.
// Each fold selects its own features, without calling OnGeneration.
func Rehearse(ctx context.Context, dataset *testbed.Dataset, scenario string, settings Settings) (rehearsal []Scored, _ error) {
	folds, settings, err := planRehearsal(dataset, scenario, settings)
	if err != nil {
		return nil, err
	}
	for _, work := range folds {
		scores, err := work.executeOnce(ctx, settings)
		if err != nil {
			return nil, fmt.Errorf("setting the threshold for scenario %s: %w", scenario, err)
		}
		rehearsal = append(rehearsal, lists.Where(scores, func(s Scored) bool { return len(s.Sources) > 0 })...)
	}
	slices.SortFunc(rehearsal, func(a, b Scored) int { return strings.Compare(a.Scenario, b.Scenario) })
	return rehearsal, nil
}

// executeOnce shares the scores that owe nothing to the other scenarios. Only a log's do, as those teach its norm.
func (w workload) executeOnce(ctx context.Context, settings Settings) ([]Scored, error) {
	if settings.Once == nil || settings.Split == SplitScenario {
		return w.execute(ctx, settings)
	}
	sensors, logs := w, w
	sensors.jobs = lists.Where(w.jobs, func(j job) bool { return !j.view.Log })
	logs.jobs = lists.Where(w.jobs, func(j job) bool { return j.view.Log })
	shared, err := settings.Once(ctx, w.targets[0].Name, func(ctx context.Context) ([]Scored, error) { return sensors.execute(ctx, settings) })
	if err != nil || logs.jobs == nil {
		return shared, err
	}
	logs.beside, settings.Selection = &shared[0], nil
	return logs.execute(ctx, settings)
}

// scoredBefore is a source whose scores are at hand.
type scoredBefore fusion.SourceScores

func (s scoredBefore) Score(context.Context, detect.Scenario) (fusion.SourceScores, error) {
	return fusion.SourceScores(s), nil
}

// CheckRehearsal says, without training anything, why Rehearse would refuse.
func CheckRehearsal(dataset *testbed.Dataset, scenario string, settings Settings) error {
	_, _, err := planRehearsal(dataset, scenario, settings)
	return err
}

// planRehearsal returns the folds that can be scored, and the settings for them.
func planRehearsal(dataset *testbed.Dataset, scenario string, settings Settings) (folds []workload, _ Settings, _ error) {
	_, others, err := pick(dataset, scenario, settings)
	if err != nil {
		return nil, settings, err
	}
	settings.OnGeneration = nil
	groups := len(others)
	if settings.Split == SplitScenario {
		if groups = min(groups, foldCount); groups == 1 {
			settings.Split = SplitTime
		}
	}
	dealt := grouping(lists.Map(classify.FirstRows(len(others)), func(i int) int { return i % groups }))
	reason := "there is no other labelled scenario"
	for group := range groups {
		targets, rest := divide(others, dealt, group)
		work, err := plan(targets, rest, settings)
		if err != nil {
			reason = fmt.Sprintf("no other scenario can be scored without it (%s: %v)", targets[0].Name, err)
			continue
		}
		if err := settings.Selection.checkFits(work.jobs); err != nil {
			return nil, settings, err
		}
		folds = append(folds, work)
	}
	if len(folds) == 0 {
		return nil, settings, refusal.Field("false_alarms_per_hour", "scenario %s has no other data on which to set its threshold: %s", scenario, reason)
	}
	return folds, settings, nil
}

// OperatingPoint returns the lowest threshold at and above which the rehearsal
// has at most the given false alarms an hour, as a Tally counts them. Alarms
// merge as the threshold falls, so one that covers over half of the normal
// windows fails under any budget.
func OperatingPoint(ctx context.Context, rehearsal []Scored, settings fusion.Settings, falseAlarmsPerHour float64) (threshold float64, err error) {
	if valid := falseAlarmsPerHour >= 0; !valid {
		return 0, refusal.Field("false_alarms_per_hour", "must be 0 or more, and is %g", falseAlarmsPerHour)
	}
	var normals []Judged
	var joined []bool // whether a normal window is consecutive to the one before
	hours := 0.0
	for _, scores := range rehearsal {
		tally := Tally{Length: settings.Window}
		err := scores.Judge(ctx, settings, func(_ fusion.Window, w Judged) {
			if !w.Attack {
				normals, joined = append(normals, w), append(joined, tally.continues(w) && !tally.previous.Attack)
			}
			tally.Add(w)
		})
		if err != nil {
			return 0, err
		}
		hours += tally.Response().NormalHours
	}
	if len(normals) == 0 {
		return 0, errors.New("the training data has no normal window to count false alarms on")
	}
	alarming := make([]bool, len(normals))
	alarms, covered := 0, 0
	for level := range scoreLevels(normals) {
		for _, member := range level {
			i := member.index
			alarming[i] = true
			alarms++
			if joined[i] && alarming[i-1] {
				alarms--
			}
			if i+1 < len(normals) && joined[i+1] && alarming[i+1] {
				alarms--
			}
		}
		covered += len(level)
		if float64(alarms)/hours > falseAlarmsPerHour || ratio(covered, len(normals)) > maxAlarmShare {
			return level[0].score, nil
		}
	}
	return 0, nil
}
