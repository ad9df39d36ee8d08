package fusing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/lists"
	"credence/internal/memo"
	"credence/internal/omission"
	"credence/internal/refusal"
	"credence/internal/seed"
	"credence/internal/testbed"
	"credence/internal/testbed/simulate"
)

var datasets = memo.Inputs[string, *testbed.Dataset](4)

// dataset loads the spec's data once for all of its trials.
func (s spec) dataset(ctx context.Context, env experiment.Env) (*testbed.Dataset, error) {
	return loadDataset(ctx, env, s.Dataset, testbedfile.Options{Input: s.Input, Roles: s.roles()}, s.Seed)
}

// loadDataset reads a data set or, without one, simulates it from the seed.
func loadDataset(ctx context.Context, env experiment.Env, file experiment.Input, options testbedfile.Options, runSeed uint64) (*testbed.Dataset, error) {
	if !file.Given() {
		return datasets.Get(ctx, fmt.Sprint("simulated ", runSeed), func(context.Context) (*testbed.Dataset, error) {
			return simulate.Testbed(seed.Derive(runSeed, "testbed")), nil
		})
	}
	dataset, err := datasets.Get(ctx, keyOf(options, file), func(ctx context.Context) (*testbed.Dataset, error) {
		path, err := env.Path(ctx, file)
		if err != nil {
			return nil, err
		}
		options.Locate, options.Progress = env.Locate, env.Reading
		return testbedfile.Open(ctx, path, options)
	})
	if err != nil {
		return nil, refusal.Field("dataset", "%s: %w", file.Name, err)
	}
	return dataset, nil
}

func keyOf(options testbedfile.Options, files ...experiment.Input) string {
	return fmt.Sprintf("%q %q %q %t %q %t %q %q %q",
		options.Input, options.Protocol, options.Dates, options.AnyTraffic, options.Signals, options.AllNormal, options.Roles, options.Layout, files)
}

// locator gives a bare file its location.
type locator func(name string, isCapture bool) (string, error)

// loadFiles reads bare files as one recording. The key tells locators apart.
func loadFiles(ctx context.Context, env experiment.Env, files []experiment.Input, how testbedfile.Options, key string, at locator) (*testbed.Dataset, error) {
	dataset, err := datasets.Get(ctx, key+keyOf(how, files...), func(ctx context.Context) (*testbed.Dataset, error) {
		bare := make([]testbedfile.BareFile, len(files))
		for i, file := range files {
			path, err := env.Path(ctx, file)
			if bare[i] = (testbedfile.BareFile{Name: file.Name, Path: path}); err != nil {
				return nil, err
			}
		}
		how.Progress = env.Reading
		return testbedfile.OpenBare(ctx, bare, how, at)
	})
	if err != nil {
		return nil, refusal.Field("files", "%w", err)
	}
	return dataset, nil
}

// notesOn tells what a run leaves out, and then what loading found.
func notesOn(dataset *testbed.Dataset, leftOut omission.List) []string {
	// Several configurations may leave out the same, and a file may be read twice.
	groups := lists.GroupBy(slices.Concat(leftOut.Notes(), dataset.LeftOut.Notes(), dataset.Notes), strings.TrimSpace)
	return lists.Map(groups, func(alike lists.Group[string, string]) string { return alike.Key })
}

// dataOf returns what a result's Data column says.
func dataOf(dataset *testbed.Dataset) string {
	if dataset.Simulated {
		return "simulated"
	}
	if dataset.Untimed() {
		return untimedData
	}
	if len(dataset.Scenarios[0].Sensors) == 0 {
		return "alerts"
	}
	return string(dataset.Input)
}

// trialBytes allows for one location's rows, ranked and stacked, and for a
// forest of fully grown trees on them.
func (s spec) trialBytes(dataset *testbed.Dataset) (most float64) {
	const bytesPerCell, bytesPerTreeRow = 32, 8
	byLocation, trees := map[string]float64{}, s.mostTrees()
	for _, scenario := range dataset.Scenarios {
		for _, sensor := range detect.Leading(&scenario, nil) {
			byLocation[sensor.Location] += float64(len(sensor.Times)) * float64(bytesPerCell*cmp.Or(len(sensor.Features), detect.LogFeatures))
			if slices.Contains(s.Classifiers, "rf") {
				byLocation[sensor.Location] += float64(len(sensor.Times)) * float64(bytesPerTreeRow*trees)
			}
			most = max(most, byLocation[sensor.Location])
		}
	}
	return most
}

func (s spec) mostTrees() (most int) {
	for _, variant := range s.Variants("rf") {
		most = max(most, experiment.Apply(s, "rf", variant).Trees)
	}
	return most
}

// blame names the field behind an error: a setting's, or else the data set's.
func blame(err error) error {
	if refusal.CodeOf(err) != "" {
		return err
	}
	return refusal.Field("dataset", "%w", err)
}

// blameData names the field that holds the data, in a spec that takes bare files too.
func blameData(err error, files []experiment.Input) error {
	if len(files) > 0 {
		return refusal.Field("files", "%w", err)
	}
	return blame(err)
}

func (s spec) plan(ctx context.Context, env experiment.Env, scorings []scoring, decidings []deciding) (plan experiment.Plan[trial], err error) {
	for _, deciding := range decidings {
		if err := s.fuseSettings(deciding).Validate(); err != nil {
			return plan, blame(err)
		}
	}
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return plan, err
	}
	if err := experiment.CheckSize(len(scorings), len(dataset.Scenarios)); err != nil {
		return plan, err
	}
	if decidings = byRow(dataset, decidings); dataset.Untimed() && len(s.Budgets) > 0 {
		return plan, refusal.Field("false_alarms_per_hour", "a table without times has no hours; set a threshold instead")
	}
	plan.Simulated, plan.TrialBytes = dataset.Simulated, s.trialBytes(dataset)
	var leftOut omission.List
	var heard [][]string
	scorings, remarks := s.feasible(dataset, scorings)
	for _, scoring := range scorings {
		coverage, err := s.cover(dataset, scoring, decidings)
		if err != nil {
			return plan, err
		}
		for i, scenario := range coverage.Scenarios {
			plan.Trials = append(plan.Trials, trial{dataOf(dataset), scenario, coverage.Groups[i], scoring, ownClassifier(env, scoring)})
		}
		if note := coverage.GroupingNote(); note != "" && !slices.Contains(remarks, note) {
			remarks = append(remarks, note)
		}
		leftOut, heard = append(leftOut, coverage.LeftOut...), append(heard, coverage.Locations...)
	}
	if err := s.checkFaults(heard); err != nil {
		return plan, err
	}
	plan.RowsPerTrial, plan.Notes = len(s.withFaults(decidings, heard[0])), slices.Concat(remarks, notesOn(dataset, leftOut))
	return plan, nil
}

// feasible puts the baseline in the place of classifiers that have no attack to learn from, and says how it departs from the spec.
func (s spec) feasible(dataset *testbed.Dataset, scorings []scoring) (_ []scoring, notes []string) {
	scorings = slices.Clone(scorings)
	for i, asked := range scorings {
		if _, err := evaluate.Cover(dataset, s.scoreSettings(dataset, asked)); !evaluate.LacksAttacks(err) {
			continue
		}
		if _, err := evaluate.Cover(dataset, s.scoreSettings(dataset, asked.asBaseline())); err == nil {
			scorings[i], notes = asked.asBaseline(), []string{evaluate.BaselineStandsIn}
		}
	}
	general := len(s.Splits)+len(s.Architectures)+len(s.Features)+len(s.Selections) == 4 &&
		scoring{s.Splits[0], s.Labels, detect.BaselineMethod, s.Architectures[0], s.Features[0], s.Selections[0], ""} == scorings[0].asBaseline()
	if !general && slices.ContainsFunc(scorings, func(o scoring) bool { return o.Classifier == detect.BaselineMethod }) {
		notes = append(notes, "The baseline is always scored on held-out scenarios, with all that each location shows.")
	}
	return distinct(scorings), notes
}

// cover says what one scoring uses, and refuses one whose trials would fail or judge no attack.
func (s spec) cover(dataset *testbed.Dataset, of scoring, decidings []deciding) (evaluate.Coverage, error) {
	settings := s.scoreSettings(dataset, of)
	coverage, err := evaluate.Cover(dataset, settings)
	if err != nil {
		return coverage, blame(err)
	}
	if len(s.Budgets) > 0 || of.chooses() {
		for i, scenario := range coverage.Scenarios {
			if group := coverage.Groups[i]; group != "" && slices.Index(coverage.Groups, group) < i {
				continue
			}
			if err := evaluate.CheckRehearsal(dataset, scenario, settings); err != nil && of.chooses() {
				return coverage, refusal.Rename(blame(err), func(refused *refusal.Error) { refused.Field = "choose" })
			} else if err != nil {
				return coverage, blame(err)
			}
		}
	}
	judged := false
	var unseen omission.List
	for _, length := range s.lengths(decidings) {
		attacks, all := coverage.UnseenAttacks(length)
		unseen, judged = append(unseen, attacks...), judged || !all
	}
	if !judged {
		field, skipped := "windows", lists.Where(coverage.LeftOut, func(o omission.Omission) bool { return o.What == "scenario" })
		if unseen[0].Why == evaluate.NoRowThen {
			field = "dataset"
		}
		return coverage, refusal.Field(field, "no window would count as an attack. %s", strings.Join(append(unseen[:1], skipped...).Notes(), " "))
	}
	coverage.LeftOut = append(coverage.LeftOut, unseen...)
	return coverage, nil
}

// scenarioNamed returns a scenario that a plan listed.
func scenarioNamed(dataset *testbed.Dataset, name string) *testbed.Scenario {
	return &dataset.Scenarios[slices.IndexFunc(dataset.Scenarios, func(s testbed.Scenario) bool { return s.Name == name })]
}
