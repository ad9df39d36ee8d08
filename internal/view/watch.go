package view

import (
	"time"

	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/bayes/watch"
)

const (
	// MaxSignals is how many of its latest signals a graph keeps.
	MaxSignals = 100_000
	// DefaultSensor stands for a sender of alerts that gives no name.
	DefaultSensor = "ids"
)

// WatchSetup is what signals are read against. It never changes; a new one replaces it.
type WatchSetup struct {
	Graph    Graph
	Settings watch.Settings
	// Dormant marks the rules that do not suit this version of the graph.
	Dormant []bool
	Rules   RulesForm
}

// RulesForm is the rules as a page shows them.
type RulesForm struct {
	// Reliability is by a rule's other fields, in words.
	Reliability map[string]float64 `label:"reliability of the rule for"`
}

// GapForm says how long an episode may go without a new node.
type GapForm struct{ Gap time.Duration }

// Watch is a watched graph at one moment, with one episode as its evidence. Viewers share it: never change it.
type Watch struct {
	*WatchSetup
	// Changed closes when it is out of date.
	Changed             <-chan struct{}
	Received, Unmatched int
	Simulated, Unsaved  bool
	// Latest comes newest first.
	Latest []Sighting
	Replay Replay
	// Asked is the ID of the episode that the viewer chose, if any.
	Asked string
	watch.View
	// Fault says why there is no Posterior.
	Fault     error
	Posterior infer.Posterior
	Paths     []risk.Path
	// Advice and Learned come from the background, and may lag behind the rest.
	Advice  Advice
	Learned Learned
}

// Sighting is a signal, with the nodes that it spoke for.
type Sighting struct {
	watch.Signal
	Nodes []int
}

// Replay is how far a replay has come.
type Replay struct {
	Name        string
	Notes       []string
	Sent, Total int
	Running     bool
}

// Outcome is what every job in the background reports.
type Outcome struct {
	Ready bool
	Fault error
	// Matched is the number of matching signals that it rests on.
	Matched int
}

// Advice is the isolation that removes most risk, if one Helps.
type Advice struct {
	Outcome
	Helps     bool
	Isolation risk.Effect
	// Share is the part of all risk that it removes.
	Share float64
}

// Learned is what the episodes so far say of the graph's edges.
type Learned struct {
	Outcome
	// Episodes were learned from, and Routine ones left out.
	Episodes, Routine int
	Proposals         []watch.Proposal
}
