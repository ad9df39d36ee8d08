package evaluate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
)

// maxKnown bounds the sets of columns whose scores a source remembers.
const maxKnown = 1024

// fitness judges sets of features by cross-validation inside training rows.
type fitness struct {
	settings Settings
	fuser    *fusion.Fuser
	sources  []innerJob
	windows  []innerWindow
}

// innerJob scores a job's training rows, in inner folds.
type innerJob struct {
	job
	// windowOf is the index of each scored row's window.
	windowOf []int
	// sums and counts are by window.
	sums, counts []float64
	// varies is by column. known holds the sums of recent sets of columns, as
	// many candidates differ only in features that tell this source nothing.
	varies []bool
	known  map[string][]float64
}

type innerWindow struct {
	attack float64 // 1 or 0
	// distance is that from the midpoint to the row that gave the label.
	distance int64
}

type windowKey struct {
	scenario string
	start    int64
}

func newFitness(stop halt.Signal, jobs []job, outer int, settings Settings) (*fitness, error) {
	f := &fitness{settings: settings, fuser: halt.Must(fusion.NewFuser(settings.Selection.Fuse, fusion.State{}))}
	var scenarios []string
	for _, j := range jobs {
		scenarios = append(scenarios, j.learned.names()...)
	}
	scenarios = lists.Distinct(scenarios)
	index := map[windowKey]int{}
	for _, j := range jobs {
		stop.Check()
		j.folds = slices.DeleteFunc(deal(j.folds[outer].fit, j.innerNumbers(scenarios, settings.Split)),
			func(f fold) bool { return len(f.fit) == 0 || len(f.score) == 0 })
		j.scoredTable, j.scores = j.learnedTable, make([]float64, len(j.attack))
		f.sources = append(f.sources, innerJob{job: j, windowOf: f.place(j, index)})
	}
	if len(f.windows) == 0 {
		return nil, errors.New("the rows to learn from are too few, or too close in time, to select features on")
	}
	for i := range f.sources {
		s := &f.sources[i]
		s.counts, s.varies, s.known = make([]float64, len(f.windows)), lists.Map(s.features, s.learned.Varies), map[string][]float64{}
		for _, inner := range s.folds {
			for _, row := range inner.score {
				s.counts[s.windowOf[row]]++
			}
		}
	}
	return f, nil
}

// innerNumbers numbers the learned rows for deal, in the way of the outer split:
// by scenario, by period if there is only one, or else by outer fold.
func (j job) innerNumbers(scenarios []string, split Split) []int {
	if split != SplitScenario {
		numbers := make([]int, len(j.attack))
		for i, f := range j.folds {
			for _, row := range f.score {
				numbers[row] = i
			}
		}
		return numbers
	}
	if len(scenarios) == 1 {
		return periods(j.learned.Recordings[0].Times, j.learned.scenarios[0].Sensors)
	}
	var numbers []int
	for i, r := range j.learned.Recordings {
		numbers = append(numbers, slices.Repeat([]int{slices.Index(scenarios, j.learned.scenarios[i].Name)}, len(r.Times))...)
	}
	return numbers
}

// place returns the window of each row that the job scores, and adds those that
// index lacks. Under the splits within a scenario, a window's midpoint may lie
// among the held-out rows, so the nearest training row labels it instead.
func (f *fitness) place(j job, index map[windowKey]int) []int {
	scored := make([]bool, len(j.attack))
	for _, inner := range j.folds {
		for _, row := range inner.score {
			scored[row] = true
		}
	}
	windowOf, row := make([]int, len(j.attack)), -1
	length := f.settings.Selection.Fuse.Window
	for i, scenario := range j.learned.scenarios {
		for _, t := range j.learned.Recordings[i].Times {
			if row++; !scored[row] {
				continue
			}
			key := windowKey{scenario.Name, fusion.WindowStart(t, length)}
			if _, known := index[key]; !known {
				index[key] = len(f.windows)
				f.windows = append(f.windows, innerWindow{distance: math.MaxInt64})
			}
			windowOf[row] = index[key]
			midpoint := key.start + int64(length/2)
			if f.settings.Split == SplitScenario {
				t = midpoint
			}
			if w, distance := &f.windows[windowOf[row]], max(t-midpoint, midpoint-t); distance < w.distance {
				*w = innerWindow{indicator(scenario.truth.contains(t)), distance}
			}
		}
	}
	return windowOf
}

// errors returns the objectives of a set of features. A window in which every
// source is silent has the scores of knowing nothing.
func (f *fitness) errors(ctx context.Context, features []string) []float64 {
	var heard []innerJob
	for _, s := range f.sources {
		if columns := s.columns(features); len(columns) > 0 {
			s.sumScores(ctx, columns, f.settings)
			heard = append(heard, s)
		}
	}
	means := make([]float64, len(fusion.Criteria))
	var sources []fusion.SourceMean
	for i, w := range f.windows {
		sources = sources[:0]
		for k := range heard {
			if s := &heard[k]; s.counts[i] > 0 {
				sources = append(sources, fusion.SourceMean{Score: s.sums[i] / s.counts[i]})
			}
		}
		halt.On(ctx).Check()
		for k, score := range f.fuser.Assess(sources) {
			means[k] += math.Abs(score-w.attack) / float64(len(f.windows))
		}
	}
	return means
}

// sumScores sets the sums for a set of columns. Constant ones are left out,
// unless there are no others.
func (s *innerJob) sumScores(ctx context.Context, columns []int, settings Settings) {
	if varying := lists.Where(columns, func(c int) bool { return s.varies[c] }); len(varying) > 0 {
		columns = varying
	}
	key := fmt.Sprint(columns)
	if s.sums = s.known[key]; s.sums != nil {
		return
	}
	s.sums = make([]float64, len(s.counts))
	for i, inner := range s.folds {
		s.predict(ctx, inner, columns, settings, seed.Derive(settings.Seed, "inner", s.view.Name(), strconv.Itoa(i)))
		for _, row := range inner.score {
			s.sums[s.windowOf[row]] += s.scores[row]
		}
	}
	if len(s.known) == maxKnown {
		clear(s.known)
	}
	s.known[key] = s.sums
}
