package learning

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/seed"
)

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
	Samples      int     `json:"samples" label:"Samples"`
	FalseAlerts  float64 `json:"false_alerts" label:"False alerts"`
	MissedAlerts float64 `json:"missed_alerts" label:"Missed alerts"`
}

type sweepTrial struct {
	dataCase
	entrant
}

// entrant is a learner with what it is told of the truth.
type entrant struct {
	Learner string `json:"learner" label:"Learner"`
	// Given lists its advantages, such as "true order", or is empty.
	Given string `json:"given" label:"Given"`
}

// The advantages that a learner can be given.
const (
	givenOrder    = "true order"
	givenClusters = "true clusters"
	givenOracle   = "oracle"
)

func (e entrant) has(advantage string) bool { return strings.Contains(e.Given, advantage) }

// title always names the advantages, so that no chart or table hides them.
func (e entrant) title() string {
	if e.Given == "" {
		return learnerTitle(e.Learner)
	}
	return learnerTitle(e.Learner) + " (" + e.Given + ")"
}

// distance measures a learned graph against the true one.
type distance struct {
	SHD           int     `json:"shd" label:"SHD"`
	CPDAGSHD      int     `json:"cpdag_shd" label:"CPDAG SHD"`
	Precision     float64 `json:"precision" label:"Precision"`
	Recall        float64 `json:"recall" label:"Recall"`
	F1            float64 `json:"f1" label:"F1"`
	Accuracy      float64 `json:"adjacency_accuracy" label:"Adjacency accuracy"`
	EmptyAccuracy float64 `json:"empty_graph_accuracy" label:"Empty graph's accuracy"`
	TrueEdges     int     `json:"true_edges" label:"True edges"`
}

type sweepResult struct {
	distance
	FalseAlertEstimate float64 `json:"estimated_false_alerts" label:"Estimated false alerts"`
	MissEstimate       float64 `json:"estimated_missed_alerts" label:"Estimated misses"`
	Seconds            float64 `json:"seconds" label:"Seconds"`
}

// sweepDetail keeps the true graph too, so that a run can be drawn whatever
// becomes of the generator.
type sweepDetail struct {
	Names       []string     `json:"names"`
	Gates       []bayes.Gate `json:"gates"`
	Substations []string     `json:"substations"`
	True        edgeList     `json:"true"`
	Learned     edgeList     `json:"learned"`
}

func (t sweepTrial) graphSeed(runSeed uint64) uint64 {
	return seed.Derive(runSeed, fmt.Sprint(t.Clusters, t.Nodes, t.MaxParents, t.Repeat))
}

func (t sweepTrial) generate(runSeed uint64, orShare float64) *bayes.Model {
	shape := bayes.Shape{Clusters: t.Clusters, Nodes: t.Nodes, MaxParents: t.MaxParents, ORShare: orShare}
	return bayes.Generate(shape, seed.Rand(t.graphSeed(runSeed), "graph")).Model()
}

// run draws the trial's samples from the truth, learns, and compares.
func (t sweepTrial) run(ctx context.Context, runSeed uint64, truth *bayes.Model, settings learn.Settings) ([]sweepResult, sweepDetail, error) {
	dataSeed := seed.Derive(t.graphSeed(runSeed), fmt.Sprint(t.Samples))
	problem := learn.Problem{Samples: truth.Sample(t.Samples, seed.Rand(dataSeed, "samples"))}
	if t.FalseAlerts > 0 || t.MissedAlerts > 0 {
		problem.Samples = problem.Samples.WithErrors(t.FalseAlerts, t.MissedAlerts, seed.Rand(dataSeed, "errors"))
	}
	if t.has(givenOrder) {
		problem.Order, _ = truth.Graph().TopologicalOrder()
	}
	if t.has(givenClusters) {
		problem.Knowledge.Parts = partsOf(substationsOf(truth))
	}
	if t.has(givenOracle) {
		problem.Oracle = truth.Graph()
	}

	// One thread, so that times compare across sweeps of any size.
	settings.Seed, settings.Threads = seed.Derive(dataSeed, t.Learner), 1
	started := time.Now()
	learned, err := learn.Learn(ctx, t.Learner, problem, settings)
	if err != nil {
		return nil, sweepDetail{}, err
	}
	result := sweepResult{Seconds: time.Since(started).Seconds()}
	result.FalseAlertEstimate, result.MissEstimate = noiseOf(learned)
	var detail sweepDetail
	result.distance, detail = compare(truth, learned.Graph)
	return []sweepResult{result}, detail, nil
}

func substationsOf(model *bayes.Model) []string {
	substations := make([]string, len(model.Nodes))
	for i := range model.Nodes {
		substations[i] = model.Nodes[i].Substation
	}
	return substations
}

// compare measures a graph over the truth's nodes.
func compare(truth *bayes.Model, learned *bayes.Graph) (distance, sweepDetail) {
	graph := truth.Graph()
	detail := sweepDetail{Names: graph.Names, Substations: substationsOf(truth), True: edgesOf(graph), Learned: edgesOf(learned)}
	for i := range truth.Nodes {
		detail.Gates = append(detail.Gates, truth.Nodes[i].Gate)
	}
	d := bayes.Compare(graph, learned)
	return distance{d.SHD, d.CPDAGSHD, d.Precision, d.Recall, d.F1, d.Accuracy, d.EmptyAccuracy, len(detail.True)}, detail
}

// noiseOf returns the error rates that a learner estimated, or NaN.
func noiseOf(learned learn.Result) (falseAlerts, misses float64) {
	if learned.Noise == nil {
		return math.NaN(), math.NaN()
	}
	return learned.Noise.FalseAlert, learned.Noise.Miss
}
