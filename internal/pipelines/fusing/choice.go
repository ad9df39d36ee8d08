package fusing

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/classify"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/method"
	"credence/internal/report"
	"credence/internal/testbed"
)

func (o scoring) chooses() bool { return strings.HasPrefix(o.Settings, experiment.Chosen) }

// under returns the spec with the settings and the seed of a scoring.
func (s spec) under(of scoring) spec { return experiment.Apply(s, of.Classifier, of.Settings) }

// settingsFor is scoreSettings for a trial that is about to run, whose classifier may be the user's own.
func (s spec) settingsFor(env experiment.Env, dataset *testbed.Dataset, of scoring, own experiment.Own, variant string) evaluate.Settings {
	settings := experiment.Apply(s, of.Classifier, variant).scoreSettings(dataset, of)
	if own.Needs != "" {
		call := halt.Must(env.Call(s.Common, own, variant))
		settings.Outside = func(ctx context.Context, names []string, training classify.Training, seed uint64, scored *classify.Table, rows []int) ([]float64, error) {
			seeded := call
			seeded.Seed = seed
			return seeded.Classify(ctx, names, training, scored, rows)
		}
	}
	return settings
}

// choose returns the scoring's variant. If that is to be chosen, it is the one whose scores of training data have the best F1
// under the spec's first rule and window, or the first of equals.
func (s spec) choose(ctx context.Context, dataset *testbed.Dataset, of scoring, try func(variant string) []evaluate.Scored) (best string) {
	if !of.chooses() {
		return of.Settings
	}
	highest, fusing := math.Inf(-1), s.fuseSettings(byRow(dataset, s.decidings())[0])
	for _, variant := range s.Variants(of.Classifier) {
		var counts evaluate.Counts
		for _, scored := range try(variant) {
			halt.Raise(scored.Judge(ctx, fusing, func(_ fusion.Window, w evaluate.Judged) { counts.Count(w) }))
		}
		if f1 := counts.F1(); f1 > highest || best == "" {
			best, highest = variant, f1
		}
	}
	return best
}

// leaders ranks the healthy configurations under the first seed that has results, lest the luckiest lead.
func (s spec) leaders(rows []row) []contender {
	seeds := lists.GroupBy(lists.Where(rows, isHealthy), func(r row) string {
		seed, _ := experiment.CutVariant(r.Trial.Settings, experiment.SeedField)
		return cmp.Or(seed, fmt.Sprint(s.Seed))
	})
	return s.rank(seeds[0].Items)
}

// bySetting draws F1 along each setting that varies, and says what the seeds and the choices did to the best configuration.
func bySetting(v view, all []contender, best contender) (sections []report.Section, remarks []string) {
	sections = v.Spec.SettingSections(lists.Map(all, func(c contender) experiment.Measured {
		plain := c.configuration
		plain.Settings = ""
		return experiment.Measured{Method: c.Classifier, Title: v.Spec.title(plain), Variant: c.Settings, Estimate: pooledEstimate(c.rows, f1)}
	}), "F1", caption(v), experiment.Flattered)
	unseeded := func(c contender) configuration {
		_, c.Settings = experiment.CutVariant(c.Settings, experiment.SeedField)
		return c.configuration
	}
	twins := lists.Where(all, func(c contender) bool { return unseeded(c) == unseeded(best) })
	if scores := lists.Map(twins, func(c contender) float64 { return c.pooled.F1 }); len(scores) > 1 {
		remarks = append(remarks, fmt.Sprintf("That is under the first seed. Under all %d, its F1 is from %s to %s.",
			len(scores), report.Round(slices.Min(scores)), report.Round(slices.Max(scores))))
	}
	if best.chooses() {
		remarks = append(remarks, experiment.Choices(lists.Map(best.rows, func(r row) string { return r.Result.Chosen }), "scenario"))
	}
	return sections, remarks
}

func ownClassifier(env experiment.Env, of scoring) experiment.Own {
	return env.OwnOf(method.Classifier, of.Classifier)
}
