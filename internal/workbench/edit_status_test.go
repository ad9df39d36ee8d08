package workbench

import (
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/format/netfile"
	"credence/internal/report"
	"credence/internal/stale"
	"credence/internal/view"
)

// plant has one weakness on two ways, of which one is into an AND gate.
func plant() *bayes.Model {
	return &bayes.Model{Notes: []string{netfile.GuessedAssets, "other"}, Nodes: []bayes.ModelNode{
		{Name: "net", Gate: bayes.Entry, Leak: 1},
		{Name: "hmi", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "net", Name: "rdp", Probability: 0.5, Assumed: true}}},
		{Name: "a=b", Gate: bayes.AND, Value: 3, Exploits: []bayes.Exploit{{From: "hmi", Name: "rdp", Probability: 0.5}, {From: "net", Probability: 1}}},
	}}
}

func apply(t *testing.T, model *bayes.Model, edit Edit, want string) {
	t.Helper()
	note, err := edit(model)
	if err != nil {
		note = err.Error()
	}
	if !strings.Contains(note, want) {
		t.Errorf("got %q, want %q", note, want)
	}
}

func wantStatuses(t *testing.T, model *bayes.Model, want ...bayes.Status) {
	t.Helper()
	var got []bayes.Status
	for _, node := range model.Nodes {
		for _, exploit := range node.Exploits {
			got = append(got, exploit.Status)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStatusHoldsForAWeakness(t *testing.T) {
	model := plant()
	apply(t, model, MarkExploit("hmi", 0, bayes.Patched), "Patched rdp from net to hmi, and 1 more")
	apply(t, model, MarkExploit("a=b", 1, bayes.Unpatchable), "Ruled out a patch")
	apply(t, model, MarkExploit("a=b", 1, bayes.Patched), "is unpatchable cannot be made patched")
	apply(t, model, MarkExploit("hmi", 0, "mended"), "cannot be made mended")
	wantStatuses(t, model, bayes.Patched, bayes.Patched, bayes.Unpatchable)
	apply(t, model, MarkExploit("a=b", 0, bayes.Open), "Reopened")
	wantStatuses(t, model, bayes.Open, bayes.Open, bayes.Unpatchable)

	model.Nodes[1].Exploits[0].Status, model.Nodes[2].Exploits[0].Status, model.Nodes[2].Exploits[1].Status = bayes.Isolated, bayes.Isolated, bayes.Isolated
	apply(t, model, MarkExploit("hmi", 0, bayes.Open), "Reopened")
	wantStatuses(t, model, bayes.Open, bayes.Isolated, bayes.Unpatchable)
}

func TestAStaleRescoringLeavesAPatch(t *testing.T) {
	model := plant()
	base := view.ExploitFormOf(model.Nodes[1].Exploits[0])
	sent := base
	sent.Score = "CVE-2021-0002"
	apply(t, model, MarkExploit("hmi", 0, bayes.Patched), "Patched")
	form, err := Target{view.Graph{Model: model}, "hmi", 0}.MergeExploit(stale.Edit[view.ExploitForm]{Base: &base, Sent: sent})
	if err != nil {
		t.Fatal(err)
	}
	apply(t, model, ChangeExploit("hmi", 0, form, func(_ string, e *bayes.Exploit) error { e.Probability = 0.9; return nil }), "→ 9")
	wantStatuses(t, model, bayes.Patched, bayes.Patched, bayes.Open)
}

func TestDeletingSaysWhatGetsEasier(t *testing.T) {
	apply(t, plant(), RemoveExploit("a=b", 0), "AND gate no longer needs")
	apply(t, plant(), RemoveCondition("hmi"), "no longer need it: a=b")
}

func TestBothPicturesShowWhatIsClosed(t *testing.T) {
	model := plant()
	apply(t, model, MarkExploit("hmi", 0, bayes.Patched), "Patched")
	paint := func(string) report.Paint { return report.Paint{} }
	if edges := BayesianPicture(model, paint).Edges; edges[0].Style != report.ClosedEdge || edges[0].Label != "closed" || edges[2].Style != report.PlainEdge {
		t.Errorf("got %+v", edges)
	}
	for _, step := range LogicalPicture(model, paint).Nodes[len(model.Nodes):] {
		if step.Style != closedStep || step.Label != "rdp\npatched" {
			t.Errorf("got %+v", step)
		}
	}
}

func TestAssetsAreNamed(t *testing.T) {
	for assets, want := range map[string][]float64{"": {0, 0, 3}, "a=b=3": {0, 0, 3}, "hmi": {0, 1, 0}, "a=b net=2.5": {2.5, 0, 1}} {
		model := plant()
		err := nameAssets(model, strings.Fields(assets))
		got := []float64{model.Nodes[0].Value, model.Nodes[1].Value, model.Nodes[2].Value}
		if guessed := model.Notes[0] == netfile.GuessedAssets; err != nil || !slices.Equal(got, want) || guessed != (want[2] == 3) {
			t.Errorf("%q gives %v, %q, %v", assets, got, model.Notes, err)
		}
	}
	for asset, want := range map[string]string{"plc": `no condition "plc"`, "hmi=much": "must be a number", "hmi=0": "above 0", "hmi=NaN": "above 0"} {
		if err := nameAssets(plant(), []string{asset}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", asset, err)
		}
	}
}
