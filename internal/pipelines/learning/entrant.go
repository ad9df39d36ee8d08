package learning

import (
	"context"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/experiment"
	"credence/internal/method"
	"credence/internal/report"
)

// setup is a learner with its settings.
type setup struct {
	Learner string `json:"learner" label:"Learner"`
	// Settings holds a value of each that the spec lists for it, or is experiment.Chosen.
	Settings string `json:"settings,omitempty" label:"Settings"`
	experiment.Own
}

// key tells it from a run's other setups, and is a name that learnerTitle takes.
func (s setup) key() string {
	if s.Settings == "" {
		return s.Learner
	}
	return s.Learner + " (" + s.Settings + ")"
}

// choice is what a trial picked among its learner's settings.
type choice struct {
	Chosen string `json:"chosen" label:"Chosen settings"`
}

// setups lists each learner under each combination of its settings, or once if it is to choose among them.
func (t Tuning) setups(spec experiment.Common, env experiment.Env, learners []string) (all []setup, _ error) {
	if err := experiment.CheckSize(len(learners), spec.VariantCount()); err != nil {
		return nil, err
	}
	for _, learner := range learners {
		for _, variant := range spec.Trials(learner, t.Choose) {
			all = append(all, setup{learner, variant, env.OwnOf(method.Learner, learner)})
		}
	}
	return all, nil
}

// tuned is the part of any spec that a learner reads.
type tuned struct {
	experiment.Common
	Tuning
}

// learn runs the setup on a problem. Adjust sets what Tuning does not.
func (s setup) learn(ctx context.Context, env experiment.Env, spec tuned, problem learn.Problem, adjust func(*learn.Settings)) (learn.Result, choice, error) {
	under := func(variant string, problem learn.Problem) (learn.Result, error) {
		settings := experiment.Apply(spec, s.Learner, variant).settings(s.Learner, problem.Episodes != nil)
		if adjust(&settings); s.Needs == "" {
			return learn.Learn(ctx, s.Learner, problem, settings)
		}
		call, err := env.Call(spec.Common, s.Own, variant)
		if call.Seed = settings.Seed; err != nil {
			return learn.Result{}, err
		}
		learned, err := call.Learn(ctx, problem.Samples)
		if k := problem.Knowledge; len(problem.Order)+len(k.Prior)+len(k.Required)+len(k.Forbidden)+len(k.Tiers)+len(k.Parts) > 0 || settings.Segregate {
			learned.Notes = []string{"A learner of your own gets only the samples, and no order, prior, tiers or parts."}
		}
		return learned, err
	}
	if !strings.HasPrefix(s.Settings, experiment.Chosen) {
		learned, err := under(s.Settings, problem)
		return learned, choice{}, err
	}
	variants := spec.Variants(s.Learner)
	best, err := learn.Choose(ctx, problem.Samples, len(variants), func(i int, from *bayes.Samples) (*bayes.Graph, error) {
		learned, err := under(variants[i], learn.Problem{Samples: from, Order: problem.Order, Knowledge: problem.Knowledge})
		return learned.Graph, err
	})
	if err != nil {
		return learn.Result{}, choice{}, err
	}
	learned, err := under(variants[best], problem)
	return learned, choice{variants[best]}, err
}

// entrant is a setup with what it is told of the truth.
type entrant struct {
	setup
	// Given lists its advantages, such as "true order", or is empty.
	Given string `json:"given" label:"Given"`
}

func builtIn(learner, given string) entrant { return entrant{setup{Learner: learner}, given} }

// The advantages that a learner can be given.
const (
	givenOrder    = "true order"
	givenClusters = "true clusters"
	givenOracle   = "oracle"
)

func (e entrant) has(advantage string) bool { return strings.Contains(e.Given, advantage) }

// title always names the advantages, so that no chart or table hides them.
func (e entrant) title() string {
	if e.Given == "" {
		return learnerTitle(e.key())
	}
	given := e.Given
	if e.Learner == "chow-liu" {
		// A tree takes only its root from an order.
		given = strings.Replace(given, givenOrder, "true root", 1)
	}
	return learnerTitle(e.key()) + " (" + given + ")"
}

// learnerTitle takes a learner's name, or a setup's key.
func learnerTitle(key string) string {
	name, _, _ := strings.Cut(key, " ")
	return learnerChoices.Label(name) + key[len(name):]
}

// seriesOf gives a built-in learner the same colour in every run, and its further setups and users' learners those that are left.
func seriesOf(learners []learnerRows, mark report.Mark) (all []report.Series) {
	const palette = 8
	var taken []int
	for _, learner := range learners {
		own := slices.Index(learnerChoices.Values(), learner.Key.Learner)
		if slices.Contains(taken, own) {
			own = -1
		}
		taken = append(taken, own)
	}
	for i, learner := range learners {
		for colour := 0; taken[i] < 0; colour++ {
			if !slices.Contains(taken, colour) {
				taken[i] = colour
			}
		}
		all = append(all, report.Series{Name: learner.Key.title(), Mark: mark, Colour: report.Colour(taken[i]), Dashed: taken[i] >= palette})
	}
	return all
}
