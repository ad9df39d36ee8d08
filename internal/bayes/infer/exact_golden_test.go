package infer

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"credence/internal/format/netfile"
	"credence/internal/sharedtest"
)

func TestExactAgreesWithPyAgrum(t *testing.T) {
	content, err := os.ReadFile(sharedtest.Path(t, "golden", "posteriors.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Network    string
		Evidence   map[string]string
		Posteriors map[string]map[string]float64
	}
	if err := json.Unmarshal(content, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range cases {
		t.Run(c.Network, func(t *testing.T) {
			model, err := netfile.Open(t.Context(), sharedtest.Path(t, "files", "networks", c.Network))
			if err != nil {
				t.Fatal(err)
			}
			var evidence []Evidence
			positions := model.Positions()
			for _, name := range slices.Sorted(maps.Keys(c.Evidence)) {
				states := model.Nodes[positions[name]].States
				evidence = append(evidence, Hard(positions[name], slices.Index(states, c.Evidence[name]), len(states)))
			}
			got, err := solveExactly(t, model, evidence)
			if err != nil {
				t.Fatal(err)
			}
			for name, states := range c.Posteriors {
				var want []float64
				for _, state := range model.Nodes[positions[name]].States {
					want = append(want, states[state])
				}
				if !within(1e-6, got[positions[name]], want) {
					t.Errorf("%s: got %v, want %v", name, got[positions[name]], want)
				}
			}
		})
	}
}
