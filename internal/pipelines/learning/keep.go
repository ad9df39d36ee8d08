package learning

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/bayes/netfile"
	"credence/internal/bayes/watch"
	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
	"credence/internal/words"
)

// keepsake offers the graph, less the edges that the threshold hides.
func (f finding) keepsake(view samplesView) report.Keepsake {
	note := fmt.Sprintf("Learned by %s from %s", learnerTitle(f.learner), view.Spec.dataName())
	keepsake := report.Keepsake{ID: "graph", Shelf: "graphs", Label: "Keep " + learnerTitle(f.learner) + "'s graph in the workbench", Note: note}
	keepsake.Write = func(ctx context.Context, w io.Writer) error {
		model, err := f.model(ctx, view)
		if err != nil {
			return err
		}
		model.Notes, model.Simulated = []string{note + "."}, view.Spec.Simulated
		return netfile.WriteJSON(w, model)
	}
	if f.Log != nil {
		keepsake.Label += ", with its watch rules"
		keepsake.Watch = func(ctx context.Context) (watch.Settings, error) { return f.watchSettings(ctx, view) }
	}
	return keepsake
}

func (s samplesSpec) dataName() string {
	if s.Simulated {
		return "a simulated log"
	}
	var names []string
	for _, input := range append(slices.Clone(s.Logs), s.Samples) {
		if input.Given() {
			names = append(names, input.Name)
		}
	}
	return words.ListSome(names, 3)
}

// keptGraph returns the edges to keep, and the gates that still hold with them.
func (f finding) keptGraph() (*bayes.Graph, []learn.NodeGate) {
	graph := bayes.NewGraph(f.Names)
	var known []learn.NodeGate
	for _, gate := range f.Gates {
		known = append(known, learn.NodeGate{Gate: gate.Gate, Leak: gate.Leak})
	}
	for _, edge := range f.Edges {
		if f.shows(edge.ends()) && edge.Chosen {
			graph.AddEdge(edge.From, edge.To)
			if edge.Exploit != nil {
				known[edge.To].Exploits = append(known[edge.To].Exploits, *edge.Exploit)
			}
		} else if edge.Chosen && known != nil {
			known[edge.To].Gate = "" // it lost a parent, and is fitted again
		}
	}
	return graph, known
}

func (f finding) model(ctx context.Context, view samplesView) (*bayes.Model, error) {
	given, err := view.Spec.readData(ctx, view.Env)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(given.Samples.Names(), f.Names) {
		return nil, experiment.Invalid("", "the data is now read in another way than when this run was made; run it again, and keep that graph")
	}
	graph, known := f.keptGraph()
	model, err := learn.FitModel(given.Samples, graph, known)
	if err != nil {
		return nil, experiment.Invalid("", "%v", err)
	}
	for i, substation := range f.Substations {
		model.Nodes[i].Substation = substation
	}
	if f.Log != nil {
		// Routine signatures are no part of an attack.
		joined := graph.Joined()
		for i := len(joined) - 1; i >= 0; i-- {
			if !joined[i] {
				model.Nodes = slices.Delete(model.Nodes, i, i+1)
			}
		}
	}
	return model, nil
}

// watchSettings reads the next log as this one was read.
func (f finding) watchSettings(ctx context.Context, view samplesView) (settings watch.Settings, err error) {
	settings = watch.DefaultSettings()
	// A short gap suits a log that is over, but would hide a live attack between its steps.
	settings.EpisodeGap = max(settings.EpisodeGap, time.Duration(f.Log.Gap*float64(time.Second)))
	settings.ByHost = !f.Log.ByTime
	graph, _ := f.keptGraph()
	for node, joined := range graph.Joined() {
		for _, rule := range f.Log.Nodes[node].Rules {
			if rule.Node = f.Names[node]; rule.Reliability == 0 {
				rule.Reliability = f.reliability(node)
			}
			if joined && rule.Check() == nil {
				settings.Rules = append(settings.Rules, rule)
			}
		}
	}
	settings.Neighbours, err = view.Spec.readLinks(ctx, view.Env)
	return settings, err
}

// reliability is the share of a node's steps that are true. It is at least a half,
// below which an episode would not count the node at all.
func (f finding) reliability(node int) float64 {
	if f.Gates == nil || f.Gates[node].False == nil {
		return watch.DefaultReliability
	}
	return float64(int(100*min(max(1-*f.Gates[node].False, 0.5), 0.99))) / 100
}
