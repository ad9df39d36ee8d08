package learning

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/bayes/learn/noisy"
	"credence/internal/experiment"
	"credence/internal/format/samplefile"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/seed"
)

// FromAlerts learns graphs from a user's own alert logs, or table of samples.
var FromAlerts = experiment.Define(experiment.Definition[samplesSpec, samplesTrial, samplesResult, learnedGraph]{
	Name: "learn", Title: "Learn from your alerts", RunName: "Attack graph of", Version: 3,
	About: "Finds which alerts lead to which in your logs, with what chance and after what delay, and draws the attack graph.",
	Defaults: func() samplesSpec {
		return samplesSpec{
			Learners: []string{defaultLearner, "tabu"}, PriorStrength: defaultPriorStrength, Tuning: defaultTuning(),
			Reading: Reading{Networks: byOverlap, Node: bySignature}, Meaning: Meaning{Numbers: samplefile.CountsOrStates, Bins: samplefile.DefaultBins},
		}
	},
	Choices: map[string]menu.Options{
		"learners": learnerChoices, "score": scoreChoices, "networks": networkChoices, "node": nodeChoices, "numbers": numberChoices,
	},
	Plan: planSamples, Run: runSamplesTrial, Report: reportSamples, Draw: drawLearned,
	Design: experiment.Design{
		Method: "learner", Headline: "edges", Lower: lowerIsBetter, Fixed: []string{"samples", "logs"}, Labels: learnerLabels,
		Data: []string{"samples", "logs", "simulated", "networks", "node", "names", "links", "columns", "year", "zone", "compromised", "numbers", "bins"},
	},
	Keep: map[string]func(samplesView) (experiment.Keepsake, error){graphKeepsake: keepGraph},
})

// defaultPriorStrength makes an expert's edge about 20 times as likely as another.
const defaultPriorStrength = 3

type samplesSpec struct {
	experiment.Common
	Logs      []experiment.Input `json:"logs" optional:"true" group:"Data" label:"Alert logs" help:"Snort, Suricata, Zeek or Wazuh, or a SIEM's export with a row per alert. Gzipped or not."`
	Samples   experiment.Input   `json:"samples" group:"Data" label:"Or a table of samples" help:"CSV or xlsx, with a column per node and a row per episode. An empty cell is unobserved."`
	Simulated bool               `json:"simulated" group:"Data" label:"Or try a simulated log" help:"A month of alerts at an invented utility."`
	Learners  []string           `json:"learners" role:"learner" group:"Data" label:"Learners" help:"Credence's own reads times and hosts, and learns through false and missed alerts. The others read a table of episodes."`
	Reading
	Meaning
	Order         experiment.Input `json:"order" group:"More: what you already know" label:"Node order" help:"One node a line, causes first. Without it the order is estimated."`
	Prior         experiment.Input `json:"prior" shelf:"graphs" group:"More: what you already know" label:"Expert's graph" help:"Any graph file, or a table from,to in which a column constraint can mark edges required or forbidden."`
	NodeTable     experiment.Input `json:"node_table" group:"More: what you already know" label:"Tiers and substations" help:"A table node,tier,substation. No edge leads to a lower tier; substations are learned apart, then joined."`
	PriorStrength float64          `json:"prior_strength" group:"More: what you already know" label:"Strength of the expert's graph" min:"0" max:"1000" help:"Log-odds in favour of each of its edges; 0 makes it a starting point only."`
	Root          string           `json:"root" group:"More: what you already know" label:"Chow-Liu's root" help:"The node that the tree grows from."`
	Segregate     bool             `json:"segregate" group:"More: what you already know" label:"Segregate" help:"Detect parts of a large network, learn them apart, then join them."`
	Tuning
}

// Meaning is the part of a spec that says what the values in a table of samples mean.
type Meaning struct {
	Compromised []string           `json:"compromised" optional:"true" group:"More about the samples" label:"Compromised is" help:"The states that mean it, if their names do not tell."`
	Numbers     samplefile.Numbers `json:"numbers" group:"More about the samples" label:"Whole numbers are" help:"Of counts, only 0 means safe."`
	Bins        int                `json:"bins" group:"More about the samples" label:"States of a continuous column" min:"2" max:"20" help:"Each gets about as many rows."`
}

var numberChoices = menu.Options{
	{Value: string(samplefile.CountsOrStates), Label: "Counts, unless they look like states"},
	{Value: string(samplefile.Counts), Label: "Counts of alerts"},
	{Value: string(samplefile.States), Label: "States"},
}

type samplesTrial struct{ setup }

type samplesResult struct {
	Edges      int `json:"edges" label:"Edges"`
	Undirected int `json:"undirected_edges" label:"Of them undirected"`
	noise
	choice
	RHat    float64 `json:"r_hat" label:"R-hat"`
	Seconds float64 `json:"seconds" label:"Seconds"`
}

// learnedGraph is all that one learner found.
type learnedGraph struct {
	Names []string `json:"names"`
	// Substations is nil unless the user gave them.
	Substations []string `json:"substations,omitempty"`
	// Gates is nil unless the learner fits gates.
	Gates []bayes.NodeGate `json:"gates,omitempty"`
	Edges []learnedEdge    `json:"edges"`
	Notes []string         `json:"notes,omitempty"`
	// Busy is nil unless a hidden common cause was found.
	Busy *noisy.Busy `json:"busy,omitempty"`
	// Log is nil unless the graph was learned from logs.
	Log *logFindings `json:"log,omitempty"`
}

// learnedEdge is an edge of the graph or, if not Chosen, one that was considered.
type learnedEdge struct {
	From       int      `json:"from"`
	To         int      `json:"to"`
	Chosen     bool     `json:"chosen"`
	Confidence *float64 `json:"confidence,omitempty"`
	Exploit    *float64 `json:"exploit,omitempty"`
	// Why is nil unless the graph was learned from logs.
	Why *evidence `json:"why,omitempty"`
}

// maxGraphs bounds those of one run.
const maxGraphs = 32

// leastConfidence is below the slider's range.
const leastConfidence = 0.04

func planSamples(ctx context.Context, env experiment.Env, spec samplesSpec) (plan experiment.Plan[samplesTrial], err error) {
	given, err := spec.read(ctx, env)
	if err != nil {
		return plan, err
	}
	plan.Notes, plan.TrialBytes = given.notes, learningBytes(len(given.Samples.Names()), given.Samples.Rows())
	plan.Simulated = spec.Simulated
	setups, err := spec.setups(spec.Common, env, spec.Learners)
	for _, s := range setups {
		for _, s.Settings = range spec.Seeded([]string{s.Settings}) {
			plan.Trials = append(plan.Trials, samplesTrial{s})
		}
	}
	if len(plan.Trials) > maxGraphs {
		return plan, refusal.Field("learners", "these settings make %d graphs, and a page draws %d; list fewer, or let it choose", len(plan.Trials), maxGraphs)
	}
	return plan, err
}

func runSamplesTrial(ctx context.Context, env experiment.Env, spec samplesSpec, trial samplesTrial) (_ []samplesResult, _ learnedGraph, err error) {
	defer halt.Catch(&err)
	given, err := spec.read(ctx, env)
	if err != nil {
		return nil, learnedGraph{}, err
	}
	spec = experiment.Apply(spec, trial.Learner, trial.Settings)
	started := time.Now()
	learned, chosen, err := trial.learn(ctx, env, tuned{spec.Common, spec.Tuning}, given.Problem, func(s *learn.Settings) {
		s.Seed, s.Threads, s.Root, s.Segregate = seed.Derive(spec.Seed, trial.Learner), env.Threads, given.root, spec.Segregate
	})
	if err != nil {
		return nil, learnedGraph{}, err
	}
	result := samplesResult{Seconds: time.Since(started).Seconds(), RHat: cmp.Or(learned.RHat, math.NaN()), noise: noiseOf(learned), choice: chosen}
	if chosen.Chosen != "" {
		learned.Notes = append(learned.Notes, "It chose "+chosen.Chosen+", which best predicts held-out rows.")
	}
	edges := learned.Graph.Edges() // an undirected one comes in both directions
	result.Undirected = len(lists.Where(edges, func(e bayes.Edge) bool { return learned.Graph.Undirected(e.From, e.To) })) / 2
	result.Edges = len(edges) - result.Undirected
	detail := describe(learned)
	if detail.Substations = given.substations; given.logs != nil {
		given.logs.explain(halt.On(ctx), &detail, learned.Graph)
	}
	return []samplesResult{result}, detail, nil
}

func describe(learned learn.Result) learnedGraph {
	graph := learned.Graph
	detail := learnedGraph{Names: graph.Names, Notes: learned.Notes, Gates: learned.Gates}
	if learned.Noise != nil {
		detail.Busy = learned.Noise.Busy
	}
	confidences := map[bayes.Edge]*float64{}
	for _, p := range learned.Probabilities {
		confidences[p.Edge] = &p.Probability
		if !graph.HasEdge(p.From, p.To) && p.Probability >= leastConfidence {
			detail.Edges = append(detail.Edges, learnedEdge{From: p.From, To: p.To, Confidence: &p.Probability})
		}
	}
	var chosen []learnedEdge
	for _, edge := range graph.Edges() {
		described := learnedEdge{From: edge.From, To: edge.To, Chosen: true, Confidence: confidences[edge]}
		if at := slices.Index(graph.Parents(edge.To), edge.From); learned.Gates != nil && at >= 0 && at < len(learned.Gates[edge.To].Exploits) {
			described.Exploit = &learned.Gates[edge.To].Exploits[at]
		}
		chosen = append(chosen, described)
	}
	detail.Edges = append(chosen, detail.Edges...)
	return detail
}

func edgesBySetting(view samplesView) []report.Section {
	return view.Spec.SettingSections(lists.Map(view.Rows, func(r experiment.Row[samplesTrial, samplesResult]) experiment.Measured {
		edges := report.Mean([]float64{float64(r.Result.Edges)})
		return experiment.Measured{Method: r.Trial.Learner, Title: learnerTitle(r.Trial.Learner), Variant: r.Trial.Settings, Estimate: edges}
	}), "Edges", view.Spec.dataName(), "")
}
