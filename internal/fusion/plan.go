package fusion

import (
	"errors"
	"fmt"
	"slices"

	"credence/internal/classify"
	"credence/internal/omission"
	"credence/internal/seed"
	"credence/internal/testbed"
)

const (
	// foldCount gives the splits within a scenario the paper's 67/33 proportion.
	foldCount = 3
	// periodCount gives each fold several periods. With one each, a scenario's
	// only attack could fall within one fold, and leave none to learn from.
	periodCount = 3 * foldCount
)

// task is the work of scoring one source.
type task struct {
	source  source
	scored  []recording
	learned []recording
	attack  []bool // by row of learned
	folds   []fold
}

// fold is one model's rows: those of learned to fit, and those of scored to score.
type fold struct {
	fit, score []int
}

// workload is what can be learned for some targets, and the sources for which nothing can.
type workload struct {
	tasks []task
	idle  omission.List
}

// plan returns a task for each source that has attacks and normal rows to learn
// from. Any other could only repeat one answer, and is idle.
// Only the scenario split takes several targets.
func plan(targets, others []labelled, settings ScoreSettings) (workload, error) {
	var w workload
	heard := slices.ContainsFunc(targets, func(s labelled) bool { return len(readyMade(s.Scenario)) > 0 })
	reason := "it has no rows with features"
	if settings.Features == CyberFeatures || settings.Features == PhysicalFeatures {
		reason = fmt.Sprintf("it has no rows with %s features", settings.Features)
	}
	for _, src := range sourcesOf(targets, settings) {
		scored := src.inAll(targets)
		if len(scored) == 0 {
			continue
		}
		t := task{source: src, scored: scored, learned: scored}
		if settings.Split == SplitScenario {
			t.learned = src.inAll(others)
		}
		t.attack = attackLabels(t.learned)
		obstacle := t.prepare(settings)
		if obstacle == "" {
			w.tasks, heard = append(w.tasks, t), heard || !src.log
			continue
		}
		if w.idle.Add(omission.Of("sensor", src.name(), obstacle)); !src.log {
			reason = obstacle
		}
	}
	if !heard {
		return workload{}, errors.New(reason)
	}
	return w, nil
}

// prepare sets the task's folds, or says what prevents that.
func (t *task) prepare(settings ScoreSettings) (obstacle string) {
	switch {
	case len(t.learned) == 0:
		return "no other labelled scenario has data from the same location to learn from; spell it alike in each, add a scenario, or use the time split"
	case !slices.Contains(t.attack, true) && settings.Split == SplitScenario:
		return "the rows to learn from hold no attack; mark one in another scenario, or use the time split"
	case !slices.Contains(t.attack, true):
		return "the rows to learn from hold no attack"
	case !slices.Contains(t.attack, false):
		return "the rows to learn from hold nothing but attacks"
	}
	if t.folds = t.split(settings); len(t.folds) == 0 {
		return "its rows are too few, or too close in time, to split"
	}
	return ""
}

// split returns the task's folds, or none if some rows would have nothing to
// learn from.
func (t task) split(settings ScoreSettings) []fold {
	times, target := t.scored[0].Times, t.scored[0].scenario
	if settings.Split == SplitScenario {
		return []fold{{fit: classify.FirstRows(len(t.attack)), score: classify.FirstRows(rowCount(t.scored))}}
	}
	var foldOf []int
	if settings.Split == SplitTime {
		foldOf = periods(times, target.Sensors)
	} else {
		// A location's domains share their folds, as they share their rows.
		foldOf = seed.Rand(settings.Seed, "folds", target.Name, t.source.location).Perm(len(times))
	}
	folds := deal(classify.FirstRows(len(times)), foldOf)
	if slices.ContainsFunc(folds, func(f fold) bool { return len(f.fit) == 0 }) {
		return nil
	}
	return folds
}

// deal returns foldCount folds of the rows. Each row is scored in the fold that
// its number gives, and fitted in the others.
func deal(rows, numbers []int) []fold {
	folds := make([]fold, foldCount)
	for _, row := range rows {
		for i := range folds {
			if i == numbers[row]%foldCount {
				folds[i].score = append(folds[i].score, row)
			} else {
				folds[i].fit = append(folds[i].fit, row)
			}
		}
	}
	return folds
}

// periods returns the period of each time, where the periods hold equal shares
// of all the sensors' rows.
func periods(times []int64, sensors []testbed.Sensor) []int {
	var pooled []int64
	for _, sensor := range sensors {
		pooled = append(pooled, sensor.Times...)
	}
	slices.Sort(pooled)
	numbers := make([]int, len(times))
	for row, t := range times {
		earlier, _ := slices.BinarySearch(pooled, t)
		numbers[row] = earlier * periodCount / len(pooled)
	}
	return numbers
}
