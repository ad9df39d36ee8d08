package learning

import (
	"math"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/report"
)

const (
	ring    = "from,to\nnet,a\na,b\nb,c\nc,a\nvpn,c\nc,c\nc,d\nd,c\n"
	cutRing = "from,to\nnet,a\na,b\nb,c\nvpn,c\nc,d\n"
)

func explainsCycles(page report.Page) bool {
	return strings.Contains(strings.Join(page.Support, " "), onCycles)
}

func TestSweepOfATruthWithCycles(t *testing.T) {
	for _, data := range []string{sampleData, pivotLogs} {
		page := pagesOf(t, Sweep, "truth="+writeFile(t, ring), "data="+data, "learners=auto,k2", "order=true", "repeats=1", "routine=0")("")
		summary := must(page.Table("summary"))
		if best := summary.Rows[0]; !explainsCycles(page) || best[1].Float() > 4 || !math.IsNaN(best[3].Float()) {
			t.Errorf("%s: %q, %v", data, page.Support, summary.Rows)
		}
	}
}

func TestScoreWithCycles(t *testing.T) {
	for _, c := range []struct{ truth, learned, want string }{
		{ring, ring, "0 errors, against 6 true"}, {ring, cutRing, "2 errors, against 6 true"}, {cutRing, ring, "2 errors, against 5 true"},
	} {
		page := pagesOf(t, Score, "truth="+writeFile(t, c.truth), "learned="+writeFile(t, c.learned))("")
		if !strings.Contains(page.Answer, c.want) || !explainsCycles(page) {
			t.Errorf("got %q and %q, want %q", page.Answer, page.Support, c.want)
		}
	}
}

func TestAPriorMayHaveCycles(t *testing.T) {
	prior := "prior=" + writeFile(t, "from,to\nscan,login\nlogin,scan\nlogin,pivot\npivot,trip\ntrip,login\ntrip,trip\n")
	for _, learner := range learnerChoices.Values() {
		run := runOf(t, FromAlerts, faultySamples(t, "chain"), prior, "learners="+learner)
		got := shownEdges(t, run.page(""))
		if learner == defaultLearner && !slices.Equal(got, []string{"login>pivot", "pivot>trip", "scan>login"}) || len(got) < 3 {
			t.Errorf("%s: edges %v", learner, got)
		}
	}
}

func TestTrueOrderKeepsEveryNodeOfACycle(t *testing.T) {
	model := threeSteps.Clone()
	model.Nodes[1].Exploits = append(model.Nodes[1].Exploits, bayes.Exploit{From: "silent"})
	if got := trueOrderOf(model, []string{"silent", "b", "c"}); !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("got %v", got)
	}
}
