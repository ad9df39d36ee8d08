package learning

import (
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/experiment"
)

func logSweep(data string) sweepSpec {
	return sweepSpec{
		Clusters: []int{2}, Nodes: []int{5}, MaxParents: []int{2}, Samples: []int{200}, Repeats: 1, ORShare: bayes.DefaultORShare,
		FalseAlerts: []float64{0.1}, MissedAlerts: []float64{0.1}, Learners: learnerChoices.Values(), Data: data, LogShape: defaultLogShape(),
		Order: estimatedOrder, Segregation: whole, Tuning: defaultTuning(), Traits: defaultTraits(),
	}
}

func runSweep(t *testing.T, spec sweepSpec) map[string]sweepResult {
	t.Helper()
	plan, err := planSweep(t.Context(), experiment.Env{}, spec)
	if err != nil {
		t.Fatal(err)
	}
	results := map[string]sweepResult{}
	for _, trial := range plan.Trials {
		rows, _, err := runSweepTrial(t.Context(), experiment.Env{}, spec, trial)
		if err != nil {
			t.Fatal(trial, err)
		}
		results[trial.Learner] = rows[0]
	}
	return results
}

func TestSweepOfLogs(t *testing.T) {
	told := logSweep(pivotLogs)
	told.Order, told.Segregation = trueOrder, trueParts
	for _, spec := range []sweepSpec{logSweep(outsiderLogs), logSweep(pivotLogs), told} {
		spec.Learners = []string{"auto", "k2"}
		results := runSweep(t, spec)
		if auto, k2 := results["auto"], results["k2"]; 2*auto.SHD > auto.TrueEdges || auto.SHD >= k2.SHD || auto.EmptyAccuracy != k2.EmptyAccuracy {
			t.Errorf("%s, %s order: %+v", spec.Data, spec.Order, results)
		}
	}
}

func TestSweepOfNearlyEmptyLogs(t *testing.T) {
	spec := logSweep(outsiderLogs)
	spec.Clusters, spec.Nodes, spec.Samples, spec.MissedAlerts, spec.Routine = []int{1}, []int{2}, []int{1}, []float64{0.5}, 0
	spec.Order, spec.Segregation = trueOrder, trueParts
	for spec.Seed = range 12 {
		for learner, result := range runSweep(t, spec) {
			if result.TrueEdges != 1 || result.SHD > 1 {
				t.Errorf("%s, seed %d: %+v", learner, spec.Seed, result)
			}
		}
	}
}

func TestLogsThatCannotBeDrawn(t *testing.T) {
	for want, change := range map[string]func(*sweepSpec){
		"less than the shortest": func(s *sweepSpec) { s.LongestDelay = s.ShortestDelay / 2 },
		"attacks fit":            func(s *sweepSpec) { s.Samples = []int{10, 1_000_000} },
		"signatures in all":      func(s *sweepSpec) { s.Clusters, s.Nodes = []int{1}, []int{bayes.MaxSampleNodes} },
	} {
		spec := logSweep(pivotLogs)
		change(&spec)
		if _, err := planSweep(t.Context(), experiment.Env{}, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

var threeSteps = &bayes.Model{Nodes: []bayes.ModelNode{
	{Name: "silent", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "b"}}},
	{Name: "b", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "c"}}},
	{Name: "c", Gate: bayes.Entry},
}}

func TestRoutineAndSilentNodesCount(t *testing.T) {
	d, detail := compare(threeSteps, bayes.NewGraph([]string{"lone", "b", "c", "routine"}, bayes.Edge{From: 2, To: 1}, bayes.Edge{From: 3, To: 1}))
	var drawn []string
	for _, edge := range detail.overlay().Edges {
		drawn = append(drawn, edge.Tooltip)
	}
	want := []string{"b → silent: missing", "c → b: right", "routine → b: extra"}
	if d.SHD != 2 || d.Precision != 0.5 || d.Recall != 0.5 || len(detail.overlay().Nodes) != 4 || !slices.Equal(drawn, want) {
		t.Errorf("got %+v, drawn as %q over %q", d, drawn, detail.Names)
	}
}

func TestTrueOrderOfALog(t *testing.T) {
	if got := trueOrderOf(threeSteps, []string{"a routine one", "b", "c"}); !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("got %v", got)
	}
}
