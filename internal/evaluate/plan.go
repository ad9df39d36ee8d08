package evaluate

import (
	"errors"
	"fmt"
	"slices"

	"credence/internal/baseline"
	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/lists"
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

const noAttackElsewhere = "the rows to learn from hold no attack; mark one in another scenario, or use the time split"

// job is the work of scoring one source.
type job struct {
	view            detect.View
	scored, learned recordings
	features        []string
	folds           []fold

	// A plan leaves the rest to load, and the one fold of the scenario split too.
	attack                    []bool // by row of learned
	norm                      *detect.Norm
	medians                   []float64
	learnedTable, scoredTable *classify.Table
	// scores is by row of scored, and NaN where the source is silent.
	scores []float64
}

// recordings is what a view shows of the scenarios in which it has rows.
type recordings struct {
	detect.Recordings
	scenarios []labelled
}

func record(view detect.View, scenarios []labelled) (r recordings) {
	for _, scenario := range scenarios {
		if sensor := view.In(scenario.Scenario); sensor != nil {
			r.Recordings, r.scenarios = append(r.Recordings, sensor), append(r.scenarios, scenario)
		}
	}
	return r
}

func (r recordings) names() []string {
	return lists.Map(r.scenarios, func(s labelled) string { return s.Name })
}

// labels yields of each row whether it is an attack.
func (r recordings) labels(yield func(bool) bool) {
	for i, sensor := range r.Recordings {
		for row, t := range sensor.Times {
			given := row < len(sensor.Labels)
			if !yield(given && sensor.Labels[row] || !given && r.scenarios[i].truth.contains(t)) {
				return
			}
		}
	}
}

// holds reports whether any row has the label.
func (r recordings) holds(attack bool) bool {
	for label := range r.labels {
		if label == attack {
			return true
		}
	}
	return false
}

// fold is one model's rows: those of learned to fit, and those of scored to score.
type fold struct {
	fit, score []int
}

// workload is what can be learned for some targets, and the sources for which nothing can.
type workload struct {
	targets, others []labelled
	jobs            []job
	idle            omission.List
	// normal takes the place of the jobs for a baseline, and tooLittle holds the locations that it lacks.
	normal    []baseline.Recording
	tooLittle omission.List
	// beside, if set, holds the scores of the one target's sources that have no job here.
	beside *Scored
}

// plan returns a job for each source that has attacks and normal rows to learn
// from. Any other could only repeat one answer, and is idle.
// Only the scenario split takes several targets.
func plan(targets, others []labelled, settings Settings) (workload, error) {
	w := workload{targets: targets, others: others}
	if settings.Classifier == detect.BaselineMethod {
		return w.planBaseline(settings)
	}
	scenarios := lists.Map(targets, func(target labelled) detect.Scenario { return target.Scenario })
	heard := slices.ContainsFunc(scenarios, func(s detect.Scenario) bool { return len(detect.ReadyMadeIn(s)) > 0 })
	reason := "it has no rows with features"
	if settings.Features == detect.CyberFeatures || settings.Features == detect.PhysicalFeatures {
		reason = fmt.Sprintf("it has no rows with %s features", settings.Features)
	}
	for _, view := range detect.ViewsOf(scenarios, settings.Architecture, settings.Features) {
		scored := record(view, targets)
		if scored.Rows() == 0 {
			continue
		}
		j := job{view: view, scored: scored, learned: scored}
		if settings.Split == SplitScenario {
			j.learned = record(view, others)
		}
		j.features = view.Features(j.learned.Recordings)
		// Beside sensors, a log only speaks when they do.
		obstacle, leads := j.prepare(settings), !view.Log || slices.ContainsFunc(scored.scenarios, func(s labelled) bool { return len(s.Sensors) == 0 })
		if obstacle == "" {
			w.jobs, heard = append(w.jobs, j), heard || leads
			continue
		}
		if w.idle.Add(omission.Of("sensor", view.Name(), obstacle)); leads {
			reason = obstacle
		}
	}
	if !heard {
		return workload{}, errors.New(reason)
	}
	return w, nil
}

// prepare sets the job's folds, or says what prevents that.
func (j *job) prepare(settings Settings) (obstacle string) {
	switch {
	case j.learned.Rows() == 0:
		return "no other labelled scenario has data from the same location to learn from; spell it alike in each, add a scenario, or use the time split"
	case !j.learned.holds(true) && settings.Split == SplitScenario:
		return noAttackElsewhere
	case !j.learned.holds(true):
		return "the rows to learn from hold no attack"
	case !j.learned.holds(false):
		return "the rows to learn from hold nothing but attacks"
	case settings.Split == SplitScenario:
		return ""
	}
	if j.folds = j.split(settings); len(j.folds) == 0 {
		return "its rows are too few, or too close in time, to split"
	}
	return ""
}

// split returns the folds within a scenario, or none if some rows would have nothing to
// learn from.
func (j job) split(settings Settings) []fold {
	times, target := j.scored.Recordings[0].Times, j.scored.scenarios[0]
	var foldOf []int
	if settings.Split == SplitTime {
		foldOf = periods(times, target.Sensors)
	} else {
		// A location's domains share their folds, as they share their rows.
		foldOf = seed.Rand(settings.Seed, "folds", target.Name, j.view.Location).Perm(len(times))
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
// of all the sensors' rows, or without sensors of the times.
func periods(times []int64, sensors []testbed.Sensor) []int {
	if len(sensors) == 0 {
		sensors = []testbed.Sensor{{Times: times}}
	}
	numbers, rows := make([]int, len(times)), 0
	for _, sensor := range sensors {
		rows += len(sensor.Times)
		earlier := 0
		for row, t := range times {
			for earlier < len(sensor.Times) && sensor.Times[earlier] < t {
				earlier++
			}
			numbers[row] += earlier
		}
	}
	for row, earlier := range numbers {
		numbers[row] = earlier * periodCount / rows
	}
	return numbers
}
