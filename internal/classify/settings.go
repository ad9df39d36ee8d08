package classify

// Settings holds the classifiers' parameters, where a zero gives the default. A spec
// embeds them, and holds them to the ranges in their tags.
type Settings struct {
	Trees       int     `json:"trees" for:"rf" group:"More classifier settings" label:"Trees in a forest" min:"1" max:"2000" help:"The paper used 10."`
	MaxDepth    int     `json:"max_depth" for:"rf dt" group:"More classifier settings" label:"Deepest tree" min:"0" max:"1000" help:"0 sets no limit."`
	Neighbours  int     `json:"neighbours" for:"knn" group:"More classifier settings" label:"Neighbours (k)" min:"1" max:"1000" help:"For kNN."`
	C           float64 `json:"c" for:"svc" group:"More classifier settings" label:"SVC's C" min:"1e-06" max:"1e+06" help:"The cost of a row inside the margin."`
	Gamma       float64 `json:"gamma" for:"svc" group:"More classifier settings" label:"SVC's gamma" min:"0" max:"1e+06" help:"The kernel's sharpness; 0 takes it from the data's variance."`
	SplitAtMean bool    `json:"split_at_mean" for:"bnb" group:"More classifier settings" label:"Bernoulli: split at the mean" help:"Otherwise a feature counts as present if it is above 0."`
	Layers      []int   `json:"layers" for:"mlp" group:"More classifier settings" label:"MLP's layers" min:"1" max:"256" repeats:"true" help:"The units in each hidden layer. To try several shapes: 5x2, 20x"`
	Iterations  int     `json:"iterations" for:"mlp" group:"More classifier settings" label:"MLP's iterations" min:"1" max:"10000" help:"Steps of L-BFGS."`
}

// DefaultSettings returns scikit-learn's defaults, but for the paper's layers.
func DefaultSettings() Settings {
	return Settings{Trees: 100, Neighbours: 5, C: 1, Layers: []int{5, 2}, Iterations: 200}
}

var defaults = DefaultSettings()

// MaxLayers bounds the number of hidden layers.
const MaxLayers = 10
