package belief

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"credence/internal/seed"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// randomMass is normal and non-dogmatic, so that every rule takes it.
func randomMass(t *testing.T, random *rand.Rand, size int) Mass {
	frame := Set(1)<<size - 1
	left := 1.0
	var focals []Focal
	for range random.IntN(6) {
		mass := 0.8 * left * random.Float64()
		focals = append(focals, Focal{1 + Set(random.UintN(uint(frame))), mass})
		left -= mass
	}
	return must(New(size, append(focals, Focal{frame, left})...))(t)
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func equal(a, b Mass) bool { return slices.EqualFunc(a.of, b.of, near) }

// swapped exchanges the first two hypotheses.
func swapped(m Mass) Mass {
	of := make([]float64, len(m.of))
	for a, mass := range m.of {
		of[a&^3|a&1<<1|a&2>>1] = mass
	}
	return Mass{of}
}

func TestLawsOfTheRules(t *testing.T) {
	particular := map[string][]string{
		"dempster":     {"associative", "vacuous is neutral", "multiplies commonalities"},
		"disjunctive":  {"associative", "vacuous absorbs", "multiplies beliefs"},
		"cautious":     {"associative", "idempotent"},
		"conjunctive":  {"associative", "vacuous is neutral", "keeps the conflict"},
		"yager":        {"vacuous is neutral", "conflict becomes ignorance"},
		"dubois-prade": {"vacuous is neutral", "between conjunction and disjunction"},
		"pcr6":         {"vacuous is neutral", "adds to the conjunction"},
		"murphy":       {"is Dempster on equal sources", "depends on the mean alone"},
	}
	for _, rule := range Rules() {
		t.Run(rule.Name, func(t *testing.T) {
			random := seed.Rand(1, rule.Name)
			combine := func(masses ...Mass) Mass { return must(rule.Combine(masses...))(t) }
			for range 300 {
				size := 2 + random.IntN(4)
				a, b, c := randomMass(t, random, size), randomMass(t, random, size), randomMass(t, random, size)
				vacuous := must(New(size, Focal{a.Frame(), 1}))(t)
				set := 1 + Set(random.UintN(uint(a.Frame())))
				ab, before := combine(a, b), slices.Clone(a.of)
				both, either, mean := fold([]Mass{a, b}, intersect), fold([]Mass{a, b}, unite), average([]Mass{a, b})
				holds := map[string]bool{
					"gives a mass":                        slices.Min(ab.of) >= 0 && near(ab.Commonality(Empty), 1),
					"normal":                              ab.Of(Empty) == 0 || rule.Name == "conjunctive",
					"commutative":                         equal(combine(a, b, c), combine(c, a, b)),
					"keeps one source":                    equal(combine(a), a),
					"symmetric":                           equal(combine(swapped(a), swapped(b)), swapped(ab)),
					"leaves its input":                    slices.Equal(a.of, before),
					"associative":                         equal(combine(ab, c), combine(a, combine(b, c))) && equal(combine(ab, c), combine(a, b, c)),
					"idempotent":                          equal(combine(a, b, a), ab),
					"vacuous is neutral":                  equal(combine(a, vacuous), a),
					"vacuous absorbs":                     equal(combine(a, vacuous), vacuous),
					"multiplies beliefs":                  near(ab.Belief(set), a.Belief(set)*b.Belief(set)),
					"keeps the conflict":                  near(ab.Of(Empty), Conflict(a, b)) && near(ab.Commonality(set), a.Commonality(set)*b.Commonality(set)),
					"conflict becomes ignorance":          near(ab.Commonality(set), both.Commonality(set)+both.Of(Empty)),
					"adds to the conjunction":             ab.Of(set) >= both.Of(set)-1e-12,
					"between conjunction and disjunction": ab.Plausibility(set) >= both.Plausibility(set)-1e-12 && ab.Plausibility(set) <= either.Plausibility(set)+1e-12,
					"is Dempster on equal sources":        equal(combine(a, a, a), must(dempster([]Mass{a, a, a}))(t)),
					"depends on the mean alone":           equal(ab, combine(mean, mean)),
					"multiplies commonalities": near(
						ab.Commonality(set)*(1-Conflict(a, b)), a.Commonality(set)*b.Commonality(set)),
				}
				common := []string{"gives a mass", "normal", "commutative", "keeps one source", "symmetric", "leaves its input"}
				for _, law := range append(common, particular[rule.Name]...) {
					if !holds[law] {
						t.Fatalf("law %q fails for %v, %v, %v", law, a, b, c)
					}
				}
			}
		})
	}
}

func TestPignisticLiesBetweenBeliefAndPlausibility(t *testing.T) {
	random := seed.Rand(1)
	for i := range 240 {
		m := randomMass(t, random, 1+i%MaxFrame)
		a := Set(random.UintN(uint(m.Frame()) + 1))
		bel, bet, pl := m.Belief(a), must(m.Pignistic(a))(t), m.Plausibility(a)
		if bel > bet+1e-12 || bet > pl+1e-12 || !near(pl, 1-m.Belief(m.Frame()&^a)) {
			t.Fatalf("set %b: belief %g, pignistic %g, plausibility %g", a, bel, bet, pl)
		}
	}
}

func TestTotalConflictAndDogmaticMasses(t *testing.T) {
	a, b := must(New(2, Focal{1, 1}))(t), must(New(2, Focal{2, 1}))(t)
	for name, want := range map[string]error{
		"dempster": ErrTotalConflict, "cautious": ErrDogmatic, "disjunctive": nil,
		"conjunctive": nil, "yager": nil, "dubois-prade": nil, "pcr6": nil, "murphy": nil,
	} {
		rule, _ := Lookup(name)
		if _, err := rule.Combine(a, b, a); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	if conflict := Conflict(a, b); conflict != 1 {
		t.Errorf("the conflict is %g", conflict)
	}
	if _, err := must(New(2, Focal{Empty, 1}))(t).Pignistic(1); !errors.Is(err, ErrTotalConflict) {
		t.Errorf("the pignistic probability of an empty mass gives %v", err)
	}
}

func TestNearTotalConflictKeepsItsDigits(t *testing.T) {
	var masses []Mass
	for i := range 400 {
		masses = append(masses, must(New(2, Focal{Set(1 + i%2), 1}, Focal{3, 1e-200}))(t))
	}
	for _, rule := range Rules() {
		if rule.Name == "conjunctive" {
			continue // its masses are truly too small for a float64
		}
		if bet := must(must(rule.Combine(masses...))(t).Pignistic(1))(t); !near(bet, 0.5) {
			t.Errorf("%s: evenly opposed sources give %g", rule.Name, bet)
		}
	}
}

func TestBadInput(t *testing.T) {
	for name, c := range map[string]struct {
		size   int
		focals []Focal
	}{
		"no hypotheses":     {0, []Focal{{0, 1}}},
		"too many":          {MaxFrame + 1, []Focal{{1, 1}}},
		"outside the frame": {2, []Focal{{4, 1}}},
		"negative":          {2, []Focal{{1, -1}, {2, 2}}},
		"not a number":      {2, []Focal{{1, math.NaN()}}},
		"short of one":      {2, []Focal{{1, 0.9}}},
	} {
		if _, err := New(c.size, c.focals...); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
	random := seed.Rand(1)
	for _, masses := range [][]Mass{nil, {randomMass(t, random, 2), randomMass(t, random, 3)}} {
		if _, err := Rules()[0].Combine(masses...); err == nil {
			t.Errorf("%v is combined", masses)
		}
	}
}

// Commonality returns the mass of the supersets of a.
func (m Mass) Commonality(a Set) float64 {
	return m.sum(func(b Set) bool { return b&a == a })
}
