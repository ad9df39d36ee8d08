package netfile

import (
	"io"
	"math"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/sharedtest"
)

func noted(model *bayes.Model, start, end string) bool {
	for _, note := range model.Notes {
		if strings.HasPrefix(note, start) && strings.HasSuffix(note, end) {
			return true
		}
	}
	return false
}

func TestEdgeListsKeepEveryArc(t *testing.T) {
	for _, c := range []struct{ edges, parents, twoWay, unreachable string }{
		{"x,a,\na,b,\nb,a,\nb,b,\n", "x: a:xb b:ab", "(1).", ""},
		{"x,a,\na,b,\nb,c,\nc,a,\n", "x: a:xc b:a c:b", "", ""},
		{"a,A,\na,b,\n", "a:a b:a", "", ""},
		{"a,b,\nb,a,\nb,c,\nx,y,\n", "a:b b:a c:b x: y:x", "(1).", "(3)."},
		{"x,a,AND\na,b,\nb,a,AND\n", "x: a:xb b:a", "(1).", "(2)."},
	} {
		model := mustRead(t, "from,to,gate\n"+c.edges)
		var parents []string
		for _, node := range model.Nodes {
			parents = append(parents, node.Name+":"+strings.Join(node.ParentNames(), ""))
		}
		same(t, c.edges, strings.Join(parents, " "), c.parents)
		if noted(model, "Pairs", c.twoWay) != (c.twoWay != "") || noted(model, "Nodes that depend on a cycle", c.unreachable) != (c.unreachable != "") {
			t.Errorf("%q has the notes %q", c.edges, model.Notes)
		}
	}
}

func TestOnlyJSONHoldsCycles(t *testing.T) {
	model := mustRead(t, "from,to\nx,a\na,b\nb,a\nb,c\n")
	model.Node("a").Exploits[0].Status, model.Node("a").Exploits[1].Status = bayes.Unpatchable, bayes.Patched
	model.Node("c").Exploits[0].Status = bayes.Isolated
	again := rewritten(t, WriteJSON, model)
	same(t, "format", again.Format, 2)
	same(t, "nodes", again.Nodes, model.Nodes)
	ring := mustRead(t, "from,to\na,b\nb,c\nc,d\nd,e\ne,f\nf,g\ng,h\nh,a\n")
	for want, cyclic := range map[string]*bayes.Model{"cycle a → b → a,": model, "e → f → … → a,": ring} {
		for _, write := range []writer{WriteBIF, WriteXMLBIF} {
			if err := write(io.Discard, cyclic); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestAClosedExploitIsWrittenOnlyIfItNeverWorked(t *testing.T) {
	closed := []bayes.Exploit{{From: "a", Probability: 0.5, Status: bayes.Patched}}
	model := &bayes.Model{Nodes: []bayes.ModelNode{{Name: "a", Gate: bayes.Entry, Leak: 0.5}, {Name: "b", Gate: bayes.OR, Exploits: closed}}}
	var out strings.Builder
	if err := WriteBIF(&out, model); err == nil || !strings.Contains(err.Error(), `from "a" to "b" worked until it was patched`) {
		t.Errorf("got %v", err)
	}
	closed[0].Probability = 0
	if err := WriteBIF(&out, model); err != nil || !strings.Contains(out.String(), "(compromised) 1, 0;") {
		t.Errorf("got %v and %s", err, &out)
	}
}

func TestAGoalOnTheWayToAnotherIsOffered(t *testing.T) {
	for folder, want := range map[string][2]string{
		"nested_goals": {"execCode historian root", "execCode web root"}, "detour": {"execCode hmi root", "execCode jump root"},
	} {
		model := mustOpen(t, sharedtest.Path(t, "faults", "graphs", folder))
		values := map[string]float64{}
		for i, likely := range LikelyAssets(model) {
			if likely {
				values[model.Nodes[i].Name] = model.Nodes[i].Value
			}
		}
		same(t, folder, values, map[string]float64{want[0]: 1, want[1]: 0})
		if !noted(model, GuessedAssets, "not made assets: "+want[1]+".") {
			t.Errorf("%s has the notes %q", folder, model.Notes)
		}
	}
}

func TestADetourOutlastsAPatch(t *testing.T) {
	const asset = "execCode hmi root"
	model := mustOpen(t, sharedtest.Path(t, "faults", "graphs", "detour"))
	chance := func() float64 {
		network, err := infer.Compile(model.Clone())
		if err != nil {
			t.Fatal(err)
		}
		posterior, err := network.Posteriors(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		return posterior.Marginals[model.Positions()[asset]][1]
	}
	before, direct := chance(), &nodeOf(t, model, asset).Exploits[0]
	same(t, "the direct way", direct.CVE, "CVE-0000-0001")
	direct.Status = bayes.Patched
	if removed := 1 - chance()/before; math.Abs(before-0.5393) > 5e-5 || math.Abs(removed-0.567) > 5e-4 {
		t.Errorf("the chance is %v, of which the patch removes %v", before, removed)
	}
}
