// Package learning holds the experiments that learn attack graphs.
package learning

import (
	"context"
	"fmt"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/pipelines/experiment"
	"credence/internal/seed"
)

// Sweep is Algorithm 1 of the structure-learning paper, for any learners.
var Sweep = experiment.Define(experiment.Definition[sweepSpec, sweepTrial, sweepResult, sweepDetail]{
	Name: "learning-sweep", Title: "Attack-graph sweep", Version: 1,
	About: "Generates attack graphs, samples alerts from them, and measures how well each learner recovers the graph. Every learner sees the same graphs and samples.",
	Defaults: func() sweepSpec {
		return sweepSpec{
			Clusters: []int{2}, Nodes: []int{5, 10}, MaxParents: []int{2, 3}, Samples: []int{1000}, Repeats: 5,
			ORShare: bayes.DefaultORShare, Learners: learnerNames(), Tuning: defaultTuning(),
		}
	},
	Choices: map[string][]experiment.Choice{"learners": learnerChoices(), "score": scoreChoices},
	Plan:    planSweep, Run: runSweepTrial, Report: reportSweep,
})

type sweepSpec struct {
	experiment.Common
	Clusters   []int    `json:"clusters" group:"Graphs" label:"Clusters" min:"1" max:"1000" help:"One for each substation or control centre. List several values to sweep."`
	Nodes      []int    `json:"nodes" group:"Graphs" label:"Nodes per cluster" min:"2" max:"5000" help:"Security conditions in each cluster."`
	MaxParents []int    `json:"max_parents" group:"Graphs" label:"Most parents (u)" min:"1" max:"20" help:"A node gets 1 to u parents in its cluster."`
	ORShare    float64  `json:"or_share" group:"Graphs" label:"Share of OR gates" min:"0" max:"1" help:"The other nodes need all of their parents."`
	Samples    []int    `json:"samples" group:"Data" label:"Samples" min:"1" max:"10000000" help:"Rows of alerts drawn from each graph."`
	Repeats    int      `json:"repeats" group:"Data" label:"Repeats" min:"1" max:"100000" help:"Random graphs of each shape. More give narrower bands."`
	Learners   []string `json:"learners" group:"Learners" label:"Learners" help:"None is told the true graph or its order."`
	Tuning
}

// graphCase identifies one true graph.
type graphCase struct {
	Clusters   int `json:"clusters" label:"Clusters"`
	Nodes      int `json:"nodes" label:"Nodes per cluster"`
	MaxParents int `json:"max_parents" label:"Most parents"`
	Repeat     int `json:"repeat" label:"Repeat"`
}

// dataCase identifies the samples that all learners share.
type dataCase struct {
	graphCase
	Samples int `json:"samples" label:"Samples"`
}

type sweepTrial struct {
	dataCase
	Learner string `json:"learner" label:"Learner"`
}

type sweepResult struct {
	SHD           int     `json:"shd" label:"SHD"`
	CPDAGSHD      int     `json:"cpdag_shd" label:"CPDAG SHD"`
	Precision     float64 `json:"precision" label:"Precision"`
	Recall        float64 `json:"recall" label:"Recall"`
	F1            float64 `json:"f1" label:"F1"`
	Accuracy      float64 `json:"adjacency_accuracy" label:"Adjacency accuracy"`
	EmptyAccuracy float64 `json:"empty_graph_accuracy" label:"Empty graph's accuracy"`
	TrueEdges     int     `json:"true_edges" label:"True edges"`
	Seconds       float64 `json:"seconds" label:"Seconds"`
}

// sweepDetail keeps the true graph too, so that a run can be drawn whatever
// becomes of the generator.
type sweepDetail struct {
	Names    []string     `json:"names"`
	Gates    []bayes.Gate `json:"gates"`
	Clusters []int        `json:"clusters"`
	True     edgeList     `json:"true"`
	Learned  edgeList     `json:"learned"`
}

// maxSweepCells bounds nodes × samples, which take a quarter of a byte each.
const maxSweepCells = 2e9

func planSweep(_ context.Context, _ experiment.Env, spec sweepSpec) (plan experiment.Plan[sweepTrial], err error) {
	nodes := slices.Max(spec.Clusters) * slices.Max(spec.Nodes)
	if nodes > learn.MaxNodes {
		return plan, experiment.Invalid("nodes", "the largest graph would have %d nodes in all; at most %d can be learned", nodes, learn.MaxNodes)
	}
	if float64(nodes)*float64(slices.Max(spec.Samples)) > maxSweepCells {
		return plan, experiment.Invalid("samples", "with %d nodes, at most %d samples fit in memory", nodes, maxSweepCells/nodes)
	}
	if err := experiment.CheckSize(len(spec.Clusters), len(spec.Nodes), len(spec.MaxParents), len(spec.Samples), spec.Repeats, len(spec.Learners)); err != nil {
		return plan, err
	}
	plan.Simulated = true
	// Repeats are outermost, so that whole curves appear early and then firm up.
	for repeat := 1; repeat <= spec.Repeats; repeat++ {
		for _, graph := range spec.graphs(repeat) {
			for _, samples := range spec.Samples {
				for _, learner := range spec.Learners {
					plan.Trials = append(plan.Trials, sweepTrial{dataCase{graph, samples}, learner})
				}
			}
		}
	}
	return plan, nil
}

func (s sweepSpec) graphs(repeat int) (graphs []graphCase) {
	for _, clusters := range s.Clusters {
		for _, nodes := range s.Nodes {
			for _, parents := range s.MaxParents {
				graphs = append(graphs, graphCase{clusters, nodes, parents, repeat})
			}
		}
	}
	return graphs
}

func runSweepTrial(ctx context.Context, _ experiment.Env, spec sweepSpec, trial sweepTrial) ([]sweepResult, sweepDetail, error) {
	graphSeed := seed.Derive(spec.Seed, fmt.Sprint(trial.Clusters, trial.Nodes, trial.MaxParents, trial.Repeat))
	dataSeed := seed.Derive(graphSeed, fmt.Sprint(trial.Samples))
	shape := bayes.Shape{Clusters: trial.Clusters, Nodes: trial.Nodes, MaxParents: trial.MaxParents, ORShare: spec.ORShare}
	truth := bayes.Generate(shape, seed.Rand(graphSeed, "graph"))
	problem := learn.Problem{Samples: truth.Sample(trial.Samples, seed.Rand(dataSeed, "samples"))}

	// One thread, so that times compare across sweeps of any size.
	settings := spec.settings(seed.Derive(dataSeed, trial.Learner), 1)
	started := time.Now()
	learned, err := learn.Learn(ctx, trial.Learner, problem, settings)
	if err != nil {
		return nil, sweepDetail{}, err
	}
	seconds := time.Since(started).Seconds()

	detail := sweepDetail{Names: truth.Names, True: edgesOf(truth.Graph), Learned: edgesOf(learned.Graph)}
	for _, node := range truth.Nodes {
		detail.Gates, detail.Clusters = append(detail.Gates, node.Gate), append(detail.Clusters, node.Cluster)
	}
	distance := bayes.Compare(truth.Graph, learned.Graph)
	return []sweepResult{{
		SHD: distance.SHD, CPDAGSHD: distance.CPDAGSHD, Precision: distance.Precision, Recall: distance.Recall, F1: distance.F1,
		Accuracy: distance.Accuracy, EmptyAccuracy: distance.EmptyAccuracy, TrueEdges: len(detail.True), Seconds: seconds,
	}}, detail, nil
}
