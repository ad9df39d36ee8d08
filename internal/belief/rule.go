package belief

import (
	"errors"
	"slices"
)

// Rule is a way to combine the evidence of several sources.
type Rule struct {
	Name, Title string
	// NonDogmatic is set if every mass must leave something on the whole frame.
	NonDogmatic bool
	combine     func([]Mass) (Mass, error)
}

var rules = []Rule{
	{Name: "dempster", Title: "Dempster", combine: dempster},
	{Name: "disjunctive", Title: "Disjunctive", combine: disjunctive},
	{Name: "cautious", Title: "Cautious", NonDogmatic: true, combine: cautious},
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

// Combine fuses one or more masses on the same frame. A rule that normalises
// returns ErrTotalConflict where the sources agree on nothing.
func (r Rule) Combine(masses ...Mass) (Mass, error) {
	if err := checkFrames(masses); err != nil {
		return Mass{}, err
	}
	return r.combine(masses)
}

// Conflict returns the mass that the conjunction of one or more masses on the
// same frame puts on the empty set.
func Conflict(masses ...Mass) (float64, error) {
	if err := checkFrames(masses); err != nil {
		return 0, err
	}
	return min(fold(masses, intersection).Of(Empty), 1), nil
}

func checkFrames(masses []Mass) error {
	if len(masses) == 0 {
		return errors.New("there are no masses to combine")
	}
	for _, m := range masses {
		if m.Frame() != masses[0].Frame() {
			return errors.New("the masses are on frames of different sizes")
		}
	}
	return nil
}

// dempster is the normalised conjunctive rule (Shafer 1976). Normalising at
// each step keeps many conflicting sources from underflowing to zero.
func dempster(masses []Mass) (Mass, error) {
	fused, err := masses[0].normalised()
	for i := 1; i < len(masses) && err == nil; i++ {
		fused, err = product(fused, masses[i], intersection).normalised()
	}
	return fused, err
}

// disjunctive assumes only that some source is reliable (Smets 1993).
func disjunctive(masses []Mass) (Mass, error) { return fold(masses, union), nil }

func intersection(a, b Set) Set { return a & b }
func union(a, b Set) Set        { return a | b }

func fold(masses []Mass, join func(a, b Set) Set) Mass {
	fused := masses[0]
	for _, m := range masses[1:] {
		fused = product(fused, m, join)
	}
	return fused
}

// product gives the mass of each pair of sets to their join. It never
// subtracts, so a mass that should be zero is exactly zero.
func product(left, right Mass, join func(a, b Set) Set) Mass {
	of := make([]float64, len(left.of))
	for a, x := range left.of {
		if x == 0 {
			continue
		}
		for b, y := range right.of {
			of[join(Set(a), Set(b))] += x * y
		}
	}
	return Mass{of}
}
