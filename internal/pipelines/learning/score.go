package learning

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/experiment"
	"credence/internal/format/samplefile"
	"credence/internal/refusal"
	"credence/internal/report"
)

// Score measures a graph that was learned elsewhere.
var Score = experiment.Define(experiment.Definition[scoreSpec, struct{}, bayes.Distance, sweepDetail]{
	Name: "score", Title: "Score a graph", Version: 2, Draw: drawOverlays,
	Design:   experiment.Design{Headline: "shd", Lower: lowerIsBetter, Higher: higherIsBetter, Data: []string{"truth"}, Fixed: []string{"truth"}},
	About:    "Holds a graph that another tool learned against a true one, and draws the one over the other.",
	Defaults: func() scoreSpec { return scoreSpec{} },
	Plan: func(ctx context.Context, env experiment.Env, spec scoreSpec) (experiment.Plan[struct{}], error) {
		truth, _, err := spec.read(ctx, env)
		return experiment.Plan[struct{}]{Trials: make([]struct{}, 1), Simulated: err == nil && truth.Simulated}, err
	},
	Run: func(ctx context.Context, env experiment.Env, spec scoreSpec, _ struct{}) ([]bayes.Distance, sweepDetail, error) {
		truth, learned, err := spec.read(ctx, env)
		if err != nil {
			return nil, sweepDetail{}, err
		}
		measured, detail := compare(truth, learned)
		return []bayes.Distance{measured}, detail, nil
	},
	Report: func(view experiment.View[scoreSpec, struct{}, bayes.Distance, sweepDetail]) (report.Page, error) {
		detail, err := view.Detail(1)
		if err != nil {
			return report.Page{}, err
		}
		d, picture := view.Rows[0].Result, detail.overlay()
		picture.Title = view.Spec.Learned.Name + " over " + view.Spec.Truth.Name
		classes := fmt.Sprintf("Between the equivalence classes, the distance is %.0f.", d.CPDAGSHD)
		if math.IsNaN(d.CPDAGSHD) {
			classes = onCycles
		}
		support := fmt.Sprintf("Precision is %.3f and recall %.3f. %s", d.Precision, d.Recall, classes)
		return report.Page{
			Answer:   fmt.Sprintf("%s makes %s, against %s.", view.Spec.Learned.Name, report.Count(d.SHD, "error"), report.Count(d.TrueEdges, "true edge")),
			Support:  []string{support},
			Sections: []report.Section{{ID: report.InspectID, Title: "Learned graph over the true one", Graphs: []report.Graph{picture}}},
		}, nil
	},
})

type scoreSpec struct {
	experiment.Common
	Truth   experiment.Input `json:"truth" shelf:"graphs" group:"Graphs" label:"True graph" help:"From the library, or any graph file."`
	Learned experiment.Input `json:"learned" shelf:"graphs" group:"Graphs" label:"Learned graph" help:"A table from,to with an undirected edge in both directions, or any graph file."`
}

func (s scoreSpec) read(ctx context.Context, env experiment.Env) (*bayes.Model, *bayes.Graph, error) {
	if !s.Truth.Given() {
		return nil, nil, refusal.Field("truth", "give the true graph")
	}
	if !s.Learned.Given() {
		return nil, nil, refusal.Field("learned", "give the learned graph")
	}
	truth, err := readModel(ctx, env, "truth", s.Truth)
	if err != nil {
		return nil, nil, err
	}
	var learned *bayes.Graph
	err = env.Read(ctx, "learned", s.Learned, func(name string, file io.Reader) error {
		nodes := truth.Names()
		edges, err := readEdges(ctx, name, file, nodes)
		learned = bayes.NewGraph(nodes, slices.Concat(edges[samplefile.Expected], edges[samplefile.Required])...)
		return err
	})
	return truth, learned, err
}
