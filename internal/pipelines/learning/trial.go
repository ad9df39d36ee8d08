package learning

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/experiment"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
)

// graphCase identifies one true graph.
type graphCase struct {
	Clusters   int `json:"clusters" label:"Clusters"`
	Nodes      int `json:"nodes" label:"Nodes per cluster"`
	MaxParents int `json:"max_parents" label:"Most parents"`
	Repeat     int `json:"repeat" label:"Repeat"`
	// Seed is empty unless the spec lists several.
	Seed string `json:"seed,omitempty" label:"Seed"`
}

// dataCase identifies the data that all learners share.
type dataCase struct {
	graphCase
	Samples      int     `json:"samples" label:"Samples"`
	FalseAlerts  float64 `json:"false_alerts" label:"False alerts"`
	MissedAlerts float64 `json:"missed_alerts" label:"Missed alerts"`
	traits
}

type sweepTrial struct {
	dataCase
	entrant
}

type sweepResult struct {
	bayes.Distance
	noise
	confidence
	choice
	Seconds float64 `json:"seconds" label:"Seconds"`
}

// sweepDetail keeps the true graph too, so that a run can be drawn whatever
// becomes of the generator.
type sweepDetail struct {
	// Names has the true nodes, and then the routine signatures that were given
	// an edge. Gates and Substations are of the true nodes alone.
	Names       []string     `json:"names"`
	Gates       []bayes.Gate `json:"gates"`
	Substations []string     `json:"substations"`
	True        edgeList     `json:"true"`
	Learned     edgeList     `json:"learned"`
	// Columns are those of the samples, if they are not the true nodes.
	Columns []string `json:"columns,omitempty"`
	// Calibration is nil unless the learner gives confidences.
	Calibration *calibration `json:"calibration,omitempty"`
}

func (t sweepTrial) graphSeed(runSeed uint64) uint64 {
	if listed, err := strconv.ParseUint(t.Seed, 10, 64); err == nil {
		runSeed = listed
	}
	return seed.Derive(runSeed, fmt.Sprint(t.Clusters, t.Nodes, t.MaxParents, t.Repeat))
}

func (t sweepTrial) generate(runSeed uint64, orShare float64) *bayes.Model {
	shape := bayes.Shape{Clusters: t.Clusters, Nodes: t.Nodes, MaxParents: t.MaxParents, ORShare: orShare, Entry: t.Entry, Leak: t.Leak}
	return bayes.Generate(shape, seed.Rand(t.graphSeed(runSeed), "graph"))
}

func (t sweepTrial) dataSeed(runSeed uint64) uint64 {
	return seed.Derive(t.graphSeed(runSeed), fmt.Sprint(t.Samples))
}

func drawSamples(ctx context.Context, truth *bayes.Model, data dataCase, dataSeed uint64) (_ learn.Problem, err error) {
	defer halt.Catch(&err)
	samples := truth.Sample(halt.On(ctx), data.Samples, seed.Rand(dataSeed, "samples"))
	if data.FalseAlerts > 0 || data.MissedAlerts > 0 {
		sensors := bayes.Sensors{FalseAlert: data.FalseAlerts, Miss: data.MissedAlerts, Uneven: data.Uneven, BusyShare: data.BusyShare, BusyFactor: data.BusyFactor}
		samples = samples.Through(halt.On(ctx), sensors, seed.Rand(dataSeed, "errors"))
	}
	return learn.Problem{Samples: samples}, nil
}

// run learns from the trial's data, and compares with the truth. Adjust sets what Tuning does not.
func (t sweepTrial) run(
	ctx context.Context, env experiment.Env, spec tuned, truth *bayes.Model, problem learn.Problem, adjust func(*learn.Settings),
) ([]sweepResult, sweepDetail, error) {
	if t.has(givenOrder) {
		problem.Order = trueOrderOf(truth, problem.Samples.Names())
	}
	if t.has(givenClusters) {
		problem.Knowledge.Parts = partsOf(substationsOf(truth, problem.Samples.Names()))
	}
	if t.has(givenOracle) {
		problem.Oracle = truth.Graph()
	}

	started := time.Now()
	learned, chosen, err := t.learn(ctx, env, spec, problem, func(settings *learn.Settings) {
		// One thread, so that times compare across sweeps of any size.
		settings.Seed, settings.Threads = seed.Derive(t.dataSeed(spec.Seed), t.Learner), 1
		adjust(settings)
	})
	if err != nil {
		return nil, sweepDetail{}, err
	}
	seconds := time.Since(started).Seconds()
	distance, detail := compare(truth, learned.Graph)
	result := sweepResult{Distance: distance, noise: noiseOf(learned), choice: chosen, Seconds: seconds}
	if !slices.Equal(detail.columns(), problem.Samples.Names()) {
		detail.Columns = problem.Samples.Names()
	}
	result.confidence, detail.Calibration = judgeConfidences(truth.Graph(), learned)
	return []sweepResult{result}, detail, nil
}

// trueOrderOf orders some columns as the truth does. Those that it lacks come last.
func trueOrderOf(truth *bayes.Model, columns []string) []int {
	nodes := truth.Flow().Order
	toEnd := map[string]int{}
	for place, node := range nodes {
		toEnd[truth.Nodes[node].Name] = len(nodes) - place
	}
	order := bayes.ByName(columns)
	slices.SortStableFunc(order, func(a, b int) int { return toEnd[columns[b]] - toEnd[columns[a]] })
	return order
}

// substationsOf returns each named node's substation, or "" if the model lacks it.
func substationsOf(model *bayes.Model, names []string) []string {
	substations, positions := make([]string, len(names)), model.Positions()
	for i, name := range names {
		if node, known := positions[name]; known {
			substations[i] = model.Nodes[node].Substation
		}
	}
	return substations
}

const onCycles = "A graph with cycles has no equivalence class, so CPDAG SHD is left out. Two nodes that attack each other count as one undirected edge."

// traceable returns the true graph without the edges from a node to itself, which leave no trace in data.
func traceable(truth *bayes.Model) *bayes.Graph {
	graph := truth.Graph()
	for node := range graph.Names {
		graph.RemoveEdge(node, node)
	}
	return graph
}

// compare measures a graph over its own nodes and the truth's.
func compare(truth *bayes.Model, learned *bayes.Graph) (bayes.Distance, sweepDetail) {
	graph, positions := traceable(truth), truth.Positions()
	detail := sweepDetail{Substations: substationsOf(truth, graph.Names), True: edgesOf(graph)}
	detail.Gates = lists.Map(truth.Nodes, func(n bayes.ModelNode) bayes.Gate { return n.Gate })
	var joined, lone []string
	for node, hasEdge := range learned.Joined() {
		name := learned.Names[node]
		switch _, known := positions[name]; {
		case known:
		case hasEdge:
			joined = append(joined, name)
		default:
			lone = append(lone, name)
		}
	}
	all := slices.Concat(graph.Names, joined, lone)
	detail.Names, detail.Learned = all[:len(all)-len(lone)], edgesOf(learned.Over(all))
	distance := bayes.Compare(graph.Over(all), learned)
	if _, acyclic := learned.TopologicalOrder(); !acyclic || graph.Cycle() != nil {
		distance.CPDAGSHD = math.NaN()
	}
	return distance, detail
}

// noise holds the error rates that a learner estimated, or NaN.
type noise struct {
	FalseAlerts float64 `json:"estimated_false_alerts" label:"Estimated false alerts"`
	Misses      float64 `json:"estimated_missed_alerts" label:"Estimated misses"`
}

func noiseOf(learned learn.Result) noise {
	if learned.Noise == nil {
		return noise{math.NaN(), math.NaN()}
	}
	return noise{learned.Noise.FalseAlert, learned.Noise.Miss}
}
