// Package learning holds the experiments that learn attack graphs.
package learning

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/combin"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/refusal"
	"credence/internal/report"
)

// Sweep is Algorithm 1 of the structure-learning paper, for any learners.
var Sweep = experiment.Define(experiment.Definition[sweepSpec, sweepTrial, sweepResult, sweepDetail]{
	Name: "learning-sweep", Title: "Attack-graph sweep", Version: 2,
	About: "Generates attack graphs, draws samples or timed logs from them, and measures how well each learner recovers the graph from the same data.",
	Defaults: func() sweepSpec {
		return sweepSpec{
			Clusters: []int{2}, Nodes: []int{5, 10}, MaxParents: []int{2, 3}, Samples: []int{1000}, Repeats: 5,
			ORShare: bayes.DefaultORShare, FalseAlerts: []float64{0}, MissedAlerts: []float64{0},
			Learners: learnerChoices.Values(), Order: estimatedOrder, Segregation: whole, Tuning: defaultTuning(),
			Data: sampleData, LogShape: defaultLogShape(), Traits: defaultTraits(),
		}
	},
	Choices: map[string]menu.Options{
		"learners": learnerChoices, "score": scoreChoices, "data": dataChoices,
		"order":       {{Value: estimatedOrder, Label: "Estimated from the data"}, {Value: trueOrder, Label: "The true order (flatters)"}},
		"segregation": {{Value: whole, Label: "None"}, {Value: detectedParts, Label: "By detected parts"}, {Value: trueParts, Label: "By the true clusters"}},
	},
	Plan: planSweep, Run: runSweepTrial, Report: reportSweep, Design: sweepDesign, Draw: drawOverlays,
})

var (
	lowerIsBetter  = []string{"shd", "cpdag_shd", "seconds"}
	higherIsBetter = []string{"precision", "recall", "f1", "adjacency_accuracy"}
	learnerLabels  = report.ValueLabels{"learner": learnerChoices}

	sweepDesign = experiment.Design{
		Unit: "graph", Units: []string{"clusters", "nodes", "max_parents", experiment.SeedField, "repeat"}, Method: "learner", Advantages: []string{"given"},
		Headline: "shd", Lower: lowerIsBetter, Higher: higherIsBetter, Labels: learnerLabels,
		Data: []string{"truth", "or_share", "data", "shortest_delay", "longest_delay", "routine"},
	}
)

type sweepSpec struct {
	experiment.Common
	Clusters     []int            `json:"clusters" group:"Graphs" label:"Clusters" min:"1" max:"1000" help:"One for each substation or control centre. List several values to sweep."`
	Nodes        []int            `json:"nodes" group:"Graphs" label:"Nodes per cluster" min:"2" max:"5000" help:"Security conditions in each cluster."`
	MaxParents   []int            `json:"max_parents" group:"Graphs" label:"Most parents (u)" min:"0" max:"20" help:"A node gets 1 to u parents in its cluster. With 0 there is no attack at all."`
	ORShare      float64          `json:"or_share" group:"Graphs" label:"Share of OR gates" min:"0" max:"1" help:"The other nodes need all of their parents."`
	Truth        experiment.Input `json:"truth" shelf:"graphs" group:"Graphs" label:"Or a true graph of your own" help:"The data is then drawn from it, and the four fields above do not apply."`
	Data         string           `json:"data" group:"Data" label:"Kind of data" help:"A log has times, addresses, bursts and routine alerts."`
	Samples      []int            `json:"samples" group:"Data" label:"Samples" min:"1" max:"10000000" help:"Rows drawn from each graph, or attacks in each log."`
	Repeats      int              `json:"repeats" group:"Data" label:"Repeats" min:"1" max:"100000" help:"Random graphs of each shape. More give narrower bands."`
	FalseAlerts  []float64        `json:"false_alerts" group:"Data" label:"False-alert rate" min:"0" max:"0.5" help:"The chance that a safe node alerts; in a log, its false bursts per attack."`
	MissedAlerts []float64        `json:"missed_alerts" group:"Data" label:"Miss rate" min:"0" max:"0.5" help:"The chance that a compromised node raises none."`
	Learners     []string         `json:"learners" role:"learner" group:"Learners" label:"Learners" help:"All see the same data, so comparisons are paired."`
	Order        string           `json:"order" group:"Learners" label:"Node order" help:"For the learners that take one. A learner given the truth is labelled so."`
	Segregation  string           `json:"segregation" group:"Learners" label:"Segregation" help:"Learn each part alone, then join the parts. For large networks."`
	Timing       bool             `json:"timing" group:"Learners" label:"Timing mode" help:"Runs one trial at a time, so that none slows another."`
	Traits
	LogShape
	Tuning
}

const (
	estimatedOrder, trueOrder       = "estimated", "true"
	whole, detectedParts, trueParts = "none", "detected", "true"
)

func (s sweepSpec) entrant(of setup) entrant {
	var given []string
	if learner, _ := learn.Find(of.Learner); learner.UsesOrder && s.Order == trueOrder {
		given = append(given, givenOrder)
	}
	if s.Segregation == trueParts && of.Needs == "" {
		given = append(given, givenClusters)
	}
	return entrant{of, strings.Join(given, ", ")}
}

func planSweep(ctx context.Context, env experiment.Env, spec sweepSpec) (plan experiment.Plan[sweepTrial], err error) {
	if err := spec.checkTraits(); err != nil {
		return plan, err
	}
	if spec.Truth.Given() {
		truth, err := readModel(ctx, env, "truth", spec.Truth)
		if err != nil {
			return plan, err
		}
		needsGates := spec.timed() || slices.Max(spec.FalseAlerts)+slices.Max(spec.MissedAlerts) > 0
		if needsGates && truth.HasTables() {
			return plan, refusal.Field("truth", "logs, and false and missed alerts, need a graph of AND and OR gates")
		}
		most := slices.Max(lists.Map(truth.Nodes, func(n bayes.ModelNode) int { return len(n.ParentNames()) }))
		spec.Clusters, spec.Nodes, spec.MaxParents = []int{1}, []int{len(truth.Nodes)}, []int{most}
		spec.Entry = []float64{slices.Max(lists.Map(truth.Nodes, func(n bayes.ModelNode) float64 { return n.Leak }))}
		plan.Notes = []string{"The true graph is " + spec.Truth.Name + "; each repeat draws fresh data from it."}
		if slices.ContainsFunc(truth.Nodes, func(n bayes.ModelNode) bool { return slices.ContainsFunc(n.Exploits, bayes.Exploit.Closed) }) {
			plan.Notes = append(plan.Notes, "Its closed exploits never succeed in the data, and still count as true edges.")
		}
	}
	nodes := slices.Max(spec.Clusters) * slices.Max(spec.Nodes)
	if nodes > learn.MaxNodes {
		return plan, refusal.Field("nodes", "the largest graph would have %d nodes in all; at most %d can be learned", nodes, learn.MaxNodes)
	}
	plan.TrialBytes = learningBytes(nodes, slices.Max(spec.Samples))
	if spec.timed() {
		if plan.TrialBytes, err = spec.checkLogs(nodes); err != nil {
			return plan, err
		}
	}
	setups, err := spec.setups(spec.Common, env, spec.Learners)
	if err != nil {
		return plan, err
	}
	seeds := lists.Map(spec.Seeded([]string{""}), func(variant string) string { return strings.TrimPrefix(variant, experiment.SeedField+"=") })
	// Repeats are outermost, so that whole curves appear early and then firm up.
	grid := []int{
		spec.Repeats, len(spec.Clusters), len(spec.Nodes), len(spec.MaxParents),
		len(spec.Samples), len(spec.FalseAlerts), len(spec.MissedAlerts),
		len(spec.Entry), len(spec.Leak), len(spec.Uneven), len(spec.BusyShare), len(spec.BusyFactor), len(seeds), len(setups),
	}
	if err := experiment.CheckSize(grid...); err != nil {
		return plan, err
	}
	plan.Simulated, plan.Exclusive = true, spec.Timing
	for _, at := range combin.Cartesian(grid) {
		graph := graphCase{Repeat: at[0] + 1, Clusters: spec.Clusters[at[1]], Nodes: spec.Nodes[at[2]], MaxParents: spec.MaxParents[at[3]], Seed: seeds[at[12]]}
		rough := traits{spec.Entry[at[7]], spec.Leak[at[8]], spec.Uneven[at[9]], spec.BusyShare[at[10]], spec.BusyFactor[at[11]]}
		data := dataCase{graph, spec.Samples[at[4]], spec.FalseAlerts[at[5]], spec.MissedAlerts[at[6]], rough}
		plan.Trials = append(plan.Trials, sweepTrial{data, spec.entrant(setups[at[13]])})
	}
	return plan, nil
}

func runSweepTrial(ctx context.Context, env experiment.Env, spec sweepSpec, trial sweepTrial) ([]sweepResult, sweepDetail, error) {
	truth, problem, err := spec.drawCase(ctx, env, trial)
	if err != nil {
		return nil, sweepDetail{}, err
	}
	return trial.run(ctx, env, tuned{spec.Common, spec.Tuning}, truth, problem, func(s *learn.Settings) { s.Segregate = spec.Segregation != whole })
}

// drawCase returns a trial's true graph, and the data from it.
func (s sweepSpec) drawCase(ctx context.Context, env experiment.Env, trial sweepTrial) (truth *bayes.Model, problem learn.Problem, err error) {
	if !s.Truth.Given() {
		truth = trial.generate(s.Seed, s.ORShare)
	} else if truth, err = readModel(ctx, env, "truth", s.Truth); err != nil {
		return nil, problem, err
	}
	draw := drawSamples
	if s.timed() {
		draw = s.drawLog
	}
	problem, err = draw(ctx, truth, trial.dataCase, trial.dataSeed(s.Seed))
	return truth, problem, err
}
