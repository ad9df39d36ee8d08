package belief

import (
	"errors"
	"fmt"
	"slices"
)

// MaxJointFrame is the largest frame for Dubois-Prade and PCR6, which follow
// each conflict back to the sets that caused it. Like every rule, they take
// any number of sources, in time proportional to that number.
const MaxJointFrame = 8

// Rule is a way to combine the evidence of several sources.
type Rule struct {
	Name, Title string
	// NonDogmatic is set if every mass must leave something on the whole frame.
	NonDogmatic bool
	// joint is set if the rule is limited to MaxJointFrame.
	joint   bool
	combine func([]Mass) (Mass, error)
}

var rules = []Rule{
	{Name: "dempster", Title: "Dempster", combine: dempster},
	{Name: "disjunctive", Title: "Disjunctive", combine: disjunctive},
	{Name: "cautious", Title: "Cautious", NonDogmatic: true, combine: cautious},
	{Name: "conjunctive", Title: "Conjunctive", combine: conjunctive},
	{Name: "yager", Title: "Yager", combine: yager},
	{Name: "dubois-prade", Title: "Dubois-Prade", joint: true, combine: duboisPrade},
	{Name: "pcr6", Title: "PCR6", joint: true, combine: pcr6},
	{Name: "murphy", Title: "Murphy", combine: murphy},
}

// Rules returns every rule, in the order in which to offer them.
func Rules() []Rule { return slices.Clone(rules) }

// Lookup returns the rule of the given name.
func Lookup(name string) (Rule, bool) {
	i := slices.IndexFunc(rules, func(r Rule) bool { return r.Name == name })
	if i < 0 {
		return Rule{}, false
	}
	return rules[i], true
}

// Combine fuses one or more masses on the same frame. Where the sources agree
// on nothing, a rule that normalises returns ErrTotalConflict.
func (r Rule) Combine(masses ...Mass) (Mass, error) {
	if len(masses) == 0 {
		return Mass{}, errors.New("there are no masses to combine")
	}
	if slices.ContainsFunc(masses, func(m Mass) bool { return m.Frame() != masses[0].Frame() }) {
		return Mass{}, errors.New("the masses are on frames of different sizes")
	}
	if size := masses[0].Frame().Size(); r.joint && size > MaxJointFrame {
		return Mass{}, fmt.Errorf("%s takes at most %d hypotheses, not %d", r.Title, MaxJointFrame, size)
	}
	return r.combine(masses)
}

// Conflict returns the mass that the conjunction of masses, which must be on the
// same frame, puts on the empty set.
func Conflict(masses ...Mass) float64 {
	if len(masses) == 0 {
		return 0
	}
	return min(fold(masses, intersect).Of(Empty), 1)
}

// scratch returns two vectors of the given length from one allocation.
func scratch(length int) (first, second []float64) {
	both := make([]float64, 2*length)
	return both[:length:length], both[length:]
}

// fold joins the masses one by one. The caller owns the result.
func fold(masses []Mass, join func(into, left, right []float64)) Mass {
	fused, next := scratch(len(masses[0].of))
	copy(fused, masses[0].of)
	for _, m := range masses[1:] {
		join(next, m.of, fused)
		fused, next = next, fused
	}
	return Mass{fused}
}
