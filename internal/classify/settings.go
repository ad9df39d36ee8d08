package classify

import (
	"fmt"
	"math"
)

// Settings holds the classifiers' parameters. A zero gives the default, which
// is scikit-learn's except for Layers.
type Settings struct {
	// MaxDepth limits the splits on a path through a tree; no limit by default.
	MaxDepth int `json:"max_depth,omitempty"`
	// Trees is the size of a forest; 100 by default.
	Trees int `json:"trees,omitempty"`
	// Neighbours is the k of k nearest neighbours; 5 by default.
	Neighbours int `json:"neighbours,omitempty"`
	// C is the SVC's penalty for a row inside the margin; 1 by default.
	C float64 `json:"c,omitempty"`
	// Gamma is the RBF kernel's coefficient; by default, the inverse of the number
	// of features times the variance of the scaled values.
	Gamma float64 `json:"gamma,omitempty"`
	// SplitAtMean makes Bernoulli naive Bayes split each feature at its mean, as on
	// standardised features; by default it splits at 0.
	SplitAtMean bool `json:"split_at_mean,omitempty"`
	// Layers holds the sizes of the MLP's hidden layers; by default the paper's, 5 and 2.
	Layers []int `json:"layers,omitempty"`
	// Iterations limits the MLP's training; 200 by default.
	Iterations int `json:"iterations,omitempty"`
}

const (
	mostTrees      = 10_000
	mostNeighbours = 10_000
	mostPenalty    = 1e6
	mostGamma      = 1e6
	mostLayers     = 10
	mostUnits      = 1000
	mostIterations = 100_000
)

// Validate reports a parameter that is out of range.
func (s Settings) Validate() error {
	for _, p := range []struct {
		name        string
		value, most float64
	}{
		{"the maximum depth", float64(s.MaxDepth), math.MaxInt32},
		{"the number of trees", float64(s.Trees), mostTrees},
		{"the number of neighbours", float64(s.Neighbours), mostNeighbours},
		{"C", s.C, mostPenalty},
		{"gamma", s.Gamma, mostGamma},
		{"the number of hidden layers", float64(len(s.Layers)), mostLayers},
		{"the number of iterations", float64(s.Iterations), mostIterations},
	} {
		if p.value < 0 || math.IsNaN(p.value) {
			return fmt.Errorf("%s must not be negative, and is %.10g", p.name, p.value)
		}
		if p.value > p.most {
			return fmt.Errorf("%s must be at most %.10g, and is %.10g", p.name, p.most, p.value)
		}
	}
	for i, units := range s.Layers {
		if units < 1 || units > mostUnits {
			return fmt.Errorf("hidden layer %d must have 1 to %d units, and has %d", i+1, mostUnits, units)
		}
	}
	return nil
}
