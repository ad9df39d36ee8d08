package netfile

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/sharedtest"
)

func readTexts(texts ...string) (*bayes.Model, error) {
	var files []File
	for _, text := range texts {
		files = append(files, File{"f", strings.NewReader(text)})
	}
	return Read(context.Background(), files...)
}

func mustRead(t *testing.T, texts ...string) *bayes.Model {
	t.Helper()
	model, err := readTexts(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func mustOpen(t *testing.T, path string) *bayes.Model {
	t.Helper()
	model, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func openShared(t *testing.T, path string) *bayes.Model {
	t.Helper()
	return mustOpen(t, sharedtest.Path(t, "files", path))
}

func stuxnet(t *testing.T) *bayes.Model {
	t.Helper()
	return mustOpen(t, filepath.Join(sharedtest.Repository(), "examples", "stuxnet.graph.json"))
}

func nodeOf(t *testing.T, model *bayes.Model, name string) *bayes.ModelNode {
	t.Helper()
	at, found := model.Positions()[name]
	if !found {
		t.Fatalf("no node %q in %q", name, model.Graph().Names)
	}
	return &model.Nodes[at]
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.600s, want %.600s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestPublishedNetworks(t *testing.T) {
	for name, size := range map[string][2]int{
		"asia.bif.gz": {8, 8}, "sachs.bif.gz": {11, 17}, "child.bif.gz": {20, 25}, "insurance.bif.gz": {27, 52},
		"alarm.bif.gz": {37, 46}, "hepar2.bif.gz": {70, 123}, "andes.bif.gz": {223, 338}, "munin1.bif.gz": {186, 273},
		"agrum_sprinkler.bif": {4, 4}, "javabayes_dog.bif": {5, 4}, "agrum_dog.bifxml": {5, 4},
	} {
		model := openShared(t, "networks/"+name)
		same(t, name, [2]int{len(model.Nodes), len(model.Graph().Edges())}, size)
	}
	// The file lists (Lt_to_Rt, None), then (None, None): the first parent fastest.
	node := nodeOf(t, openShared(t, "networks/child.bif.gz"), "HypDistrib")
	same(t, "the rows of Rt_to_Lt", node.Probabilities[16:20], []float64{0.05, 0.95, 0.5, 0.5})
}

func TestDogFilesAgree(t *testing.T) {
	a, b := openShared(t, "networks/javabayes_dog.bif"), openShared(t, "networks/agrum_dog.bifxml")
	same(t, "the dog", fmt.Sprint(a), strings.ReplaceAll(fmt.Sprint(b), "-", "_"))
}

func TestMulvalFormsAgree(t *testing.T) {
	want := openShared(t, "mulval/cyclic/AttackGraph.xml")
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	if err := zipper.AddFS(os.DirFS(sharedtest.Path(t, "files", "mulval", "cyclic"))); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	same(t, "zip", mustRead(t, archive.String()), want)
	for _, path := range []string{"", "ARCS.CSV", "VERTICES.CSV"} {
		same(t, path, openShared(t, "mulval/cyclic/"+path), want)
	}
	if !slices.Contains(nodeOf(t, want, "accessFile fileServer write /export").ParentNames(), "execCode fileServer root") || want.WasCut() {
		t.Errorf("the arc that closes the cycle is lost: %+v", want)
	}
	for _, node := range want.Nodes {
		if node.Gate != bayes.Entry && len(node.Exploits) == 0 {
			t.Errorf("%s is out of reach", node.Name)
		}
	}
}

func TestMulvalGoals(t *testing.T) {
	for folder, want := range map[string][]string{
		"cyclic":     {"execCode workStation root"},
		"ip_hosts":   {"execCode 10.10.10.1 someUser", "execCode 10.10.10.14 someUser"},
		"substation": {"corruptConfigs ied2", "leakCredential ied2", "leakCredential plc_host2", "readWriteFiles scada_host"},
	} {
		var goals []string
		for _, node := range openShared(t, "mulval/"+folder).Nodes {
			if node.Value > 0 {
				goals = append(goals, node.Name)
			}
		}
		same(t, folder, slices.Sorted(slices.Values(goals)), want)
	}
}

const (
	smallVertices = `1,"owned(h)","OR",0
2,"RULE 1 (both)","AND",0
3,"access(h,_)","OR",0
4,"RULE 2 (direct)","AND",0
5,"attackerLocated(net)","LEAF",1
6,"vulExists(h,'CVE-2020-0001',_)","LEAF",1
`
	smallArcs = "1,2,-1\n2,3,-1\n2,5,-1\n2,6,-1\n3,4,-1\n4,5,-1\n"
	smallBIF  = "network n {}\nvariable a { type discrete [2] {x, y}; }\nvariable b { type discrete [2] {x, y}; }\nprobability (a) { table .5, .5; }\n"
)

func TestMulvalRuleWithTwoConditions(t *testing.T) {
	model := mustRead(t, smallArcs, smallVertices)
	gate := nodeOf(t, model, "both")
	same(t, "gate", gate.Gate, bayes.AND)
	same(t, "exploits", gate.Exploits, []bayes.Exploit{
		{From: "access h", Name: "CVE-2020-0001 on h", CVE: "CVE-2020-0001", Probability: assumedExploit, Assumed: true},
		{From: "attackerLocated net", Probability: 1, Status: bayes.Unpatchable},
	})
	same(t, "its conclusion", nodeOf(t, model, "owned h").Exploits, []bayes.Exploit{{From: "both", Probability: 1, Status: bayes.Unpatchable}})
	same(t, "as a spreadsheet saves it", mustRead(t, "\ufeff"+smallVertices, ";;\r\n"+strings.ReplaceAll(smallArcs, ",", ";")), model)
}

func TestEdgeLists(t *testing.T) {
	model := mustRead(t, "from,to,confidence,exploit_probability,gate\na,c,0.9,0.25,AND\nb,c,1,0.5,AND\nc,d,0.7,,\n")
	same(t, "nodes", model.Nodes, []bayes.ModelNode{
		{Name: "a", Gate: bayes.Entry, Leak: assumedEntry},
		{Name: "c", Gate: bayes.AND, Exploits: []bayes.Exploit{{From: "a", Probability: 0.25}, {From: "b", Probability: 0.5}}},
		{Name: "b", Gate: bayes.Entry, Leak: assumedEntry},
		{Name: "d", Gate: bayes.OR, Exploits: []bayes.Exploit{{From: "c", Probability: assumedExploit, Assumed: true}}},
	})
	same(t, "notes", len(model.Notes), 3)
	same(t, "without a header", mustRead(t, "network;b\nb;c\nb;c\n"), mustRead(t, "From,To\nnetwork,b\nb,c\n"))
}

func TestStuxnetFollowsEquation1(t *testing.T) {
	var factors []string
	for _, node := range stuxnet(t).Nodes {
		factors = append(factors, node.Name+"|"+strings.Join(node.ParentNames(), ""))
		if slices.ContainsFunc(node.Exploits, func(e bayes.Exploit) bool { return !e.Assumed || e.Name == "" }) {
			t.Errorf("%s has an exploit that is unnamed, or not marked as assumed", node.Name)
		}
	}
	same(t, "factors", strings.Join(factors, " "), "A| B| C|A D|B E|C F|DB G|D H|EFG")
}

func TestRefusals(t *testing.T) {
	huge, family := "", ""
	for i := range 80 {
		huge, family = huge+fmt.Sprintf("variable v%d { type discrete [2] {x y}; }\n", i), family+fmt.Sprint(" v", i)
	}
	for _, c := range [][2]string{
		{huge + "probability (" + family + ") { default .5 .5; }", "limit of 16777216 cells"},
		{smallBIF, `"b" has no table`},
		{smallBIF + "probability (b | a) { (x) 1, 0; }", `line 5: the table of "b" lacks the row (y)`},
		{smallBIF + "probability (b | a) {\n(z) 1, 0; }", `line 6: the variable "a" has no state "z"`},
		{smallBIF + "probability (b) { table NaN, 1; }", "no probability"},
		{smallBIF + "probability (b) { table 1", "cut off"},
		{"<html></html>", "starts with <html>"},
		{smallArcs, "VERTICES.CSV"},
		{smallVertices, "ARCS.CSV"},
		{"from,to,gate\na,c,AND\nb,c,OR\n", "OR here, and AND above"},
		{`{"format":3,"novel":1}`, "format 3"},
		{`{"format":1,"nodes":[{"name":"a","gate":"entry","lek":1}]}`, `no field "lek"`},
		{`{"format":1,"nodes":[{"name":"a","gate":"OR","exploits":[{"from":"b"}]}]}`, `lacks its "probability"`},
		{`{"format":1} {}`, "not valid JSON"},
		{strings.Repeat(" ", MaxBytes+1), "limit of 32 MiB"},
	} {
		if _, err := readTexts(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestBnlearnsNamesHoldSpacesAndBrackets(t *testing.T) {
	model := mustRead(t, `network unknown {}
		variable line load { type discrete [ 2 ] { low, very high }; }
		variable volts { type discrete [ 2 ] { [-2.8_-0.03], _-0.03_2.6] }; }
		probability ( line load | volts ) { (_-0.03_2.6]) 0.2, 0.8; ([-2.8_-0.03]) 0.7, 0.3; }
		probability ( volts ) { table 0.5, 0.5; }`)
	same(t, "states", [][]string{model.Nodes[0].States, model.Nodes[1].States}, [][]string{{"low", "very high"}, {"[-2.8_-0.03]", "_-0.03_2.6]"}})
	same(t, "table", nodeOf(t, model, "line load").Probabilities, []float64{0.7, 0.3, 0.2, 0.8})
}
