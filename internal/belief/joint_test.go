package belief

import (
	"errors"
	"math"
	"slices"
	"testing"

	"credence/internal/seed"
)

// byDefinition visits every choice of one focal set per source.
func byDefinition(masses []Mass, chosen []Focal, visit func([]Focal)) {
	if len(masses) == 0 {
		visit(chosen)
		return
	}
	for a, mass := range masses[0].of {
		if mass > 0 {
			byDefinition(masses[1:], append(chosen, Focal{Set(a), mass}), visit)
		}
	}
}

func TestJointRulesMatchTheirDefinitions(t *testing.T) {
	random := seed.Rand(1)
	for range 200 {
		size := 2 + random.IntN(3)
		masses := make([]Mass, 2+random.IntN(8))
		for i := range masses {
			masses[i] = randomMass(t, random, size)
			if random.IntN(3) == 0 {
				masses[i] = must(New(size, Focal{1 << random.IntN(size), 1}))(t).Discount(math.Pow(10, -12*random.Float64()))
			}
		}
		unions, shares := scratch(1 << size)
		byDefinition(masses, nil, func(chosen []Focal) {
			common, union, product, sum := masses[0].Frame(), Empty, 1.0, 0.0
			for _, f := range chosen {
				common, union, product, sum = common&f.Set, union|f.Set, product*f.Mass, sum+f.Mass
			}
			if common != Empty {
				unions[common] += product
				shares[common] += product
				return
			}
			unions[union] += product
			for _, f := range chosen {
				shares[f.Set] += product * f.Mass / sum
			}
		})
		integrated := fold(masses, intersect)
		integrated.of[Empty] = 0
		integrateConflicts(integrated.of, masses)
		for name, pair := range map[string][2][]float64{
			"Dubois-Prade": {must(duboisPrade(masses))(t).of, unions}, "PCR6": {must(pcr6(masses))(t).of, shares}, "integrated PCR6": {integrated.of, shares},
		} {
			if !slices.EqualFunc(pair[0], pair[1], func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
				t.Fatalf("%s of %v is %v, want %v", name, masses, pair[0], pair[1])
			}
		}
	}
}

func TestManySourcesTakeFewAllocations(t *testing.T) {
	random := seed.Rand(1)
	masses := make([]Mass, 60)
	for i := range masses {
		masses[i] = randomMass(t, random, 2)
	}
	for _, rule := range Rules() {
		var fused Mass
		allocations := testing.AllocsPerRun(3, func() { fused, _ = rule.Combine(masses...) })
		if allocations > 3 || !near(fused.Commonality(Empty), 1) {
			t.Errorf("%s gives %v in %g allocations", rule.Name, fused, allocations)
		}
	}
}

func TestJointRulesRefuseLargeFrames(t *testing.T) {
	m := randomMass(t, seed.Rand(1), MaxJointFrame+1)
	for _, rule := range Rules() {
		if _, err := rule.Combine(m, m); (err != nil) != (rule.joint || rule.Name == "pcr6" || rule.Name == "dubois-prade") {
			t.Errorf("%s: %v", rule.Name, err)
		}
	}
}

func TestMeasuresAndDiscounting(t *testing.T) {
	// Plausibilities 0.9 and 0.4 give 0.54 to the first, 0.04 to the second and 0.36 to both.
	m := must(New(2, Focal{1, 0.6}, Focal{2, 0.1}, Focal{3, 0.3}))(t)
	if gbt := must(m.GBT(1))(t); !near(gbt, 0.72/0.94) || !near(m.NonSpecificity(), 0.3) {
		t.Errorf("GBT %g, non-specificity %g", gbt, m.NonSpecificity())
	}
	if _, err := must(New(2, Focal{Empty, 1}))(t).GBT(1); !errors.Is(err, ErrTotalConflict) {
		t.Errorf("the GBT of an empty mass gives %v", err)
	}
	random := seed.Rand(1)
	for size := 1; size <= MaxFrame; size++ {
		m, r, s := randomMass(t, random, size), random.Float64(), random.Float64()
		vacuous := m.Discount(1)
		if !equal(m.Discount(0), m) || !equal(m.Discount(r).Discount(s), m.Discount(1-(1-r)*(1-s))) ||
			!near(vacuous.NonSpecificity(), math.Log2(float64(size))) || !near(must(vacuous.GBT(1))(t), 1/float64(size)) {
			t.Errorf("discounting %v by %g and %g breaks a law", m, r, s)
		}
	}
}
