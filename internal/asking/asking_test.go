package asking

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/format/netfile"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/sharedtest"
	"credence/internal/tabular"
	"credence/internal/view"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compiling() *Service {
	return NewService(func(_ context.Context, graph view.Graph) (*infer.Network, error) { return infer.Compile(graph.Model) })
}

func stored(hash string, model *bayes.Model) view.Graph {
	return view.Graph{Item: record.Item{SHA256: hash}, Model: model}
}

func noLink(string, ...string) string { return "" }

// guarded has an asset behind an AND gate, which deleting an exploit would make easier.
func guarded() *bayes.Model {
	return &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "internet", Gate: bayes.Entry, Leak: 0.8},
		{Name: "web", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "internet", Name: "shared", Probability: 0.6}}},
		{Name: "key", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "web", Name: "dump", Probability: 0.9, PatchCost: 5}}},
		{Name: "relay", Gate: bayes.AND, Value: 100, Leak: 0.1, Exploits: []bayes.Exploit{
			{From: "web", Name: "shared", Probability: 0.5}, {From: "key", Probability: 1, Status: bayes.Unpatchable},
		}},
	}}
}

func TestTheDetourCounts(t *testing.T) {
	model := must(netfile.Open(t.Context(), sharedtest.Path(t, "faults", "graphs", "detour")))
	page := must(compiling().Ask(t.Context(), stored("a", model), Question{Advise: true, Request: risk.Request{Budget: 1}}, noLink)).Report
	actions := must(page.Table("actions")).Rows
	at := slices.IndexFunc(actions, func(row []tabular.Cell) bool { return row[1].String() == "CVE-0000-0001 on hmi" })
	if !strings.Contains(page.Answer, "0.539") || actions[at][3].Rounded() != "0.567" || !strings.Contains(page.Support[0], "patch CVE-0000-0001") {
		t.Errorf("%s %q %v", page.Answer, page.Support, actions)
	}
	if slices.ContainsFunc(actions, func(row []tabular.Cell) bool { return strings.Contains(row[1].String(), "attackerLocated") }) {
		t.Errorf("the attacker's position is among %v", actions)
	}
}

func TestAppliedGraphKeepsThePromiseAndTheEvidence(t *testing.T) {
	s, question := compiling(), Question{Evidence: []string{"web=compromised"}, Request: risk.Request{Budget: 1}}
	edit, promised, err := s.Applying(t.Context(), stored("a", guarded()), question, 0)
	if err != nil || math.Abs(promised-10) > 1e-9 {
		t.Fatalf("promised %v, %v", promised, err)
	}
	applied := guarded()
	if note := must(edit(applied)); note != "Applied: patch shared. Expected loss 50.5 → 10, given web=compromised" {
		t.Errorf("the note is %q", note)
	}
	answer := must(s.Ask(t.Context(), stored("b", applied), question, noLink))
	if answer.Refusal != nil || !strings.HasSuffix(answer.Report.Answer, "The expected loss is 10.") {
		t.Errorf("%s, refusing %v", answer.Report.Answer, answer.Refusal)
	}
}

func TestApplyingRefusesWhatWasNotAdvised(t *testing.T) {
	for want, c := range map[string]struct {
		question Question
		steps    int
	}{
		"no plan":        {Question{}, 0},
		"from 1 to 1":    {Question{}, 2},
		`no node "wbe"`:  {Question{Evidence: []string{"wbe=compromised"}}, 1},
		"no such action": {Question{Request: risk.Request{Scope: risk.Scope{Without: []string{"patch sharde"}}}}, 1},
	} {
		_, _, err := compiling().Applying(t.Context(), stored("a", guarded()), c.question, c.steps)
		if refusal.CodeOf(err) == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheSameQuestionIsComputedOnce(t *testing.T) {
	s, graph, question := compiling(), stored("a", guarded()), Question{Advise: true, Evidence: []string{"key=safe~0.7"}}
	first, again := must(s.answer(t.Context(), graph, question)), must(s.answer(t.Context(), graph, question))
	question.Budget++
	other := must(s.answer(t.Context(), graph, question))
	if first.advice != again.advice || first.advice == other.advice || first.findings != other.findings {
		t.Errorf("got %+v, %+v and %+v", first, again, other)
	}
}
