package learning

import (
	"math"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/experiment"
	"credence/internal/tabular"
)

func TestTraitsThatWouldChangeNothingAreRefused(t *testing.T) {
	for want, change := range map[string]func(*sweepSpec){
		"always uneven":         func(s *sweepSpec) { s.Data, s.Uneven = pivotLogs, []float64{1} },
		"always has busy hours": func(s *sweepSpec) { s.Data, s.BusyShare = pivotLogs, []float64{0.2} },
		"never err":             func(s *sweepSpec) { s.Uneven, s.FalseAlerts, s.MissedAlerts = []float64{1}, []float64{0}, []float64{0} },
		"multiply":              func(s *sweepSpec) { s.BusyShare, s.FalseAlerts = []float64{0.2}, []float64{0} },
		"no row is busy":        func(s *sweepSpec) { s.BusyFactor = []float64{2, 4} },
		"own entry":             func(s *sweepSpec) { s.Truth.Name, s.Truth.SHA256, s.Entry = "a", "0", []float64{0.1} },
		"own leaks":             func(s *sweepSpec) { s.Truth.Name, s.Truth.SHA256, s.Leak = "a", "0", []float64{0.1} },
	} {
		spec := logSweep(sampleData)
		change(&spec)
		if _, err := planSweep(t.Context(), experiment.Env{}, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBusyRowsWithoutAttacksBreakALearner(t *testing.T) {
	page := pagesOf(t, Sweep, "clusters=1", "nodes=6", "max_parents=0", "repeats=2", "false_alerts=0.05", "busy_share=0,0.3", "learners=tabu,mcmc")("")
	conditions, confident := must(page.Table("conditions")), must(page.Table("confident"))
	busy, at := conditions.Rows[2], conditions.Index
	if len(conditions.Rows) != 4 || busy[0].String() != "busy 0.3" || busy[at("shd")].Float() < 3 || busy[at("empty_graph_shd")].Float() != 0 {
		t.Errorf("got %v", conditions.Rows)
	}
	if len(confident.Rows) != 1 || confident.Rows[0][0].String() != learnerTitle("mcmc") || !strings.Contains(strings.Join(page.Support, " "), "Of 2 conditions") {
		t.Errorf("got %v and %q", confident.Rows, page.Support)
	}
	for _, point := range must(page.Table("calibration")).Rows {
		if point[3] != tabular.Number(0) {
			t.Errorf("without attacks, some edges are right: %v", point)
		}
	}
}

func TestAConfidentEdgeIsRightOnlyInItsDirection(t *testing.T) {
	right, backward, routine := bayes.Edge{From: 1, To: 0}, bayes.Edge{From: 2, To: 0}, bayes.Edge{From: 3, To: 1}
	counts, bins := judgeConfidences(threeSteps.Graph(), learn.Result{
		Graph: bayes.NewGraph([]string{"b", "c", "silent", "routine"}, right, backward, routine),
		Probabilities: []bayes.EdgeProbability{
			{Edge: right, Probability: 1}, {Edge: backward, Probability: 0.9}, {Edge: routine, Probability: 0.6},
			{Edge: reversed(backward), Probability: 0.1}, {Edge: reversed(routine), Probability: 0.05},
		},
	})
	want := calibration{0: {1, 1, 0.1}, 2: {1, 0, 0.6}, 4: {2, 1, 1.9}}
	if counts != (confidence{3, 2, 1}) || *bins != want {
		t.Errorf("got %v and %v", counts, *bins)
	}
	if counts, bins := judgeConfidences(threeSteps.Graph(), learn.Result{}); !math.IsNaN(counts.Confident) || bins != nil {
		t.Errorf("without confidences, got %v and %v", counts, bins)
	}
}
