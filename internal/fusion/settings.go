// Package fusion turns several sources' scores into masses, and those into a
// decision, as the IDEA-I paper describes. A Fuser takes one window at a time,
// and never sees a label.
package fusion

import (
	"cmp"
	"slices"
	"time"

	"credence/internal/belief"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/refusal"
)

// Masses says how a score becomes a mass function.
type Masses string

// The mass functions of the paper's Eq. 2 and Eq. 1.
const (
	NonDogmatic Masses = "non-dogmatic"
	Dogmatic    Masses = "dogmatic"
)

// Criterion says which score for an attack is drawn from the fused mass.
type Criterion string

// The criteria of the paper's Eq. 12.
const (
	Pignistic    Criterion = "pignistic"
	Belief       Criterion = "belief"
	Plausibility Criterion = "plausibility"
	// GBT takes the fused plausibilities as likelihoods in the generalised
	// Bayesian theorem, and scores the pignistic probability of the result.
	GBT Criterion = "gbt"
)

// Criteria lists them in the paper's order.
var Criteria = [...]Criterion{Belief, Plausibility, Pignistic, GBT}

// The values that each setting takes.
var (
	RuleChoices = slices.Concat(
		menu.Options{{Value: Adaptive, Label: "Adaptive discounting"}},
		lists.Map(belief.Rules(), func(r belief.Rule) menu.Option { return menu.Option{Value: r.Name, Label: r.Title} }),
	)
	CriterionChoices = menu.Options{
		{Value: string(Pignistic), Label: "Pignistic probability"},
		{Value: string(Belief), Label: "Belief"},
		{Value: string(Plausibility), Label: "Plausibility"},
		{Value: string(GBT), Label: "Generalised Bayesian theorem"},
	}
	MassesChoices = menu.Options{
		{Value: string(NonDogmatic), Label: "Non-dogmatic"},
		{Value: string(Dogmatic), Label: "Dogmatic"},
	}
)

// Settings configures a Fuser.
type Settings struct {
	Window time.Duration `json:"window"`
	Rule   string        `json:"rule"`
	Masses Masses        `json:"masses"`
	// Epsilon is the mass that a non-dogmatic source leaves uncommitted.
	Epsilon   float64   `json:"epsilon"`
	Criterion Criterion `json:"criterion"`
	// Threshold is what the criterion's score must exceed to call an attack.
	Threshold float64 `json:"threshold"`
	// A window whose Conflict or Ignorance exceeds these is undecided; 1 is no limit.
	MaxConflict  float64 `json:"max_conflict"`
	MaxIgnorance float64 `json:"max_ignorance"`
	// Trusted lists locations that the adaptive rule never doubts, and judges the
	// others by.
	Trusted []string `json:"trusted,omitempty"`
}

// DefaultSettings returns the adaptive rule on the paper's 15 s windows and
// non-dogmatic masses.
func DefaultSettings() Settings {
	return Settings{
		Window: 15 * time.Second, Rule: Adaptive, Masses: NonDogmatic,
		Epsilon: 0.1, Criterion: Pignistic, Threshold: 0.5, MaxConflict: 1, MaxIgnorance: 1,
	}
}

// Validate refuses the first setting that cannot be used.
func (s Settings) Validate() error {
	rule, _ := belief.Lookup(s.Rule)
	epsilonFits := 0 < s.Epsilon && s.Epsilon < 1
	switch {
	case s.Window <= 0:
		return refusal.Field("window", "must be longer than 0s, and is %v", s.Window)
	case s.Masses == Dogmatic && rule.NonDogmatic:
		return refusal.Field("masses", "the %s rule needs non-dogmatic masses", rule.Name)
	case s.Masses == NonDogmatic && !epsilonFits:
		return refusal.Field("epsilon", "must be above 0 and below 1, and is %g", s.Epsilon)
	}
	return cmp.Or(
		checkProbability("threshold", s.Threshold),
		checkProbability("max_conflict", s.MaxConflict),
		checkProbability("max_ignorance", s.MaxIgnorance),
		RuleChoices.Check("rule", s.Rule),
		MassesChoices.Check("masses", string(s.Masses)),
		CriterionChoices.Check("criterion", string(s.Criterion)),
	)
}

func checkProbability(field string, p float64) error {
	if !isProbability(p) {
		return refusal.Field(field, "must be from 0 to 1, and is %g", p)
	}
	return nil
}

func isProbability(p float64) bool { return 0 <= p && p <= 1 }
