package timed

import (
	"fmt"
	"math"
	"testing"

	"credence/internal/bayes/learn/gates"
	"credence/internal/episode"
	"credence/internal/seed"
)

// With one entry point, the attack's start and that point's alert explain its child equally well.
func TestALoneChainKeepsItsFirstEdgeAndItsChances(t *testing.T) {
	for _, c := range []struct{ chance, miss float64 }{{0.8, 0}, {0.5, 0}, {0.8, 0.2}} {
		var log episode.Log
		rng := seed.Rand(1, fmt.Sprint(c))
		for attack := range 600 {
			at := float64(attack) * 5000
			for _, node := range []string{"a", "b", "c", "d"} {
				if rng.Float64() >= c.miss {
					log.Add(0, at, node, fmt.Sprint("outsider ", attack), "victim")
				}
				if at += 30 + 160*rng.Float64(); rng.Float64() >= c.chance {
					break
				}
			}
		}
		set, err := log.Episodes(t.Context(), episode.Settings{NetworkOf: []int{0}})
		if err != nil {
			t.Fatal(err)
		}
		found, err := Learn(t.Context(), Problem{Terms: gates.Free(set.Nodes, 3), Episodes: set, Suggested: make([][]int, 4)})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(found.Graph.Edges()); got != "[{0 1} {1 2} {2 3}]" {
			t.Fatalf("%+v: edges %s", c, got)
		}
		for node := 1; node < 3; node++ {
			if got := found.Gates[node].Exploits[0]; math.Abs(got-c.chance) > 0.1 {
				t.Errorf("%+v: the chance into node %d is %.2f", c, node, got)
			}
		}
	}
}
