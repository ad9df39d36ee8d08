package learning

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/bayes/watch"
	"credence/internal/experiment"
	"credence/internal/format/netfile"
	"credence/internal/format/samplefile"
	"credence/internal/lists"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/words"
)

const graphKeepsake = "graph"

// offer is that of keepGraph.
func (f finding) offer() []report.Keepsake {
	offer := report.Keepsake{ID: graphKeepsake, Label: "Keep " + learnerTitle(f.learner) + "'s graph in the workbench"}
	if _, offer.Caveats = f.keptGraph(); f.watched() {
		offer.Label += ", with its watch rules"
	}
	return []report.Keepsake{offer}
}

// watched reports whether the graph is kept with watch rules.
func (f finding) watched() bool { return f.Log != nil || f.ratesSensors() }

// keepGraph makes a model of the graph as it is shown.
func keepGraph(view samplesView) (kept experiment.Keepsake, _ error) {
	findings, _, err := findingsOf(view)
	if err != nil {
		return kept, err
	}
	f, picker := chooseFinding(view, findings)
	if err := picker.Check(view.Query); err != nil {
		return kept, err
	}
	if f.Log != nil && len(f.shown) == 0 {
		return kept, refusal.NotFound.Errorf("there is no edge to keep")
	}
	graph, caveats := f.keptGraph()
	model, err := f.model(view, graph)
	if err != nil {
		return kept, err
	}
	kept.Shelf, kept.Note = record.GraphShelf, fmt.Sprintf("Learned by %s from %s", learnerTitle(f.learner), view.Spec.dataName())
	model.Notes, model.Simulated = slices.Concat([]string{kept.Note + "."}, caveats, model.Notes), view.Spec.Simulated
	var file bytes.Buffer
	if err = netfile.WriteJSON(&file, model); err == nil && f.watched() {
		kept.Watch, err = f.watchSettings(view, graph, model)
	}
	kept.Content = file.Bytes()
	return kept, err
}

func (s samplesSpec) dataName() string {
	if s.Simulated {
		return "a simulated log"
	}
	given := lists.Where(append(slices.Clone(s.Logs), s.Samples), experiment.Input.Given)
	return words.ListSome(lists.Map(given, func(in experiment.Input) string { return in.Name }), 3)
}

// keptGraph returns the shown edges as an acyclic graph. Its notes name the
// directions that had to be guessed, and the edges that had to go.
func (f finding) keptGraph() (graph *bayes.Graph, notes []string) {
	graph = bayes.NewGraph(f.Names, lists.Map(lists.Where(f.listed(), learnedEdge.isChosen), learnedEdge.ends)...)
	name := func(e bayes.Edge) string { return f.Names[e.From] + " → " + f.Names[e.To] }
	open := lists.Where(graph.Edges(), func(e bayes.Edge) bool { return graph.Undirected(e.From, e.To) })
	for _, e := range open {
		if graph.Orient(e.From, e.To) || graph.Orient(e.To, e.From) {
			graph.ApplyMeekRules()
		}
	}
	guessed := lists.Map(lists.Where(open, func(e bayes.Edge) bool { return graph.HasEdge(e.From, e.To) }), name)
	var cyclic []string
	// The possible edges come likeliest first.
	for _, e := range slices.DeleteFunc(f.listed(), learnedEdge.isChosen) {
		if !graph.Reaches(e.To, e.From) {
			graph.AddEdge(e.From, e.To)
		} else {
			cyclic = append(cyclic, name(e.ends()))
		}
	}
	const named = 20
	if len(guessed) > 0 {
		notes = append(notes, "The data does not tell these edges' directions, so a kept graph guesses them: "+words.ListSome(guessed, named)+".")
	}
	if cyclic != nil {
		notes = append(notes, "A kept graph lacks these possible edges, which would close a cycle: "+words.ListSome(cyclic, named)+".")
	}
	return graph, notes
}

// keptGates returns the learner's gates for the kept graph. One whose parents have
// changed is left to be fitted again, unless the logs' evidence can mend it.
func (f finding) keptGates(graph *bayes.Graph) (gates []bayes.NodeGate) {
	learned := make([]int, len(f.Names))
	for _, edge := range lists.Where(f.Edges, learnedEdge.isChosen) {
		learned[edge.To]++
	}
	for node, known := range f.Gates {
		gate, parents := bayes.NodeGate{Gate: known.Gate, Leak: known.Leak}, graph.Parents(node)
		for _, parent := range parents {
			if edge := f.shown[bayes.Edge{From: parent, To: node}]; edge.Exploit != nil || f.Log != nil {
				gate.Exploits = append(gate.Exploits, f.chance(edge))
			}
		}
		switch {
		case f.Log == nil && len(parents) != learned[node]:
			gate.Gate = ""
		case f.Log == nil:
		case len(parents) == 0:
			gate.Gate = bayes.Entry
		case gate.Gate != bayes.AND:
			gate.Gate = bayes.OR
		}
		gates = append(gates, gate)
	}
	return gates
}

func (f finding) model(view samplesView, graph *bayes.Graph) (*bayes.Model, error) {
	model, gates := &bayes.Model{Format: bayes.ModelFormat}, f.keptGates(graph)
	if f.Log != nil && gates != nil {
		for node, gate := range gates {
			model.Nodes = append(model.Nodes, gate.Node(graph, node))
		}
	} else if given, err := view.Spec.readData(view.Context, view.Env); err != nil {
		return nil, err
	} else if !slices.Equal(given.Samples.Names(), f.Names) {
		return nil, refusal.Errorf("the data is now read in another way than when this run was made; run it again, and keep that graph")
	} else if model, err = learn.FitModel(view.Context, given.Samples, graph, gates); err != nil {
		return nil, refusal.Wrap(err)
	} else {
		model.Notes = samplefile.HiddenCuts(given.Samples, given.notes)
	}
	for i, substation := range f.Substations {
		model.Nodes[i].Substation = substation
	}
	// Routine signatures are no part of an attack.
	for node, joined := range slices.Backward(graph.Joined()) {
		if !joined && f.Log != nil {
			model.Nodes = slices.Delete(model.Nodes, node, node+1)
		}
	}
	return model, model.Validate()
}

func (f finding) watchSettings(view samplesView, graph *bayes.Graph, model *bayes.Model) (_ []byte, err error) {
	settings := watch.DefaultSettings()
	if f.Log == nil {
		settings.Rules = f.columnRules(model)
	} else if settings, err = f.logSettings(view, graph); err != nil {
		return nil, err
	}
	if err := settings.Validate(model); err != nil {
		return nil, refusal.Errorf("the graph's watch rules cannot be kept: %w", err)
	}
	return json.Marshal(settings)
}

// columnRules take the alerts whose signature is a column's name, for the nodes that can be watched.
func (f finding) columnRules(model *bayes.Model) []watch.Rule {
	rules := make([]watch.Rule, len(f.Names))
	for node, name := range f.Names {
		rules[node] = watch.Rule{Node: name, Signature: watch.Exactly(name), Reliability: f.reliability(node)}
	}
	faults := watch.Faults(model, rules)
	return lists.At(rules, lists.Where(bayes.Indices(len(rules)), func(node int) bool { return faults[node] == nil }))
}

// logSettings read the next log as this one was read.
func (f finding) logSettings(view samplesView, graph *bayes.Graph) (settings watch.Settings, err error) {
	settings = watch.DefaultSettings()
	// A short gap suits a log that is over, but would hide a live attack between its steps.
	settings.EpisodeGap = max(settings.EpisodeGap, time.Duration(f.Log.Gap*float64(time.Second)))
	settings.ByHost = !f.Log.ByTime
	for node, joined := range graph.Joined() {
		for _, rule := range f.Log.Nodes[node].Rules {
			if rule.Node = f.Names[node]; rule.Reliability == 0 {
				rule.Reliability = f.reliability(node)
			}
			if joined {
				settings.Rules = append(settings.Rules, rule)
			}
		}
	}
	settings.Neighbours, err = view.Spec.readLinks(view.Context, view.Env)
	return settings, err
}

// reliability gives an alert its true likelihood ratio, as watching turns r into 1/(1−r).
// It is at least a half, below which an episode would not count the node at all.
func (f finding) reliability(node int) float64 {
	if f.Gates == nil {
		return watch.DefaultReliability
	}
	var ratio float64
	switch gate := f.Gates[node]; {
	case hasSensor(gate):
		ratio = max(1-*gate.Miss, 1e-9) / *gate.FalseAlert
	case gate.False != nil && f.Log != nil:
		// One alert raises a node from its usual chance to the share of its steps that were true.
		odds := func(p float64) float64 { return p / (1 - p) }
		trueShare := min(max(1-*gate.False, 0.01), 0.99)
		ratio = odds(trueShare) / odds(min(trueShare*float64(f.Log.Nodes[node].Episodes)/float64(f.Log.Linked+1), 0.5))
	default:
		return watch.DefaultReliability
	}
	return math.Round(1000*min(max(1-1/ratio, 0.5), 0.999)) / 1000
}
