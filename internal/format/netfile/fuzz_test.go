package netfile

import (
	"testing"

	"credence/internal/bayes"
)

// checkExports holds that whatever is read can be written, and read again.
func checkExports(t *testing.T, texts ...string) {
	model, err := readTexts(texts...)
	if err != nil || len(model.Nodes) == 0 {
		return
	}
	for i := range model.Nodes {
		if len(model.Nodes[i].Probabilities) > bayes.MaxTableCells>>10 || len(model.Nodes[i].Name) > 100 {
			return
		}
	}
	writers := []writer{WriteJSON}
	if !model.HasCycles() {
		writers = append(writers, WriteBIF, WriteXMLBIF)
	}
	for _, write := range writers {
		if again := rewritten(t, write, model); len(again.Nodes) < len(model.Nodes) {
			t.Errorf("%d of %d nodes are left", len(again.Nodes), len(model.Nodes))
		}
	}
}

func fuzzFile(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkExports(t, text) })
}

func FuzzBIF(f *testing.F) {
	fuzzFile(f, smallBIF+"probability (b | a) { (x) 1, 0; default .5 .5; }", smallBIF+`/* c */ probability ("b" "a") { property "p;" ; table 1 0 0 1; } // c`)
}

func FuzzXML(f *testing.F) {
	fuzzFile(f, `<?xml version="1.0" encoding="US-ASCII"?><BIF><NETWORK><VARIABLE><NAME>a</NAME><OUTCOME>x</OUTCOME></VARIABLE>`+
		`<DEFINITION><FOR>a</FOR><TABLE>1</TABLE></DEFINITION></NETWORK></BIF>`,
		`<attack_graph><arcs/><vertices><vertex><id>1</id><fact>attackerLocated(n)</fact><type>LEAF</type></vertex></vertices></attack_graph>`)
}

func FuzzEdgeList(f *testing.F) {
	fuzzFile(f, "from,to,exploit_probability,gate\na,b,0.5,AND\nb,c,,\n", "a;b;forbidden\nb;c;\n", "a,a\na,b\nb,c\nc,b\n")
}

func FuzzJSON(f *testing.F) {
	fuzzFile(f, `{"format":1,"nodes":[{"name":"a","gate":"entry","leak":0.5},{"name":"b","gate":"OR","exploits":[{"from":"a","probability":1}]}]}`)
}

func FuzzMulval(f *testing.F) {
	f.Add(smallVertices, smallArcs)
	f.Add(smallVertices, smallArcs+"4,1,-1\n3,2,-1\n")
	f.Fuzz(func(t *testing.T, vertices, arcs string) { checkExports(t, vertices, arcs) })
}
