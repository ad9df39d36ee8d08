package learn

import (
	"slices"

	"credence/internal/refusal"
)

// Settings tunes the learners. Start from DefaultSettings.
type Settings struct {
	Seed uint64
	// Threads is the most threads to use, or 0 for one per core.
	Threads int
	// Score is what K2, hill climbing and tabu search maximise, and MCMC takes
	// as the log posterior.
	Score Score
	// MaxParents bounds a node's parents, or in PC the size of a separating set.
	MaxParents int
	// Alpha is the significance level of PC's tests.
	Alpha float64
	// Steps is the number of steps that each MCMC chain records, or 0 for a
	// number that grows with the pairs of nodes.
	Steps int
	// BurnIn is the number of steps before those, or 0 for as many as Steps.
	BurnIn int
	// Chains is the number of independent MCMC chains.
	Chains int
	// LastGraph runs MCMC as the paper did: one chain from the empty graph,
	// whose last graph is the result.
	LastGraph bool
	// Root names the root of Chow-Liu's tree, or is "" to leave the choice open.
	Root string
	// Segregate learns each part of the network alone, then joins the parts.
	// They are Knowledge.Parts, or else are detected.
	Segregate bool
}

// DefaultSettings returns the settings that suit most problems.
func DefaultSettings() Settings {
	return Settings{Seed: 1, Score: BIC, MaxParents: 8, Alpha: 0.05, Chains: 4}
}

func (s Settings) segregates(p Problem) bool { return s.Segregate || len(p.Knowledge.Parts) > 0 }

// The largest values of the settings.
const (
	maxParentsLimit = 64
	stepsLimit      = 1_000_000_000
	chainsLimit     = 256
)

// Validate returns a refusal of the first field that is out of range.
func (s Settings) Validate() error {
	switch {
	case !slices.Contains(Scores(), s.Score):
		return refusal.Field("score", "must be one of %q", Scores())
	case !(s.Alpha > 0 && s.Alpha < 1):
		return refusal.Field("alpha", "must be above 0 and below 1")
	case s.Threads < 0:
		return refusal.Field("threads", "must be 0 or more")
	}
	for _, r := range []struct {
		field            string
		value, low, high int
	}{
		{"max_parents", s.MaxParents, 1, maxParentsLimit},
		{"steps", s.Steps, 0, stepsLimit},
		{"burn_in", s.BurnIn, 0, stepsLimit},
		{"chains", s.Chains, 1, chainsLimit},
	} {
		if r.value < r.low || r.value > r.high {
			return refusal.Field(r.field, "must be from %d to %d", r.low, r.high)
		}
	}
	return nil
}
