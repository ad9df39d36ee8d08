package learn

import (
	"fmt"
	"slices"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

func TestHeldOutRowsChooseTheModel(t *testing.T) {
	rng := seed.Rand(1, "held out")
	attack := bayes.Generate(bayes.Shape{Clusters: 1, Nodes: 7, MaxParents: 2, ORShare: 1}, rng)
	// Each node of the chain tends to be the opposite of the last, as no gate can.
	contrary := &bayes.Model{Nodes: []bayes.ModelNode{{Name: "0", Gate: bayes.Table, States: []string{"0", "1"}, Probabilities: []float64{0.5, 0.5}}}}
	for i := range 6 {
		contrary.Nodes = append(contrary.Nodes, bayes.ModelNode{
			Name: fmt.Sprint(i + 1), Gate: bayes.Table, States: []string{"0", "1"}, Parents: []string{fmt.Sprint(i)}, Probabilities: []float64{0.1, 0.9, 0.8, 0.2},
		})
	}
	for name, c := range map[string]struct {
		samples *bayes.Samples
		noisy   bool
	}{
		"clean gates": {attack.Sample(halt.Never, 1500, rng), false},
		"noisy gates": {attack.Sample(halt.Never, 1500, rng).WithErrors(halt.Never, 0.05, 0.15, rng), true},
		"tables":      {contrary.Sample(halt.Never, 1500, rng), false},
	} {
		r := must(Learn(t.Context(), "auto", Problem{Samples: c.samples}, DefaultSettings()))
		if (r.Noise != nil) != c.noisy || len(r.Graph.Edges()) < 4 {
			t.Errorf("%s: learned %v, with the noise %+v", name, r.Graph.Edges(), r.Noise)
		}
		for _, e := range r.Graph.Edges() {
			if !slices.ContainsFunc(r.Probabilities, func(p bayes.EdgeProbability) bool { return p.Edge == e }) {
				t.Errorf("%s: %v has no confidence", name, e)
			}
		}
	}
}
