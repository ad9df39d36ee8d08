package learning

import (
	"cmp"

	"credence/internal/bayes/learn"
	"credence/internal/lists"
	"credence/internal/menu"
)

// Tuning is the part of a spec that sets the learners' parameters.
type Tuning struct {
	Score       learn.Score `json:"score" for:"k2 mcmc hill-climb tabu" group:"More learner settings" label:"Score" help:"What the score-based learners maximise."`
	ParentLimit int         `json:"parent_limit" for:"auto k2 mcmc pc hill-climb tabu" group:"More learner settings" label:"Parent limit" min:"0" max:"30" help:"The most parents that a learner gives a node. 0 means 8, or 30 for Credence on logs."`
	Alpha       float64     `json:"alpha" for:"pc" group:"More learner settings" label:"PC's significance level" min:"1e-12" max:"0.5" help:"Lower keeps fewer edges."`
	Steps       int         `json:"mcmc_steps" for:"mcmc" group:"More learner settings" label:"MCMC steps" min:"0" max:"1000000000" help:"Recorded steps of each chain; 0 grows with the graph."`
	BurnIn      int         `json:"mcmc_burn_in" for:"mcmc" group:"More learner settings" label:"MCMC burn-in" min:"0" max:"1000000000" help:"Steps dropped first; 0 drops as many as are recorded."`
	Chains      int         `json:"mcmc_chains" for:"mcmc" group:"More learner settings" label:"MCMC chains" min:"1" max:"64" help:"Independent chains."`
	Choose      bool        `json:"choose" group:"More learner settings" label:"Choose for me" help:"Any setting here may list several values, which are all tried. This picks one instead, by how well it predicts held-out rows."`
}

func defaultTuning() Tuning {
	s := learn.DefaultSettings()
	return Tuning{Score: s.Score, Alpha: s.Alpha, Steps: s.Steps, BurnIn: s.BurnIn, Chains: s.Chains}
}

// timedParents is the parent limit where a parent costs one number, not a doubled table.
const timedParents = 30

// settings are those of a learner, whose samples may come with their episodes.
func (t Tuning) settings(learner string, timed bool) learn.Settings {
	s := learn.DefaultSettings()
	if timed && learner == defaultLearner {
		s.MaxParents = timedParents
	}
	s.Score, s.MaxParents, s.Alpha, s.Steps, s.BurnIn, s.Chains = t.Score, cmp.Or(t.ParentLimit, s.MaxParents), t.Alpha, t.Steps, t.BurnIn, t.Chains
	return s
}

var defaultLearner = learn.All()[0].Name

var scoreChoices = menu.Options{
	{Value: string(learn.BIC), Label: "BIC"}, {Value: string(learn.K2), Label: "K2"}, {Value: string(learn.BDeu), Label: "BDeu"},
}

var learnerChoices menu.Options = lists.Map(learn.All(), func(l learn.Learner) menu.Option { return menu.Option{Value: l.Name, Label: l.Title} })

// learningBytes allows for a few copies of the samples, at two bits a cell, and
// for a few numbers per pair of nodes.
func learningBytes(nodes, rows int) float64 {
	return float64(nodes) * (float64(rows) + 32*float64(nodes))
}
