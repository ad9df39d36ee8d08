package belief

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"credence/internal/sharedtest"
)

type example struct {
	Name, Operation string
	Frame           []string
	Masses          []map[string]float64
	Parameters      struct {
		Kind         string
		DiscountRate float64 `json:"discount_rate"`
	}
	Expected  map[string]float64
	Tolerance float64
}

func (e example) set(names string) (set Set) {
	for name := range strings.SplitSeq(names, ",") {
		if name != "" {
			set |= 1 << slices.Index(e.Frame, name)
		}
	}
	return set
}

func (e example) mass(t *testing.T, masses map[string]float64) Mass {
	var focals []Focal
	for _, names := range slices.Sorted(maps.Keys(masses)) {
		focals = append(focals, Focal{e.set(names), masses[names]})
	}
	return must(New(len(e.Frame), focals...))(t)
}

func (e example) rule() (Rule, bool) {
	if e.Operation == "pcr5" && len(e.Masses) == 2 {
		return Lookup("pcr6") // the two differ only from three sources on
	}
	return Lookup(strings.ReplaceAll(strings.TrimSuffix(e.Operation, "_unnormalised"), "_", "-"))
}

// compute returns the example's result by set, or nil for an operation that the
// package lacks.
func (e example) compute(t *testing.T) func(Set) float64 {
	var masses []Mass
	for _, m := range e.Masses {
		masses = append(masses, e.mass(t, m))
	}
	if rule, ok := e.rule(); ok {
		return must(rule.Combine(masses...))(t).Of
	}
	switch e.Operation + e.Parameters.Kind {
	case "belief":
		return masses[0].Belief
	case "plausibility":
		return masses[0].Plausibility
	case "commonality":
		return masses[0].Commonality
	case "pignistic":
		return func(a Set) float64 { return must(masses[0].Pignistic(a))(t) }
	case "weightsconjunctive":
		return func(a Set) float64 { return must(masses[0].Weights())(t)[a] }
	case "discount":
		return masses[0].Discount(e.Parameters.DiscountRate).Of
	}
	return nil
}

func TestWorkedExamples(t *testing.T) {
	var examples []example
	if err := json.Unmarshal(must(os.ReadFile(sharedtest.Path(t, "golden", "belief.json")))(t), &examples); err != nil {
		t.Fatal(err)
	}
	checked := map[string]bool{}
	for _, e := range examples {
		got := e.compute(t)
		if got == nil {
			continue
		}
		checked[e.Operation] = true
		expected := map[Set]float64{}
		if rule, isRule := e.rule(); isRule {
			checked[rule.Name] = true
			for a := range Set(1) << len(e.Frame) {
				expected[a] = 0
			}
		}
		for names, want := range e.Expected {
			expected[e.set(names)] = want
		}
		for a, want := range expected {
			if math.IsNaN(got(a)) || math.Abs(got(a)-want) > e.Tolerance {
				t.Errorf("%s: set %b has %g, want %g", e.Name, a, got(a), want)
			}
		}
	}
	operations := []string{
		"belief", "plausibility", "commonality", "pignistic", "weights", "discount",
		"dempster", "disjunctive", "cautious", "conjunctive", "yager", "dubois-prade", "pcr6", "murphy",
	}
	for _, operation := range operations {
		if !checked[operation] {
			t.Errorf("no example checks %s", operation)
		}
	}
}

// Weights returns the conjunctive weight of every proper subset of the frame,
// indexed by Set (Denœux 2008), or ErrDogmatic.
func (m Mass) Weights() ([]float64, error) {
	weights, err := m.logWeights(make([]float64, len(m.of)))
	for a, w := range weights {
		weights[a] = math.Exp(w)
	}
	return weights, err
}
